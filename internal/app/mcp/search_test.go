//go:build unix

package mcp_test

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

func TestSearch(t *testing.T) {
	t.Parallel()
	engine := searchtest.Start(searchtest.Config{})
	t.Cleanup(engine.Close)
	user := testkit.NewUser(t, nil)
	testkit.Write(t, user.Path(".env"), "DEVINIFY_DDG_URL=nonsense://\n")
	h := connect(t, user)
	h.fails("search", `{"query":"go modules"}`, "DEVINIFY_DDG_URL")
	// A changed setting needs no restart.
	testkit.Write(t, user.Path(".env"), engine.Env())
	h.ok("search", `{"query":"go modules","max_results":2}`, "=== Result 2 ===")
	h.fails("search", `{"query":"go modules","time":"fortnight"}`, "bad arguments")
}

func TestSearchAnswersAsTheCommandDoes(t *testing.T) {
	t.Parallel()
	engine := searchtest.Start(searchtest.Config{})
	t.Cleanup(engine.Close)
	user := testkit.NewUser(t, map[string]string{
		".env":                          engine.Env(),
		"node_modules/zoo/package.json": `{"version":"1.2.3"}`,
		"node_modules/zoo/README.md":    "# Feeding\n\nA giraffe eats leaves.\n",
	})
	h := connect(t, user)
	asArguments := strings.NewReplacer("search_engine: ", "", "--max-", "max_", "--", "")
	for _, c := range []struct {
		arguments string
		flags     []string
		fails     bool
	}{
		{`"max_results":2`, []string{"--max-results=2"}, false},
		{`"max_chars":400`, []string{"--max-chars=400"}, false},
		{`"package":"zoo"`, []string{"--package=zoo"}, false},
		{`"package":"zoa"`, []string{"--package=zoa"}, true},
		{`"package":"zoo","site":"a.example"`, []string{"--package=zoo", "--site=a.example"}, true},
		{`"max_results":0`, []string{"--max-results=0"}, true},
		{`"max_chars":10`, []string{"--max-chars=10"}, true},
		{`"read":-1`, []string{"--read=-1"}, true},
		{`"site":"a b"`, []string{"--site=a b"}, true},
	} {
		command := user.Run("search_engine", append(c.flags, "giraffe")...)
		if (command.Code != 0) != c.fails {
			t.Fatalf("%v: %+v", c.flags, command)
		}
		arguments := `{"query":"giraffe",` + c.arguments + "}"
		if c.fails {
			message, _, _ := strings.Cut(command.Stderr, "\n")
			h.fails("search", arguments, asArguments.Replace(message))
		} else {
			h.ok("search", arguments, strings.TrimSpace(asArguments.Replace(command.Stdout)))
		}
	}
}
