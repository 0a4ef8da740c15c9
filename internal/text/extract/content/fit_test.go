package content

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/text/extract/clean"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/meta"
)

var corpus = flag.String("fit", "", "rewrite the weights in signals.go from the labelled pages in this `folder`")

// TestFit is a tool: it sets the signals' weights by logistic regression on a
// corpus of ID.html.gz and truth.jsonl. It leaves a fifth of the pages unseen.
func TestFit(t *testing.T) {
	if *corpus == "" {
		t.Skip("no -fit folder")
	}
	pages := labelledPages(t)

	// Each weight is a part that all kinds of page share, plus a part of the kind's own.
	count := len(signals) + len(surroundings)
	var samples []sample
	for _, page := range pages {
		for i, s := range page.samples {
			for _, signal := range signalsOf(&page.lines[i]) {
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

	source, err := os.ReadFile("signals.go")
	testkit.Must(t, err)
	row := 0
	source = regexp.MustCompile(`, weights\{.*?\}`).ReplaceAllFunc(source, func([]byte) []byte {
		var w weights
		for kind := range w {
			w[kind] = math.Round(10*(fitted[row]+fitted[row+count*(1+kind)]))/10 + 0 // no negative zero
		}
		if row < len(signals) {
			signals[row].weights = w
		} else {
			surroundings[row-len(signals)].weights = w
		}
		row++
		return fmt.Appendf(nil, ", weights{%+.1f, %+.1f, %+.1f, %+.1f}", w[0], w[1], w[2], w[3])
	})

	samples = samples[:0]
	for _, page := range pages {
		for i, around := range page.neighbourhoods() {
			s := page.samples[i]
			for j, value := range around {
				s.inputs = append(s.inputs, input{j, value})
			}
			samples = append(samples, s)
		}
	}
	fitted = regress(samples, len(neighbourWeights), func(int) float64 { return 1 })
	list := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.2f", fitted), "[]"), " ", ", ")
	source = regexp.MustCompile(`neighbourhood\{.*\}`).ReplaceAll(source, []byte("neighbourhood{"+list+"}"))
	testkit.Must(t, os.WriteFile("signals.go", source, 0o644))
}

// How hard weights are pulled towards zero.
const (
	sharedRidge = 0.3
	ownRidge    = 0.6
)

func signalsOf(ln *line) (held []int) {
	for i, signal := range signals {
		if signal.holds(ln) {
			held = append(held, i)
		}
	}
	for i, surrounding := range surroundings {
		if ln.within&surrounding.role != 0 {
			held = append(held, len(signals)+i)
		}
	}
	return held
}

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
		if layout := measure(doc); layout.thread("") == nil {
			page := newFeatures(layout, head)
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
