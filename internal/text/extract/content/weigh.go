package content

import (
	_ "embed"
	"math"
	"strconv"
	"strings"
	"sync"
)

// weightsFile is written by TestFit. Each row has a name and then numbers.
//
//go:embed weights.csv
var weightsFile string

// weights has a row for each signal: how much it adds to the log-odds that a line is content, on each kind of page.
// The last row turns a neighbourhood into the line's final log-odds.
var weights = sync.OnceValue(func() (rows [][]float64) {
	for row := range strings.Lines(weightsFile) {
		var numbers []float64
		for _, field := range strings.Split(row, ",")[1:] {
			number, _ := strconv.ParseFloat(strings.TrimSpace(field), 64)
			numbers = append(numbers, number)
		}
		rows = append(rows, numbers)
	}
	return rows
})

// neighbourhood is what smooths a line's odds: a constant, the odds themselves, the
// mean chance in the three boxes around it, and the chances of the lines before and after.
type neighbourhood [7]float64

// weigh gives each line its chance of being content.
func (page *features) weigh() {
	rows := weights()
	for i, around := range page.neighbourhoods(rows) {
		odds := 0.0
		for j, value := range around {
			odds += rows[len(rows)-1][j] * value
		}
		page.lines[i].chance = chanceOf(odds)
	}
}

func (page *features) neighbourhoods(rows [][]float64) []neighbourhood {
	lines := page.lines
	odds := make([]float64, len(lines))
	chances := make([]float64, len(lines)+2)  // with a zero at each end
	worth := make([]float64, len(page.boxes)) // how much of each box's text is likely content
	for i := range lines {
		for signal := range lines[i].heldSignals {
			odds[i] += rows[signal][page.kind]
		}
		chances[i+1] = chanceOf(odds[i])
		worth[lines[i].index] = chances[i+1] * float64(lines[i].own.text)
	}
	for i := len(page.boxes) - 1; i > 0; i-- {
		worth[page.boxes[i].parent.index] += worth[i]
	}
	mean := func(b *box) float64 { return worth[b.index] / float64(b.total.text) }
	all := make([]neighbourhood, len(lines))
	for i := range lines {
		ln := &lines[i]
		all[i] = neighbourhood{1, odds[i], mean(ln.group), mean(ln.near), mean(ln.far), chances[i], chances[i+2]}
	}
	return all
}

func chanceOf(odds float64) float64 { return 1 / (1 + math.Exp(-odds)) }

// threshold is the chance above which keeping a line does more good than harm: half
// the F1 that the page can expect. It is near one half on a page whose content is
// plain to see, and sinks on a doubtful one, so that doubt keeps more.
func (page *features) threshold() float64 {
	bar := 0.0
	for range 4 {
		var content, kept, keptContent float64
		for i := range page.lines {
			size, chance := float64(page.lines[i].own.text), page.lines[i].chance
			content += chance * size
			if chance > bar {
				kept += size
				keptContent += chance * size
			}
		}
		bar = keptContent / (content + kept + 1)
	}
	return bar
}
