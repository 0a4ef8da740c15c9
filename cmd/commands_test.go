package cmd_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

// PDFium finds the objects of a file that has no table of them.
const pdf = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 68>> stream
BT /F 12 Tf 20 100 Td (The lighthouse keeper lives in a tower.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
`

const app = `<!doctype html><title>App</title><div id="root"></div>
<script>root.textContent = "The lighthouse keeper owns a " + "boat."</script>`

// site is a search backend, the two pages that it finds, and a model that says whether it was shown the PDF's text.
func site(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/a.pdf":
		fmt.Fprint(w, pdf)
	case "/app":
		fmt.Fprint(w, app)
	case "/search":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"results":[{"title":"A","url":"http://%s/a.pdf"},{"title":"B","url":"http://%[1]s/app"}]}`, r.Host)
	case "/v1/chat/completions":
		prompt, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"shown: %t"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n",
			strings.Contains(string(prompt), "in a tower"))
	default:
		http.NotFound(w, r)
	}
}

// All other tests use devinify under each tool's name. This one builds the tools as `go install` does,
// and has each start itself as its helper processes: the PDF engine and the browser.
func TestTheSeparateCommandsStartTheirHelpers(t *testing.T) {
	if os.Getenv("CI") != "true" {
		t.Skip("it links three more binaries; set CI=true")
	}
	u := browsertest.User(t, testkit.NewUser(t, map[string]string{"a.pdf": pdf}))
	bin := testkit.Tree(t, nil)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "./web_scraper", "./search_engine", "./llm_api")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	server := httptest.NewServer(http.HandlerFunc(site))
	defer server.Close()
	u.Env = append(u.Env, "SEARXNG_URL="+server.URL)

	for _, c := range []struct{ command, want []string }{
		{[]string{"web_scraper", "a.pdf", server.URL + "/app"}, []string{"in a tower", "owns a boat"}},
		{[]string{"search_engine", "lighthouse keeper", "--backend=searxng", "--read=2"}, []string{"in a tower", "owns a boat"}},
		{[]string{"llm_api", "--prompt=Where?", "--file=a.pdf", "--model=m", "--base-url=" + server.URL + "/v1"}, []string{"shown: true"}},
	} {
		got := u.OK(filepath.Join(bin, c.command[0]), c.command[1:]...)
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s did not print %q:\n%s", c.command[0], want, got)
			}
		}
		// The next tool must start a browser of its own.
		u.OK("web_scraper", "stop", "--all")
	}
}
