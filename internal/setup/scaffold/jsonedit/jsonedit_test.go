package jsonedit_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
)

var additions = []struct{ before, after string }{
	{"{}", "{\n  \"new\": [\n    1\n  ]\n}"},
	{`{"a":1}`, `{"a":1,"new":[1]}`},
	{`{"new": [0,]}`, `{"new": [0,1,]}`},
	{"\ufeff{\r\n\t\"a\": 1 // one\r\n}\r\n", "\ufeff{\r\n\t\"a\": 1, // one\r\n\t\"new\": [\r\n\t\t1\r\n\t]\r\n}\r\n"},
	{"{\n  // nothing yet\n} // end", "{\n  // nothing yet\n  \"new\": [\n    1\n  ]\n} // end"},
	{"{\"a\": 1 // one\n}", "{\"a\": 1, // one\n\"new\": [\n  1\n]\n}"},
}

func TestAppendFollowsTheStyleAndRemoveUndoesIt(t *testing.T) {
	for _, c := range additions {
		doc, err := jsonedit.Parse(c.before)
		testkit.Must(t, err)
		testkit.Must(t, doc.Append(1, "new"))
		if got := doc.String(); got != c.after {
			t.Errorf("%q became %q, want %q", c.before, got, c.after)
		}
		doc, err = jsonedit.Parse(c.after)
		testkit.Must(t, err)
		doc.Remove("new", strconv.Itoa(doc.Len("new")-1))
		if got := doc.String(); got != c.before {
			t.Errorf("%q came back as %q", c.before, got)
		}
	}
}

func TestRemoveKeepsComments(t *testing.T) {
	doc, err := jsonedit.Parse("{ // above\n\"ours\": {\"a\": 1 // inside\n}, \"theirs\": 2}")
	testkit.Must(t, err)
	doc.Remove("ours")
	if got, want := doc.String(), "{ // above\n// inside\n \"theirs\": 2}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	if _, err := jsonedit.Parse(strings.Repeat("[", 10<<20)); err == nil || !strings.Contains(err.Error(), "more than") {
		t.Errorf("got %v", err)
	}
}

func FuzzEditsKeepEveryOtherValue(f *testing.F) {
	for _, c := range additions {
		f.Add(c.before, "a")
	}
	f.Fuzz(func(t *testing.T, text, key string) {
		doc, err := jsonedit.Parse(text)
		var before, after map[string]any
		if err != nil || doc.Has("ours") || !doc.Decode(&before) {
			t.Skip()
		}
		members := doc.Len()
		testkit.Must(t, doc.Append("x", "ours", "list"))
		doc, err = jsonedit.Parse(doc.String())
		testkit.Must(t, err)
		doc.Remove("ours", "list", "0")
		if members == len(before) {
			doc.Remove(key)
			delete(before, key)
		}
		doc, err = jsonedit.Parse(doc.String())
		testkit.Must(t, err)
		if !doc.Decode(&after) || !reflect.DeepEqual(before, after) {
			t.Errorf("%q came back as %q", text, doc)
		}
	})
}
