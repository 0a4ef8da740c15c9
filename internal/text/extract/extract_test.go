package extract

import (
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/devinify/devinify/internal/base/fault"
)

var update = flag.Bool("update", false, "rewrite want.md in testdata")

var pageAddress = &url.URL{Scheme: "https", Host: "site.test", Path: "/guide/page.html"}

func read(t *testing.T, source string, opts Options) *Page {
	t.Helper()
	opts.Base = pageAddress
	page, err := HTML([]byte(source), opts)
	must(t, err)
	return page
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixtures are the files in testdata, each a page.html and its want.md.
func fixtures(t testing.TB) map[string]*txtar.Archive {
	paths, err := filepath.Glob("testdata/*.txt")
	must(t, err)
	archives := map[string]*txtar.Archive{}
	for _, path := range paths {
		archives[path], err = txtar.ParseFile(path)
		must(t, err)
	}
	return archives
}

func TestFixtures(t *testing.T) {
	for path, fixture := range fixtures(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			page := read(t, string(fixture.Files[0].Data), Options{})
			if *update {
				fixture.Files[1].Data = []byte(page.Markdown + "\n")
				must(t, os.WriteFile(path, txtar.Format(fixture), 0o644))
			}
			if want := string(fixture.Files[1].Data); page.Markdown+"\n" != want {
				t.Errorf("%sgot:\n%s\n\nwant:\n%s", fixture.Comment, page.Markdown, want)
			}
			if page.NeedsBrowser || page.Wall != NoWall {
				t.Errorf("NeedsBrowser = %v, Wall = %q", page.NeedsBrowser, page.Wall)
			}
		})
	}
}

const manual = `<nav><a href="/">Home</a></nav><main>
<h1>Manual</h1><p>Start <a href="/">here</a>.</p>
<div class="heading"><h2 id="install">Install</h2><span>[edit]</span></div><p>Unpack it.</p>
<h3>On Linux</h3><p id="apt">Use apt.</p>
<a name="old"></a><h2 id="api">API</h2>
<dl><dt id="open">open()</dt><dt id="open2">open(mode)</dt><dd>Opens.</dd><dt id="shut">shut()</dt><dd>Shuts.</dd></dl>
<table><tr><th>Code</th><th>Means</th></tr><tr id="e1"><td>1</td><td>busy</td></tr><tr><td>2</td><td>gone</td></tr></table>
<details><summary><section id="method.len"><a href="/src">Source</a><h4>fn len()</h4></section></summary><div>Counts.</div></details>
<h2 id="安装">安装</h2><p>解压。</p></main><footer><a href="/legal#terms"><img alt="Terms" src="t.png"></a> Small print</footer>`

func TestFragment(t *testing.T) {
	for fragment, want := range map[string]string{
		"install":    "## Install\n\n[edit]\n\nUnpack it.\n\n### On Linux\n\nUse apt.",
		"on-linux":   "### On Linux\n\nUse apt.",
		"apt":        "Use apt.",
		"open":       "## open()\n\n## open(mode)\n\nOpens.",
		"shut":       "## shut()\n\nShuts.",
		"e1":         "| Code | Means |\n|---|---|\n| 1 | busy |",
		"method.len": "[Source](https://site.test/src)\n\n#### fn len()\n\nCounts.",
		"安装":         "## 安装\n\n解压。",
		"old":        read(t, manual, Options{Fragment: "api"}).Markdown,
	} {
		if page := read(t, manual, Options{Fragment: fragment}); !page.FragmentFound || page.Markdown != want {
			t.Errorf("#%s: found = %v, got:\n%s\nwant:\n%s", fragment, page.FragmentFound, page.Markdown, want)
		}
	}
	if page := read(t, manual, Options{Fragment: "nowhere"}); page.FragmentFound || page.Markdown != read(t, manual, Options{}).Markdown {
		t.Errorf("an unknown fragment gave:\n%s", page.Markdown)
	}
}

func TestSections(t *testing.T) {
	page := read(t, manual, Options{})
	var outline []string
	text := map[string]string{}
	for _, s := range page.Sections {
		outline = append(outline, strings.Repeat("#", s.Level)+s.Anchor+" "+s.Title)
		text[s.Anchor] = page.Markdown[s.Start:s.End]
	}
	want := []string{
		"#manual Manual", "##install Install", "###on-linux On Linux", "##api API",
		"###open open()", "###open2 open(mode)", "###shut shut()", "####method.len fn len()", "##安装 安装",
	}
	if !slices.Equal(outline, want) {
		t.Errorf("outline = %q", outline)
	}
	for anchor, want := range map[string]string{
		"manual": page.Markdown, "on-linux": "### On Linux\n\nUse apt.",
		"open": "### open()\n\n### open(mode)\n\nOpens.", "shut": "### shut()\n\nShuts.",
	} {
		if text[anchor] != want {
			t.Errorf("#%s = %q, want %q", anchor, text[anchor], want)
		}
	}
}

func TestLinks(t *testing.T) {
	page := read(t, manual+`<a href="#api">API</a><a href="javascript:x">X</a>`, Options{Links: true, NoMarkdown: true})
	want := []Link{{"https://site.test/", "Home", 1, false}, {"https://site.test/src", "Source", 2, false}, {"https://site.test/legal#terms", "Terms", 0, false}}
	if !slices.Equal(page.Links, want) || page.Markdown != "" {
		t.Errorf("links = %v, Markdown = %q", page.Links, page.Markdown)
	}
	if links := read(t, manual, Options{Links: true, Fragment: "method.len"}).Links; len(links) != 1 || links[0].Text != "Source" {
		t.Errorf("links of a section = %v", links)
	}
}

func TestSelector(t *testing.T) {
	source := manual + `<ul><li>a</li><li>b</li></ul><script type="application/ld+json">{"a": 1}</script><meta name="x" content="y">`
	for selector, want := range map[string]string{
		"nav, #apt": "[Home](https://site.test/)\n\nUse apt.",
		"tr":        "| Code | Means |\n|---|---|\n| 1 | busy |\n| 2 | gone |",
		"#e1 td":    "1\n\nbusy",
		"li":        "- a\n- b",
		"script":    "```\n{\"a\": 1}\n```",
		"meta":      "y",
	} {
		if got := read(t, source, Options{Selector: selector}).Markdown; got != want {
			t.Errorf("%s = %q, want %q", selector, got, want)
		}
	}
	if _, err := HTML([]byte(source), Options{Selector: ".none"}); !errors.Is(err, ErrNoMatch) {
		t.Errorf("no match: %v", err)
	}
	if err := CheckSelector("a[["); fault.Code(err) != fault.CodeUsage {
		t.Errorf("bad selector: %v", err)
	}
}

func TestFull(t *testing.T) {
	for _, full := range []bool{false, true} {
		got := read(t, manual, Options{Full: full}).Markdown
		if strings.Contains(got, "Home") != full || strings.Contains(got, "Small print") != full {
			t.Errorf("Full = %v:\n%s", full, got)
		}
	}
}

func TestClasses(t *testing.T) {
	got := read(t, `<div id="shop"><ul class="items"><li class="item md:wide"><a class="name" href="/1">Kettle</a>
		<span class="price">£<b>9</b></span><img src="k.png" alt="K"></li></ul></div><script>x</script><a rel="next" href="?p=2">Next</a>`,
		Options{Classes: true}).Markdown
	want := "- `div#shop > ul.items > li.item.md\\:wide`\n" +
		"  - `a.name` [Kettle](https://site.test/1)\n" +
		"  - `span.price` £9\n" +
		"  - `img` ![K](https://site.test/guide/k.png)\n" +
		"- `a` [Next](https://site.test/guide/page.html?p=2)"
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestHead(t *testing.T) {
	for source, want := range map[string][3]string{ // title, published, refresh
		`<title>Tea | Shop</title><h1>Tea</h1>`:                                                  {"Tea"},
		`<title>Tea &amp;&#27; cake</title><h1>Shop</h1><svg><title>icon</title></svg>`:          {"Tea & cake"},
		`<h1>Only a heading</h1>`:                                                                {"Only a heading"},
		`<meta property="article:published_time" content="2024-03-05T23:30:00-08:00">`:           {"", "2024-03-05"},
		`<script type="application/ld+json">[{"datePublished": "2023-01-02"}]</script>`:          {"", "2023-01-02"},
		`<p>Updated <time>2024-09-09</time></p><p><time datetime="2020-02-03">x</time>`:          {"", "2020-02-03"},
		`<span class="post-date">March 3rd, 2021</span>`:                                         {"", "2021-03-03"},
		`<article><h2><a href=a>A</a></h2><time>2020-01-01</time></article><article>B</article>`: {},
		`<time>2019年7月8日</time>`:                                                                 {"", "2019-07-08"},
		`<meta name="date" content="0001-01-01"><time>03/04/2020</time>`:                         {},
		`<meta http-equiv="Refresh" content="0; URL='../new?a=b'">`:                              {"", "", "https://site.test/new?a=b"},
		`<meta http-equiv="refresh" content="5">`:                                                {},
		`<meta http-equiv="refresh" content="0;url=page.html">`:                                  {},
		`<meta http-equiv="refresh" content="900;url=/logout">`:                                  {},
		`<noscript><meta http-equiv="refresh" content="0;url=/enable-scripts"></noscript>`:       {},
	} {
		page := read(t, source, Options{})
		if got := [3]string{page.Title, page.Published, page.Refresh}; got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	if got := read(t, strings.Repeat("<div>", 500)+"deep", Options{}).Markdown; got != "deep" {
		t.Errorf("got %q", got)
	}
	if got := read(t, strings.Repeat("<blockquote>", 500)+"deep", Options{}).Markdown; got != strings.Repeat("> ", 20)+"deep" {
		t.Errorf("got %q", got)
	}
	for _, unclosed := range []string{"<font size=2>", "<div>", "<ul><li>", "<table><tr><td>", "<b><span>"} {
		if got := read(t, strings.Repeat(unclosed+"word ", 600), Options{}).Markdown; strings.Count(got, "word") != 600 {
			t.Errorf("600 of %s gave %d words", unclosed, strings.Count(got, "word"))
		}
	}
	if _, err := HTML([]byte(repeat(600, "<tag-@>")), Options{}); err == nil || !strings.Contains(err.Error(), "512 deep") {
		t.Errorf("err = %v", err)
	}
}

func TestFragmentBetweenEntriesAndInCode(t *testing.T) {
	const source = `<h1>Pragmas</h1><p>About a.<a name="b"></a><span style="display:none">b</span><hr><p><b>b</b><p>About b.<a name="b2"></a><p>More b.
		<a name="c"></a><hr><p>About c.</p><a name="d"></a><p>About d.</p><p>More d.</p><a name="e"></a><p>About e.</p>
		<pre><span id="L1">one</span>
<span id="L2">two</span>
<span id="Three">three</span></pre>`
	for fragment, want := range map[string]string{
		"b": "**b**\n\nAbout b.\n\nMore b.", "d": "About d.\n\nMore d.",
		"Three": "```\none\ntwo\nthree\n```", "L2-L9": "```\ntwo\nthree\n```",
	} {
		if page := read(t, source, Options{Fragment: fragment}); !page.FragmentFound || page.Markdown != want {
			t.Errorf("#%s: found = %v, got:\n%s", fragment, page.FragmentFound, page.Markdown)
		}
	}
}

func TestTooLittleContentGivesTheWholePage(t *testing.T) {
	text := strings.Repeat("This sentence is most of what the page has to say. ", 20)
	page := read(t, `<main class="td-content"><h1>Title</h1></main><div><p>`+text+`</p></div>`, Options{})
	if !page.IsWhole || !strings.Contains(page.Markdown, "This sentence") {
		t.Errorf("got %+v", page)
	}
}

func TestIncomplete(t *testing.T) {
	text := "<main><h1>Prices</h1><p>" + strings.Repeat("This sentence is part of the text that is there already. ", 40) + "</p>"
	for rest, want := range map[string]bool{
		`<div class=spinner>Loading...</div><script src=app.js></script>`:               true,
		`<div id=list></div><script>fetch("/p").then(r => list.innerHTML = r)</script>`: true,
		`<div>Loading...</div>`: false,
		`<div hidden>Loading...</div><pre>Loading...</pre><p>loading</p><script src=a></script>`: false,
		`<div id=list></div><script>track("list")</script>`:                                      false,
	} {
		if got := read(t, text+rest, Options{}).Incomplete; got != want {
			t.Errorf("%s: Incomplete = %v", rest, got)
		}
	}
}

func TestSecondCopyOfABlockIsDropped(t *testing.T) {
	const shared = "<p>Every plan comes with support by mail, and with all updates for as long as it runs.</p>"
	const slide = "<div><h3>Fast</h3><p>It reads a page in the time that it takes to fetch it, or very near to that.</p></div>"
	text := repeat(40, `<p class="c@">This is paragraph @ of the page, and it has enough words in it to count as prose.</p>`)
	got := read(t, "<main><h1>Plans</h1>"+text+"<h2>Basic</h2>"+shared+"<h2>Pro</h2>"+shared+slide+slide+"</main>", Options{}).Markdown
	if strings.Count(got, "Every plan") != 2 || strings.Count(got, "It reads a page") != 1 {
		t.Errorf("got:\n%s", got[len(got)-500:])
	}
}

func TestFragmentOfABoldTitleGivesItsEntry(t *testing.T) {
	for _, title := range []string{`<p><a name="%s"></a><b>%[1]s()</b></p>`, `<p><a name="%s"><b>%[1]s()</b></a></p>`, `<p id="%s"><b>%[1]s()</b></p>`} {
		source := fmt.Sprintf(title, "open") + "<p>Opens.</p><p><b>Returns</b></p><p>A file.</p>" + fmt.Sprintf(title, "shut") + "<p>Shuts.</p>"
		if got := read(t, source, Options{Fragment: "open"}).Markdown; got != "**open()**\n\nOpens.\n\n**Returns**\n\nA file." {
			t.Errorf("%s gave:\n%s", title, got)
		}
	}
}
