package browser

import (
	"context"
	"errors"
	"os/exec"
)

// RelayFlows does nothing on Windows, where there is no sandbox to hide the browser.
func RelayFlows(context.Context, *exec.Cmd, FlowRunner) (stop func(), err error) {
	return func() {}, nil
}

func hasRelay() bool { return false }

func askRelay(context.Context, relayRequest) (Answer, error) { return Answer{}, errors.ErrUnsupported }
