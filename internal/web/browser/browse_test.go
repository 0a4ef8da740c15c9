package browser_test

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser"
)

// agent drives `web_scraper browse`.
type agent struct {
	t    *testing.T
	user *testkit.User
}

func (a agent) try(args ...string) testkit.Result {
	return a.user.Run("web_scraper", append([]string{"browse"}, args...)...)
}

func (a agent) do(args ...string) string {
	a.t.Helper()
	result := a.try(args...)
	if result.Code != 0 {
		a.t.Fatalf("browse %q: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// ref finds the REF of an element in an answer.
func (a agent) ref(answer, element string) string {
	a.t.Helper()
	match := regexp.MustCompile(regexp.QuoteMeta(element) + `.*?\[ref=(e\d+)\]`).FindStringSubmatch(answer)
	if match == nil {
		a.t.Fatalf("no %s in:\n%s", element, answer)
	}
	return match[1]
}

func TestAddEditAndDeleteInAReactApp(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.serveApps(t)
	a := agent{t, newUser(t)}
	page := a.do("open", s.URL+"/react/")
	task := a.ref(page, `textbox "Task"`)

	a.do("fill", task, "Buy milk")
	milk := a.do("click", a.ref(page, `button "Add"`))
	contains(t, milk, `Clicked button "Add".`, `+ button "Edit Buy milk"`, "1 left")
	lacks(t, milk, "Things to do")

	a.do("fill", task, "遛狗")
	a.do("select", a.ref(page, `combobox "Priority"`), "High")
	dog := a.do("press", task, "enter")
	contains(t, dog, "遛狗 (high)", "2 left")
	contains(t, a.do("click", a.ref(dog, `checkbox "Done: 遛狗"`)), `~ checkbox "Done: 遛狗" [checked]`, "1 left")

	editor := a.do("click", a.ref(milk, `button "Edit Buy milk"`))
	a.do("fill", a.ref(editor, `textbox "New text"`), "Buy oat milk")
	contains(t, a.do("press", "Enter"), "Buy oat milk (low)")

	remove := a.ref(dog, `button "Delete 遛狗"`)
	contains(t, a.do("click", remove), "Dismissed a confirm dialog", "--accept", "Nothing changed")
	contains(t, a.do("click", remove, "--accept"), `- button "Delete 遛狗"`)
	fails(t, a.try("click", remove), 1, "stale", "snapshot")

	read := a.do("read")
	contains(t, read, "# Things to do", "Buy oat milk", "1 left")
	lacks(t, read, "遛狗")
	contains(t, a.do("click", "li span", "--double"), `textbox "New text"`)
}

func TestBrowse(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/controls": `<title>Controls</title><a href="/other">Other</a> <a id="tab" href="/other" target="_blank">Tab</a>
			<select><option>Red<option>Green</select> <input id="name" aria-label="Name">
			<button id="alert" onclick="alert('Hello')">Alert</button>
			<button id="ask" onclick="this.after('Named ' + prompt('Who?'))">Ask</button>
			<button id="load" onclick="fetch('/slow').then((r) => r.text()).then((text) => this.after(text))">Load</button>
			<button id="later" onclick="setTimeout(() => this.after('Much later'), 1500)">Later</button>
			<button id="fail" onclick="console.log('Trying'); fetch('/absent'); null.x">Fail</button>
			<button id="spin" onclick="for (;;);">Spin</button> <a id="file" href="/file.zip">File</a> <a id="hang" href="/never">Hang</a>
			<button id="popup" onclick="window.open('/closing')">Popup</button> <p onmouseover="this.append(' over')">Hover</p>
			<iframe srcdoc="<button onclick=&quot;this.after('Inside')&quot;>Framed</button>"></iframe><div style="height: 3000px"></div>
			<button id="far" onclick="this.after('Far down')">Far</button>`,
		"/other":   `<title>Other</title><button>Elsewhere</button><dialog><p>Not open</p></dialog><p style="display: none">` + prose + "</p>",
		"/closing": `<button onclick="window.close()">Done</button>`,
	})
	s.HandleFunc("/file.zip", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Disposition", "attachment") })
	user := newUser(t)
	fails(t, agent{t, user}.try("snapshot"), 1, "no page is open")
	// A new page costs more than most of these, so they take turns on one.
	run := func(name string, steps func(t *testing.T, a agent, page string)) {
		t.Run(name, func(t *testing.T) {
			a := agent{t, user}
			steps(t, a, a.do("open", s.URL+"/controls"))
		})
	}

	run("dialogs and downloads", func(t *testing.T, a agent, _ string) {
		contains(t, a.do("click", "#alert"), `An alert said "Hello"`)
		contains(t, a.do("click", "#ask"), "Dismissed a prompt", "Named null")
		contains(t, a.do("click", "#ask", "--answer", "Ada"), "Named Ada")
		contains(t, a.do("click", "#file"), "download", "file.zip")
	})
	run("navigation", func(t *testing.T, a agent, page string) {
		link := a.ref(page, `link "Other"`)
		contains(t, a.do("click", link), "Now at Other", `button "Elsewhere"`)
		fails(t, a.try("click", link), 1, "stale")
		contains(t, a.do("back"), "Now at Controls")
		contains(t, a.do("reload"), "Now at Controls")
	})
	run("new tabs", func(t *testing.T, a agent, page string) {
		contains(t, a.do("click", "#tab"), "A new tab opened", `button "Elsewhere"`)
		fails(t, a.try("click", a.ref(page, `link "Other"`)), 1, "stale")
		contains(t, a.do("back"), "Now at Controls")
		contains(t, a.do("click", a.ref(a.do("click", "#popup"), `button "Done"`)), "The tab closed", "Now at Controls")
	})
	run("waiting", func(t *testing.T, a agent, _ string) {
		contains(t, a.do("click", "#load"), slowText)
		a.do("click", "#later")
		a.do("wait", "Much later")
		contains(t, a.do("read"), "Much later")
		a.do("wait", "#name")
		fails(t, a.try("wait", "--selector", "#name", "--gone", "--timeout", "1"), 1, "timed out", "go away")
	})
	run("read gives only what is shown", func(t *testing.T, a agent, _ string) {
		a.do("open", s.URL+"/other")
		page := a.do("read")
		contains(t, page, "Elsewhere")
		lacks(t, page, "Not open", "harbour")
	})
	run("pointer", func(t *testing.T, a agent, page string) {
		contains(t, a.do("hover", "p"), "Hover over")
		contains(t, a.do("click", a.ref(page, `button "Framed"`)), "Inside")
		contains(t, a.do("scroll", "500"), "Scrolled to 500 of")
		contains(t, a.do("scroll", "top"), "Scrolled to 0 of")
		contains(t, a.do("click", a.ref(page, `button "Far"`)), "Far down")
	})
	run("console", func(t *testing.T, a agent, _ string) {
		contains(t, a.do("click", "#fail"), "exception: TypeError", "/absent: HTTP 404")
		contains(t, a.do("console"), "console.log: Trying", "exception: TypeError", "request failed")
		contains(t, a.do("console"), "nothing new")
	})
	run("eval", func(t *testing.T, a agent, _ string) {
		for script, want := range map[string]string{
			"document.title": "Controls", "({a: [1, null]})": `{"a":[1,null]}`, "() => 6 * 7": "42", "return 1 < 2": "true", "void 0": "undefined",
			"null": "null", "(await fetch('/other')).status": "200", "Promise.resolve('later')": "later", "document.querySelector('option')": "<option>Red</option>",
		} {
			if got := strings.TrimSpace(a.do("eval", script)); got != want {
				t.Errorf("%s gave %s, want %s", script, got, want)
			}
		}
		fails(t, a.try("eval", "absent()"), 1, "ReferenceError")
	})
	run("nothing hangs", func(t *testing.T, a agent, _ string) {
		for _, action := range [][]string{{"eval", "for (;;);"}, {"eval", "new Promise(() => {})"}, {"click", "#spin"}, {"click", "#hang"}} {
			fails(t, a.try(append(action, "--timeout", "1")...), 1, "timed out")
			contains(t, a.do("eval", "document.title"), "Controls")
		}
	})
	run("pages are apart", func(t *testing.T, a agent, _ string) {
		a.do("eval", "localStorage.mark = 'first'")
		a.do("open", s.URL+"/other", "--name", "second")
		contains(t, a.do("eval", "localStorage.length", "--name", "second"), "0")
		contains(t, a.do("eval", "localStorage.mark"), "first")
		elsewhere := *a.user
		elsewhere.Dir = t.TempDir()
		fails(t, agent{t, &elsewhere}.try("read"), 1, "no page is open")
		colleague := *a.user
		colleague.Env = append(slices.Clone(a.user.Env), "DEVINIFY_CONVERSATION=other")
		theirs := agent{t, &colleague}
		fails(t, theirs.try("read"), 1, "no page is open")
		theirs.do("open", s.URL+"/other")
		contains(t, colleague.OK("web_scraper", "stop"), "Closed 1 page")
		contains(t, a.do("eval", "document.title"), "Controls")
		a.do("close", "--name", "second")
		contains(t, a.do("close"), "Closed")
		fails(t, a.try("read"), 1, "no page is open")
	})
}

func TestObstacles(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/":        `<button id="off" disabled>Off</button> <select><option>Red<option>Green</select> <button id="alert">Alert</button>`,
		"/covered": `<button onclick="this.after('Reached')">Buy</button><div id="banner" style="position: fixed; inset: 0">We use cookies</div>`,
	})
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	fails(t, a.try("click", "#off"), 1, "disabled")
	fails(t, a.try("select", `combobox ""`, "Blue"), 1, "no such option", "Green")
	fails(t, a.try("fill", "#alert", "text"), 1, "cannot fill")
	fails(t, a.try("click", "#absent"), 1, "nothing on the page matches")
	fails(t, a.try("press", "Nokey"), 1, "Unknown key")
	fails(t, a.try("click", a.ref(a.do("open", s.URL+"/covered"), `button "Buy"`)), 1, "covered by", "banner")
}

func pictureSize(t *testing.T, path string) [2]int {
	t.Helper()
	size, err := png.DecodeConfig(bytes.NewReader([]byte(testkit.Read(t, path))))
	testkit.Must(t, err)
	return [2]int{size.Width, size.Height}
}

func TestScreenshot(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/page": `<body style="margin: 0; height: 2000px"><div id="box" style="width: 120px; height: 80px">Box</div>
			<img src="/absent.png"><script>console.error('Out of ink'); console.log('Chatter')</script>`,
		"/wide":  `<body style="margin: 0"><div style="width: 970px">Wide</div>`,
		"/panel": `<body style="margin: 0; height: 100vh; overflow: hidden; display: flex"><main style="flex: 1; overflow: auto"><div style="height: 3000px">Top</div></main>`,
		"/reveal": `<!doctype html><style>body { margin: 0 } p { margin: 0; height: 1000px; background: red; opacity: 0; transition: 1s } .on { opacity: 1 }</style><p>A<p>B<p>C</p>
			<script>for (const p of document.querySelectorAll('p')) new IntersectionObserver(([e]) => p.classList.toggle('on', e.isIntersecting)).observe(p)</script>`,
		"/endless": `<body style="margin: 0; height: 100000px">Long`,
	})
	user := newUser(t)
	page := s.URL + "/page"
	for want, args := range map[[2]int][]string{
		{1280, 2000}: {page},
		{400, 2000}:  {page, "--width", "400"},
		{1280, 300}:  {page, "--height", "300", "--viewport"},
		{120, 80}:    {page, "--selector", "#box", "--output", user.Path("new", "box.png")},
	} {
		answer := user.OK("web_scraper", append([]string{"screenshot"}, args...)...)
		path, problems, _ := strings.Cut(answer, "\n")
		if got := pictureSize(t, path); got != want {
			t.Errorf("%q gave a picture of %v, want %v", args, got, want)
		}
		contains(t, problems, "console.error: Out of ink", "/absent.png: HTTP 404")
		lacks(t, problems, "Chatter")
	}
	for path, want := range map[string][2]int{"/wide": {390, 720}, "/panel": {390, 3000}, "/reveal": {390, 3000}} {
		user.OK("web_scraper", "browse", "open", s.URL+path, "--width", "390")
		user.OK("web_scraper", "browse", "screenshot", "--output", path[1:]+".png")
		if got := pictureSize(t, user.Path(path+".png")); got != want {
			t.Errorf("%s gave a picture of %v, want %v", path, got, want)
		}
	}
	revealed, err := png.Decode(strings.NewReader(testkit.Read(t, user.Path("reveal.png"))))
	testkit.Must(t, err)
	if _, green, _, _ := revealed.At(200, 2900).RGBA(); green != 0 {
		t.Error("what appears on scrolling is not in the picture")
	}
	contains(t, user.OK("web_scraper", "screenshot", s.URL+"/endless", "--width", "100"), "cut at 16384")
	fails(t, user.Run("web_scraper", "screenshot", page, "--selector", ".absent"), 1, "nothing on the page matches")
	fails(t, user.Run("web_scraper", "screenshot", page, "--width", "99999"), 2, "16384")
	fails(t, user.Run("web_scraper", "screenshot", page, "--output", "index.html"), 2, ".png")
	if missing := user.Run("web_scraper", "screenshot", s.URL+"/absent"); missing.Code != 1 {
		t.Errorf("a 404 page gave exit %d", missing.Code)
	}

	testkit.Write(t, user.Path("logo.svg"), `<svg xmlns="http://www.w3.org/2000/svg" width="200" height="900"><text y="20">Logo</text></svg>`)
	contains(t, user.OK("web_scraper", "browse", "open", "logo.svg", "--width", "1280"), "Logo")
	for _, command := range [][]string{{"screenshot", "logo.svg"}, {"browse", "screenshot"}} {
		said := user.OK("web_scraper", append(command, "--output", "logo.png")...)
		if got := pictureSize(t, user.Path("logo.png")); got != [2]int{1280, 900} || said != "logo.png\n" {
			t.Errorf("%q of an SVG file gave a picture of %v, and said:\n%s", command, got, said)
		}
	}

	user.OK("web_scraper", "browse", "open", page)
	user.OK("web_scraper", "browse", "screenshot", "#box", "--output", "part.png")
	if got := pictureSize(t, user.Path("part.png")); got != [2]int{120, 80} {
		t.Errorf("browse screenshot gave a picture of %v", got)
	}
}

func TestAClientWithoutFilesSeesNone(t *testing.T) {
	s := newSite(t, map[string]string{"/": "<p>On the web.</p>"})
	user := newUser(t)
	testkit.Write(t, user.Path("private.html"), "<p>Private words.</p>")
	user.Become(t)
	client := browser.Client{Project: config.At(user.Dir)}
	file := "file://" + user.Path("private.html")
	try := func(action browser.Action) (string, error) {
		answer, err := client.Browse(t.Context(), action)
		lacks(t, answer.Text, "Private words.")
		return answer.Text, err
	}
	refused := func(action browser.Action) {
		t.Helper()
		if _, err := try(action); err == nil {
			t.Errorf("%+v was allowed", action)
		}
	}

	contains(t, user.OK("web_scraper", "browse", "open", "private.html"), "Private words.")
	for _, verb := range []browser.Verb{browser.Read, browser.Snapshot, browser.Screenshot, browser.Requests, browser.Console} {
		refused(browser.Action{Verb: verb})
	}
	refused(browser.Action{Verb: browser.Eval, Text: "document.body.innerText"})
	user.OK("web_scraper", "browse", "open", s.URL)
	refused(browser.Action{Verb: browser.Back})
	for _, address := range []string{file, "FILE" + file[4:], user.Path("private.html"), "view-source:" + file} {
		refused(browser.Action{Verb: browser.Open, URL: address})
	}

	page, err := try(browser.Action{Verb: browser.Open, URL: s.URL})
	testkit.Must(t, err)
	contains(t, page, "On the web.")
	refused(browser.Action{Verb: browser.Back})
	_, _ = try(browser.Action{Verb: browser.Eval, Text: "location = '" + file + "'"})
	page, _ = try(browser.Action{Verb: browser.Read})
	contains(t, page, "On the web.")
}

func TestAPictureOfAPDFsPage(t *testing.T) {
	t.Parallel()
	skipUnderRace(t)
	if testing.Short() {
		t.Skip("compiling the PDF engine takes seconds")
	}
	const file = `%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 2/Kids[3 0 R 4 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 100 100]>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 100 200]>> endobj
trailer <</Root 1 0 R>>
`
	s := newSite(t, map[string]string{"/blob/a.pdf": "<p>A page about a file</p>"})
	s.HandleFunc("/paper", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		fmt.Fprint(w, file)
	})
	user := newUser(t)
	testkit.Write(t, user.Path("a.pdf"), file)
	// The engine takes seconds to compile, so it is copied from the cache that other packages' tests keep.
	cache, err := os.UserCacheDir()
	testkit.Must(t, err)
	cache = filepath.Join(cache, "devinify-test", "pdf")
	keeper := *user
	keeper.Env = append(slices.Clone(user.Env), "XDG_CACHE_HOME="+cache)
	keeper.OK("web_scraper", "screenshot", "a.pdf", "--output", "page.png")
	if kept := filepath.Join(cache, "devinify", "pdf"); safefile.IsDir(kept) {
		own := filepath.Join(user.Home, ".cache", "devinify", "pdf")
		testkit.Must(t, errors.Join(os.MkdirAll(own, 0o700), os.CopyFS(own, os.DirFS(kept))))
	}
	for source, want := range map[string][2]int{"a.pdf": {300, 300}, "a.pdf#page=2": {300, 600}, s.URL + "/paper#page=2": {300, 600}, s.URL + "/blob/a.pdf": {300, 720}} {
		user.OK("web_scraper", "screenshot", source, "--width", "300", "--output", "page.png")
		if got := pictureSize(t, user.Path("page.png")); got != want {
			t.Errorf("%s gave a picture of %v, want %v", source, got, want)
		}
	}
	fails(t, user.Run("web_scraper", "screenshot", "a.pdf#page=3"), 1, "the last is 2")
	fails(t, user.Run("web_scraper", "screenshot", "a.pdf#intro"), 2, "#page=3")
}
