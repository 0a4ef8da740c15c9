package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

type fixture struct {
	*llmtest.Provider
	Job
	client *llm.Client
	t      *testing.T
}

// newFixture is a job over the lines 1 to n.
func newFixture(t *testing.T, n int) *fixture {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintln(&lines, i+1)
	}
	f := &fixture{Provider: llmtest.Start(t), t: t}
	f.Setenv(t)
	f.Job = Job{Dir: testkit.Tree(t, map[string]string{"in.txt": lines.String()}), Inputs: []string{"in.txt"}, Prompt: "{{text}}", Output: "out.jsonl"}
	f.Project = config.At(f.Dir)
	var err error
	f.client, err = llm.Open(t.Context(), f.Project, llm.Options{})
	testkit.Must(t, err)
	return f
}

func (f *fixture) run() (Summary, error) { return Run(f.t.Context(), f.client, f.Job) }

func (f *fixture) mustRun() Summary {
	f.t.Helper()
	summary, err := f.run()
	testkit.Must(f.t, err)
	return summary
}

// checkWhole requires an echo of every input line, in order.
func (f *fixture) checkWhole(output string) {
	f.t.Helper()
	texts := strings.Fields(testkit.Read(f.t, filepath.Join(f.Dir, "in.txt")))
	lines := slices.Collect(strings.Lines(output))
	if len(lines) != len(texts) {
		f.t.Fatalf("%d lines for %d rows", len(lines), len(texts))
	}
	for i, line := range lines {
		var r record
		if json.Unmarshal([]byte(line), &r) != nil || r.Row != i+1 || string(r.Output) != `"echo: `+texts[i]+`"` {
			f.t.Fatalf("line %d: %s", i+1, line)
		}
	}
}

func TestOneSlowRowDoesNotStallTheRest(t *testing.T) {
	const n = 1500 // more than can run at once
	f := newFixture(t, n)
	var stdout bytes.Buffer
	f.Output, f.Stdout = "", &stdout
	var others atomic.Int32
	allAsked := make(chan struct{})
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		if request.Last() == "1" {
			<-allAsked
		} else if others.Add(1) == n-1 {
			close(allAsked)
		}
		return llmtest.Echo(request)
	})
	f.mustRun()
	f.checkWhole(stdout.String())
}

func TestRateLimitsUseUpNoRetries(t *testing.T) {
	f := newFixture(t, 2)
	f.Script(slices.Repeat([]llmtest.Reply{llmtest.Failure("openai/rate-limit")}, 12)...)
	f.mustRun()
	f.checkWhole(testkit.Read(t, f.outputPath()))
}

func TestAnswersOnTheirWayOutliveACancellation(t *testing.T) {
	f := newFixture(t, 50)
	f.MaxConcurrent = 1
	ctx, cancel := context.WithCancel(t.Context())
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		if request.Last() == "3" {
			cancel()
		}
		return llmtest.Echo(request)
	})
	if summary, err := Run(ctx, f.client, f.Job); !errors.Is(err, context.Canceled) || summary.Answered != 3 {
		t.Fatalf("%s: %v", summary, err)
	}
	if f.mustRun(); len(f.Requests()) != 50 {
		t.Errorf("%d requests for 50 rows", len(f.Requests()))
	}
}

// A kill or a full disk can end the journal at any byte.
func TestResumesFromAnyPrefix(t *testing.T) {
	f := newFixture(t, 3)
	f.mustRun()
	whole := testkit.Read(t, f.outputPath())
	first := strings.Index(whole, "\n")
	for _, cut := range []int{0, 1, 7, 40, first - 1, first, first + 1, first + 3, len(whole) - 2, len(whole) - 1} {
		testkit.Write(t, f.outputPath(), whole[:cut])
		if summary, kept := f.mustRun(), strings.Count(whole[:cut+1], "\n"); summary.Reused != kept || testkit.Read(t, f.outputPath()) != whole {
			t.Errorf("cut at %d: %s, want %d reused", cut, summary, kept)
		}
	}
}

// However the input is edited between runs, each row has its own answer, and none is bought twice.
func TestNeverPaysTwice(t *testing.T) {
	f := newFixture(t, 0)
	random := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("a b c d e f g h")), 0, 12)
	distinct := map[string]bool{}
	for seed := range 25 {
		texts := append(random.Example(seed), "stays")
		testkit.Write(t, filepath.Join(f.Dir, "in.txt"), strings.Join(texts, "\n"))
		f.Offline = seed%3 == 0
		f.mustRun()
		f.checkWhole(testkit.Read(t, f.outputPath()))
		for _, text := range texts {
			distinct[text] = true
		}
		if asked := len(f.Requests()); asked != len(distinct) {
			t.Fatalf("run %d: %d requests so far, for %d prompts", seed, asked, len(distinct))
		}
	}
}

func TestAChangedImageIsAskedAgain(t *testing.T) {
	f := newFixture(t, 0)
	f.Inputs, f.Prompt = []string{"*.png"}, "Describe it"
	for _, pixels := range []string{"one", "one", "two"} {
		testkit.Write(t, filepath.Join(f.Dir, "a.png"), "\x89PNG\r\n\x1a\n"+pixels)
		f.mustRun()
	}
	if asked := len(f.Requests()); asked != 2 {
		t.Errorf("%d requests for 2 different images", asked)
	}
}

func TestTwoRunsDoNotShareAnOutput(t *testing.T) {
	f := newFixture(t, 1)
	var second error
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		_, second = f.run()
		return llmtest.Echo(request)
	})
	if f.mustRun(); second == nil || !strings.Contains(second.Error(), "another run is writing") {
		t.Errorf("the second run: %v", second)
	}
}

func TestGitSeesOnlyTheOutput(t *testing.T) {
	testkit.Need(t, "git")
	f := newFixture(t, 1)
	f.Output = "out.csv"
	testkit.Must(t, f.Project.Git(t.Context(), "init").Run())
	f.mustRun()
	status, err := f.Project.Git(t.Context(), "status", "--porcelain").Output()
	if err != nil || string(status) != "?? in.txt\n?? out.csv\n" {
		t.Errorf("%v: %s", err, status)
	}
}

func TestCheckPathGuardsTheOutput(t *testing.T) {
	f := newFixture(t, 1)
	forbidden := errors.New("forbidden")
	f.CheckPath = func(_ string, write bool) error {
		if write {
			return forbidden
		}
		return nil
	}
	_, err := f.run()
	if entries, _ := os.ReadDir(f.Dir); !errors.Is(err, forbidden) || len(entries) != 1 {
		t.Errorf("error %v, folder %v", err, entries)
	}
}

func TestOfflineSplitsAtTheLimit(t *testing.T) {
	f := newFixture(t, llm.MaxBatchRequests+2)
	f.Offline = true
	f.Forget()
	f.Script(llmtest.Reply{Stall: true})
	if summary, err := f.run(); summary.Failed != 1 || !strings.Contains(err.Error(), "completion window expired") {
		t.Fatalf("%s: %v", summary, err)
	}
	f.mustRun()
	if sizes := f.Batches(); !slices.Equal(sizes, []int{llm.MaxBatchRequests, 2, 1}) {
		t.Errorf("batches of %v", sizes)
	}
	f.checkWhole(testkit.Read(t, f.outputPath()))
}

func TestOfflineFindsABatchWhoseIDWasLost(t *testing.T) {
	f := newFixture(t, 3)
	f.Offline, f.NoWait = true, true
	f.HoldBatches(true)
	if _, err := f.run(); !errors.Is(err, errWaiting) {
		t.Fatal(err)
	}
	// As if killed between the provider's answer and our note of it.
	work, err := openWorkFolder(t.Context(), f.outputPath())
	testkit.Must(t, err)
	work.state.Batches[0].ID = ""
	testkit.Must(t, work.save())
	work.close()

	f.HoldBatches(false)
	if f.mustRun(); len(f.Batches()) != 1 {
		t.Errorf("batches of %v", f.Batches())
	}
	f.checkWhole(testkit.Read(t, f.outputPath()))
}

// Outputs on users' disks hold these keys. If they change, every finished job is refused or paid for again.
func TestKeysNeverChange(t *testing.T) {
	f := newFixture(t, 1)
	f.client.Model = "m"
	f.mustRun()
	if got := testkit.Read(t, f.outputPath()); !strings.Contains(got, `"key":"0d06555bda43-6f748a430d706343749dc62ab9dd99ba"`) {
		t.Error(got)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{{{a}}} \{{b}} {{"c":1}} {{ d e }}`)
	f.Fuzz(func(t *testing.T, prompt string) {
		parsed := parseTemplate(prompt)
		if len(parsed.texts) != len(parsed.fields)+1 || len(parsed.fields) == 0 && !strings.Contains(prompt, `\`) && parsed.texts[0] != prompt {
			t.Errorf("%q: %q", prompt, parsed)
		}
	})
}

func TestTemplate(t *testing.T) {
	got := parseTemplate(`{{{a}}} \{{b}} {{"c":1}} {{ d e }}{{`)
	if !slices.Equal(got.fields, []string{"a", "d e"}) || !slices.Equal(got.texts, []string{"{", `} {{b}} {{"c":1}} `, "{{"}) {
		t.Errorf("%q", got)
	}
}

func TestInert(t *testing.T) {
	for _, formula := range []string{"=1", "+1+1", "-1-1", "@a", " =1", "\t1", "\u200b=1", "＝1", "-Inf", "+1"} {
		if inert(formula) != "'"+formula {
			t.Errorf("%q was left as it is", formula)
		}
	}
	for _, harmless := range []string{"", "a=1", "-1", "-2.5e3"} {
		if inert(harmless) != harmless {
			t.Errorf("%q was changed", harmless)
		}
	}
}
