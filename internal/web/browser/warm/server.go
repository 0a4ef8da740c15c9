package warm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
)

const (
	defaultIdle = 5 * time.Minute
	watchEvery  = time.Second
)

// server is the warm process.
type server struct {
	build  browser.Greeting
	binary func() bool // reports whether our program is still the one on disk
	driver func() (*playwright.Playwright, error)

	retire func() // take no more connections, and make way for a successor
	abort  func() // cancel the jobs in hand

	exitReason atomic.Value // a string, for those who then find their page gone
	busy       atomic.Int32
	lastUsed   atomic.Int64 // Unix nanoseconds
	jobs       sync.WaitGroup
	engines    sync.Map // program -> func() (*engine, error)
	clients    sync.Map // httpproxy.Config -> *fetch.Client
	stoppers   sync.Map // connections that our exit will close
	active     sync.Map // *activeJob -> nil
	passwords  sync.Map // passwordKey -> what was left out of a flow
	slots      slots
}

func serve(home browser.Home, setup browser.Setup) error {
	closeInherited()
	listener, retire, err := listen(home)
	if err != nil {
		return err
	}
	ctx, abort := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer abort()
	context.AfterFunc(ctx, retire)
	self, _ := os.Executable()
	s := &server{build: browser.ThisBuild(), binary: unchanged(self), retire: retire, abort: abort}
	s.driver = sync.OnceValues(func() (*playwright.Playwright, error) { return startDriver(setup, home.File("cjs")) })
	s.touch()
	go s.watch(unchanged(home.Socket()))
	fmt.Println(browser.Listening)

	for {
		conn, err := listener.Accept()
		if err != nil {
			break
		}
		s.busy.Add(1)
		s.jobs.Go(func() {
			defer s.busy.Add(-1)
			s.handle(ctx, conn)
		})
	}
	retire()
	s.jobs.Wait()
	if reason, known := s.exitReason.Load().(string); known && len(s.slots.occupied(anyProject)) > 0 {
		_ = os.WriteFile(home.ExitFile(), []byte(reason), 0o600)
	}
	s.shutDown()
	return nil
}

// listen claims home. Its lock dies with the process, so whatever socket is there is stale.
func listen(home browser.Home) (listener net.Listener, release func(), err error) {
	unlock, err := safefile.Lock(context.Background(), home.File("lock"), pingTimeout)
	if err != nil {
		return nil, nil, err
	}
	_ = os.WriteFile(home.File("pid"), []byte(strconv.Itoa(os.Getpid())), 0o600)
	_ = os.Remove(home.Socket())
	_ = os.Remove(home.ExitFile())
	listener, err = net.Listen("unix", home.Socket())
	if err != nil {
		if errors.Is(err, os.ErrPermission) {
			err = fmt.Errorf("%w: %w", err, fault.ErrNoNetwork)
		}
		return nil, nil, err
	}
	_ = os.Chmod(home.Socket(), 0o600)
	return listener, sync.OnceFunc(func() {
		_ = listener.Close()
		_ = os.Remove(home.File("pid"))
		unlock()
	}), nil
}

// unchanged returns a check that path still names the file that it names now.
func unchanged(path string) func() bool {
	before, err := os.Stat(path)
	return func() bool {
		now, missing := os.Stat(path)
		return err != nil || missing == nil && os.SameFile(before, now)
	}
}

func (s *server) touch() { s.lastUsed.Store(time.Now().UnixNano()) }

// watch retires a server that is idle, or that nobody can reach any more.
func (s *server) watch(reachable func() bool) {
	idle, err := time.ParseDuration(os.Getenv("DEVINIFY_BROWSER_IDLE"))
	if err != nil {
		idle = defaultIdle
	}
	for range time.Tick(watchEvery) {
		isIdle := s.busy.Load() == 0 && time.Since(time.Unix(0, s.lastUsed.Load())) > idle
		if isIdle {
			s.exitReason.Store(fmt.Sprintf("the browser stopped after it had been idle for %s", idle))
		}
		if isIdle || !reachable() {
			s.retire()
			return
		}
	}
}

func (s *server) handle(ctx context.Context, conn net.Conn) {
	defer s.touch()
	greeting := s.build
	greeting.Replaced = !s.binary()
	var request browser.Request
	_ = conn.SetReadDeadline(time.Now().Add(launchTimeout))
	_ = json.NewEncoder(conn).Encode(greeting)
	if err := json.NewDecoder(conn).Decode(&request); err != nil {
		_ = conn.Close()
		return
	}
	if request.Job == browser.JobStop {
		s.stop(conn, request.Project)
		return
	}
	defer conn.Close()
	switch request.Job {
	case browser.JobRetire:
		s.exitReason.Store("a new version of devinify replaced the browser")
		s.retire()
		return
	case browser.JobForget:
		s.forget(request.Login.Site)
		return
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running := &activeJob{request.Project, cancel}
	s.active.Store(running, nil)
	_ = conn.SetReadDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	reply, cleanUp := s.answer(ctx, request)
	s.active.Delete(running)
	_ = conn.SetWriteDeadline(time.Now().Add(launchTimeout))
	encoder := plain.JSONEncoder(conn)
	_ = encoder.Encode(reply)
	// Cleaning up waits until the client has read the reply, which would otherwise compete with it.
	select {
	case <-ctx.Done():
	case <-time.After(pingTimeout):
	}
	go cleanUp()
}

func (s *server) shutDown() {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	// The driver closes its browsers and removes their profiles when its input ends, also if we are killed.
	_ = do(ctx, func() error {
		driver, err := s.driver()
		if err != nil {
			return err
		}
		return driver.Stop()
	})
}
