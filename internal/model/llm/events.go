package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

// Each event of a stream wraps a token or two in a few hundred bytes.
const maxStreamBytes = 8 * maxReplyBytes

// events yields the parts of a reply: server-sent events, JSON Lines, or the whole body as one.
// It goes by the content, since gateways mislabel streams, and answer whole when asked for one.
func events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		limited := &io.LimitedReader{R: body, N: maxStreamBytes}
		lines := bufio.NewScanner(limited)
		lines.Buffer(make([]byte, 0, 1<<10), maxReplyBytes)
		var pending []byte // a value that spans lines
		for lines.Scan() {
			line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
			if isEventField(line) {
				data, isData := bytes.CutPrefix(line, []byte("data:"))
				line = bytes.TrimSpace(data)
				if !isData {
					continue
				}
			}
			if string(line) == "[DONE]" {
				return
			}
			if len(pending) == 0 && json.Valid(line) {
				if !yield(line, nil) {
					return
				}
				continue
			}
			pending = append(pending, line...)
			if len(pending) > maxReplyBytes {
				yield(nil, errTooLarge)
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong), limited.N == 0:
			yield(nil, errTooLarge)
		case err != nil:
			yield(nil, err)
		case len(pending) > 0:
			yield(pending, nil)
		}
	}
}

func isEventField(line []byte) bool {
	name, _, found := bytes.Cut(line[:min(len(line), len("event:"))], []byte(":"))
	switch string(name) {
	case "", "data", "event", "id", "retry":
		return found
	}
	return false
}
