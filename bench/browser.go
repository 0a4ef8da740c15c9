package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/web/browser"
)

const (
	browserPage   = `<!doctype html><title>Small</title><div id="root"></div><script src="/app.js"></script>`
	browserText   = "Rendered by a script."
	browserScript = `root.innerHTML = '<h1>Hello</h1><p>` + browserText + `</p><input aria-label="Name"><button>Add</button><output>0</output>';
		root.querySelector('button').onclick = () => root.querySelector('output').textContent++`
)

func init() {
	areas["browser"] = area{peers: []peer{debian("chromium-headless-shell"), agentBrowser}, prepare: browserInstall, run: benchBrowser}
}

func (b *bench) browserDriver() string {
	return filepath.Join(b.cache, "playwright-"+browser.DriverVersion)
}

func browserInstall(b *bench) {
	command{argv: []string{"web_scraper", "install"}, env: []string{"PLAYWRIGHT_DRIVER_PATH=" + b.browserDriver()}}.run()
}

func benchBrowser(b *bench) {
	chromium := must(exec.LookPath("chromium-headless-shell"))
	for name, value := range map[string]string{
		"PLAYWRIGHT_DRIVER_PATH": b.browserDriver(), "PLAYWRIGHT_NODEJS_PATH": must(exec.LookPath("node")),
		"DEVINIFY_BROWSER": chromium, "AGENT_BROWSER_EXECUTABLE_PATH": chromium,
	} {
		check(os.Setenv(name, value))
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/app.js":
			fmt.Fprint(w, browserScript)
		case "/large":
			fmt.Fprint(w, "<!doctype html><table>")
			for i := range 1000 {
				fmt.Fprintf(w, `<tr><td><a href="/orders/%d">Order %[1]d</a><td>Two boxes of tea<td><button>Cancel</button>`, i)
			}
		default:
			fmt.Fprint(w, browserPage)
		}
	}))
	defer site.Close()
	native := b.agentBrowserBinary()
	theirs := func(want string, args ...string) command {
		return command{label: "agent-browser", argv: append([]string{native}, args...), want: want}
	}
	stop, scrape := command{argv: []string{"web_scraper", "stop"}}, command{argv: []string{"web_scraper", site.URL}, want: browserText}
	defer stop.run()
	defer theirs("", "close").run()
	openAndRead := func() time.Duration { return theirs("", "open", site.URL).wall() + theirs(browserText, "read").wall() }

	// An agent's calls are seconds apart. Straight after one another, ours also wait for the last page to be wiped.
	times := medians(30, browserAfterPause(scrape.wall), browserAfterPause(openAndRead))
	compare("A script-rendered page, warm", times[0], "agent-browser open, read", times[1], 3)
	compare("The same, 40 with no pause between", medians(40, scrape.wall)[0], "agent-browser open, read", medians(40, openAndRead)[0], 1.5)
	browserActions(site.URL, theirs)
	browserDebugging(b.tempDir(), site.URL, theirs)

	times = medians(7,
		func() time.Duration { stop.run(); return browserAfterPause(scrape.wall)() },
		browserAfterPause(func() time.Duration { return browserBare(chromium, site.URL) }),
		func() time.Duration { theirs("", "close").run(); return browserAfterPause(openAndRead)() })
	compare("A script-rendered page, cold", times[0], "bare playwright-go", times[1], 1)
	compare("A script-rendered page, cold", times[0], "agent-browser open, read", times[2], 0)

	stop.run()
	early := browserMemoryAfter(20, scrape)
	late := browserMemoryAfter(480, scrape)
	ratio("Memory of the background processes (PSS) after 500 pages", fmt.Sprintf("%.0f MB", late), fmt.Sprintf("after 20: %.0f MB", early), late/early, 1.5)
}

func browserAfterPause(job func() time.Duration) func() time.Duration {
	return func() time.Duration {
		time.Sleep(500 * time.Millisecond)
		return job()
	}
}

func browse(want string, args ...string) command {
	return command{argv: append([]string{"web_scraper", "browse"}, args...), want: want}
}

// browserDebugging times screenshots with their layout check, the request log, a query and a flow.
func browserDebugging(dir, site string, theirs func(want string, args ...string) command) {
	picture, flow := filepath.Join(dir, "page.png"), filepath.Join(dir, "add.flow")
	for _, page := range []struct{ name, url string }{{"1,000 rows", site + "/large"}, {"a small page", site}} {
		browse("Opened", "open", page.url).run()
		theirs("", "open", page.url).run()
		race("`browse screenshot --viewport` with layout problems, "+page.name, 9,
			browse(picture, "screenshot", "--viewport", "--output", picture), rival{command: theirs("", "screenshot", picture)})
		race("`browse snapshot --query`, "+page.name, 9, browse("button", "snapshot", "--query", "button"), rival{command: theirs("button", "snapshot")})
	}
	race("`browse requests`", 30, browse("app.js", "requests"), rival{command: theirs("", "network", "requests")})
	race("`browse request 2`", 30, browse(browserText, "request", "2"))

	browse("Filled", "fill", "input", "Ada").run()
	browse("Clicked", "click", "button").run()
	browse("Done", "wait", browserText).run()
	browse("4 steps", "save", flow).run()
	race("`browse run`, four steps", 9, browse("passed", "run", flow))
}

func browserActions(site string, theirs func(want string, args ...string) command) {
	browse(browserText, "open", site).run()
	theirs("", "open", site).run()
	for _, action := range []struct{ verb, element, argument, want string }{
		{"click", "button", "", "~ status"},
		{"fill", "textbox", "Ada", "Filled"},
		{"press", "", "Tab", "Pressed"},
		{"snapshot", "", "", browserText},
		{"eval", "", "document.title", "Small"},
	} {
		line := func(tool func(string, ...string) command, want, refPrefix string) command {
			args := []string{action.verb}
			if action.element != "" {
				ref := regexp.MustCompile(action.element + `.*ref=(e\d+)`).FindStringSubmatch(tool("", "snapshot").run().stdout)[1]
				args = append(args, refPrefix+ref)
			}
			return tool(want, append(args, strings.Fields(action.argument)...)...)
		}
		what, rival := "`browse "+action.verb+"`", line(theirs, "", "@")
		times := medians(60, line(browse, action.want, "").wall, rival.wall, theirs("", "snapshot").wall)
		compare(what, times[0], "agent-browser", times[1], 0)
		if action.verb != "snapshot" && action.verb != "eval" {
			// Our answer says what changed. To learn that from agent-browser takes a second call.
			compare(what, times[0], "agent-browser, then snapshot", times[1]+times[2], 1)
		}
	}
}

// browserBare times a plain playwright-go program up to the moment it has the page's text.
func browserBare(chromium, site string) time.Duration {
	start := time.Now()
	driver := must(playwright.Run(&playwright.RunOptions{}))
	defer func() { check(driver.Stop()) }()
	page := must(must(driver.Chromium.Launch(playwright.BrowserTypeLaunchOptions{ExecutablePath: &chromium})).NewPage())
	must(page.Goto(site))
	if !strings.Contains(must(page.Content()), browserText) {
		panic("bare playwright-go did not render the page")
	}
	return time.Since(start)
}

// browserMemoryAfter reads more pages, and returns the megabytes that the warm process and its descendants then use.
func browserMemoryAfter(pages int, scrape command) float64 {
	for range pages {
		scrape.run()
	}
	time.Sleep(time.Second)
	recorded := must(filepath.Glob(filepath.Join(must(os.UserCacheDir()), "devinify", "browser", "*.pid")))
	return browserPSS(string(must(os.ReadFile(recorded[0]))))
}

func browserPSS(pid string) (megabytes float64) {
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	if _, rest, ok := strings.Cut(string(rollup), "\nPss:"); ok {
		megabytes = must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
	}
	for _, thread := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(thread)
		for child := range strings.FieldsSeq(string(children)) {
			megabytes += browserPSS(child)
		}
	}
	return megabytes
}
