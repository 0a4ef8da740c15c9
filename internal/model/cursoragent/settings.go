package cursoragent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
)

const defaultTimeout = 10 * time.Minute

// An invocation is one run of the CLI, with the options and settings worked out.
type invocation struct {
	program, dir, model string
	force, echo, debug  bool
	timeout, idle       time.Duration // 0 is off

	args     []string
	stdin    string
	verbatim bool // the output is not events
	progress func(done, total int)
}

func (c *Client) prepare(options Options, progress func(done, total int)) (invocation, error) {
	var failure error
	text := func(name string) string {
		value, err := c.project.Get(name)
		failure = cmp.Or(failure, err)
		return value
	}
	on := func(name string, option *bool) bool {
		if option != nil {
			return *option
		}
		value := strings.ToLower(text(name))
		return value == "1" || value == "true" || value == "yes" || value == "on"
	}
	milliseconds := func(name string, fallback time.Duration) time.Duration {
		value := text(name)
		if value == "" {
			return fallback
		}
		count, err := strconv.ParseUint(value, 10, 32)
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s is %q, which is not a number of milliseconds", name, value))
		}
		return time.Duration(count) * time.Millisecond
	}

	prepared := invocation{
		dir:      options.Dir,
		model:    cmp.Or(options.Model, text("CURSOR_AGENT_MODEL")),
		force:    on("CURSOR_AGENT_FORCE", options.Force),
		echo:     on("CURSOR_AGENT_ECHO_PROMPT", options.EchoPrompt),
		debug:    on("DEBUG_CURSOR_MCP", nil),
		timeout:  milliseconds("CURSOR_AGENT_TIMEOUT_MS", defaultTimeout),
		idle:     milliseconds("CURSOR_AGENT_IDLE_EXIT_MS", 0),
		progress: progress,
	}
	if failure != nil {
		return invocation{}, failure
	}
	if info, err := os.Stat(cmp.Or(options.Dir, ".")); err != nil || !info.IsDir() {
		return invocation{}, fmt.Errorf("cwd %q is not a folder", options.Dir)
	}
	prepared.program, failure = FindProgram(c.project)
	if failure != nil {
		return invocation{}, failure
	}
	if options.Executable != "" && !names(options.Executable, prepared.program) {
		return invocation{}, fmt.Errorf("executable may only name the configured program, %s. To use another, set CURSOR_AGENT_PATH", prepared.program)
	}
	return prepared, nil
}

// FindProgram returns the path of Cursor's CLI.
func FindProgram(project *config.Project) (string, error) {
	configured, err := project.Get("CURSOR_AGENT_PATH")
	if err != nil {
		return "", err
	}
	if configured != "" {
		path, err := exec.LookPath(configured)
		if err != nil {
			return "", fmt.Errorf("CURSOR_AGENT_PATH: %w", err)
		}
		return filepath.Abs(path)
	}
	// A host started from the desktop often lacks ~/.local/bin on its PATH.
	folders := []string{""}
	if home, err := os.UserHomeDir(); err == nil {
		folders = append(folders, filepath.Join(home, ".local", "bin"))
	}
	for _, name := range []string{"cursor-agent", "agent"} {
		for _, folder := range folders {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && (name != "agent" || isCursor(path)) {
				return path, nil
			}
		}
	}
	return "", errors.New("cursor-agent was not found: install Cursor's CLI, or set CURSOR_AGENT_PATH")
}

func names(executable, program string) bool {
	path, err := exec.LookPath(executable)
	if err != nil {
		return executable == filepath.Base(program)
	}
	a, errA := os.Stat(path)
	b, errB := os.Stat(program)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
