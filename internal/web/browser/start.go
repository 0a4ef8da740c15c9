package browser

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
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

// connect returns a connection to the warm process, which it starts if need be.
func (c Client) connect(ctx context.Context) (net.Conn, error) {
	home, err := findHome()
	if err != nil {
		return nil, fmt.Errorf("no folder can hold the browser's socket: %w", err)
	}
	// Simultaneous first calls take turns, so that only one starts a process.
	unlock, err := safefile.Lock(ctx, home.File("start"), installTimeout)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if conn, err := home.dial(); err == nil {
		return conn, nil
	}
	setup, err := c.ensure(ctx)
	if err != nil {
		return nil, err
	}
	if err := spawn(home, setup); err != nil {
		return nil, fmt.Errorf("cannot start the browser's background process: %w", err)
	}
	conn, err := home.dial()
	return conn, fault.Network(err)
}

func spawn(home Home, setup Setup) error {
	self, _ := os.Executable() // without it, starting fails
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
	// Playwright cannot start without a home, if the system has no record of the user either.
	cmd.Env = append(cmd.Env, HelperConfig{home, setup}.variable(), "HOME="+cmp.Or(os.Getenv("HOME"), home.dir()))
	proc.Detach(cmd)
	said, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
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
