package passage

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWordsMeet(t *testing.T) {
	for _, c := range []struct {
		query, text string
		want        bool
	}{
		{"copy", "It COPIES files", true},
		{"running", "run it", true},
		{"piping", "two pipes", true},
		{"pip", "two pipes", false},
		{"use", "using it", true},
		{"configure", "the configuration", true},
		{"iterator", "iterating", true},
		{"connect", "connections", true},
		{"class", "classes", true},
		{"create", "creation", true},
		{"header", "parseHTTPHeader(x)", true},
		{"http", "parseHTTPHeader(x)", true},
		{"url", "URLs", true},
		{"javascript", "JavaScript", true},
		{"JavaScript", "javascript", true},
		{"work_mem", `work\_mem`, true},
		{"init", "__init__", true},
		{"cat", "concatenate", false},
		{"C", "in C, too", true},
		{"go", "go", true},
		{"how is the cache kept", "the dog is here", false},
		{"with", "the with statement", true},
		{"NOT IN", "not in", true},
		{"ОШИБКА", "Ошибка чтения", true},
		{"élan", "Élan", true},
		{"如何设置代理", "可以通过环境变量设置代理服务器", true},
		{"代理", "代码的道理", false},
		{"猫", "我的猫很好", true},
		{"タイムアウトについて", "接続のタイムアウトを設定", true},
		{"タイムアウトについて", "天気について", false},
		{"프록시", "프록시를 설정", true},
		{"?!", "what?!", false},
	} {
		if got := len(Rank(c.query, []string{c.text})) > 0; got != c.want {
			t.Errorf("%q in %q: got %v", c.query, c.text, got)
		}
	}
}

func TestRankPrefersRareAndAdjacentWords(t *testing.T) {
	texts := []string{"run the tests", "the pool has a connection", "the connection pool has one", "nothing", "run a connection"}
	var order []int
	for _, match := range Rank("connection pool", texts) {
		order = append(order, match.Index)
	}
	if !slices.Equal(order, []int{2, 1, 4}) {
		t.Errorf("got %v", order)
	}
}

func TestSimilarity(t *testing.T) {
	if got := Similarity("Run the tests with pnpm.", "run tests with PNPM"); got != 1 {
		t.Errorf("a rewording: %v", got)
	}
	if got := Similarity("use pnpm", "use yarn"); got != 0.5 {
		t.Errorf("half shared: %v", got)
	}
}

const manual = "# Manual\n\nWelcome.\n\n## Install\n\nDownload the [archive](https://example.com/proxy).\n\n" +
	"## Network\n\nAbout connections.\n\n### Proxy\n\nSet it like this:\n\n```sh\n# not a heading\n\nexport A=1\n```\n\n" +
	"### Limits\n\nTen at once.\n"

func TestSelect(t *testing.T) {
	want := "# Manual\n\n[…]\n\n## Network\n\n[…]\n\n### Proxy\n\nSet it like this:\n\n```sh\n# not a heading\n\nexport A=1\n```\n\n[…]"
	if got := Select(manual, "proxies", 0); !reflect.DeepEqual(got, Excerpt{Text: want, Matched: true}) {
		t.Errorf("got %#v", got)
	}
	if got := Select(manual, "giraffe", 0); !reflect.DeepEqual(got, Excerpt{}) {
		t.Errorf("no match: got %#v", got)
	}
	if got := Select(manual, "export", 30); got.Text != "" || !got.Matched || !got.Cut {
		t.Errorf("no room for the code: got %#v", got)
	}
}

func TestHeadings(t *testing.T) {
	text := "Title\n=====\n\n```\n# code\n```\n\n## C# ##\r\ntext\n"
	if got := Headings(text); !slices.Equal(got, []Heading{{1, "Title", 0, 13}, {2, "C#", strings.Index(text, "## C"), len(text) - 5}}) {
		t.Errorf("got %v", got)
	}
}

func TestRowsOfALongTableKeepItsHead(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Code | Meaning |\n|---|---|\n")
	for i := range 2000 {
		fmt.Fprintf(&table, "| E%d | something |\n", i)
	}
	got := Fill([]string{table.String()}, "E1500", 2000)[0].Text
	if !strings.HasPrefix(got, "| Code | Meaning |\n|---|---|\n\n[…]") || !strings.Contains(got, "| E1500 |") {
		t.Errorf("got %q", got)
	}
}

func TestADescriptionKeepsItsTerm(t *testing.T) {
	filler := strings.Repeat("Some words. ", 50) + "\n\n"
	page := "## Options\n\n**`-a`**\n\n" + filler + "**`-g`**  \n**`--tall`**\n\n" + filler + "**Note** that a giraffe **bites**\n\n**`-z`**\n\n" + filler
	want := "## Options\n\n[…]\n\n**`-g`**  \n**`--tall`**\n\n[…]\n\n**Note** that a giraffe **bites**\n\n[…]"
	if got := Fill([]string{page}, "giraffe", 500)[0].Text; got != want {
		t.Errorf("got %q", got)
	}
	const entry = "## zeros\n\nMakes an array.\n\n**Parameters**\n\nA shape."
	if got := Select(entry, "array", 0).Text; got != entry {
		t.Errorf("a term parted a short section: %q", got)
	}
}

func TestWithoutLinks(t *testing.T) {
	for text, want := range map[string]string{
		"see [`a[0]`](http://x/(y) \"t\") and ![cat](/c.png)": "see `a[0]` and cat",
		"handlers[name](request)":                             "handlers[name](request)",
		"[![badge](./b.svg)](http://x)":                       "badge",
		"`f[i](x)` and a\\[i](x) and [open](":                 "`f[i](x)` and a\\[i](x) and [open](",
	} {
		if got := withoutLinks(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestIndentedCodeStaysWhole(t *testing.T) {
	code := strings.Repeat("    step()\n\n", 60) + "    giraffe()"
	if got := Fill([]string{"Like so:\n\n" + code + "\n"}, "giraffe", 2000)[0].Text; !strings.Contains(got, code) {
		t.Errorf("got %q", got)
	}
}

func TestFillSharesItsBudget(t *testing.T) {
	long := strings.Repeat("## Giraffe\n\nA giraffe is tall.\n\n", 200)
	got := Fill([]string{long, long, "# Cats\n\nThey sleep."}, "giraffe", 500)
	if got[0].Text == "" || !got[0].Cut || got[1].Text == "" || got[2].Text != "" || got[2].Matched {
		t.Errorf("got %#v", got)
	}
	if got := Fill([]string{manual}, "长颈鹿", 40)[0]; got.Matched || !strings.HasPrefix(got.Text, "# Manual\n\nWelcome.") {
		t.Errorf("with no match anywhere: %#v", got)
	}
}

func TestASynonymRanksButDoesNotMatchAlone(t *testing.T) {
	const page = "## A\n\nA file is opened.\n\n## B\n\nA file is deleted.\n"
	if got := Select(page, "remove file", 40).Text; !strings.Contains(got, "deleted") {
		t.Errorf("got %q", got)
	}
	if got := Select(page, "remove", 0); got.Matched {
		t.Errorf("got %#v", got)
	}
}

func TestAPassageKeepsItsMethodsNameAndSignature(t *testing.T) {
	var page strings.Builder
	for _, name := range []string{"center", "leftPad", "repeat", "strip"} {
		fmt.Fprintf(&page, "  - ### %s\n\n    public static [String](/String.html) %[1]s(int size)\n\n    %s\n\n", name, strings.Repeat("Words. ", 90))
		fmt.Fprintf(&page, "    **Returns:**\n\n    the %s\n", map[bool]string{true: "giraffe", false: "result"}[name == "strip"])
	}
	got := Select(page.String(), "giraffe", 200).Text
	for _, want := range []string{"### strip\n", "strip(int size)\n", "**Returns:**\n\n    the giraffe"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
}

// options is a reference page with an entry for each of names.
func options(description string, names ...string) string {
	var page strings.Builder
	for _, name := range names {
		fmt.Fprintf(&page, "## %s\n\n%s %s\n\n", name, description, strings.Repeat("Words. ", 30))
	}
	return page.String()
}

func TestANameMatchesAsTyped(t *testing.T) {
	page := options("Changes the log.", "-s", "--Size", "-S", "--no-verify-all", "--verify", "--no-verify")
	for _, name := range []string{"-S", "--no-verify"} {
		if got := Select(page, "log "+name, 300).Text; !strings.Contains(got, "## "+name+"\n") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAWrongGuessLeavesRoomForTheAnswer(t *testing.T) {
	page := options("Uses SlowError.", strings.Fields("a b c d e f g h")...) +
		options("Other.", strings.Fields(strings.Repeat("x ", 60))...) + options("Ends the child.", "answer")
	if got := Select(page, "child SlowError", 1000).Text; !strings.Contains(got, "## answer") || !strings.Contains(got, "SlowError") {
		t.Errorf("got %q", got)
	}
}

func TestSelectSpendsItsBudgetAndSaysWhatComesNext(t *testing.T) {
	page := options("A giraffe.", "giraffe") + options("A giraffe.", strings.Fields(strings.Repeat("x ", 100))...)
	for _, budget := range []int{2000, 20000} {
		got := Select(page, "giraffe", budget)
		if len(got.Text) < budget*8/10 || got.Weak || len(got.Next) != maxNext || !strings.HasPrefix(page[got.Next[0]:], "## x") {
			t.Errorf("for %d: %d characters, weak %v, next %v", budget, len(got.Text), got.Weak, got.Next)
		}
	}
	if !Select(page, "giraffe spots", 2000).Weak {
		t.Error("a match of only the common word is not weak")
	}
}

func TestEachResultThatMatchesGetsAShare(t *testing.T) {
	fair := options("A giraffe.", strings.Fields(strings.Repeat("x ", 30))...)
	strong := options("A giraffe's neck.", strings.Fields(strings.Repeat("neck ", 30))...)
	got := Fill([]string{fair, strong, fair}, "giraffe neck", 6000)
	if len(got[0].Text) <= len(got[2].Text) || got[2].Text == "" || got[1].Text == "" {
		t.Errorf("got %d, %d and %d characters", len(got[0].Text), len(got[1].Text), len(got[2].Text))
	}
}

func TestRealPagesComeBeforeIndexesAndReleaseNotes(t *testing.T) {
	docs := []Document{
		{URL: "https://a.example/genindex", Title: "Index", Markdown: strings.Repeat("- [proxy timeout](/proxy#timeout)\n", 9)},
		{URL: "https://a.example/release-15-2.html", Title: "Release 15.2", Markdown: "Fix the proxy timeout. The proxy timeout was ignored."},
		{URL: "https://a.example/network", Title: "Network", Markdown: "A proxy gives up after its timeout."},
	}
	for query, want := range map[string]int{"proxy timeout": 2, "proxy timeout changelog": 1} {
		if got := RankDocuments(query, docs); len(got) != len(docs) || got[0].Index != want {
			t.Errorf("%s: got %v", query, got)
		}
	}
}

func TestPageEndsOutsideCode(t *testing.T) {
	if got := Page(manual, 0, strings.Index(manual, "export")); !strings.HasSuffix(got.Text, "like this:\n\n") || !got.More() {
		t.Errorf("got %#v", got)
	}
}

const sampleCode = "```go\nfunc alpha() {\n\n\tbeta()\n}\n```\n"

func randomMarkdown(random *rand.Rand) string {
	parts := []string{"# alpha\n", "## gamma delta\n", "\n", "\n\n", "beta gamma.\n", "设置代理。\n", "| a | beta |\n|---|---|\n", "| alpha | 2 |\n",
		sampleCode, "[beta](http://x)\n", "Title\n=====\n", strings.Repeat("delta 代理 ", 200) + "\n", strings.Repeat("é", 700) + "\n"}
	var text strings.Builder
	for range random.IntN(40) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

func TestPromisesHoldOnRandomPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text, budget := randomMarkdown(random), 1+random.IntN(1500)
		checkPromises(t, text, "alpha beta 代理", budget)
		got := Select(text, "alpha", budget).Text + "\n"
		if strings.Count(got, "```") != 2*strings.Count(got, sampleCode) {
			t.Fatalf("a code block was cut: %q", got)
		}
	}
}

func FuzzPassages(f *testing.F) {
	f.Add(manual, "proxy HTTPHeader 代理", 100)
	f.Fuzz(func(t *testing.T, text, query string, budget int) { checkPromises(t, text, query, 1+budget&0xFFF) })
}

func checkPromises(t *testing.T, text, query string, budget int) {
	var joined strings.Builder
	for page := (Window{Total: 1}); page.More(); {
		page = Page(text, page.End, budget)
		if size := utf8.RuneCountInString(page.Text); size > budget || size == 0 && text != "" || utf8.ValidString(text) && !utf8.ValidString(page.Text) {
			t.Fatalf("a bad page for a limit of %d: %q", budget, page.Text)
		}
		joined.WriteString(page.Text)
	}
	if joined.String() != text {
		t.Fatalf("the pages of %q join to %q", text, joined.String())
	}

	both := Fill([]string{text, text}, query, budget)
	for _, got := range []string{Select(text, query, budget).Text, both[0].Text + both[1].Text} {
		if utf8.RuneCountInString(got) > budget || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("a bad excerpt for a budget of %d: %q", budget, got)
		}
	}
}

// The scan is only a short cut: it must find each word that reading word by word would.
func TestScanMissesNoWord(t *testing.T) {
	text := "a Go copies COPIED piping used running parseHTTPHeader work_mem Ошибка Élan 设置代理 tries dying applied keys x"
	for word := range tokens(text) {
		for shift := range 5 {
			shifted := strings.Repeat(" ", shift) + text
			if !slices.ContainsFunc(NewQuery(word.text).Find(nil, shifted), func(hit Hit) bool { return shifted[hit.Start:hit.End] == word.text }) {
				t.Errorf("%q was not found after %d spaces", word.text, shift)
			}
		}
	}
}
