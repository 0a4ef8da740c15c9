package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestRequestsAndMocks(t *testing.T) {
	t.Parallel()
	api := newSite(t, nil)
	s := newSite(t, map[string]string{"/shop": `<p id="out">Idle</p><script>
		const show = async (r) => out.textContent = r.ok ? 'Got ' + await r.text() : 'Failed ' + r.status;
		const post = (path, body) => fetch(path, {method: 'POST', body: JSON.stringify(body), headers: {Authorization: 'Bearer b-e-a-r-e-r', 'Content-Type': 'application/json'}}).then(show);
		</script>
		<button id="order" onclick="post('/api/orders?api_key=k-e-y&page=2', {item: 'tea', password: 'p-a-s-s'})">Order</button>
		<button id="query" onclick="post('/graphql', {query: '{ me }'})">Query</button>
		<button id="list" onclick="fetch('/api/list').then(show)">List</button>
		<button id="far" onclick="post('` + api.URL + `/v1/pay', {})">Pay</button>`})
	s.HandleFunc("/api/orders", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "sid=c-o-o-k-i-e; Path=/")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, `{"error":"quantity is required","access_token":"t-o-k-e-n"}`)
	})
	s.HandleFunc("/graphql", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":null,"errors":[{"message":"Cannot query field me"}]}`)
	})
	s.HandleFunc("/api/list", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("item ", 10_000)) })
	a := agent{t, newUser(t)}
	credentials := []string{"b-e-a-r-e-r", "k-e-y", "p-a-s-s", "c-o-o-k-i-e", "t-o-k-e-n", "Basic"}

	a.do("open", s.URL+"/shop")
	ordered := a.do("click", "#order")
	contains(t, ordered, "request failed: POST", "HTTP 422", "quantity is required")
	contains(t, a.do("click", "#query"), "HTTP 200 with GraphQL errors: Cannot query field me")
	a.do("click", "#list")
	list := a.do("requests")
	contains(t, list, "1. GET "+s.URL+"/shop", "2. POST", "page=2", "422", "GraphQL errors")
	lacks(t, a.do("requests", "graphql"), "/shop")
	a.do("reload")
	order := a.do("request", "2")
	contains(t, order, "Bearer ••", `"item":"tea"`, "sid=••••••; Path=/", "quantity is required")
	lacks(t, ordered+list+order+a.do("request", "3"), credentials...)
	if long := a.do("request", "4"); len(long) > 8000 || !strings.Contains(long, "--max-chars") {
		t.Errorf("a long body gave %d bytes, ending in %q", len(long), long[len(long)-100:])
	}
	fails(t, a.try("request", "99"), 1, "no request 99")

	a.do("mock", "**/api/list", "--status", "503", "--body", `{"error":"down"}`)
	contains(t, a.do("click", "#list"), "Failed 503", `{"error":"down"}`)
	contains(t, a.do("requests"), "503", "mocked")
	a.do("mock", "/v1/*", "--body", "paid", "--method", "post")
	contains(t, a.do("click", "#far"), "Got paid")
	if len(api.got("/v1/pay")) > 0 {
		t.Error("a mocked request reached its server")
	}
	contains(t, a.do("mock"), "**/api/list with HTTP 503", "POST /v1/*")
	contains(t, a.do("mock", "--clear"), "Removed 2 mocks")
	contains(t, a.do("click", "#list"), "Got item")

	a.do("close")
	a.do("mock", "/shop", "--body", "<h1>Closed today</h1>")
	contains(t, a.do("open", s.URL+"/shop"), `heading "Closed today"`)
}

func TestFilesTabsAndDragging(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"/desk": `<title>Desk</title><p id="out"></p>
			<input id="shown" type="file" multiple><input id="unseen" type="file" hidden><button id="pick" onclick="unseen.click()">Pick</button>
			<script>onchange = async ({target: {files}}) => out.textContent = (await Promise.all([...files].map(async (f) => f.name + ':' + f.type + ':' + await f.text()))).join()</script>
			<a id="report" href="/report">Report</a> <button id="idle">Idle</button>
			<button id="made" onclick="Object.assign(document.createElement('a'), {href: window.URL.createObjectURL(new Blob(['made here'])), download: 'made.txt'}).click()">Make</button>
			<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
			<div id="done" ondragover="return false" ondrop="this.append(' has the ' + event.dataTransfer.getData('text'))">Done</div>
			<a id="help" href="/help" target="_blank">Help</a>`,
		"/help": `<title>Help</title><button>Ask</button>`,
	})
	s.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		_, _ = io.WriteString(w, "a,b\n\x00\xff")
	})
	a := agent{t, newUser(t)}
	for name, content := range map[string]string{"a.txt": "first", "b.csv": "second", "empty.txt": "", ".env": "KEY=private"} {
		testkit.Write(t, a.user.Path(name), content)
	}
	page := a.do("open", s.URL+"/desk")

	contains(t, a.do("upload", "#shown", "a.txt", "b.csv"), "a.txt:text/plain:first,b.csv:text/csv:second")
	contains(t, a.do("upload", "#pick", "b.csv"), "b.csv:text/csv:second")
	contains(t, a.do("upload", "#unseen", "empty.txt"), "empty.txt:text/plain:")
	fails(t, a.try("upload", "#shown", ".env"), 1, "secrets")
	fails(t, a.try("open", ".env"), 1, "secrets")
	fails(t, a.try("upload", "#shown", "absent.txt"), 1, "absent.txt")

	contains(t, a.do("download", "#report", "out/saved.csv"), "report.csv", "out/saved.csv")
	a.do("download", "#made", "made.txt")
	if got := testkit.Read(t, a.user.Path("out/saved.csv")) + testkit.Read(t, a.user.Path("made.txt")); got != "a,b\n\x00\xffmade here" {
		t.Errorf("the downloads hold %q", got)
	}
	lacks(t, a.do("download", "#made", "made.txt"), "replaced")
	_, kept, _ := strings.Cut(a.do("download", "#made", "b.csv"), "replaced b.csv. The file that was there is kept as ")
	if got := testkit.Read(t, strings.TrimSuffix(kept, ".\n")) + testkit.Read(t, a.user.Path("b.csv")); got != "secondmade here" {
		t.Errorf("the old file and the new one hold %q", got)
	}
	fails(t, a.try("download", "#report", ".git/hooks/pre-commit"), 1, "protected")
	fails(t, a.try("download", "#idle", "a.txt"), 1, "no download")
	contains(t, testkit.Read(t, a.user.Path("a.txt")), "first")

	contains(t, a.do("drag", "#card", "#done"), "Done has the card")
	contains(t, a.do("drag", `generic "Card"`, "#done"), "card has the card")
	a.do("click", a.ref(page, `link "Help"`))
	contains(t, a.do("tabs"), "1. Desk <", "2. Help <"+s.URL+"/help> (current)")
	contains(t, a.do("tab", "1"), "Now at Desk")
	contains(t, a.do("tab", "2"), `button "Ask"`)
	fails(t, a.try("tab", "3"), 1, "only 2 tabs")
}

func TestPasswordsAreMasked(t *testing.T) {
	t.Parallel()
	other := newSite(t, map[string]string{"/": `<input type="password" aria-label="Framed" value="framed-word">`})
	s := newSite(t, map[string]string{"/": `<form><table><tr><td>Name<td><input id="name" name="name">
		<tr><td>Word<td><input id="word" name="w" type="password" placeholder="Yours" oninput="console.error('typed', this.value)"></table>
		<input type="password" aria-label="Prefilled" value='pre: "filled"'><button>Go</button></form><div id="host"></div>
		<script>host.attachShadow({mode: 'open'}).innerHTML = '<input type="password" value="shade">'</script>
		<iframe src="` + strings.Replace(other.URL, "127.0.0.1", "localhost", 1) + `"></iframe>`})
	a := agent{t, newUser(t)}
	said := a.do("open", s.URL)
	a.do("fill", "#name", "admin")
	a.do("fill", "#word", "admin")
	if both := a.do("snapshot"); strings.Count(both, ": admin") != 1 {
		t.Errorf("the name should show, and the password not:\n%s", both)
	}
	said += a.do("fill", "#word", "made-up word") + a.do("snapshot") + a.do("eval", "word.value") + a.do("read") + a.do("console")
	said += a.do("click", "button") + a.do("requests") + a.do("tabs")
	contains(t, said, "••••••")
	lacks(t, said, "made-up", "framed-word", `filled\"`, "shade")
}

func TestAShownPasswordIsMaskedToo(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/": `<input id="word" type="password" aria-label="Word"><button id="show" onclick="word.type = 'text'">Show</button>
		<label>New password: <input id="fresh"></label><input id="pin" style="-webkit-text-security: disc"><label>Password hint <input id="hint"></label>
		<button id="log" onclick="console.log({word: word.value}); fetch('/', {method: 'POST', body: JSON.stringify(['ada', word.value])})">Log</button>
		<button id="ask" onclick="prompt('Your password?')">Ask</button>`})
	a := agent{t, newUser(t)}
	said := a.do("open", s.URL) + a.do("fill", "#word", "sunshine") + a.do("click", "#show") + a.do("fill", "#word", "moonlight")
	said += a.do("type", "#fresh", "starlight") + a.do("fill", "#pin", "daylight") + a.do("fill", "#hint", "weather")
	said += a.do("click", "#log") + a.do("console") + a.do("request", "2") + a.do("click", "#ask", "--answer", "twilight")
	a.do("press", "#fresh", "Shift+Z")
	said += a.do("eval", "word.value = 'moonlight'") + a.do("snapshot")
	flow := a.do("save", "shown.flow")
	contains(t, said, ": weather", `["ada","••••••"]`)
	contains(t, flow, `"weather"`, "$FLOW_PASSWORD_4", "needs editing")
	lacks(t, said+flow, "sunshine", "moonlight", "starlight", "daylight", "twilight", "Shift+Z")
}

func TestOpenWinsOverAPageThatReloadsItself(t *testing.T) {
	t.Parallel()
	reload, reloaded := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/edited":
			await(r, reload)
		case "/reloaded":
			close(reloaded)
		case "/next":
			close(reload)
			await(r, reloaded)
			fmt.Fprint(w, `<!doctype html><title>Next</title><a href="/">First</a>`)
		default:
			fmt.Fprint(w, `<!doctype html><title>First</title><p>Words</p>`)
		}
	}))
	t.Cleanup(server.Close)
	a := agent{t, newUser(t)}
	a.do("open", server.URL)
	a.do("eval", "void fetch('/edited').then(() => { location.reload(); navigator.sendBeacon('/reloaded') })")
	contains(t, a.do("open", server.URL+"/next"), "Opened Next")
	a.do("open", server.URL+"/next#part")
	contains(t, a.do("click", "a"), "Now at First")
}

func TestAnActionWaitsForAPageThatIsReloadingItself(t *testing.T) {
	t.Parallel()
	edited, loading := make(chan struct{}), make(chan struct{})
	s := newSite(t, map[string]string{
		"/":     shell(`root.append('Before.')`),
		"/next": shell(`navigator.sendBeacon('/loading'); fetch('/slow').then((r) => r.text()).then((text) => root.append(text))`),
	})
	s.HandleFunc("/edited", func(_ http.ResponseWriter, r *http.Request) { await(r, edited) })
	s.HandleFunc("/loading", func(http.ResponseWriter, *http.Request) { close(loading) })
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	a.do("eval", "void fetch('/edited').then(() => location = '/next')")
	close(edited)
	<-loading
	contains(t, a.do("snapshot"), slowText)
}

// await holds a request back until a signal comes, or its client leaves.
func await(r *http.Request, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-r.Context().Done():
	}
}

func TestFields(t *testing.T) {
	t.Parallel()
	const box = `<span style="display: inline-block; width: 30px; height: 16px"></span>`
	s := newSite(t, map[string]string{"/": `<input id="town" onkeydown="log.append('down ')" oninput="log.append('input ')" onkeyup="log.append('up ' + this.value)"><p id="log"></p>
		<input id="code" value="#" onkeypress="this.value += event.key + '-'; return false"><input id="day" type="date"><div id="rich" contenteditable>Old</div>
		<input id="fixed" readonly>
		<label><input type="checkbox" style="display: none">` + box + `Gone</label>
		<label><input type="checkbox" style="opacity: 0; width: 0; height: 0">` + box + `Tiny</label>
		<input id="r" type="radio" style="position: absolute; clip: rect(0, 0, 0, 0); pointer-events: none"><label for="r"><a href="/terms">Linked</a></label>
		<p style="opacity: 0">Saved</p>`})
	a := agent{t, newUser(t)}
	page := a.do("open", s.URL)
	contains(t, a.do("fill", "#town", "Ox"), "down input up Ox")
	a.do("fill", "#town", "")
	contains(t, a.do("eval", "`[${town.value}]`"), "[]")
	contains(t, a.do("type", "#code", "12"), "#1-2-")
	contains(t, a.do("fill", "#day", "2030-01-02"), "2030-01-02")
	contains(t, a.do("fill", "#rich", "New"), "New")
	fails(t, a.try("fill", "#fixed", "x"), 1, "read-only")
	for _, choice := range []string{`checkbox "Gone"`, `checkbox "Tiny"`, `radio "Linked"`} {
		contains(t, a.do("click", a.ref(page, choice)), "~ "+choice+" [checked]")
	}
	fails(t, a.try("wait", "Saved", "--timeout", "1"), 1, "timed out")

	a.do("eval", "window.calls = 0; window.f = () => ++calls")
	a.do("eval", "f")
	contains(t, a.do("eval", "(function () { return `${calls} calls` });"), "0 calls")
	a.do("eval", `const user = {id: 7, plan: {seats: [3]}}; user.self = user; console.log('%c%s is', 'color: red', 'Ada', user); user.id = 8`)
	contains(t, a.do("console"), "console.log: Ada is {id: 7, plan: {seats: [3]}, self: [circular]}")
}

func TestPartsOfASnapshot(t *testing.T) {
	t.Parallel()
	var rows strings.Builder
	for i := range 300 {
		fmt.Fprintf(&rows, "<li><b>Order %d</b> <button>Cancel</button></li>", i)
	}
	s := newSite(t, map[string]string{"/": `<nav><a href="/">Home</a></nav><main><ul>` + rows.String() + `</ul></main>`})
	a := agent{t, newUser(t)}
	page := a.do("open", s.URL)
	found := a.do("snapshot", "--query", "order 217")
	contains(t, found, "- main", "Order 217")
	lacks(t, found, "Order 216", "Home")
	contains(t, a.do("click", a.ref(found, `button "Cancel"`)), "Clicked")
	for _, part := range []string{"nav", a.ref(page, "navigation")} {
		menu := a.do("snapshot", part)
		contains(t, menu, `link "Home"`)
		lacks(t, menu, "Order")
	}
	for _, flags := range [][]string{nil, {"--query", "cancel"}} {
		if cut := a.do(append([]string{"snapshot", "--max-chars", "1000"}, flags...)...); len(cut) > 1150 || !strings.HasSuffix(cut, ")\n") {
			t.Errorf("%q gave %d bytes:\n%s", flags, len(cut), cut)
		}
	}
	fails(t, a.try("snapshot", "--query", "zebra"), 1, "nothing in the snapshot matches")
}

func TestDarkModeAndDevices(t *testing.T) {
	t.Parallel()
	const report = `<script>console.error(matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light', innerWidth, /iPhone/.test(navigator.userAgent), localStorage.mark)</script>`
	s := newSite(t, map[string]string{
		"/":    `<!doctype html><meta name="viewport" content="width=device-width"><p>Words</p>` + report,
		"/old": `<!doctype html><p>Words</p>`,
		"/themed": `<!doctype html><style>body { color: #333; transition: background 60s } @media (prefers-color-scheme: dark) { body { background: #242424 } }</style>
			<p>3<!-- --> euros</p>`,
	})
	a := agent{t, newUser(t)}
	contains(t, a.user.OK("web_scraper", "screenshot", s.URL, "--dark", "--device", "iphone-15", "-o", "phone.png"), "dark 393 true")
	contains(t, a.user.OK("web_scraper", "screenshot", s.URL+"/old", "--device", "iPhone 15", "-o", "old.png"), `add <meta name="viewport"`)
	for _, name := range []string{"phone.png", "old.png"} {
		if size := pictureSize(t, a.user.Path(name)); size[0] != 393 {
			t.Errorf("%s is %v", name, size)
		}
	}
	fails(t, a.user.Run("web_scraper", "screenshot", s.URL, "--device", "iPhone 99"), 2, "iPhone 15")

	contains(t, a.do("open", s.URL, "--dark"), "dark 1280 false")
	a.do("eval", "localStorage.mark = 'kept'")
	contains(t, a.do("open", s.URL, "--device", "iPhone 15"), "light 393 true kept")
	contains(t, a.do("open", s.URL), "light 1280 false kept")

	a.do("open", s.URL+"/themed")
	contains(t, a.do("screenshot", "--dark", "-o", "dark.png")+"\n", `p "3 euros" is #333333 on #242424, a contrast of 1.2`+"\n")
	lacks(t, a.do("screenshot", "-o", "light.png"), "layout:")
	fails(t, a.try("screenshot", "-o", ".git/hooks/page.png"), 1, "is protected")
}
