package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/model/llm"
)

const (
	transcriptVersion = 1
	keptTranscripts   = 20
)

// A record is one line of a transcript's file. It has one of Version, Message and Summary.
type record struct {
	Version int          `json:"version,omitempty"`
	Message *llm.Message `json:"message,omitempty"`
	Summary string       `json:"summary,omitempty"` // takes the place of all messages but the last Kept
	Kept    int          `json:"kept,omitempty"`
}

// A transcript is a conversation that is saved as it happens. Lines are only
// ever added to its file, so a kill can tear no line but the last.
type transcript struct {
	messages []llm.Message
	file     *os.File
	unlock   func()
	redact   func(string) string
}

// openTranscript starts a conversation or, with resume, reopens the latest.
func openTranscript(ctx context.Context, project *config.Project, resume bool) (*transcript, error) {
	dir, err := project.Local("agent").Make()
	if err != nil {
		return nil, err
	}
	saved := savedTranscripts(dir)
	path := filepath.Join(dir, time.Now().UTC().Format("20060102-150405.000-")+rand.Text()[:4]+".jsonl")
	switch {
	case resume && len(saved) == 0:
		return nil, errors.New("this project has no conversation to resume. Start one with `devinify agent TASK`")
	case resume:
		path = saved[len(saved)-1]
	default:
		for _, old := range saved[:max(0, len(saved)-keptTranscripts+1)] {
			removeTranscript(old)
		}
	}

	t := &transcript{redact: project.Redact}
	t.unlock, err = safefile.Lock(ctx, path+".lock", time.Second)
	if errors.Is(err, safefile.ErrLocked) {
		return nil, errors.New("another agent is still running the latest conversation")
	}
	if err != nil {
		return nil, err
	}
	if err := t.load(path); err != nil {
		t.unlock()
		return nil, err
	}
	return t, nil
}

// savedTranscripts lists the conversations in dir, oldest first.
func savedTranscripts(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == ".jsonl" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func removeTranscript(path string) {
	_ = os.Remove(path)
	_ = os.Remove(path + ".lock")
}

// load reads what the file holds, and opens it for more.
func (t *transcript) load(path string) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// Drop a line that a kill tore.
	content = content[:bytes.LastIndexByte(content, '\n')+1]
	for i, line := range slices.Collect(bytes.Lines(content)) {
		var r record
		if json.Unmarshal(line, &r) != nil || r.Kept < 0 || r.Kept > len(t.messages) {
			return fmt.Errorf("%s, line %d: the conversation is damaged. Start a new one without --resume", path, i+1)
		}
		if r.Version > transcriptVersion {
			return fmt.Errorf("%s is from a newer devinify: upgrade to resume it", path)
		}
		t.apply(r)
	}
	t.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err := os.Truncate(path, int64(len(content))); err != nil || len(content) > 0 {
		return err
	}
	return t.save(record{Version: transcriptVersion})
}

func (t *transcript) apply(r record) {
	switch {
	case r.Message != nil:
		t.messages = append(t.messages, *r.Message)
	case r.Summary != "":
		t.messages = append([]llm.Message{llm.User(r.Summary)}, t.messages[len(t.messages)-r.Kept:]...)
	}
}

func (t *transcript) save(r record) error {
	var line strings.Builder
	err := plain.JSONEncoder(&line).Encode(r)
	if err == nil {
		// A task may quote a key, and sandboxed commands can read this file.
		_, err = t.file.WriteString(t.redact(line.String()))
	}
	if err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	t.apply(r)
	return nil
}

func (t *transcript) add(message llm.Message) error { return t.save(record{Message: &message}) }

// unanswered returns the calls of the model's last turn that have no result yet.
func (t *transcript) unanswered() []llm.ToolCall {
	for i, message := range slices.Backward(t.messages) {
		if message.Role != llm.RoleTool {
			// Results are saved in the order of their calls.
			answered := len(t.messages) - 1 - i
			return message.ToolCalls[min(answered, len(message.ToolCalls)):]
		}
	}
	return nil
}

func (t *transcript) close() {
	_ = t.file.Close()
	t.unlock()
	// An empty conversation would hide the one before it from --resume.
	if len(t.messages) == 0 {
		removeTranscript(t.file.Name())
	}
}
