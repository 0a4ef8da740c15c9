package extract

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// releasedScores are what version 0.2 scores in this test: the mean word F1 for
// each kind of page, and the share of code blocks that come out exactly.
var releasedScores = map[string]float64{
	"overall": .8827, "article": .9512, "collection": .7502, "documentation": .9525, "forum": .8349,
	"listing": .7502, "product": .6443, "service": .8646, "code blocks": .9828,
}

const scoreTolerance = 0.002

// TestQuality scores the pages of WCXB against their labelled text. Run it with -v for the figures.
func TestQuality(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 922 pages")
	}
	t.Parallel()
	scores := map[string][]float64{}
	for _, labelled := range labelledPages(t) {
		source := labelled.source(t)
		page, err := HTML(source, Options{})
		must(t, err)
		shown, code := readMarkdown(page.Markdown)
		f1 := wordF1(shown, labelled.Text)
		scores["overall"] = append(scores["overall"], f1)
		scores[labelled.Type] = append(scores[labelled.Type], f1)
		for _, block := range labelledCode(t, source, labelled.Text) {
			exact := 0.0
			if slices.Contains(code, block) {
				exact = 1
			}
			scores["code blocks"] = append(scores["code blocks"], exact)
		}
	}
	for name, released := range releasedScores {
		mean := 0.0
		for _, score := range scores[name] {
			mean += score / float64(len(scores[name]))
		}
		t.Logf("%s: %.4f of %d", name, mean, len(scores[name]))
		if mean < released-scoreTolerance {
			t.Errorf("%s fell from %.4f to %.4f", name, released, mean)
		}
	}
}

type labelledPage struct{ ID, Type, Text, path string }

func labelledPages(t *testing.T) (pages []labelledPage) {
	dir := testkit.Corpus(t, "wcxb")
	for line := range strings.Lines(testkit.Read(t, filepath.Join(dir, "truth.jsonl"))) {
		var page labelledPage
		must(t, json.Unmarshal([]byte(line), &page))
		page.path = filepath.Join(dir, page.ID+".html.gz")
		pages = append(pages, page)
	}
	return pages
}

func (p labelledPage) source(t *testing.T) []byte {
	file, err := os.Open(p.path)
	must(t, err)
	defer file.Close()
	unpacker, err := gzip.NewReader(file)
	must(t, err)
	source, err := io.ReadAll(unpacker)
	must(t, err)
	return source
}

// readMarkdown returns the text that Markdown shows, and its code blocks.
func readMarkdown(markdown string) (shown string, code []string) {
	source := []byte(markdown)
	var all strings.Builder
	doc := goldmark.DefaultParser().Parse(text.NewReader(source))
	_ = ast.Walk(doc, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			all.WriteString(plain.Unescaped(string(node.Value(source))))
			if node.SoftLineBreak() || node.HardLineBreak() {
				all.WriteString("\n")
			}
		case *ast.FencedCodeBlock:
			block := string(node.Lines().Value(source))
			all.WriteString("\n" + block)
			code = append(code, trimLines(block))
		default:
			all.WriteString(" ")
		}
		return ast.WalkContinue, nil
	})
	return all.String(), code
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '_' && !dom.IsWordRune(r) })
}

// wordF1 compares two texts as bags of words, as WCXB does.
func wordF1(got, want string) float64 {
	gotWords, wantWords := wordsOf(got), wordsOf(want)
	if len(gotWords)+len(wantWords) == 0 {
		return 1
	}
	missing := map[string]int{}
	for _, word := range wantWords {
		missing[word]++
	}
	shared := 0
	for _, word := range gotWords {
		if missing[word] > 0 {
			missing[word]--
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(gotWords)+len(wantWords))
}

// labelledCode returns the page's different <pre> blocks whose code stands in the labelled text.
func labelledCode(t *testing.T, source []byte, labelled string) (blocks []string) {
	if !bytes.Contains(source, []byte("<pre")) {
		return nil
	}
	doc, err := html.Parse(bytes.NewReader(source))
	must(t, err)
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	labelled = squeeze(labelled)
	for _, pre := range dom.Outermost(doc, "pre") {
		var code strings.Builder
		for n := range pre.Descendants() {
			if n.Type == html.TextNode {
				code.WriteString(n.Data)
			} else if n.DataAtom == atom.Br {
				code.WriteString("\n")
			}
		}
		block := trimLines(code.String())
		// Where a style sheet makes the lines, the markup alone does not say what is exact.
		isPlain := dom.Find(pre, dom.IsBlock) == nil
		if isPlain && dom.HasWord(block) && strings.Contains(labelled, squeeze(block)) && !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// trimLines drops what cannot be seen: spaces at the ends of lines, and blank lines around the code.
func trimLines(code string) string {
	lines := strings.Split(dom.Printable(code), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
