package browser

import (
	"context"
	"os/exec"
	"time"
)

// RelayFlows does nothing on Windows, where there is no sandbox to hide the browser.
func RelayFlows(context.Context, *exec.Cmd, func(context.Context, Action) (string, error)) (stop func(), err error) {
	return func() {}, nil
}

func relay() func(ctx context.Context, flow string, timeout time.Duration) (Answer, error) {
	return nil
}
