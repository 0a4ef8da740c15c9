package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// After stdin ends, calls have this long to finish, and as long again to say that they were stopped.
const closingGrace = 3 * time.Second

// A wire is the connection to the host. The SDK's own would end the session at
// one bad line, and would answer nothing that was still open when stdin ended.
type wire struct {
	lines     *bufio.Scanner
	out       io.Writer
	stopCalls func()
	open      sync.Map // the IDs of the requests that await an answer
}

func newWire(in io.Reader, out io.Writer, stopCalls func()) *wire {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	return &wire{lines: lines, out: out, stopCalls: stopCalls}
}

func (w *wire) Connect(context.Context) (sdk.Connection, error) { return w, nil }

func (*wire) SessionID() string { return "" }

// Close leaves the streams to their owner.
func (*wire) Close() error { return nil }

// Read returns the host's next well-formed message, and answers the others with an error.
func (w *wire) Read(context.Context) (jsonrpc.Message, error) {
	for w.lines.Scan() {
		// PowerShell begins a pipe with a byte order mark.
		line := bytes.Trim(w.lines.Bytes(), "\uFEFF \t\r")
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		switch {
		case len(line) == 0:
		case !json.Valid(line):
			w.refuse(jsonrpc.CodeParseError, "the line is not JSON")
		case err != nil:
			w.refuse(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		default:
			w.track(message)
			return message, nil
		}
	}
	if !errors.Is(w.lines.Err(), context.Canceled) {
		w.awaitAnswers()
		w.stopCalls()
		w.awaitAnswers()
	}
	return nil, io.EOF
}

// readFailure is why the host's messages ended early, if they did.
func (w *wire) readFailure() error {
	if errors.Is(w.lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the host sent a message past the limit of %d MiB", sdk.DefaultMaxLineLength>>20)
	}
	return w.lines.Err()
}

func (w *wire) track(message jsonrpc.Message) {
	switch request, ok := message.(*jsonrpc.Request); {
	case !ok:
	case request.IsCall():
		w.open.Store(request.ID, true)
	case request.Method == "notifications/cancelled":
		// A cancelled request may get no answer.
		var params sdk.CancelledParams
		_ = json.Unmarshal(request.Params, &params)
		id, _ := jsonrpc.MakeID(params.RequestID)
		w.open.Delete(id)
	}
}

func (w *wire) refuse(code int, why string) {
	fmt.Fprintf(w.out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why)
}

// Write sends the host one whole message.
func (w *wire) Write(_ context.Context, message jsonrpc.Message) error {
	if answer, ok := message.(*jsonrpc.Response); ok {
		defer w.open.Delete(answer.ID)
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	_, err = w.out.Write(append(line, '\n'))
	return err
}

// awaitAnswers waits until each request has its answer, or the grace is over.
func (w *wire) awaitAnswers() {
	deadline := time.Now().Add(closingGrace)
	for id := range w.open.Range {
		for _, open := w.open.Load(id); open && time.Now().Before(deadline); _, open = w.open.Load(id) {
			time.Sleep(time.Millisecond)
		}
	}
}
