package searchengine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

// Each transcript has a DuckDuckGo of its own at $DDG, whose behaviour goes by
// the words of the query, and the command `requests`, which prints what it got.
func TestScripts(t *testing.T) {
	testkit.Scripts(t, testscript.Params{
		Setup: func(env *testscript.Env) error {
			server := searchtest.Start(searchtest.Config{Results: results, Challenge: challenge, Pages: http.HandlerFunc(servePage)})
			env.Defer(server.Close)
			env.Values["server"] = server
			env.Vars = append(env.Vars, server.Env(), "DDG="+server.URL, noBrowser)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"requests": func(ts *testscript.TestScript, _ bool, _ []string) {
				out := ts.Stdout()
				for _, r := range ts.Value("server").(*searchtest.Server).Requests() {
					fmt.Fprintf(out, "%s q=%s kl=%s df=%s s=%s\n", r.Page, r.Form.Get("q"), r.Form.Get("kl"), r.Form.Get("df"), r.Form.Get("s"))
				}
			},
		},
	})
}

const noBrowser = "DEVINIFY_BROWSER=/no/such/browser"

func results(query string) []searchtest.Result {
	switch {
	case strings.Contains(query, "nothing"):
		return nil
	case strings.Contains(query, "dead"):
		return []searchtest.Result{{URL: "/gone", Title: "Gone"}}
	case strings.Contains(query, "proxy"):
		return []searchtest.Result{{URL: "/gone", Title: "Gone"}, {URL: "/manual#install", Title: "Manual"}, {URL: "/cats", Title: "Cats"}, {URL: "/more", Title: "More"}}
	}
	return searchtest.Numbered(query, 30)
}

func challenge(r searchtest.Request) bool {
	query := r.Form.Get("q")
	return query == "blocked" || query == "only lite" && r.Page == "html" || query == "one page" && r.Form.Has("s")
}

func servePage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	switch {
	case r.URL.Path == "/manual":
		fmt.Fprint(w, `<main><h1>Manual</h1><h2 id="install">Install</h2><p>Unpack the archive, then move the program to a folder that your shell looks in.</p>
			<h2>Network</h2><p>Name the <a href="/glossary">proxy</a> like this:</p><pre>a = 1`+"\n\n"+`b = 2</pre></main>`)
	case r.URL.Path == "/cats":
		fmt.Fprint(w, `<main><h1>Cats</h1><p>They sleep all day.</p></main>`)
	case strings.HasPrefix(r.URL.Path, "/page/"):
		fmt.Fprint(w, "<main>"+strings.Repeat("<h2>Giraffes</h2><p>A giraffe has a long neck, and eats leaves from tall trees.</p>", 300)+"</main>")
	case r.URL.Path == "/new/html/":
		fmt.Fprint(w, `<div class="brand-new-layout"><a href="https://a.example/">A</a></div>`)
	default:
		http.NotFound(w, r)
	}
}
