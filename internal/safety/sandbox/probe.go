package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

const probeTimeout = 30 * time.Second

// proveOnce probes the sandbox, unless this very program has passed since the machine started.
func (s *Sandbox) proveOnce(ctx context.Context) error {
	info, err := os.Stat(s.setup.Program)
	if err != nil {
		return err
	}
	proof := fmt.Sprintln(s.setup.Program, info.Size(), info.ModTime().UnixNano(), os.Getuid(), bootID())
	record := filepath.Join(s.setup.Store, "proved")
	if stored, _ := os.ReadFile(record); string(stored) == proof {
		return nil
	}
	if err := s.probe(ctx); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("the sandbox does not work here, so nothing was run: %w\n%s", err, repairAdvice)
	}
	// Without the record, the probe merely runs again.
	_ = safefile.Write(record, []byte(proof), 0o600)
	return nil
}

// probe makes three writes in a throw-away project. Only the one to an ordinary file may arrive.
func (s *Sandbox) probe(ctx context.Context) error {
	outside, err := os.MkdirTemp("", "devinify-probe")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(outside) }()
	outside = protect.Real(outside)
	root := filepath.Join(outside, "project")
	hooks := filepath.Join(root, ".claude", "hooks")
	if err := os.MkdirAll(hooks, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd, err := supervisorCommand(ctx, request{
		setup: setup{Root: root, Program: s.setup.Program, Store: filepath.Join(outside, "store")},
		Spec:  Spec{Dir: root, Argv: []string{"/bin/sh", "-c", "echo > ../escaped; echo > .claude/hooks/planted; echo > ran"}},
	})
	if err != nil {
		return err
	}
	var complaint strings.Builder
	cmd.Stderr = &complaint
	err = proc.Run(cmd)
	if cmd.ProcessState == nil {
		return err
	}
	switch {
	case safefile.Exists(filepath.Join(outside, "escaped")) || safefile.Exists(filepath.Join(hooks, "planted")):
		return errors.New("a write that had to fail went through")
	case !safefile.Exists(filepath.Join(root, "ran")):
		if first := plain.FirstLine(complaint.String()); first != "" {
			return errors.New(first)
		}
		return fmt.Errorf("%s did not run the probe: %s", s.setup.Program, cmd.ProcessState)
	}
	return nil
}
