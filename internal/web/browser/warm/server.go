package warm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	defaultIdle = 5 * time.Minute
	watchEvery  = time.Second
)

// server is the warm process.
type server struct {
	binary func() bool // reports whether our program is still the one on disk
	driver func() (*playwright.Playwright, error)

	retire func() // take no more connections, and make way for a successor
	abort  func() // cancel the jobs in hand

	busy      atomic.Int32
	lastUsed  atomic.Int64 // Unix nanoseconds
	jobs      sync.WaitGroup
	engines   sync.Map // program -> func() (*engine, error)
	clients   sync.Map // httpproxy.Config -> *fetch.Client
	active    sync.Map // the *browser.Request of each job in hand
	passwords sync.Map // passwordKey -> what was left out of a flow
	sessions  sessions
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
	s := &server{binary: unchanged(self), retire: retire, abort: abort}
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
		if isIdle || !reachable() {
			s.retire()
			return
		}
	}
}

func (s *server) handle(ctx context.Context, conn net.Conn) {
	defer s.touch()
	var request browser.Request
	_ = conn.SetReadDeadline(time.Now().Add(launchTimeout))
	err := json.NewDecoder(conn).Decode(&request)
	_ = conn.SetReadDeadline(time.Time{})
	ctx, hungUp := context.WithCancel(ctx)
	go func() {
		defer conn.Close()
		defer hungUp()
		_, _ = io.Copy(io.Discard, conn)
	}()

	var reply browser.Reply
	cleanUp := func() {}
	switch {
	case err != nil:
		return
	case request.Job == browser.JobStop:
		if reply.Answer.Text = s.stop(request.Owner); reply.Answer.Text == "" {
			return // Our exit is the answer.
		}
	case request.Job == browser.JobForget:
		s.sessions.close(func(open *session) bool {
			_, given := open.logins.Load(request.Login.Site)
			return given
		})
	case request.Browser != "" && !s.binary():
		s.retire()
		reply.Died = true
	default:
		s.active.Store(&request, nil)
		reply, cleanUp = s.answer(ctx, request)
		s.active.Delete(&request)
	}
	_ = conn.SetWriteDeadline(time.Now().Add(launchTimeout))
	_ = plain.JSONEncoder(conn).Encode(reply)
	// Cleaning up waits until the client has read the reply, which would otherwise compete with it.
	context.AfterFunc(ctx, cleanUp)
}

// stop closes an owner's pages. It ends the process too, unless it returns the reason not to.
func (s *server) stop(owner string) string {
	closed, others := s.sessions.close(func(open *session) bool { return strings.HasPrefix(open.owner, owner) })
	for request := range s.active.Range {
		if !strings.HasPrefix(request.(*browser.Request).Owner, owner) {
			others = max(others, 1)
		}
	}
	if others == 0 {
		s.abort()
		return ""
	}
	return fmt.Sprintf("Closed %s. The browser keeps running for %s of other projects or conversations; --all stops it all the same.",
		plain.Count(closed, "page"), plain.Count(others, "page"))
}

// engineFor starts a browser once.
func (s *server) engineFor(program string) (*engine, error) {
	start, _ := s.engines.LoadOrStore(program, sync.OnceValues(func() (*engine, error) {
		driver, err := s.driver()
		if err != nil {
			s.retire()
			return nil, err
		}
		started, err := startEngine(driver, program)
		if err != nil {
			s.engines.Delete(program)
			return nil, err
		}
		started.chromium.OnDisconnected(func(playwright.Browser) { s.retire() })
		return started, nil
	}))
	return start.(func() (*engine, error))()
}

// network returns the HTTP client for the caller's proxy settings, which may not be ours.
func (s *server) network(settings httpproxy.Config) *fetch.Client {
	choose := settings.ProxyFunc()
	client := new(fetch.Client)
	client.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	known, _ := s.clients.LoadOrStore(settings, client)
	return known.(*fetch.Client)
}

// shutDown stops the driver. That closes its browsers and removes their profiles, as it does if we are killed.
func (s *server) shutDown() {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	if driver, err := s.driver(); err == nil {
		_, _ = await(ctx, func() (any, error) { return nil, driver.Stop() })
	}
}
