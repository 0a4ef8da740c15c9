package batch

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func (f *fixture) write(name, content string) {
	testkit.Write(f.t, filepath.Join(f.Dir, name), content)
}

func (f *fixture) wantAsked(n int) {
	f.t.Helper()
	if asked := len(f.Requests()); asked != n {
		f.t.Fatalf("%d requests, want %d", asked, n)
	}
}

func TestEqualPromptsAreAskedOnceUnlessThereIsATemperature(t *testing.T) {
	f := newFixture(t, 0)
	f.write("in.txt", strings.Repeat("a\nb\n", 10))
	var stdout strings.Builder
	f.Output, f.Stdout = "", &stdout
	summary := f.mustRun()
	f.checkWhole(stdout.String())
	f.wantAsked(2)
	if summary.Duplicates != 18 || summary.Usage.InputTokens != 2*llmtest.InputTokens {
		t.Error(summary)
	}
	f.Request.Temperature = new(0.7)
	f.mustRun()
	f.wantAsked(22)
}

func TestAnUnusedColumnBuysNothing(t *testing.T) {
	f := newFixture(t, 0)
	f.Inputs = []string{"in.csv"}
	// As version 0.1 wrote it, with a key for the whole row.
	const input = `{"note":"old","text":"a"}`
	key := string(identify(f.client, f.Job)) + "-" + digest([]byte(input))
	f.write(f.Output, fmt.Sprintf(`{"row":1,"input":%s,"output":"stored","usage":{},"key":%q}`+"\n", input, key))
	for _, c := range []struct {
		note string
		keep []string
		want string
	}{{"new", nil, `{"note":"new","text":"a"}`}, {"newer", []string{"Note"}, `{"note":"newer"}`}, {"old", nil, input}} {
		f.write("in.csv", "note,text\n"+c.note+",a\n")
		f.Keep = c.keep
		f.mustRun()
		if got := testkit.Read(t, f.outputPath()); !strings.HasPrefix(got, `{"row":1,"input":`+c.want+`,"output":"stored"`) || strings.Count(got, "\n") != 1 {
			t.Error(got)
		}
	}
	f.wantAsked(0)
}

func TestAJobWhoseFirstRowsAllFailStops(t *testing.T) {
	f := newFixture(t, 60)
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		if text := request.Last(); len(text) == 1 || text < "30" {
			return llmtest.BadRequest("not this")
		}
		return llmtest.Echo(request)
	})
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), "20 rows failed one after another") || !strings.Contains(err.Error(), "not this") {
		t.Fatal(err)
	}
	f.wantAsked(failingRows)
	// The rows were at fault after all, and another run gets past them.
	if summary, _ := f.run(); summary.Answered != 31 || summary.left() != 0 {
		t.Error(summary)
	}
}

func TestAJobThatBeginsToFailStops(t *testing.T) {
	f := newFixture(t, 1500)
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		switch row, _ := strconv.Atoi(request.Last()); {
		case row == 2:
			return llmtest.Echo(request)
		case row%2 == 0:
			return llmtest.Reply{Text: "half", Finish: "length"}
		}
		return llmtest.BadRequest("not this")
	})
	if summary, err := f.run(); err == nil || summary.Answered != 1 || len(f.Requests()) > 2*failingRows {
		t.Errorf("%s after %d requests: %v", summary, len(f.Requests()), err)
	}
}

func TestFailuresThatOvertakeAnswersDoNotStopAJob(t *testing.T) {
	f := newFixture(t, 60)
	var failures atomic.Int32
	allFailed := make(chan struct{})
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		switch row, _ := strconv.Atoi(request.Last()); {
		case row <= 4:
		case row%2 == 0:
			<-allFailed
		default:
			if failures.Add(1) == 28 {
				close(allFailed)
			}
			return llmtest.BadRequest("not this")
		}
		return llmtest.Echo(request)
	})
	if summary, _ := f.run(); summary.Answered != 32 || summary.Failed != 28 {
		t.Error(summary)
	}
}

func TestATokenBudgetStopsAJobThatThenResumes(t *testing.T) {
	const perRow = llmtest.InputTokens + llmtest.OutputTokens
	f := newFixture(t, 12)
	f.MaxTotalTokens = 7*perRow + 1
	if summary, err := f.run(); err == nil || !strings.Contains(err.Error(), "--max-total-tokens") || summary.Answered != 7 || summary.Failed != 0 {
		t.Fatalf("%s: %v", summary, err)
	}
	f.mustRun()
	f.checkWhole(testkit.Read(t, f.outputPath()))
	f.wantAsked(12)
}

func TestAnOutageLosesNoRow(t *testing.T) {
	f := newFixture(t, 30)
	f.Script(llmtest.Text("echo: 1"))
	f.MaxConcurrent = 1
	f.Script(slices.Repeat([]llmtest.Reply{llmtest.Failure("openai/server-error")}, 5)...)
	summary := f.mustRun()
	f.checkWhole(testkit.Read(t, f.outputPath()))
	f.wantAsked(summary.Rows + 5)
}

func TestAnOutageLosesNoRowWhileTheFirstGoesAlone(t *testing.T) {
	f := newFixture(t, 6)
	f.MaxTotalTokens = 100_000
	f.Script(slices.Repeat([]llmtest.Reply{llmtest.Failure("openai/server-error")}, 4)...)
	f.mustRun()
	f.checkWhole(testkit.Read(t, f.outputPath()))
}

func TestOldAnswersGoOnlyForANewOne(t *testing.T) {
	for _, c := range []struct {
		output  string
		offline bool
	}{{"out.jsonl", false}, {"out.csv", false}, {"out.jsonl", true}} {
		f := newFixture(t, 2)
		f.Output = c.output
		f.mustRun()
		old := testkit.Read(t, f.outputPath())

		f.Overwrite, f.Offline, f.Prompt = true, c.offline, "New {{text}}"
		f.Respond(func(llmtest.Request) llmtest.Reply { return llmtest.Failure("openai/bad-key") })
		if _, err := f.run(); err == nil || testkit.Read(t, f.outputPath()) != old {
			t.Fatalf("%+v: %v left %s", c, err, testkit.Read(t, f.outputPath()))
		}

		f.Respond(llmtest.Echo)
		if c.offline {
			f.NoWait = true
			f.HoldBatches(true)
			_, _ = f.run()
			f.HoldBatches(false)
			f.Overwrite = false
		}
		f.mustRun()
		if got := testkit.Read(t, f.outputPath()); strings.Count(got, "echo: New") != 2 || strings.Count(got, "echo:") != 2 {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestOfflineStaysWithinTheProvidersQueue(t *testing.T) {
	f := newFixture(t, 40)
	f.Offline, f.NoWait = true, true
	f.Request.System = strings.Repeat("word ", 80)
	f.LimitQueue(2500)
	f.mustRun()
	f.checkWhole(testkit.Read(t, f.outputPath()))
	f.wantAsked(40)
	if sizes := f.Batches(); sizes[0] != 40 || len(sizes) > 8 {
		t.Errorf("batches of %v", sizes)
	}

	f.LimitQueue(10)
	f.Output = "never.jsonl"
	if _, err := f.run(); llm.KindOf(err) != llm.QueueFull {
		t.Errorf("a queue with no room: %v", err)
	}
}

func TestWhatRowsShareIsCachedByTheFirst(t *testing.T) {
	f := newFixture(t, 5)
	f.Setenv(t, "anthropic")
	var err error
	f.client, err = llm.Open(t.Context(), f.Project, llm.Options{})
	testkit.Must(t, err)
	f.Files, f.Prompt = []llm.File{{Name: "rubric", Text: strings.Repeat("A rule. ", 600)}}, "Judge: {{text}}"
	f.Respond(func(request llmtest.Request) llmtest.Reply {
		if strings.HasSuffix(request.Last(), "Judge: 1") {
			time.Sleep(200 * time.Millisecond)
			if len(f.Requests()) > 1 {
				t.Error("other rows went before the first had filled the cache")
			}
		}
		return llmtest.Echo(request)
	})
	f.mustRun()
	for _, request := range f.Requests() {
		if len(request.Cached) != 1 || !strings.HasSuffix(request.Cached[0], "</file>\n\nJudge: ") {
			t.Fatalf("marked %.40q", request.Cached)
		}
	}
}

func TestAWorkbookKeepsItsTypes(t *testing.T) {
	f := newFixture(t, 0)
	f.Inputs, f.Output = []string{"in.xlsx"}, "out.xlsx"
	var book bytes.Buffer
	parts := zip.NewWriter(&book)
	for name, content := range map[string]string{
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="A" r:id="s"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="s" Type="/worksheet" Target="sheet.xml"/>
<Relationship Id="t" Type="/styles" Target="styles.xml"/></Relationships>`,
		"_rels/.rels":   `<Relationships><Relationship Id="w" Type="/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="9"/></cellXfs></styleSheet>`,
		"xl/sheet.xml": `<worksheet><sheetData>
<row r="1"><c t="str"><v>Text</v></c><c t="str"><v>Day</v></c><c t="str"><v>Share</v></c></row>
<row r="2"><c t="str"><v>12</v></c><c s="1"><v>46000</v></c><c s="2"><v>0.25</v></c></row>
</sheetData></worksheet>`,
	} {
		part, err := parts.Create(name)
		testkit.Must(t, err)
		fmt.Fprint(part, content)
	}
	testkit.Must(t, parts.Close())
	f.write("in.xlsx", book.String())
	for range 2 {
		f.mustRun()
		written, err := zip.OpenReader(f.outputPath())
		testkit.Must(t, err)
		sheet, err := fs.ReadFile(written, "xl/worksheets/sheet1.xml")
		testkit.Must(t, errors.Join(err, written.Close()))
		for _, want := range []string{">Share</t>", ">12</t>", `s="1"><v>46000</v>`, `s="2"><v>0.25</v>`} {
			if !bytes.Contains(sheet, []byte(want)) {
				t.Errorf("no %s in %s", want, sheet)
			}
		}
	}
}
