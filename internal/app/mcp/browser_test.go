//go:build unix

package mcp_test

import (
	"bytes"
	"image/png"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

func TestBrowser(t *testing.T) {
	t.Parallel()
	address := site(t, map[string]string{
		"/":     `<button onclick="this.textContent = 'Pressed'">Press</button><script>console.error("kaput")</script>`,
		"/tall": `<div style="height: 9000px">Tall</div>`,
	})
	h := connect(t, browsertest.User(t, testkit.NewUser(t, nil)))
	for path, caption := range map[string]string{"/": "kaput", "/tall": "The top of"} {
		result := h.call("screenshot", `{"url":"`+address+path+`","width":400,"height":300}`)
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, caption) || len(result.Content) != 2 {
			t.Fatalf("screenshot of %s: %s", path, text)
		}
		if size, err := png.DecodeConfig(bytes.NewReader(result.Content[1].(*sdk.ImageContent).Data)); size.Width != 400 || size.Height != 300 {
			t.Errorf("the image of %s is %+v, %v", path, size, err)
		}
	}
	h.ok("browse", `{"action":"open","url":"`+address+`"}`)
	h.ok("browse", `{"action":"snapshot"}`, `button "Press"`)
	h.ok("browse", `{"action":"click","ref":"button"}`, "Pressed")
	h.ok("browse", `{"action":"close"}`)
}

// Each door has a page of its own, so the same steps must give the same answers.
func TestBrowseAnswersAlikeThroughBothDoors(t *testing.T) {
	t.Parallel()
	page := site(t, map[string]string{"/": `<title>Form</title><input aria-label="Name"><input type="file" onchange="this.after(this.files[0].name)">
		<button onclick="this.after('Named ' + prompt('Who?'))">Ask</button><script>console.error(matchMedia('(prefers-color-scheme: dark)').matches)</script>`})
	user := browsertest.User(t, testkit.NewUser(t, map[string]string{"a.txt": "words", ".env": "A=1"}))
	h := connect(t, user)
	spelling := strings.NewReplacer("--max-chars", "max_chars", "--", "", "web_scraper: ", "", "Error: ", "")
	for _, step := range []struct {
		args      []string
		arguments string
		want      string
	}{
		{[]string{"read"}, `{"action":"read"}`, "no page is open"},
		{[]string{"open", page, "--dark"}, `{"action":"open","url":"` + page + `","dark":true}`, "console.error: true"},
		{[]string{"fill", "e2", "Ada"}, `{"action":"fill","ref":"e2","text":"Ada"}`, ": Ada"},
		{[]string{"click", "button"}, `{"action":"click","ref":"button"}`, "repeat the action with answer TEXT"},
		{[]string{"click", "button", "--answer", "Bo"}, `{"action":"click","ref":"button","answer":"Bo"}`, "Named Bo"},
		{[]string{"upload", "e3", "a.txt"}, `{"action":"upload","ref":"e3","file":"a.txt"}`, "a.txt"},
		{[]string{"wait", "--selector", "dialog", "--gone"}, `{"action":"wait","ref":"dialog","gone":true}`, "Done waiting"},
		{[]string{"snapshot", "--max-chars", "80"}, `{"action":"snapshot","max_chars":80}`, "a larger max_chars"},
		{[]string{"mock", "/a", "--status", "500"}, `{"action":"mock","url":"/a","status":500}`, "HTTP 500"},
		{[]string{"save", "a.flow"}, `{"action":"save","file":["a.flow"]}`, `upload button "Choose File" a.txt`},
		{[]string{"run", "a.flow"}, `{"action":"run","file":"a.flow"}`, "passed"},
		{[]string{"mock", "/a", "--status", "99"}, `{"action":"mock","url":"/a","status":99}`, "status must be"},
		{[]string{"mock", "--status", "500"}, `{"action":"mock","status":500}`, "needs a pattern"},
		{[]string{"snapshot", "--max-chars", "-1"}, `{"action":"snapshot","max_chars":-1}`, "max_chars cannot be negative"},
		{[]string{"snapshot", "--query", " "}, `{"action":"snapshot","query":" "}`, "query is blank"},
		{[]string{"wait", "--gone"}, `{"action":"wait","gone":true}`, "gone needs"},
		{[]string{"request", "last"}, `{"action":"request","text":"last"}`, "needs a number"},
		{[]string{"scroll", "sideways"}, `{"action":"scroll","text":"sideways"}`, "cannot scroll"},
		{[]string{"open", page, "--device", "Abacus"}, `{"action":"open","url":"` + page + `","device":"Abacus"}`, "unknown device"},
		{[]string{"open", page, "--width", "-1"}, `{"action":"open","url":"` + page + `","width":-1}`, "width and height"},
	} {
		typed := user.Run("web_scraper", append([]string{"browse", "--name", "typed"}, step.args...)...)
		called := h.expect(typed.Code != 0, "browse", step.arguments, []string{step.want})
		if got, want := spelling.Replace(called), spelling.Replace(typed.Stdout+typed.Stderr); got != strings.TrimSpace(want) {
			t.Errorf("%q\nthe tool said:\n%s\nthe command said:\n%s", step.args, got, want)
		}
	}

	// These are worded by each door's own parser, or by its rules for files.
	for line, arguments := range map[string]string{
		"teleport":          `{"action":"teleport"}`,
		"click":             `{"action":"click"}`,
		"drag e2":           `{"action":"drag","ref":"e2"}`,
		"reload --dark":     `{"action":"reload","dark":true}`,
		"back e2":           `{"action":"back","ref":"e2"}`,
		"download e2 a b":   `{"action":"download","ref":"e2","file":["a","b"]}`,
		"upload e3 .env":    `{"action":"upload","ref":"e3","file":".env"}`,
		"save .git/config":  `{"action":"save","file":".git/config"}`,
		"upload e3 missing": `{"action":"upload","ref":"e3","file":"missing"}`,
	} {
		if typed := user.Run("web_scraper", strings.Fields("browse --name typed "+line)...); typed.Code == 0 {
			t.Errorf("browse %s succeeded", line)
		}
		h.fails("browse", arguments)
	}
	outside := filepath.Join(testkit.Tree(t, map[string]string{"b.txt": "words"}), "b.txt")
	h.fails("browse", `{"action":"upload","ref":"e3","file":"`+outside+`"}`, "outside the project")
}

func TestAFlowProvesAStepThroughEveryDoor(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	page := site(t, map[string]string{"/": `<input type="password" aria-label="Word" oninput="this.after(this.value === 'made-up-word' ? 'Welcome' : 'No')">`})
	user := browsertest.User(t, testkit.NewUser(t, map[string]string{
		"e2e/good.flow": "open " + page + "\nfill textbox \"Word\" $FLOW_PASSWORD\nwait Welcome\n",
		"bad.flow":      "open " + page + "\nwait Welcome --timeout 1\n",
	}))
	user.Env = append(user.Env, "FLOW_PASSWORD=made-up-word")
	user.OK("devinify", "init")
	user.OK("devinify", "plan", "new", "Ship")
	for i, check := range []string{"web_scraper browse run bad.flow", "web_scraper browse run e2e/good.flow", "cd e2e && web_scraper browse run good.flow", "web_scraper browse run e2e/good.flow"} {
		user.OK("devinify", "plan", "add", "Step "+strconv.Itoa(i+1), "--check", check)
	}

	if result := user.Run("devinify", "plan", "done", "1"); result.Code != 1 || !strings.Contains(result.Stderr, "bad.flow:2") {
		t.Errorf("a failing flow gave %+v", result)
	}
	user.OK("devinify", "plan", "done", "2")

	h := connect(t, user)
	failure := h.fails("plan", `{"action":"done","step":1}`, "bad.flow:2: wait Welcome")
	if _, err := os.Stat(user.Path(regexp.MustCompile(`\S+\.png`).FindString(failure))); err != nil || !strings.Contains(failure, ".png") {
		t.Errorf("no picture was kept: %v\n%s", err, failure)
	}
	h.ok("plan", `{"action":"done","step":3}`, "passed")

	withModel(t, user, llmtest.Call("plan", `{"action":"done","step":1}`), llmtest.Call("plan", `{"action":"done","step":4}`), llmtest.Text("Done."), llmtest.Text("Done."))
	user.Run("devinify", "agent", "Prove the steps", "--model", llmtest.Model)
	if plan := user.OK("devinify", "plan", "show"); strings.Count(plan, "[x]") != 3 || !regexp.MustCompile(`\[ \].*Step 1`).MatchString(plan) {
		t.Errorf("all steps but the first should be done:\n%s", plan)
	}
}

// In the sandbox the server has a loopback of its own, so the flow must be replayed beside it.
func TestAFlowRunsAgainstAServerThatItsCheckStarts(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	testkit.Need(t, "node")
	free := httptest.NewServer(nil)
	free.Close()
	const page = `<input type="password" aria-label="Word" oninput="this.after(this.value === 'made-up-word' ? 'Welcome' : 'No')">`
	user := browsertest.User(t, testkit.NewUser(t, map[string]string{
		"server.js": "require('http').createServer((_, to) => to.setHeader('Content-Type', 'text/html').end(`" + page + "`))" +
			".listen(new URL('" + free.URL + "').port, '127.0.0.1')",
		"login.flow": "open " + free.URL + "\nfill textbox \"Word\" $FLOW_PASSWORD\nwait Welcome --timeout 2\n",
		".env":       "FLOW_PASSWORD=made-up-word\n",
	}))
	user.OK("devinify", "init")
	user.OK("devinify", "plan", "new", "Ship")
	for _, step := range []string{"In a terminal", "Over MCP"} {
		user.OK("devinify", "plan", "add", step, "--check", "devinify with-server 'node server.js' --url "+free.URL+" -- web_scraper browse run login.flow")
	}
	user.OK("devinify", "plan", "done", "1")

	h := connect(t, user)
	h.ok("plan", `{"action":"done","step":2}`, "passed")
}
