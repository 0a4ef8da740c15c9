package extract

import (
	"fmt"
	"strings"
	"testing"
)

const sentence = "The scheduler hands each job to the first idle worker, and tries again if that worker goes away. "

// repeat writes format count times, with each @ as the number.
func repeat(count int, format string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(format, "@", fmt.Sprint(i)))
	}
	return all.String()
}

// Every word "keep" must come through, and no word "drop".
func TestSimplePages(t *testing.T) {
	story := "<h1>keep</h1>" + repeat(8, "<p>keep @. "+sentence+"</p>")
	for name, body := range map[string]string{
		"counter":        `<h1>keep</h1><div class="card"><button>keep is 0</button></div>`,
		"form":           `<main><h1>keep</h1><form><label>keep <input></label><p class="error">keep</p><button>keep</button></form></main>`,
		"to-do list":     `<section><h1>keep</h1><ul><li><label>keep</label><button>×</button></ul><footer class="footer">keep</footer></section>`,
		"dashboard":      `<main><h1>keep</h1><div class="recent-orders"><table><tr><th>keep<th>keep<tr><td>keep<td>7</table></div><div class="toast" role="status">keep</div></main>`,
		"lunch":          `<main><h1>keep</h1><ul class="menu"><li>keep<li>keep</ul></main>`,
		"search results": `<main><h1>keep</h1><div id="search-results"><div><a href="/1">keep</a><p>keep</p></div></div></main>`,
		"latest posts":   `<h1>keep</h1><ul class="latest-posts"><li><a href="/1">keep</a><li><a href="/2">keep</a></ul>`,
		"index in nav":   `<h1>keep</h1><nav><a href="/1">keep</a> <a href="/2">keep</a></nav>`,
		"no headline":    `<div><h2>keep</h2><p>keep</p></div>`,
		"same prices":    `<h1>keep</h1>` + repeat(100, `<div class="item"><h3><a href="/@">keep @</a></h3><span>$5 keep</span></div>`),
		"pricing":        story + `<section><h2>keep</h2><div class="plan popular"><h3>keep</h3><div>keep</div></div></section>`,
		"thread":         `<h1>keep</h1><p>keep</p>` + repeat(4, `<div class="comment"><b class="author">keep</b><p>keep @</p></div>`),
		"code in reply":  story + `<div id="comments"><div class="comment"><p>keep</p><pre>keep --flag</pre></div></div>`,
		"topics as ids":  story + `<div id="cookies"><h2>Cookies</h2><p>keep</p></div><div id="modal"><h2>Modal</h2><p>keep</p></div>`,
		"footnotes":      `<article>` + story + `<footer class="footnotes"><ol><li>keep</ol></footer></article>`,
		"streamed": `<main><h1>keep</h1><p id="slot">keep</p></main><div hidden id="late"><p>keep</p></div>` +
			`<script>slot.after(...document.getElementById("late").children)</script>`,
		"furniture": `<div class="cookie-banner">drop <button>drop</button></div><main><article>` + story + `</article>` +
			`<aside><p>drop</p></aside><div class="sidebar">drop</div><div class="related"><a href="/1">drop</a></div><div class="ad">drop</div>` +
			`<div id="comments"><p>drop</p></div><p hidden>drop</p></main><div class="newsletter"><p>drop</p><button>drop</button></div>`,
	} {
		source := `<header><a href="/">drop</a><nav><a href="/a">drop</a></nav></header>` + body + `<footer><p>drop</p></footer>`
		got := read(t, source, Options{}).Markdown
		if strings.Count(got, "keep") != strings.Count(body, "keep") || strings.Contains(got, "drop") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestDoubleEncoding(t *testing.T) {
	for source, want := range map[string]string{
		"<p>caf\u00C3\u00A9 \u00E2\u0086\u0092 th\u00C3\u00A9": "café → thé",
		"<p>café, Âge":         "café, Âge",
		"<p>a\u00C2\u009B31mb": "a31mb", // a control character stays out, however it is spelt
	} {
		if got := read(t, source, Options{}).Markdown; got != want {
			t.Errorf("%q gave %q, want %q", source, got, want)
		}
	}
}

func TestListingHasNoDate(t *testing.T) {
	teasers := repeat(3, `<article><h2><a href="/@">Post</a></h2><time datetime="2025-03-03"></time></article>`)
	if got := read(t, teasers+`<a href="/page/2">Older</a>`, Options{}).Published; got != "" {
		t.Errorf("Published = %q", got)
	}
}

func TestAFoldedAnswerIsReadWithItsQuestion(t *testing.T) {
	folds := map[string]string{
		"unspoken":     `<section><h3>How soon, keep?</h3><div aria-hidden="true"><p>Keep thirty days.</p></div></section>`,
		"titled":       `<section><h3>Keep terms</h3><div aria-hidden="true"><p>Keep thirty days.</p></div></section>`,
		"term":         `<dl><dt><button aria-expanded="false">Keep warranty</button></dt><dd hidden>Keep the first buyer.</dd></dl>`,
		"button":       `<div><button>Keep it? <span>+</span></button><div style="display:none">Keep, yes.</div></div>`,
		"bold line":    `<p><b>Can I keep it?</b></p><p hidden>Keep it for a week.</p>`,
		"animated":     `<h3><button aria-expanded="false">What does it cost to keep?</button></h3><div><div class="hidden"><p>Keep free.</p></div></div>`,
		"in Chinese":   `<h4>keep 可以退货吗？</h4><div hidden>keep 三十天内可以。</div>`,
		"icon font":    `<div><button>Can I keep it?<span class="icons">expand_more</span></button><div hidden>Keep, yes.</div></div>`,
		"two blocks":   `<h3>Can I keep it?</h3><p hidden>Keep it for a day.</p><p hidden>Or keep it for a week.</p>`,
		"by a class":   `<h2 class="card-header"><button aria-expanded="false">How long can I keep it?</button></h2><div class="collapse">Keep. ` + sentence + `</div>`,
		"dropdown":     `<div class="dropdown"><div class="dropdown-toggle">How long can I keep it?</div><nav class="dropdown-list"><p>Keep. ` + sentence + `</p></nav></div>`,
		"tick box":     `<div><input type="checkbox"><label>How long can I keep it?</label><div>Keep. ` + sentence + `</div></div>`,
		"error":        `<h2>Sign in</h2><p hidden>Drop: wrong password.</p>`,
		"menu":         `<button aria-expanded="false">More</button><ul hidden><li><a href="/a">Drop</a></ul>`,
		"confirmation": `<p>Delete it?</p><div role="dialog" hidden>Drop: this cannot be undone.</div>`,
	}
	text := func(from int) string {
		return repeat(20, fmt.Sprintf(`<p class="c%d-@">%[1]d @. `, from)+sentence+"</p>")
	}
	pages := map[string]string{
		"simple":     "<main><h1>Returns</h1><p>" + sentence + "</p>FOLD<p>Write to us.</p></main>",
		"styled":     "<main><h1>Returns</h1>" + text(1) + "<div>FOLD</div>" + text(2) + "</main>",
		"at the end": "<main><h1>Returns</h1><div>" + text(1) + text(2) + "</div><div>FOLD</div></main>",
		"generated":  `<div class="td-content"><h1>Returns</h1>` + text(1) + "FOLD</div>",
	}
	for kind, page := range pages {
		for name, fold := range folds {
			got := strings.ToLower(read(t, strings.Replace(page, "FOLD", fold, 1), Options{}).Markdown)
			if strings.Count(got, "keep") != strings.Count(strings.ToLower(fold), "keep") || strings.Contains(got, "drop") {
				t.Errorf("%s, on a page that is %s:\n%s", name, kind, strings.ReplaceAll(got, strings.ToLower(strings.TrimSpace(sentence))+"\n\n", ""))
			}
		}
	}
}

func TestWordsStayApartWhereABlockIsLeftOut(t *testing.T) {
	source := "<h1>Jobs</h1>" + repeat(40, `<p class="c@">@. `+sentence+"</p>") +
		"<div>" + sentence + `It costs $158<div class="newsletter"><a href="/s">Subscribe</a></div>and no more.</div>`
	if got := read(t, source, Options{}).Markdown; !strings.HasSuffix(got, "$158 and no more.") {
		t.Errorf("got %q", got[len(got)-100:])
	}
}
