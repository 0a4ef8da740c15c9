package browser

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/secret"
)

// Listening is the line that a new warm process prints once it can be dialled. Any other line is its error.
const Listening = "listening"

// connect returns a connection to a warm process of this version, which it starts if need be.
func (c Client) connect(ctx context.Context) (*connection, error) {
	build := ThisBuild()
	var failures []error
	for _, home := range homes() {
		conn, err := home.dial(ctx)
		if err == nil && !conn.greeting.outdatedFor(build) {
			return conn, nil
		}
		if err == nil {
			_ = conn.Close()
		} else if errors.Is(err, os.ErrDeadlineExceeded) {
			home.kill()
		}
		unlock, err := home.lockStart(ctx)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		defer unlock()
		return c.start(ctx, home, build)
	}
	return nil, cmp.Or(ctx.Err(), fmt.Errorf("no folder can hold the browser's socket: %w", errors.Join(failures...)))
}

// lockStart makes simultaneous first calls take turns, so that only one starts a process.
func (h Home) lockStart(ctx context.Context) (unlock func(), err error) {
	if err := h.make(); err != nil {
		return nil, err
	}
	return safefile.Lock(ctx, h.File("start"), installTimeout)
}

func (c Client) start(ctx context.Context, home Home, build Greeting) (*connection, error) {
	if conn, err := home.dial(ctx); err == nil {
		if !conn.greeting.outdatedFor(build) {
			return conn, nil
		}
		_, _ = conn.dismiss(Request{Job: JobRetire})
	}
	setup, err := c.ensure(ctx)
	if err != nil {
		return nil, err
	}
	if err := spawn(home, setup); err != nil {
		return nil, fmt.Errorf("cannot start the browser's background process: %w", err)
	}
	conn, err := home.dial(ctx)
	return conn, fault.Network(err)
}

func spawn(home Home, setup Setup) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(home.File("log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, ServeArgument)
	// It must keep no project folder busy, and has no use for keys.
	cmd.Dir, cmd.Stderr = home.dir(), log
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return secret.Is(name, value)
	})
	cmd.Env = append(cmd.Env, HelperConfig{home, setup}.variable())
	if os.Getenv("HOME") == "" {
		// Playwright cannot start without one, if the system has no record of the user either.
		cmd.Env = append(cmd.Env, "HOME="+home.dir())
	}
	proc.Detach(cmd)
	said, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	line, _ := bufio.NewReader(said).ReadString('\n')
	go func() { _ = cmd.Wait() }()
	line = strings.TrimSpace(line)
	if line != Listening {
		return errors.New(cmp.Or(line, "it ended at once; see "+log.Name()))
	}
	return nil
}
