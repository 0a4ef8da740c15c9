package agent

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	// A command that has said that it serves and then stays this quiet is a server.
	serverQuiet = 1500 * time.Millisecond
	// The start of a line waits this long for its end, since a cut could fall inside a key or a character.
	linePatience = 500 * time.Millisecond
	// How much of its output's start and end a model gets.
	headBytes, tailBytes = 2000, 5500
	maxShownAtOnce       = 1 << 20
)

var (
	localURL = plain.Pattern(`(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d{2,5}[\w/.-]*`)
	barePort = plain.Pattern(`(?i)(?:listening|running|serving|started|ready) (?:on|at) (?:port:? ?|:)(\d{2,5})\b`)
)

// A jobLog is the file that holds a job's whole output. The person and the model each read it at their own pace.
type jobLog struct {
	*os.File
	name   string // in the project
	redact func(string) string

	shown, reported int64
	seen            int64     // its size at the last look
	grew            time.Time // when that last changed
	url             string
	leftBehind      bool // the shell is done, and waits only for what it put in the background
}

func (l *jobLog) size() int64 {
	info, err := l.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

func (l *jobLog) bytes(from, to int64) []byte {
	data, _ := io.ReadAll(io.NewSectionReader(l, from, to-from))
	return data
}

// plain makes output fit to read. Each state of a progress bar becomes a line.
func (l *jobLog) plain(output []byte) string {
	text := plain.WithoutTerminalCodes(strings.ToValidUTF8(string(output), ""))
	return l.redact(strings.ReplaceAll(plain.Printable(text), "\r\n", "\n"))
}

// show passes new output on to the person: whole lines, or with all set, everything.
func (l *jobLog) show(to io.Writer, all bool) {
	if size := l.size(); size > l.seen {
		l.seen, l.grew = size, time.Now()
	}
	if l.seen == l.shown {
		return
	}
	from := max(l.shown, l.seen-maxShownAtOnce)
	if from > l.shown {
		fmt.Fprintf(to, "\n[Too fast to show. The whole output is in %s.]\n", l.name)
	}
	output := l.bytes(from, l.seen)
	if !all && time.Since(l.grew) < linePatience {
		output = output[:bytes.LastIndexAny(output, "\r\n")+1]
	}
	l.shown = from + int64(len(output))
	text := l.plain(output)
	_, _ = io.WriteString(to, text)
	l.leftBehind = l.leftBehind || strings.Contains(text, leftBehind)
	if l.url == "" {
		l.url = urlIn(text)
	}
}

func urlIn(text string) string {
	var local string
	if port := barePort().FindStringSubmatch(text); port != nil {
		local = "localhost:" + port[1]
	}
	return cmp.Or(localURL().FindString(text), local)
}

// serving reports whether there is no more to wait for, though the job runs.
func (l *jobLog) serving() bool {
	return (l.url != "" || l.leftBehind) && time.Since(l.grew) > serverQuiet
}

// unreported returns the head and tail of the output that the model has not had.
func (l *jobLog) unreported() string {
	from, to := l.reported, l.size()
	l.reported = to
	// With a margin, a key across a cut is whole when it is redacted.
	const margin = 8 << 10
	head := l.plain(l.bytes(from, min(to, from+headBytes+tailBytes+margin)))
	if to-from <= headBytes+tailBytes+margin && len(head) <= headBytes+tailBytes {
		return head
	}
	tail := l.plain(l.bytes(max(from, to-tailBytes-margin), to))
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[The middle of %d bytes is left out. The whole output is in %s.]\n%s",
		head[:min(headBytes, len(head))], to-from, l.name, tail[max(0, len(tail)-tailBytes):]), "")
}
