package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser"
)

// processes returns the ids of the user's running processes whose command line holds part.
// Each test's user has a home of its own, which all of them inherit.
func processes(user *testkit.User, part string) (ids []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		environment, _ := os.ReadFile(dir + "/environ")
		line, _ := os.ReadFile(dir + "/cmdline")
		if slices.Contains(strings.Split(string(environment), "\x00"), "HOME="+user.Home) && strings.Contains(string(line), part) {
			id, _ := strconv.Atoi(filepath.Base(dir))
			ids = append(ids, id)
		}
	}
	return ids
}

func warmProcess(t *testing.T, user *testkit.User) int {
	t.Helper()
	testkit.Eventually(t, "one warm process", func() bool { return len(processes(user, browser.ServeArgument)) == 1 })
	return processes(user, browser.ServeArgument)[0]
}

func allEnd(t *testing.T, user *testkit.User) {
	t.Helper()
	testkit.Eventually(t, "the end of every process", func() bool { return len(processes(user, "")) == 0 })
}

func helloSite(t *testing.T) *site {
	return newSite(t, map[string]string{"/": shell(`root.append('Hello there.')`)})
}

// Starting a browser is what costs most here, so each test of this file follows one through several events.
func TestOneProcessServesEveryone(t *testing.T) {
	t.Parallel()
	s, user := helloSite(t), loneUser(t)
	user.Env = append(user.Env, "OPENAI_API_KEY=not-for-the-browser")
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() { contains(t, user.Run("web_scraper", s.URL).Stdout, "Hello there.") })
	}
	calls.Wait()
	first := warmProcess(t, user)
	lacks(t, testkit.Read(t, "/proc/"+strconv.Itoa(first)+"/environ"), "not-for-the-browser")

	// Under another of its names, another binary shares it.
	alias := filepath.Join(t.TempDir(), "web_scraper")
	testkit.Must(t, os.Symlink(testkit.Binary(t, "devinify"), alias))
	contains(t, user.OK(alias, s.URL), "Hello there.")
	if warmProcess(t, user) != first {
		t.Error("devinify replaced the process that web_scraper started")
	}
	socketIsPrivate(t, user)

	elsewhere := *user
	elsewhere.Dir = t.TempDir()
	ours, theirs := agent{t, user}, agent{t, &elsewhere}
	ours.do("open", s.URL)
	theirs.do("open", s.URL)
	contains(t, user.OK("web_scraper", "stop"), "Closed 1 page", "--all")
	fails(t, ours.try("read"), 1, "no page is open", "stopped")
	contains(t, theirs.do("read"), "Hello there.")
	contains(t, user.OK("web_scraper", "stop", "--all"), "Stopped")
	fails(t, theirs.try("read"), 1, "no page is open", "stopped")
	allEnd(t, user)
}

func TestACrashHeals(t *testing.T) {
	t.Parallel()
	user := loneUser(t)
	user.Env = append(user.Env, "XDG_CACHE_HOME="+user.Path(strings.Repeat("深 folder/", 20)))
	s := newSite(t, map[string]string{"/": shell(`fetch('/words').then((r) => r.text()).then((text) => root.append(text))`)})
	var crash sync.Once
	s.HandleFunc("/words", func(w http.ResponseWriter, _ *http.Request) {
		crash.Do(func() {
			for _, id := range descendants(warmProcess(t, user)) {
				if line, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/cmdline"); strings.Contains(string(line), "--type=renderer") {
					_ = syscall.Kill(id, syscall.SIGKILL)
				}
			}
		})
		fmt.Fprint(w, "Hello there.")
	})
	contains(t, user.OK("web_scraper", s.URL, "--render", "always", "--timeout", "1h"), "Hello there.")
	socketIsPrivate(t, user)

	user.OK("web_scraper", "browse", "open", s.URL)
	for _, victim := range []string{browser.ServeArgument, "run-driver", "--remote-debugging-pipe"} {
		ids := processes(user, victim)
		if len(ids) == 0 {
			t.Fatalf("no process has %s", victim)
		}
		for _, id := range ids {
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
		fails(t, user.Run("web_scraper", "browse", "read"), 1, "browse open")
		contains(t, user.OK("web_scraper", "browse", "open", s.URL), "Hello there.")
		warmProcess(t, user)
	}
	testkit.Must(t, syscall.Kill(warmProcess(t, user), syscall.SIGKILL))
	allEnd(t, user)
}

// descendants finds the renderers too, whose environment cannot be read.
func descendants(id int) (ids []int) {
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(id) + "/task/*/children")
	for _, thread := range threads {
		children, _ := os.ReadFile(thread)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			ids = append(append(ids, child), descendants(child)...)
		}
	}
	return ids
}

func TestANewBinaryReplacesTheProcessWhichHoldsNoPipeAndExitsWhenIdle(t *testing.T) {
	t.Parallel()
	s, user := helloSite(t), loneUser(t)
	testkit.Write(t, user.Path("file"), "")
	user.Env = append(user.Env, "XDG_CACHE_HOME="+user.Path("file", "cache"))
	program := filepath.Join(t.TempDir(), "web_scraper")
	install := func() {
		testkit.Must(t, exec.Command("cp", testkit.Binary(t, "web_scraper"), program+".new").Run())
		testkit.Must(t, os.Rename(program+".new", program))
	}

	install()
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	defer reader.Close()
	cmd := user.Command(program, "browse", "open", s.URL)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = writer, writer, []*os.File{writer}
	testkit.Must(t, cmd.Start())
	testkit.Must(t, writer.Close())
	output, _ := io.ReadAll(reader)
	testkit.Must(t, cmd.Wait())
	contains(t, string(output), "Hello there.")
	socketIsPrivate(t, user)

	// Only a new process has this setting.
	install()
	user.Env = append(user.Env, "DEVINIFY_BROWSER_IDLE=1s")
	contains(t, user.OK(program, "browse", "open", s.URL), "Hello there.")
	allEnd(t, user)
}

func TestAnInterruptedCallLeavesNoPageLoading(t *testing.T) {
	t.Parallel()
	s, user := newSite(t, map[string]string{"/": shell(`fetch('/held')`)}), newUser(t)
	asked, dropped := make(chan struct{}), make(chan struct{})
	s.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		close(asked)
		<-r.Context().Done()
		close(dropped)
	})
	cmd := user.Command("web_scraper", s.URL, "--timeout", "1h")
	testkit.Must(t, cmd.Start())
	<-asked
	testkit.Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	<-dropped
}

// socketIsPrivate holds wherever the user's cache is, and even if that cannot be used.
func socketIsPrivate(t *testing.T, user *testkit.User) {
	t.Helper()
	_, orders, _ := strings.Cut(testkit.Read(t, "/proc/"+strconv.Itoa(warmProcess(t, user))+"/environ"), `{"Home":"`)
	home, _, _ := strings.Cut(orders, `"`)
	hidden := append(config.BrowserDirs(), filepath.Join(user.Home, ".cache", "devinify", "browser"))
	if !slices.Contains(hidden, filepath.Dir(home)) {
		t.Errorf("%s is not among the folders that a sandbox hides", home)
	}
	for _, path := range []string{filepath.Dir(home), browser.Home(home).Socket()} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is missing or open to others: %v", path, err)
		}
	}
}
