package mcp

import (
	"bufio"
	"bytes"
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

// A wire stands between the host and the SDK, which would end the session at
// one bad line, and would answer nothing that was still open when stdin ended.
type wire struct {
	writing  sync.Mutex
	out      io.Writer
	writeErr error // the first

	mu       sync.Mutex
	open     map[jsonrpc.ID]bool // requests that await an answer
	answered chan struct{}       // signalled when open shrinks
}

func newWire(out io.Writer) *wire {
	return &wire{out: out, open: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1)}
}

// forward passes the host's well-formed messages on until in ends, and answers the others with an error.
func (w *wire) forward(in io.Reader, toSDK io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	for lines.Scan() {
		// PowerShell begins a pipe with a byte order mark.
		line := bytes.Trim(lines.Bytes(), "\uFEFF \t\r")
		if len(line) == 0 || !w.admit(line) {
			continue
		}
		if _, err := fmt.Fprintf(toSDK, "%s\n", line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the host sent a message past the limit of %d MiB", sdk.DefaultMaxLineLength>>20)
	}
	return lines.Err()
}

func (w *wire) admit(line []byte) bool {
	if !json.Valid(line) {
		w.refuse(jsonrpc.CodeParseError, "the line is not JSON")
		return false
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		w.refuse(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		return false
	}
	switch request, ok := message.(*jsonrpc.Request); {
	case !ok:
	case request.IsCall():
		w.mu.Lock()
		w.open[request.ID] = true
		w.mu.Unlock()
	case request.Method == "notifications/cancelled":
		// A cancelled request may get no answer.
		var params sdk.CancelledParams
		_ = json.Unmarshal(request.Params, &params)
		w.settle(params.RequestID)
	}
	return true
}

func (w *wire) refuse(code int, why string) {
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why)
}

// Write sends the host one whole message. One with an id and no method is an answer.
func (w *wire) Write(message []byte) (int, error) {
	w.writing.Lock()
	n, err := w.out.Write(message)
	if w.writeErr == nil {
		w.writeErr = err
	}
	w.writing.Unlock()
	var answer struct {
		ID     any
		Method string
	}
	_ = json.Unmarshal(message, &answer)
	if answer.Method == "" {
		w.settle(answer.ID)
	}
	return n, err
}

// failure is why the host could not be written to. The SDK may report only that it then closed its own side.
func (w *wire) failure() error {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.writeErr
}

// Close leaves the host's stream to its owner.
func (*wire) Close() error { return nil }

func (w *wire) settle(rawID any) {
	id, _ := jsonrpc.MakeID(rawID)
	w.mu.Lock()
	delete(w.open, id)
	w.mu.Unlock()
	select {
	case w.answered <- struct{}{}:
	default:
	}
}

// drain waits until each request has its answer, or the grace is over.
func (w *wire) drain() {
	for over := time.After(closingGrace); w.awaited(); {
		select {
		case <-w.answered:
		case <-over:
			return
		}
	}
}

func (w *wire) awaited() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.open) > 0
}
