package browser

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/option"
)

func TestAStepReadsBackAsItWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "button", " ", `"`, "'", `\`, "#", "# ", "--gone", "$FLOW_A", "[2]", "遛", "\t", "“", "=", "*", "\u00a0"}
	text := func() string {
		parts := []string{pieces[random.IntN(len(pieces))], "x"}
		for range random.IntN(4) {
			parts = append(parts, pieces[random.IntN(len(pieces))])
		}
		return strings.Join(parts, "")
	}
	element := func() string {
		if random.IntN(3) == 0 {
			return "div > [title=" + text() + "]"
		}
		return Role{"button", text(), random.IntN(3)}.String()
	}
	for range 500 {
		for _, action := range []Action{
			{Verb: Open, URL: text(), View: View{Device: text(), Dark: true, Width: 390}},
			{Verb: Fill, Ref: element(), Text: text() + "\n"},
			{Verb: Fill, Ref: element()},
			{Verb: Type, Ref: element(), Variable: "FLOW_PASSWORD"},
			{Verb: Select, Ref: element(), Text: text() + "\n" + text()},
			{Verb: Press, Text: text()},
			{Verb: Press, Ref: element(), Text: text(), Answer: text()},
			{Verb: Scroll, Ref: element()},
			{Verb: Scroll, Text: "-300"},
			{Verb: Drag, Ref: element(), To: element()},
			{Verb: Upload, Ref: element(), Files: []string{text(), text()}},
			{Verb: Wait, Text: text(), Gone: true, Timeout: 90e9},
			{Verb: Eval, Text: text()},
			{Verb: Mock, URL: text(), Body: text(), Status: 500},
		} {
			line := formatStep(action)
			if got, err := parseStep(line); err != nil || !reflect.DeepEqual(got, action) || strings.Contains(line, "\n") {
				t.Fatalf("%s\nreads as %+v, %v\nwant     %+v", line, got, err, action)
			}
		}
	}
}

func TestABadFlowIsRefusedWhole(t *testing.T) {
	for flow, want := range map[string]string{
		"":                                 "f opens no page",
		"wait Saved":                       "f:1: a flow must open a page first",
		"open x\n\nclik button \"A\"":      `f:3: unknown action "clik"`,
		"open x\r\n\rclick e7":             "f:3: a REF does not outlast its page",
		"open x\nclick button \"A":         `f:2: a " is not closed`,
		"open x\nclick button “A”":         "f:2: it has curly quotes",
		"open x\nclick button A":           "f:2: too many arguments",
		"open x\nfill textbox \"A\"":       "f:2: TEXT is missing",
		"open x\nfill #a $OPENAI_API_KEY":  "f:2: a flow can read only variables that start with FLOW_",
		"open x\nrun other.flow":           "f:2: run cannot be a step",
		"open x --name other":              "f:1: unknown flag: --name",
		"open x --gone":                    "f:1: open takes no --gone",
		"open x\nwait A --timeout forever": `f:2: invalid argument "forever" for "--timeout" flag: it needs a time`,
	} {
		if _, err := parseFlow("f", flow); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", flow, err, want)
		}
	}
}

func TestEveryOptionBelongsToAVerb(t *testing.T) {
	defined, used := new(Action).Options(), map[option.Name]bool{}
	for _, syntax := range Verbs {
		for _, name := range append(syntax.Options, DialogOptions...) {
			used[name] = true
			if defined.Lookup(string(name)) == nil {
				t.Errorf("%s takes %s, which Action.Options lacks", syntax.Verb, name)
			}
		}
	}
	if count := strings.Count(defined.FlagUsages(), "\n"); count != len(used) {
		t.Errorf("%d options are defined, and verbs take %d", count, len(used))
	}
}
