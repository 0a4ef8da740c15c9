package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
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
	encoder := plain.JSONEncoder(&line)
	err := encoder.Encode(r)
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
	j.size += int64(len(line))
	return span{j.size - int64(len(line)), int64(len(line))}, nil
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

// scan visits the file's records and sets the size. It changes nothing: torn
// reports half a line at the end, which a kill or a full disk leaves.
func (j *journal) scan(visit func(record, span) error) (torn bool, err error) {
	const longestLine = 16 * llm.MaxFileBytes
	lines := bufio.NewScanner(io.NewSectionReader(j.file, 0, math.MaxInt64))
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(scanWholeLines)
	j.size = 0
	for number := 1; lines.Scan(); number++ {
		// An editor may have added a byte order mark.
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		at := span{j.size + int64(len(lines.Bytes())-len(line)), int64(len(line))}
		var r record
		switch err := json.Unmarshal(line, &r); {
		case len(bytes.TrimSpace(line)) == 0:
		case errors.As(err, new(*json.SyntaxError)) && isTorn(line):
			return true, nil
		case err != nil || !wellFormedKey(r.Key):
			return false, foreignLine(number)
		default:
			if err := visit(r, at); err != nil {
				return false, err
			}
		}
		j.size = at.offset + at.length
	}
	return false, lines.Err()
}

// load scans the journal and, if all of it is ours, makes its file end with a whole line.
func (j *journal) load(file *os.File, visit func(record, span) error) error {
	torn, err := j.scan(visit)
	if err != nil {
		return err
	}
	if torn {
		return file.Truncate(j.size)
	}
	if j.size == 0 {
		return nil
	}
	end, err := j.bytes(span{j.size - 1, 1})
	if err != nil || end[0] == '\n' {
		return err
	}
	_, err = file.WriteAt([]byte("\n"), j.size)
	j.size++
	return err
}

func scanWholeLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, _, err := bufio.ScanLines(data, atEOF)
	if advance == 0 {
		return 0, nil, err
	}
	return advance, data[:advance], err
}

func isTorn(line []byte) bool {
	const start = `{"row":`
	line = bytes.TrimRight(line, "\x00")
	return !bytes.HasSuffix(line, []byte("\n")) && strings.HasPrefix(start, string(line[:min(len(line), len(start))]))
}
