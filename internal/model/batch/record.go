package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/llm"
)

// record is a line of the output.
type record struct {
	Row    int             `json:"row"`
	Input  json.RawMessage `json:"input"`
	Output json.RawMessage `json:"output"`
	Usage  llm.Usage       `json:"usage"`
	Error  string          `json:"error,omitempty"`
	Key    string          `json:"key"` // the job's id, a hyphen, and a digest of what the prompt takes from the row
}

func (r record) answered() bool { return r.Error == "" && len(r.Output) > 0 }

// with returns the record with a reply, or its failure, filled in.
func (r record) with(reply llm.Reply, failure error) record {
	r.Usage = reply.Usage
	switch {
	case failure != nil:
		r.Error = failure.Error()
	case reply.JSON != nil:
		r.Output = reply.JSON
	default:
		r.Output = rows.Quote(reply.Text)
	}
	return r
}

func (r record) line() ([]byte, error) {
	var line bytes.Buffer
	err := plain.JSONEncoder(&line).Encode(r)
	return line.Bytes(), err
}

// span is where a line stands in a file. The zero span is nowhere.
type span struct{ offset, length int64 }

// journal is a file of records that only grows.
type journal struct {
	file interface {
		io.ReaderAt
		io.WriterAt
	}
	size int64
}

func (j *journal) append(r record) (span, error) {
	line, err := r.line()
	if err != nil {
		return span{}, err
	}
	if _, err := j.file.WriteAt(line, j.size); err != nil {
		return span{}, err
	}
	at := span{j.size, int64(len(line))}
	j.size += at.length
	return at, nil
}

func (j *journal) bytes(at span) ([]byte, error) {
	line := make([]byte, at.length)
	_, err := j.file.ReadAt(line, at.offset)
	return line, err
}

func (j *journal) read(at span) (r record, err error) {
	line, err := j.bytes(at)
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	return r, err
}

// foreignLine is the number of a line that we did not write.
type foreignLine int

func (n foreignLine) Error() string { return fmt.Sprintf("line %d is not one of its results", int(n)) }

// load makes the file the journal and visits its records. If all of it is ours, it is
// made to end with a whole line, since a kill or a full disk can leave half of one.
func (j *journal) load(file *os.File, visit func(record, span) error) error {
	*j = journal{file: file}
	lines := bufio.NewReaderSize(file, 64<<10)
	for number := 1; ; number++ {
		whole, end := lines.ReadBytes('\n')
		if end != nil && !errors.Is(end, io.EOF) {
			return end
		}
		// An editor may have added a byte order mark.
		line := bytes.TrimPrefix(whole, []byte("\ufeff"))
		at := span{j.size + int64(len(whole)-len(line)), int64(len(line))}
		var r record
		switch err := json.Unmarshal(line, &r); {
		case end != nil && err != nil && isTorn(line):
			return file.Truncate(j.size)
		case len(bytes.TrimSpace(line)) == 0:
		case err != nil || keyDigest(r.Key) == nil:
			return foreignLine(number)
		default:
			if err := visit(r, at); err != nil {
				return err
			}
		}
		j.size += int64(len(whole))
		if end != nil {
			_, err := file.WriteAt([]byte("\n"), j.size)
			j.size++
			return err
		}
	}
}

// isTorn also holds for nothing at all.
func isTorn(line []byte) bool {
	const start = `{"row":`
	line = bytes.TrimRight(line, "\x00")
	isWhole := json.Valid(line)
	return !isWhole && strings.HasPrefix(start, string(line[:min(len(line), len(start))]))
}
