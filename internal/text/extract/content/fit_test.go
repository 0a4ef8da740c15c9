package content

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/text/extract/clean"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/meta"
)

var corpus = flag.String("fit", "", "rewrite weights.csv from the labelled pages in this `folder`")

// TestFit is a tool: it sets the signals' weights by logistic regression on a
// corpus of ID.html.gz and truth.jsonl. It leaves a fifth of the pages unseen.
func TestFit(t *testing.T) {
	if *corpus == "" {
		t.Skip("no -fit folder")
	}
	pages := labelledPages(t)

	// Each weight is a part that all kinds of page share, plus a part of the kind's own.
	names := signalNames()
	count := len(names)
	var samples []sample
	for _, page := range pages {
		for i, s := range page.samples {
			for signal := range page.lines[i].heldSignals {
				if slices.Contains(unweighted, names[signal]) {
					continue
				}
				s.inputs = append(s.inputs, input{signal, 1}, input{signal + count*(1+int(page.kind)), 1})
			}
			samples = append(samples, s)
		}
	}
	fitted := regress(samples, count*(1+int(kinds)), func(i int) float64 {
		if i < count {
			return sharedRidge
		}
		return ownRidge
	})

	var file strings.Builder
	rows := make([][]float64, count)
	for i, name := range names {
		for kind := range int(kinds) {
			rows[i] = append(rows[i], math.Round(10*(fitted[i]+fitted[i+count*(1+kind)]))/10+0) // no negative zero
		}
		writeRow(&file, name, rows[i])
	}

	samples = samples[:0]
	for _, page := range pages {
		for i, around := range page.neighbourhoods(rows) {
			s := page.samples[i]
			for j, value := range around {
				s.inputs = append(s.inputs, input{j, value})
			}
			samples = append(samples, s)
		}
	}
	writeRow(&file, "neighbourhood", regress(samples, len(neighbourhood{}), func(int) float64 { return 1 }))
	testkit.Must(t, os.WriteFile("weights.csv", []byte(file.String()), 0o644))
}

func writeRow(file *strings.Builder, name string, numbers []float64) {
	file.WriteString(name)
	for _, number := range numbers {
		fmt.Fprintf(file, ",%.2f", number)
	}
	file.WriteString("\n")
}

// signalNames are in the order of heldSignals.
func signalNames() (names []string) {
	for _, signal := range signals {
		names = append(names, signal.name)
	}
	for role := range strings.FieldsSeq(`navigation menu siteHeader footer aside sidebar widget overlay comments related
		sharing promotion signup byline contents breadcrumbs filters reviews caption control form hidden maybeHidden
		screenReader carousel card faq hero mainPart article body content`) {
		names = append(names, "within "+role)
	}
	for _, place := range []string{"words like ", "under a heading like "} {
		for _, row := range cuePhrases {
			first, _, _ := strings.Cut(row.phrases, ",")
			names = append(names, place+"'"+first+"'")
		}
	}
	return names
}

func TestEverySignalHasItsWeights(t *testing.T) {
	names := append(signalNames(), "neighbourhood")
	if want := len(signals) + roleCount + 2*cueCount + 1; len(names) != want || len(weights()) != want {
		t.Fatalf("%d signals have %d names and %d rows; run TestFit", want, len(names), len(weights()))
	}
	for i, row := range strings.Split(strings.TrimSpace(weightsFile), "\n") {
		if !strings.HasPrefix(row, names[i]+",") {
			t.Errorf("row %q stands in the place of %q; run TestFit", row, names[i])
		}
	}
}

// unweighted signals did worse on the pages that are held back, or repeat another signal.
var unweighted = []string{
	"within contents", "within mainPart", "within body", "words like 'related'", "words like 'description'", "words like 'faq'",
}

// How hard weights are pulled towards zero.
const (
	sharedRidge = 0.3
	ownRidge    = 0.6
)

type labelledPage struct {
	*features
	samples []sample // one a line
}

func labelledPages(t *testing.T) (pages []labelledPage) {
	truths, err := os.Open(filepath.Join(*corpus, "truth.jsonl"))
	testkit.Must(t, err)
	defer truths.Close()
	for rows := json.NewDecoder(bufio.NewReader(truths)); rows.More(); {
		var truth struct{ ID, Text string }
		testkit.Must(t, rows.Decode(&truth))
		if heldBack := crc32.ChecksumIEEE([]byte(truth.ID))%5 == 0; heldBack || len(truth.Text) < 50 {
			continue
		}
		packed, err := os.ReadFile(filepath.Join(*corpus, truth.ID+".html.gz"))
		testkit.Must(t, err)
		unpacker, err := gzip.NewReader(bytes.NewReader(packed))
		testkit.Must(t, err)
		source, err := io.ReadAll(unpacker)
		testkit.Must(t, err)
		doc, err := clean.Parse(source)
		testkit.Must(t, err)
		head := meta.Read(doc)
		clean.PlaceStreamed(doc)
		clean.Page(doc)
		if measured := measure(doc); measured.thread("") == nil {
			page := newFeatures(measured, head)
			pages = append(pages, labelledPage{page, label(page.lines, truth.Text)})
		}
	}
	return pages
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !dom.IsWordRune(r) })
}

// label says how much of each line is in the truth, and weighs it by its part of the page's score.
func label(lines []line, truth string) []sample {
	truthWords := wordsOf(truth)
	runs, truthLines, pageLines := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for size := 1; size <= 3; size++ {
		for i := range len(truthWords) - size + 1 {
			runs[strings.Join(truthWords[i:i+size], " ")]++
		}
	}
	for text := range strings.Lines(truth) {
		truthLines[strings.Join(wordsOf(text), " ")]++
	}
	words, pageWords := make([][]string, len(lines)), 0
	for i, ln := range lines {
		words[i] = wordsOf(string(ln.appendOwnText(nil)))
		pageLines[strings.Join(words[i], " ")]++
		pageWords += len(words[i])
	}
	scale := float64(len(truthWords) + 150)
	scale *= math.Sqrt(max(1, float64(pageWords)/scale/3))

	samples := make([]sample, len(lines))
	for i, w := range words {
		text := strings.Join(w, " ")
		samples[i].weight = float64(len(w)) / scale
		switch {
		case len(w) > 3:
			var found, copies float64
			for j := range len(w) - 2 {
				n := runs[strings.Join(w[j:j+3], " ")]
				found, copies = found+min(n, 1), copies+n
			}
			if share := found / float64(len(w)-2); share > 0.3 {
				samples[i].truth = share * min(1, copies/found/pageLines[text])
			}
		case truthLines[text] > 0:
			samples[i].truth = min(1, truthLines[text]/pageLines[text])
		case i > 0: // a few words may be there by chance, so they need the line before
			samples[i].truth = min(1, runs[text]/pageLines[text]) * max(0.15, 0.9*samples[i-1].truth)
		}
	}
	return samples
}

type sample struct {
	inputs        []input
	truth, weight float64
}

type input struct {
	index int
	value float64
}

// regress fits a logistic model with a ridge penalty, by Newton's method.
func regress(samples []sample, size int, ridge func(int) float64) []float64 {
	fitted := make([]float64, size)
	for range 7 {
		system := make([][]float64, size) // the Hessian, with the gradient as its last column
		for i := range system {
			system[i] = make([]float64, size+1)
			system[i][i], system[i][size] = ridge(i), ridge(i)*fitted[i]
		}
		for _, s := range samples {
			odds := 0.0
			for _, in := range s.inputs {
				odds += in.value * fitted[in.index]
			}
			p := chanceOf(odds)
			for _, a := range s.inputs {
				system[a.index][size] += s.weight * (p - s.truth) * a.value
				for _, b := range s.inputs {
					system[a.index][b.index] += s.weight * p * (1 - p) * a.value * b.value
				}
			}
		}
		for i, pivot := range system {
			for k, other := range system {
				for j, factor := i, other[i]/pivot[i]; k != i && j <= size; j++ {
					other[j] -= factor * pivot[j]
				}
			}
		}
		for i := range fitted {
			fitted[i] -= system[i][size] / system[i][i]
		}
	}
	return fitted
}

func TestTheTablesHoldOnlyCSS(t *testing.T) {
	selectors := []string{events}
	for _, e := range engines {
		selectors = append(selectors, e.post, e.author, cmp.Or(e.date, "*"), e.text)
	}
	for _, generator := range generators {
		selectors = append(selectors, generator.text)
	}
	for _, css := range selectors {
		if _, err := cascadia.ParseGroup(css); err != nil {
			t.Errorf("%s: %v", css, err)
		}
	}
}
