package browser_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser"
)

// The two apps are the same page, built with MUI and with Element Plus.
func TestComponentLibraries(t *testing.T) {
	t.Parallel()
	for _, app := range []string{"mui", "element"} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, nil)
			s.serveApps(t)
			a := agent{t, newUser(t)}
			page := a.do("open", s.URL+"/"+app+"/")

			menu := a.do("click", a.ref(page, `button "More"`))
			contains(t, menu, `+ menuitem "Export"`)
			closed := a.do("click", a.ref(menu, `menuitem "Export"`))
			contains(t, closed, `- menuitem "Export"`)
			lacks(t, menu+closed, "Order", "Chosen")

			size := a.ref(page, `combobox "Size"`)
			contains(t, a.do("select", size, "Large"), "Chosen: Large+Milk.")
			fails(t, a.try("select", size, "Huge"), 1, "no such option", `"Small" "Large" "Larger"`)
			contains(t, a.do("select", `combobox "Extras"`, "Sugar", "Lemon"), "Chosen: Large+Sugar+Lemon.")
			contains(t, a.do("select", `combobox "Extras"`, "Lemon"), "Chosen: Large+Lemon.")
			town := a.do("select", `combobox "Town"`, "Oxford")
			contains(t, town, "Chosen: Large+Lemon+Oxford.")
			lacks(t, town, "listbox")
			if app == "mui" {
				// This list closes after each choice.
				contains(t, a.do("select", `combobox "Tags"`, "Green", "Blue"), "Tagged Green+Blue.")
				fails(t, a.try("select", `combobox "Tags"`, "Gold"), 1, `the option "Gold" is disabled`)
			}
			contains(t, a.do("click", size), `+ option "Larger"`)
			contains(t, a.do("press", "Escape"), `- option "Larger"`)

			dialog := a.do("click", `button "Delete" [3]`)
			contains(t, dialog, "+ dialog", `+ heading "Sure?"`, `+ button "Delete"`)
			lacks(t, dialog, "Order")
			contains(t, a.do("select", `combobox "Reason"`, "Late"), "Oxford+Late.")
			deleted := a.do("click", `button "Delete"`)
			contains(t, deleted, "- dialog", "Order 3")
			lacks(t, deleted, "Order 4", "\n+ ")

			a.do("wait", "Chosen: Large+Lemon+Oxford+Late")
			a.do("save", "app.flow")
			contains(t, a.do("run", "app.flow"), "passed")
			if app == "mui" {
				contains(t, a.do("click", `button "Pay"`), "Error: Cannot pay, at ", "mui/main.jsx:15:", "caused by SyntaxError", "mui/main.jsx:13:")
			}
		})
	}
}

func TestWhatFadesOrSlidesIsReported(t *testing.T) {
	t.Parallel()
	skipUnderRace(t)
	s := newSite(t, map[string]string{"/": `<style>div { transition: .1s } .clear { opacity: 0 } .parked { translate: 100% } .folded { max-height: 0 !important }</style>
		<button onclick="toast.classList.toggle('clear')">Toast</button><div id="toast" class="clear">Saved</div>
		<button onclick="cart.classList.toggle('parked')">Cart</button><div id="cart" class="parked" style="position: fixed; right: 0">No items</div>
		<button onclick="faq.classList.toggle('folded')">FAQ</button><div id="faq" class="folded" style="overflow: hidden; max-height: 5em">Yes</div>`})
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	for button, text := range map[string]string{`button "Toast"`: "Saved", `button "Cart"`: "No items", `button "FAQ"`: "Yes"} {
		for _, change := range []string{"+ in sight: ", "- out of sight: "} {
			if got, want := a.do("click", button), "Clicked "+button+".\n"+change+text+"\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestListsOfOnesOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/": `<p id="out"></p><select size="2"><option>Native</select>
		<ul role="listbox" aria-label="From" onclick="out.append('from ' + event.target.innerText)"><li role="option">Oslo<li role="option">Rome</ul>
		<ul role="listbox" aria-label="To" onclick="out.append('to ' + event.target.innerText)"><li role="option">Oslo<li role="option">Rome</ul>
		<button aria-haspopup="listbox" aria-owns="days" onclick="days.hidden = false">Day</button>
		<ul id="days" role="listbox" hidden onclick="out.append('on ' + event.target.innerText); this.hidden = true"><li role="option">Monday</ul>
		<input aria-label="Fruit" list="fruits"><datalist id="fruits"><option>Pear</datalist><button onclick="out.append('Deleted')">Delete</button>`})
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	contains(t, a.do("select", `listbox "To"`, "Rome"), "to Rome")
	fails(t, a.try("select", "ul", "Ro"), 1, `only ["Oslo" "Rome"]`)
	contains(t, a.do("select", `button "Day"`, "Monday"), "on Monday")
	contains(t, a.do("select", `combobox "Fruit"`, "Pear"), ": Pear")
	fails(t, a.try("select", `button "Delete"`, "Rome"), 1, "is no select")
	lacks(t, a.do("read"), "from Rome", "Deleted")
}

func TestTheBrowsersOwnValidationIsReported(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/": `<form id="form"><label>Email <input id="email" type="email" required></label><input name="unseen" required hidden><button>Save</button></form>
		<button id="check" onclick="form.checkValidity()">Check</button>
		<form><input required oninvalid="event.preventDefault(); this.after('Our own words')"><button id="own">Send</button></form>
		<form><p id="title">Kind</p><div><div role="combobox" aria-labelledby="title"></div><input id="r1" aria-hidden="true" required></div><button>Create</button></form>`})
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	refused := a.do("click", `button "Save"`)
	contains(t, refused, `stopped the form at "Email": Please fill out this field.`, `at "unseen"`)
	lacks(t, refused, "Nothing changed")
	a.do("fill", "#email", "ada")
	contains(t, a.do("press", "Enter"), "missing an '@'")
	contains(t, a.do("click", `button "Create"`), `at "Kind"`)
	lacks(t, a.do("click", "#check")+a.do("click", "#own"), "validation")
}

func TestAnExceptionNamesItsSourceAndCause(t *testing.T) {
	t.Parallel()
	// The first line of the script is from line 1 of a library, and the second from line 42 of the app.
	const sources = `{"version":3,"sources":["../node_modules/lib/index.js","../src/cart.ts"],"mappings":"AAAA;ACyCA"}`
	s := newSite(t, map[string]string{"/inline": `<script src="/js/cart.js?t=1"></script><button onclick="pay()">Pay</button>
		<button id="log" onclick="pay().catch((error) => console.error('Failed:', error, 'for Ada'))">Log</button>`})
	s.HandleFunc("/js/cart.js", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "function check() { throw new RangeError('empty', {cause: {items: 0}}) }\nasync function pay() { check() }\n",
			"//# sourceMappingURL=data:application/json;base64,", base64.StdEncoding.EncodeToString([]byte(sources)))
	})
	a := agent{t, newUser(t)}
	a.do("open", s.URL+"/inline")
	contains(t, a.do("click", "button"), "exception: RangeError: empty, at src/cart.ts:42:1; caused by {items: 0}")
	contains(t, a.do("click", "#log"), "console.error: Failed: RangeError: empty, at src/cart.ts:42:1; caused by {items: 0} for Ada")
	// webpack's dev server evaluates each module under a name that no server answers for.
	a.do("eval", "fetch('/js/cart.js').then((r) => r.text()).then((code) => (0, eval)(code + '\\n//# sourceURL=webpack-internal:///./js/cart.js'))")
	contains(t, a.do("click", "button"), "at webpack-internal:///src/cart.ts:42:1;")
	a.do("eval", "void Promise.reject({status: 409})")
	contains(t, a.do("eval", "new Promise((done) => setTimeout(done))")+a.do("console"), "Uncaught {status: 409}")

	testkit.Write(t, a.user.Path("page.html"), `<script src="cart.js"></script><button onclick="pay()">Pay</button>`)
	testkit.Write(t, a.user.Path("cart.js"), "\nfunction pay() { null.total }\n//# sourceMappingURL=cart.map")
	a.do("open", "page.html")
	contains(t, a.do("click", "button"), "exception: TypeError", "cart.js:2:23")
	testkit.Write(t, a.user.Path("cart.map"), sources)
	contains(t, a.do("click", "button"), "src/cart.ts:42:1")
}

func TestAWebSocketsMessages(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/": shell(`const socket = new WebSocket('ws://' + location.host + '/lobby?token=t-o-k-e-n');
		socket.onopen = () => socket.send(JSON.stringify({join: 'tea', password: 'p-a-s-s'}));
		socket.onmessage = ({data}) => data.size && root.append('Done');`)})
	s.Handle("/lobby", websocket.Handler(func(conn *websocket.Conn) {
		var greeting string
		_ = websocket.Message.Receive(conn, &greeting)
		_ = websocket.Message.Send(conn, strings.Repeat("long ", 200))
		_ = websocket.Message.Send(conn, "room is full")
		_ = websocket.Message.Send(conn, []byte{0, 1})
		_, _ = io.Copy(io.Discard, conn)
	}))
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	a.do("wait", "Done")
	list := a.do("requests", "websocket")
	contains(t, list, "/lobby", "open, 4 messages")
	number, _, _ := strings.Cut(list, ".")
	messages := a.do("request", number)
	contains(t, messages, `sent: {"join":"tea"`, "received: room is full\nreceived: (2 bytes that are not text)")
	lacks(t, list+messages, "t-o-k-e-n", "p-a-s-s")
	contains(t, a.do("request", number, "--max-chars", "600"), "2 earlier messages", "room is full")

	closed := httptest.NewServer(nil)
	closed.Close()
	said := a.do("eval", "new Promise((done) => new WebSocket('ws://"+closed.Listener.Addr().String()+"').onclose = () => done(1))") + a.do("console")
	contains(t, said, "request failed: GET ws://", "refused")
	lacks(t, said, "proxy")
}

func TestWaitMatchesWholeWordsInTheirCase(t *testing.T) {
	t.Parallel()
	skipUnderRace(t)
	s := newSite(t, map[string]string{"/": `<p>Un<b>saved</b> changes</p><p>Total: <b>$1000</b>, or $25.50</p><button>Keep</button><button>Drop</button>
		<p style="text-transform: uppercase">Sold out</p><p>订单保存成功</p><p>Line<br>break</p><input type="submit" value="Send it">
		<select><option>Draft<option>Published</select><textarea>Typed</textarea><details><summary>More</summary>Folded <b>Inside</b></details>
		<div style="height: 0; overflow: hidden">Collapsed<p style="position: fixed; top: 0; right: 0">Escaped</div><p style="position: fixed; top: 100%">Parked</p>`})
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	for _, text := range []string{"Unsaved changes", "Total: $1000", "$25.50", "Keep", "Sold out", "SOLD OUT", "保存成功", "Line break", "Send it", "Draft", "More", "Escaped"} {
		a.do("wait", text)
	}
	for _, text := range []string{"Saved", "saved", "unsaved", "Total: $100", "$25", "Published", "Typed", "Folded", "Inside", "Collapsed", "Parked"} {
		a.do("wait", text, "--gone")
	}
	testkit.Write(t, a.user.Path("a.flow"), "open "+s.URL+"\nwait Saved --timeout 2")
	if result := a.try("run", "a.flow"); result.Code != 1 || !strings.Contains(result.Stderr, `The page has "Unsaved"`) {
		t.Errorf("a part of a word gave %+v", result)
	}
	testkit.Write(t, a.user.Path("a.flow"), "open "+s.URL+"\nclick button \"Keep\"")
	a.user.Env = append(a.user.Env, browser.ScreenshotsVariable+"="+a.user.Dir)
	contains(t, a.do("run", "a.flow"), "passed", "asserted nothing")
	if size := pictureSize(t, a.user.Path("a.flow.png")); size != [2]int{1280, 720} {
		t.Errorf("the picture of the flow's end is %v", size)
	}
}

func TestARepeatedActionIsAwaitedLikeTheFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"/": `<p id="out">0</p><button onclick="fetch('/late').then(() => setTimeout(() => out.textContent++, 100))">Count</button>`})
	s.HandleFunc("/late", func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) })
	a := agent{t, newUser(t)}
	a.do("open", s.URL)
	for count := range 6 {
		contains(t, a.do("click", "button"), fmt.Sprintf(`: "%d"`, count+1))
	}
}
