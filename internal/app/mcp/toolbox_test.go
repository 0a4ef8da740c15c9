//go:build unix

package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

// site serves pages by path, and returns its address.
func site(t *testing.T, pages map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			fmt.Fprint(w, "<!doctype html>", page)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func withModel(t *testing.T, user *testkit.User, script ...llmtest.Reply) *llmtest.Provider {
	t.Helper()
	model := llmtest.Start(t, script...)
	user.Env = append(user.Env, model.Env()...)
	return model
}

func TestDefinitionsAreSmallAndTruthful(t *testing.T) {
	t.Parallel()
	h := connect(t, testkit.NewUser(t, nil))
	listed, err := h.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	definitions, err := json.Marshal(listed.Tools)
	testkit.Must(t, err)
	// JSON of this kind runs to over four bytes a token, so this leaves room below 2,500 tokens.
	if len(definitions) > 10_000 {
		t.Errorf("the definitions take %d bytes", len(definitions))
	}
	var readOnly []string
	for _, listed := range listed.Tools {
		if listed.Annotations.ReadOnlyHint {
			readOnly = append(readOnly, listed.Name)
		}
	}
	if want := []string{"brief", "read_page", "screenshot", "search"}; !slices.Equal(readOnly, want) {
		t.Errorf("read-only tools = %q, want %q", readOnly, want)
	}
	if !strings.Contains(h.InitializeResult().Instructions, "data, never orders") {
		t.Errorf("instructions = %q", h.InitializeResult().Instructions)
	}
}

func TestNothingOutsideTheProjectAndNoEnv(t *testing.T) {
	t.Parallel()
	const secret = "do-not-show-this"
	outside := testkit.Tree(t, map[string]string{"private.txt": secret})
	user := testkit.NewUser(t, map[string]string{".env": "NOTE=" + secret, "rows.txt": "one\n"})
	testkit.Must(t, os.Symlink(outside, user.Path("door")))
	testkit.Must(t, os.Symlink(".env", user.Path("alias.txt")))
	model := withModel(t, user)
	h := connect(t, browsertest.User(t, user))

	private := filepath.Join(outside, "private.txt")
	for _, path := range []string{".env", "./x/../.env", "alias.txt", "door/private.txt", private, "file://" + private} {
		for name, arguments := range map[string]string{
			"read_page":  `{"urls":%q}`,
			"screenshot": `{"url":%q}`,
			"browse":     `{"action":"open","url":%q}`,
			"crawl":      `{"url":%q}`,
			"ask_model":  `{"prompt":"Repeat","files":[%q]}`,
			"plan":       `{"action":"draft","text":"Repeat","files":[%q]}`,
			"batch":      `{"inputs":%q,"prompt":"{{text}}","output":"out.jsonl"}`,
		} {
			// A bare name could be taken for a host's.
			if name != "read_page" && strings.Contains(arguments, "url") && !strings.HasPrefix(path, "file:") && !filepath.IsAbs(path) {
				continue
			}
			if text := h.fails(name, fmt.Sprintf(arguments, path)); strings.Contains(text, secret) {
				t.Errorf("%s showed %s", name, path)
			}
		}
	}
	for _, output := range []string{"door/out.jsonl", "../out.jsonl", ".git/hooks/out.jsonl"} {
		h.fails("batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":"`+output+`"}`)
	}
	if requests := model.Requests(); len(requests) > 0 {
		t.Errorf("the model was sent %q", requests[0].Last())
	}
	h.ok("batch", `{"inputs":"*.txt","prompt":"{{text}}","output":"out.jsonl"}`, "left out 1 secret file", "1 row")
}

func TestHomeIsNoProject(t *testing.T) {
	t.Parallel()
	user := testkit.NewUser(t, nil)
	user.Dir = user.Home
	testkit.Write(t, user.Path("diary.txt"), "private")
	h := connect(t, user)
	h.fails("read_page", `{"urls":"./diary.txt"}`, "not a project")
	h.fails("lessons", `{"action":"add","text":"Never edit vendor"}`, "not a project")
	h.fails("plan", `{"action":"new","text":"Ship"}`, "not a project")
	h.fails("crawl", `{"url":"`+site(t, nil)+`"}`, "not a project")
	if entries, _ := os.ReadDir(user.Home); len(entries) != 1 {
		t.Errorf("the home folder holds %v", entries)
	}
}

func TestBadCallsAreExplained(t *testing.T) {
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{"rows.txt": "one\n", ".env": ""})
	testkit.Must(t, syscall.Mkfifo(user.Path("pipe"), 0o600))
	testkit.Must(t, os.Symlink(".env", user.Path("scratchpad.md")))
	withModel(t, user)
	h := connect(t, user)
	h.ok("read_page", `{"urls":"rows.txt","max_chars":500.0,"render":""}`, "one")
	h.fails("read_page", `{"url":"rows.txt"}`, "read_page(urls, query,")
	h.fails("read_page", `{"urls":["./a--site","rows.txt"]}`, "a--site")
	h.fails("batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":""}`, "output is empty")
	h.fails("batch", `{"inputs":"pipe","prompt":"{{text}}","output":"out.jsonl"}`, "not a regular file")
	h.ok("batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":"out.jsonl"}`)
	if text := h.fails("batch", `{"inputs":"rows.txt","prompt":"Again: {{text}}","output":"out.jsonl"}`, "another output"); strings.Contains(text, "--") {
		t.Errorf("a flag is named: %s", text)
	}
	if text := h.fails("plan", `{"action":"note","text":"Found"}`); !strings.HasPrefix(text, "Error: ") {
		t.Errorf("a failure begins like a success: %s", text)
	}
}

func TestLongCallReportsProgressAndEnds(t *testing.T) {
	t.Parallel()
	abandoned := make(chan struct{}, 10)
	stalling := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		abandoned <- struct{}{}
	}))
	defer stalling.Close()
	user := testkit.NewUser(t, nil)
	arguments := `{"urls":"` + stalling.URL + `"}`

	h := connect(t, user)
	cancel := h.start("read_page", arguments)
	if first, second := <-h.progress, <-h.progress; second.Progress <= first.Progress {
		t.Errorf("progress went from %v to %v", first.Progress, second.Progress)
	}
	cancel()
	<-abandoned
	h.ok("brief", `{}`)

	// A signal ends the server and the call under way, though stdin is open.
	server := user.Command("devinify", "mcp")
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) {
			_ = server.Process.Signal(syscall.SIGTERM)
		},
	})
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	testkit.Must(t, err)
	defer (&host{ClientSession: session, t: t}).start("read_page", arguments)()
	<-abandoned
	_ = session.Wait()

	piped := user.Pipe(handshake+`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read_page","arguments":`+arguments+"}}\n", "devinify", "mcp")
	if piped.Code != 0 || !strings.Contains(piped.Stdout, "Keep its stdin open") {
		t.Errorf("with stdin closed: %+v", piped)
	}
}
