package llmapi_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

// Each transcript has a provider of its own, set up as OpenAI's, at $URL. It
// echoes the prompt, unless that holds FAIL or the script has queued a reply:
//
//	reply TEXT...     queue answers
//	failure NAME...   queue documented errors, or cut, or refusal
//	asked N           require N requests so far, and put the last one's key and body on stdout
//	hold on|off       keep batches in progress
//	png FILE          write a small image
func TestScripts(t *testing.T) {
	type providerKey struct{}
	command := func(run func(*testscript.TestScript, *llmtest.Provider, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			run(ts, ts.Value(providerKey{}).(*llmtest.Provider), args)
		}
	}
	testkit.Scripts(t, testscript.Params{
		Setup: func(env *testscript.Env) error {
			provider := llmtest.New()
			provider.Respond(failOnRequest)
			env.Defer(provider.Close)
			env.Values[providerKey{}] = provider
			env.Vars = append(append(env.Vars, provider.Env()...), "URL="+provider.URL, "KEY="+llmtest.Key)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"reply": command(func(_ *testscript.TestScript, p *llmtest.Provider, texts []string) {
				for _, text := range texts {
					p.Script(llmtest.Text(text))
				}
			}),
			"failure": command(queueFailures),
			"asked":   command(asked),
			"hold":    command(func(_ *testscript.TestScript, p *llmtest.Provider, args []string) { p.HoldBatches(args[0] == "on") }),
			"png": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\x89PNG\r\n\x1a\n"+args[0]), 0o666))
			},
		},
	})
}

func failOnRequest(request llmtest.Request) llmtest.Reply {
	if strings.Contains(request.Last(), "FAIL") {
		return llmtest.BadRequest("this row is bad")
	}
	return llmtest.Echo(request)
}

func queueFailures(_ *testscript.TestScript, p *llmtest.Provider, names []string) {
	for _, name := range names {
		switch name {
		case "cut":
			p.Script(llmtest.Reply{Text: "half an ans", Finish: "length"})
		case "refusal":
			p.Script(llmtest.Reply{Refusal: "I cannot help with that."})
		default:
			p.Script(llmtest.Failure(name))
		}
	}
}

func asked(ts *testscript.TestScript, p *llmtest.Provider, args []string) {
	requests := p.Requests()
	if strconv.Itoa(len(requests)) != args[0] {
		ts.Fatalf("%d requests, want %s", len(requests), args[0])
	}
	if len(requests) > 0 {
		last := requests[len(requests)-1]
		fmt.Fprintf(ts.Stdout(), "key=%s\n%s\n", last.Header.Get("Authorization"), last.Body)
	}
}
