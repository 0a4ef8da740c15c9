package extract

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"golang.org/x/net/html"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

func jumble(random *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range 1 + random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// reread turns Markdown back into a tree, with a parser that is not ours.
func reread(t *testing.T, markdown string) *html.Node {
	var page bytes.Buffer
	must(t, goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(markdown), &page))
	doc, err := html.Parse(&page)
	must(t, err)
	return doc
}

var syntax = strings.Split("a|b|1| | |*|_|`|```|[|]|(|)|<|>|#|-|+|.|!|\\|&|amp;|~|=|:|字", "|")

func TestTextSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		text := jumble(random, syntax, 8)
		for _, around := range []string{"<p>", "<ul><li>", "<h2>", `<a href="/x">`, "<table><tr><th>"} {
			markdown := read(t, around+html.EscapeString(text), Options{Full: true}).Markdown
			if got := dom.TextOf(reread(t, markdown)); got != dom.OneLine(text) {
				t.Fatalf("%s%q became %q, which reads as %q", around, text, markdown, got)
			}
		}
	}
}

func TestCodeSurvives(t *testing.T) {
	lineEnds := regexp.MustCompile(`(?m)[ \t]+$`)
	trimmed := func(code string) string { return lineEnds.ReplaceAllString(code, "") }
	random := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		code := "x" + jumble(random, append([]string{"\n", "\n", "\n  ", "a\t"}, syntax...), 20) + "x"
		for _, around := range []string{"", "<ol><li>a<ul><li>", "<blockquote>", "<ul><li><blockquote>", "<dl><dt id=a>a<dd>"} {
			markdown := read(t, around+"<pre>"+html.EscapeString(code), Options{}).Markdown
			if pre := dom.Find(reread(t, markdown), "pre"); pre == nil || trimmed(strings.TrimSuffix(pre.FirstChild.FirstChild.Data, "\n")) != trimmed(code) {
				t.Fatalf("%s%q became %q", around, code, markdown)
			}
		}
	}
}

// checkPromises holds any page at all to what the package promises.
func checkPromises(t *testing.T, source string) {
	for _, opts := range []Options{{Links: true}, {Full: true}, {Classes: true}, {Fragment: "a"}, {Selector: "td, li, a, math"}} {
		page, err := HTML([]byte(source), opts)
		if err != nil {
			continue
		}
		all := page.Title + page.Markdown + page.Refresh
		for _, s := range page.Sections {
			all += s.Title + s.Anchor
			if s.Start >= s.End || s.End > len(page.Markdown) {
				t.Fatalf("%q: section %+v of %q", source, s, page.Markdown)
			}
		}
		for _, link := range page.Links {
			all += link.URL + link.Text
		}
		if !utf8.ValidString(all) || strings.ContainsFunc(all, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q gave %q", source, all)
		}
	}
}

func TestTagSoup(t *testing.T) {
	pieces := strings.Split(`<div>|</div>|<p>|<h1>|<h2 id=a>|</h2>|<dl>|<dt id=a>|<dd>|</dl>|<table>|<tr id=a>|<td rowspan=2>|<th>|</table>|`+
		`<ul>|<li>|</ul>|<pre>|</pre>|<code>|</code>|<b>|</b>|<em>|<a href="#a">|<a href="x&#27;">|<a id=a>|</a>|<br>|<hr>|<img src=x alt="&#1;">|`+
		`<blockquote>|<math><mi>|</math>|<svg>|<div class=note>|<p class=title>|<div role=tablist><i role=tab>|<div role=tabpanel>|<details><summary>|`+
		`<template id="B:0"></template>|<div id="S:0">|<div class="crawler-post"><div class=post>|<aside class=onebox>|<noscript>|<button>|<sup>|`+
		"word| |#|\\|\x01|\x02|\a|\x9b|\u009b|\uF002|&#13;", "|")
	random := rand.New(rand.NewPCG(3, 3))
	for range 4000 {
		checkPromises(t, jumble(random, pieces, 25))
	}
}

func FuzzHTML(f *testing.F) {
	for _, fixture := range fixtures(f) {
		f.Add(string(fixture.Files[0].Data))
	}
	f.Fuzz(checkPromises)
}

// Scraps of the fixtures put each rule's markup in places where no real page has it.
func TestScrapsOfFixtures(t *testing.T) {
	var pages []string
	for _, fixture := range fixtures(t) {
		pages = append(pages, string(fixture.Files[0].Data))
	}
	slices.Sort(pages)
	tags := strings.SplitAfter(strings.Join(pages, manual), ">")
	random := rand.New(rand.NewPCG(4, 4))
	for range 1000 {
		var page strings.Builder
		for range 6 {
			start := random.IntN(len(tags) - 8)
			page.WriteString(strings.Join(tags[start:start+random.IntN(8)], ""))
		}
		checkPromises(t, page.String())
	}
}
