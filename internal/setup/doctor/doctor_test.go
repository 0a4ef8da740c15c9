package doctor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

// TestScripts gives each transcript $TOOLS, a folder in which init finds the tools in place.
func TestScripts(t *testing.T) {
	tools := testkit.Tree(t, nil)
	for _, name := range binaries.Names {
		binary := testkit.Binary(t, name)
		testkit.Must(t, os.Symlink(binary, filepath.Join(tools, filepath.Base(binary))))
	}
	testkit.Scripts(t, testscript.Params{Setup: func(env *testscript.Env) error {
		env.Setenv("TOOLS", tools)
		env.Setenv("LONG_LINE", strings.Repeat("word ", 2000))
		return nil
	}})
}

func TestOnline(t *testing.T) {
	provider := llmtest.Start(t, llmtest.Text("OK"), llmtest.Failure("openai/quota"))
	engine := searchtest.Start(searchtest.Config{})
	defer engine.Close()
	user := testkit.NewUser(t, nil)
	user.Env = append(append(user.Env, provider.Env()...), engine.Env())

	user.Run("devinify", "doctor")
	if asked := len(provider.Requests()) + len(engine.Requests()); asked > 0 {
		t.Errorf("doctor made %d requests without --online", asked)
	}
	for _, want := range []string{"ok       openai at 127.0.0.1", "problem  openai failed: "} {
		got := user.Run("devinify", "doctor", "--online").Stdout
		if !strings.Contains(got, want) || !strings.Contains(got, "ok       search answered") || strings.Contains(got, llmtest.Key) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	if searches := len(engine.Requests()); searches != 2 {
		t.Errorf("two runs made %d searches: a cached answer proves nothing", searches)
	}
}
