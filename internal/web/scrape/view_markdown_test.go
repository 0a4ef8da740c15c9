package scrape_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/scrape"
)

func TestAnchorsWrittenInMarkdown(t *testing.T) {
	const text = "# Guide\n\n## A {#first}\n\none\n\n<a name=\"second\"></a>\n\n## B\n\ntwo\n\n## C <a id='third'></a>\n## D\n\n<span id=\"inner\"></span>four\n"
	scraper := scrape.Scraper{OpenFile: os.Open, AnyFile: true}
	file := filepath.Join(testkit.Tree(t, map[string]string{"guide.md": text}), "guide.md")
	for fragment, want := range map[string]string{"first": "## A", "second": "## B", "third": "## C", "inner": "## D", "fir": "# Guide"} {
		page := scraper.Read(t.Context(), file+"#"+fragment, scrape.Options{})
		if !strings.HasPrefix(page.Markdown, want) {
			t.Errorf("#%s: %v\n%s", fragment, page.Err, page.Markdown)
		}
	}
}
