package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

const shopPage = `<title>Shop</title><main id="app"><label>Email <input id="email"></label><label>Secret <input id="word" type="password"></label>
	<button onclick="signIn()">Sign in</button></main><script src="/shop.js"></script>`

const shopScript = `function signIn() {
	if (word.value !== 'made-up-word') return app.append('Wrong password');
	AbortSignal.timeout(300).onabort = () => app.innerHTML = '<ul><li>Tea <button onclick="buy(0)">Buy</button><li>Jam <button onclick="buy(1)">Buy</button></ul><input type="file">';
}
function buy(item) { if (confirm('Sure?')) fetch('/order').then(() => { %s }) }
`

func TestAFlowIsSavedAndReplayed(t *testing.T) {
	t.Parallel()
	const works = `app.append(item ? 'Jam ordered' : 'Tea ordered')`
	var outcome atomic.Value
	outcome.Store(works)
	s := newSite(t, map[string]string{"/shop": shopPage})
	s.HandleFunc("/shop.js", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, shopScript, outcome.Load()) })
	a := agent{t, newUser(t)}
	testkit.Write(t, a.user.Path("receipt.txt"), "paid")

	a.do("mock", "/order", "--body", `{"ok":true}`)
	page := a.do("open", s.URL+"/shop")
	a.do("fill", a.ref(page, `textbox "Email"`), "ada@example.com")
	a.do("fill", "#word", "made-up-word")
	a.try("click", "#absent")
	a.do("click", "button")
	a.do("wait", "Jam")
	a.do("snapshot")
	a.do("upload", "input", "receipt.txt")
	a.do("click", "li:last-child button", "--accept")
	a.do("wait", "Jam ordered", "--timeout", "3")
	contains(t, a.do("save", "flows/shop.flow"), "Saved 9 steps", "FLOW_PASSWORD")
	want := `# Replay with: web_scraper browse run shop.flow
mock /order --body '{"ok":true}'
open ` + s.URL + `/shop
fill textbox "Email" "ada@example.com"
fill textbox "Secret" $FLOW_PASSWORD
click button "Sign in"
wait "Jam"
upload button "Choose File" ../receipt.txt
click button "Buy" [2] --accept
wait "Jam ordered" --timeout 3s
`
	if got := testkit.Read(t, a.user.Path("flows/shop.flow")); got != want {
		t.Fatalf("the flow is:\n%s\nwant:\n%s", got, want)
	}
	contains(t, a.do("run", "flows/shop.flow"), "passed: 9 steps")
	fails(t, a.try("save", "receipt.txt"), 2, "is not a flow")

	failsAt := func(file string, parts ...string) {
		t.Helper()
		result := a.try("run", file)
		if result.Code != 1 {
			t.Fatalf("exit %d:\n%s%s", result.Code, result.Stdout, result.Stderr)
		}
		contains(t, result.Stderr, parts...)
		picture, _, _ := strings.Cut(result.Stdout, "\n")
		pictureSize(t, picture)
	}
	outcome.Store(`app.append('Tea ordered')`)
	failsAt("flows/shop.flow", `flows/shop.flow:10: wait "Jam ordered"`, "timed out")
	outcome.Store(works + `; null.total`)
	failsAt("flows/shop.flow", "flows/shop.flow:9:", "uncaught exception: TypeError")
	outcome.Store(works)
	contains(t, a.do("read"), "Jam ordered")

	// The browser remembers a password only for the flow that it was left out of.
	testkit.Write(t, a.user.Path("flows/copy.flow"), want)
	failsAt("flows/copy.flow", "flows/copy.flow:5:", "FLOW_PASSWORD is not set")
	testkit.Write(t, a.user.Path(".env"), "FLOW_PASSWORD=made-up-word\n")
	// As a person may edit it on Windows, and with no wait before an element that comes late.
	edited := "\ufeff" + strings.NewReplacer("\n", "\r\n", "wait \"Jam\"\n", "\r\n", `"Sign in"`, "'Sign*' # any wording").Replace(want)
	testkit.Write(t, a.user.Path("flows/edited.flow"), edited)
	contains(t, a.do("run", "flows/edited.flow"), "passed")

	for flow, cause := range map[string]string{
		"open " + s.URL + "/absent":                                   "404",
		"open " + s.URL + "/shop\nclick button \"Pay\" --timeout 2":   `the page has button "Sign in"`,
		"open " + s.URL + "/shop\nupload button \"Sign in\" .env":     "secrets",
		"open " + s.URL + "/shop\ndownload button \"Sign in\" /x.txt": "outside the project",
	} {
		testkit.Write(t, a.user.Path("bad.flow"), flow)
		failsAt("bad.flow", cause)
	}
}
