package browser_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/devinify/devinify/internal/base/testkit"
)

const prose = "The harbour lies behind a long stone mole, which shelters it from every wind but the south-easterly. "

func TestViteAppsAreRenderedUnasked(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.serveApps(t)
	user := newUser(t)
	for path, want := range map[string]string{"/react/": "Things to do", "/vue/": slowText, "/menu/": "along the north quay"} {
		contains(t, user.OK("web_scraper", "--json", s.URL+path), want, `"rendered":true`)
	}
}

func TestStaticPagesStartNoBrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/short":   "<title>Up</title><p>OK</p>",
		"/scripts": "<title>Harbour</title>" + strings.Repeat(`<script src="/a.js"></script>`, 40) + `<div id="root"><p>` + prose + "</p></div>",
	})
	user := loneUser(t)
	lacks(t, user.OK("web_scraper", "--json", s.URL+"/short", s.URL+"/scripts"), `"rendered":true`)
	contains(t, user.OK("web_scraper", "stop"), "was not running")
}

func TestLateContentIsWaitedFor(t *testing.T) {
	t.Parallel()
	const fill = `fetch('/slow').then((r) => r.text()).then((text) => root.append(text))`
	const show = `root.innerHTML = '<p>` + slowText + `</p>'`
	pages := map[string]string{
		"/request":         shell(fill),
		"/below-heading":   shell(`root.innerHTML = '<h1>Tides</h1>';` + fill),
		"/filled-spinner":  `<p>` + strings.Repeat(prose, 8) + `</p><div id="root" class="spinner">Loading...</div><script>fetch('/slow').then((r) => r.text()).then((text) => root.textContent = text)</script>`,
		"/below-article":   shell(`root.textContent = '` + strings.Repeat(prose, 8) + `';` + fill),
		"/xhr":             shell(`const x = new XMLHttpRequest(); x.onload = () => root.append(x.responseText); x.open('GET', '/slow'); x.send()`),
		"/timer":           shell(`setTimeout(() => {` + show + `}, 2500)`),
		"/timer-heading":   shell(`root.innerHTML = '<h1>Tides</h1>'; setTimeout(() => {` + show + `}, 1500)`),
		"/timer-then-load": shell(`root.textContent = 'Loading…'; setTimeout(() => { root.textContent = ''; ` + fill + `}, 800)`),
		"/sleeps": shell(`root.innerHTML = '<h1>Tides</h1>'; const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
			(async () => { await sleep(450); await sleep(450); await sleep(450); ` + show + `})()`),
		"/timer-string": shell(`function show() {` + show + `}; setTimeout('show()', 1500)`),
		"/queries": shell(`root.innerHTML = '<h1>Tides</h1>'; const ask = (body) => fetch('/shadow', {method: 'POST', body});
			ask('user').then(() => ask('port')).then(() => ask('day')).then(() => fetch('/shadow', {method: 'POST', body: 'tides'})).then(() => {` + show + `})`),
		"/first-poll": shell(`root.innerHTML = '<p>Tides today:</p><ul></ul>'; setInterval(() => root.lastChild.textContent = '` + slowText + `', 1000)`),
		"/frameset":   `<frameset><frame src="/request"></frameset>`,
		"/countdown":  shell(`root.textContent = 'Loading…'; let n = 0; setInterval(() => { if (++n === 12) {` + show + `} }, 100)`),
		"/typed":      shell(`const words = 'One by one: ` + slowText + `'.split(' '); setInterval(() => root.append((words.shift() ?? '') + ' '), 150)`),
		"/socket":     shell(`new WebSocket('ws://' + location.host + '/ws').onmessage = (e) => root.append(e.data)`),
		"/worker":     shell(`new Worker(URL.createObjectURL(new Blob(['postMessage(1)']))).onmessage = () => {` + show + `}`),
		"/moved":      shell(`setTimeout(() => location.replace('/request'), 200)`),
		"/shadow":     shell(`root.innerHTML = '<b>is at</b>'; root.attachShadow({mode: 'open'}).innerHTML = '<p>High water <slot></slot> noon.</p>'`),
		"/frame":      shell(`root.innerHTML = '<iframe src="/request"></iframe>'`),
	}
	s := newSite(t, pages)
	s.Handle("/ws", websocket.Handler(func(conn *websocket.Conn) {
		fmt.Fprint(conn, slowText)
		_, _ = io.Copy(io.Discard, conn)
	}))
	user := newUser(t)
	for path := range pages {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			result := user.Run("web_scraper", "--render", "always", s.URL+path)
			contains(t, strings.ReplaceAll(result.Stdout+result.Stderr, "**", ""), slowText)
			lacks(t, result.Stdout, "Loading", "loading sign")
		})
	}
}

// Each page gives itself away if it is still open after four seconds, by a timer that the browser does not watch.
func TestEndlessWorkIsNotWaitedFor(t *testing.T) {
	const content = `root.innerHTML = '<h1>Tides</h1><p>Ready now.</p><p id="clock"></p>';
		AbortSignal.timeout(4000).onabort = () => root.append('Overstayed');`
	pages := map[string]string{
		"/interval":      shell(content + `setInterval(() => fetch('/ping?' + Date.now()), 100)`),
		"/chain":         shell(content + `const poll = () => fetch('/ping').then(() => setTimeout(poll, 50)); poll()`),
		"/loop":          shell(content + `(async () => { for (;;) await fetch('/ping') })()`),
		"/clock":         shell(content + `setInterval(() => clock.textContent = Date.now(), 20)`),
		"/animation":     shell(content + `const draw = (at) => { root.style.opacity = at % 1; requestAnimationFrame(draw) }; draw(0)`),
		"/socket":        shell(content + `new WebSocket('ws://' + location.host + '/ws')`),
		"/events":        shell(content + `new EventSource('/never')`),
		"/slow-interval": shell(content + `clock.remove(); setInterval(() => root.append('Overstayed'), 2500)`),
		"/long-poll":     shell(content + `clock.textContent = '` + strings.Repeat(prose, 8) + `'; fetch('/never')`),
		"/named-poll":    shell(content + `clock.remove(); fetch('/never?transport=polling')`),
		"/shared-worker": shell(content + `new SharedWorker('/ping')`),
		"/far-timer":     shell(content + `setTimeout(() => {}, 20000)`),
	}
	s := newSite(t, pages)
	s.HandleFunc("/ping", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	s.Handle("/ws", websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(io.Discard, conn) }))
	user := newUser(t)
	for path := range pages {
		t.Run(path, func(t *testing.T) {
			page := user.OK("web_scraper", s.URL+path)
			contains(t, page, "Ready now.")
			lacks(t, page, "Overstayed")
			if path != "/long-poll" {
				lacks(t, page, "may be incomplete")
			}
		})
	}
}

func TestRendering(t *testing.T) {
	t.Parallel()
	other := newSite(t, map[string]string{"/landed": shell(`root.append('Landed elsewhere.')`)})
	s := newSite(t, map[string]string{
		"/late":     shell(`root.append('Early.'); AbortSignal.timeout(700).onabort = () => root.innerHTML = '<p class="late">Late.</p>'`),
		"/stuck":    shell(`fetch('/never')`),
		"/broken":   shell(`throw new Error('no app')`),
		"/spinning": shell(`for (;;);`),
		"/media": shell(`root.innerHTML = '<style>@font-face{font-family:f;src:url(/font.woff2)}p{font-family:f}</style>' +
			'<p>Words.</p><img src="/picture.png"><video src="/film.mp4" autoplay></video>'; fetch('/slow')`),
		"/memory": shell(`(async () => {
			const stores = [await indexedDB.databases(), await caches.keys(), await navigator.serviceWorker.getRegistrations()];
			const found = document.cookie + (localStorage.seen ?? '') + (sessionStorage.seen ?? '') + name + stores.flat() + (history.length > 2 ? 'history' : '');
			await Promise.all([caches.open('seen'), navigator.serviceWorker.register('/cached.js'), new Promise((done) => indexedDB.open('seen').onsuccess = done)]);
			onpagehide = () => { document.cookie = 'seen=1'; localStorage.seen = sessionStorage.seen = name = 1 };
			onpagehide();
			root.innerHTML = '<p class="late">Found: [' + found + '] in version ' + version;
		})()`) + `<script src="/cached.js"></script>`,
		"/calls":  shell(`Promise.allSettled([fetch('/own'), fetch('/away'), fetch('` + other.URL + `/direct')]).then(() => root.append('Called.'))`),
		"/frames": shell(`root.innerHTML = '<iframe src="/deep/frame"></iframe>'`), "/deep/frame": `<p>See <a href="next">the next page</a>.</p>`,
	})
	s.Handle("/away", http.RedirectHandler(other.URL+"/landed", http.StatusFound))
	s.HandleFunc("/data.csv", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/csv")
		fmt.Fprint(w, "a,b\n1,2\n")
	})
	var version atomic.Int32
	s.HandleFunc("/cached.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		w.Header().Set("Cache-Control", "max-age=3600")
		fmt.Fprintf(w, "var version = %d", version.Load())
	})
	user := newUser(t)
	scrape := func(args ...string) testkit.Result {
		return user.Run("web_scraper", append(args, "--render", "always")...)
	}

	t.Run("wait-for and timeout override", func(t *testing.T) {
		t.Parallel()
		contains(t, scrape(s.URL+"/late", "--wait-for", ".late").Stdout, "Late.")
		fails(t, scrape(s.URL+"/late", "--wait-for", ".absent", "--timeout", "2"), 1, "timed out", ".absent")
		fails(t, scrape(s.URL+"/late", "--wait-for", "p["), 2, "not a valid CSS selector")
	})
	t.Run("nothing is never a success", func(t *testing.T) {
		t.Parallel()
		fails(t, scrape(s.URL+"/stuck", "--timeout", "3"), 1, "timed out", "/never")
		fails(t, scrape(s.URL+"/never", "--timeout", "1"), 1, "timed out")
		fails(t, scrape(s.URL+"/spinning", "--timeout", "1"), 1, "timed out")
		fails(t, scrape(s.URL+"/broken"), 1, "stayed empty")
		fails(t, scrape(s.URL+"/absent"), 1, "404")
		closed := httptest.NewServer(nil)
		closed.Close()
		fails(t, scrape(closed.URL), 1, "refused")
	})
	t.Run("text needs no images, fonts or media", func(t *testing.T) {
		t.Parallel()
		contains(t, scrape(s.URL+"/media").Stdout, "Words.")
		if loaded := len(s.got("/font.woff2")) + len(s.got("/picture.png")) + len(s.got("/film.mp4")); loaded > 0 {
			t.Errorf("%d of them were loaded", loaded)
		}
	})
	t.Run("each scrape starts clean", func(t *testing.T) {
		t.Parallel()
		for range 4 {
			want := fmt.Sprintf("Found: [] in version %d", version.Add(1))
			contains(t, strings.ReplaceAll(scrape(s.URL+"/memory", "--wait-for", ".late").Stdout, `\`, ""), want)
		}
	})
	t.Run("headers go to the named server only", func(t *testing.T) {
		t.Parallel()
		contains(t, scrape(s.URL+"/calls", "--header", "X-Key: sesame").Stdout, "Called.")
		contains(t, scrape(s.URL+"/away", "--header", "X-Key: sesame").Stdout, "Landed elsewhere.", other.URL)
		contains(t, s.got("/own")[0].Header.Get("X-Key"), "sesame")
		for _, request := range append(other.got("/landed"), other.got("/direct")[0]) {
			lacks(t, fmt.Sprint(request.Header), "sesame")
		}
	})
	t.Run("a frame's links are its own", func(t *testing.T) {
		t.Parallel()
		contains(t, scrape(s.URL+"/frames").Stdout, "("+s.URL+"/deep/next)")
	})
	t.Run("data is read as it was sent", func(t *testing.T) {
		t.Parallel()
		contains(t, scrape(s.URL+"/data.csv").Stdout, "a,b\n1,2")
	})
	t.Run("files and standard input", func(t *testing.T) {
		t.Parallel()
		testkit.Write(t, user.Path("页 面/app.html"), `<div id="root"></div><script src="app.js"></script>`)
		testkit.Write(t, user.Path("页 面/app.js"), `root.append('从 beside the file.')`)
		contains(t, user.OK("web_scraper", "页 面/app.html"), "从 beside the file.")
		contains(t, user.Pipe(shell(`root.append('From a pipe.')`), "web_scraper", "-", "--render", "always").Stdout, "From a pipe.")

		testkit.Write(t, user.Path("private.html"), "<p>Private words.</p>")
		testkit.Write(t, user.Path("saved.html"), shell(`location = 'private.html'`))
		lacks(t, scrape("saved.html").Stdout, "Private words.")
	})
}

func TestALocalServerOpensWhoeverSignedItButNotItsSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/": shell(`fetch('/slow').then((r) => r.text()).then((text) => root.append(text))`)})
	secure := httptest.NewUnstartedServer(s)
	secure.EnableHTTP2, secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	user := newUser(t)
	contains(t, user.OK("web_scraper", secure.URL, "--render", "always"), slowText)
	contains(t, user.OK("web_scraper", "browse", "open", secure.URL), slowText, "certificate was not checked")

	s.HandleFunc("/.env", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "KEY=private") })
	a := agent{t, user}
	for _, server := range []string{secure.URL, s.URL} {
		fails(t, a.try("open", server+"/.env"), 1, "may hold secrets")
		a.do("open", server)
		contains(t, a.do("eval", "(await fetch('/.env')).text()"), "may hold secrets")
	}
	if len(s.got("/.env")) > 0 {
		t.Error("the server was asked for its .env")
	}
}

func TestWithoutABrowserAShellIsAnError(t *testing.T) {
	s := newSite(t, map[string]string{"/": shell(`root.append('Words.')`)})
	user := testkit.NewUser(t, nil)
	user.Env = append(user.Env, "DEVINIFY_BROWSER="+user.Path("absent"))
	fails(t, user.Run("web_scraper", s.URL), 1, "needs the browser", "DEVINIFY_BROWSER")
	fails(t, user.Run("web_scraper", s.URL, "--render", "never"), 1, "scripts")
}
