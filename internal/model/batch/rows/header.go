package rows

import (
	"bytes"
	"slices"
	"strings"
)

const (
	// noDelimiter reads a table of one column, whose commas are text.
	noDelimiter   = '\x1f'
	sampleRecords = 60
	mostTitles    = 20
)

// shape is a guess at how a table is written.
type shape struct {
	delimiter rune
	line      int  // of the header
	titles    int  // rows above it
	width     int  // its named columns
	named     bool // it has every wanted field
	regular   bool // most rows below have as many cells
}

func (s shape) beats(other shape) bool {
	if s.named != other.named {
		return s.named
	}
	if s.regular != other.regular {
		return s.regular
	}
	return s.width > other.width
}

// isTable reports whether text that nothing declares to be a table is one.
func (s shape) isTable(sample []byte, wanted []string) bool {
	if slices.ContainsFunc(wanted, func(name string) bool { return loose(name) != TextField }) {
		return s.named || s.width > 1
	}
	// Plain lines have the one field that is wanted too, so the evidence must be strong.
	return s.named && s.width > 1 && s.regular && !s.isProse(sample)
}

// isProse holds for a header that is punctuated as a sentence is, and that starts with "text" or has a phrase in it.
func (s shape) isProse(sample []byte) bool {
	header := string(slices.Collect(bytes.Lines(sample))[s.line-1])
	clauses := strings.Split(header, string(s.delimiter)+" ")
	if len(clauses) == 1 || strings.HasSuffix(clauses[0], " ") || !strings.ContainsRune(",;", s.delimiter) {
		return false
	}
	isPhrase := func(clause string) bool { return len(strings.Fields(clause)) > 1 }
	return loose(clauses[0]) == TextField || slices.ContainsFunc(clauses, isPhrase)
}

// findShape tries each delimiter.
func findShape(sample []byte, wanted []string) shape {
	best := shape{delimiter: ',', line: 1}
	for _, delimiter := range []rune{noDelimiter, ',', ';', '\t', '|'} {
		records, lines := sampleTable(sample, delimiter)
		best = bestHeader(best, delimiter, records, lines, wanted)
	}
	return best
}

func sampleTable(sample []byte, delimiter rune) (records [][]string, lines []int) {
	reader := newCSV(bytes.NewReader(sample), delimiter)
	reader.LazyQuotes = true
	for len(records) < sampleRecords {
		record, err := reader.Read()
		if err != nil {
			break
		}
		line, _ := reader.FieldPos(0)
		namesDelimiter := line == 1 && strings.HasPrefix(record[0], "sep=") // as Excel does
		if filled(record) > 0 && !namesDelimiter {
			records, lines = append(records, record), append(lines, line)
		}
	}
	return records, lines
}

// bestHeader tries each of the first rows as the header, against the best so far. Only a row
// that is narrower than the header can be a title above it, so no row of data is ever taken for one.
func bestHeader(best shape, delimiter rune, records [][]string, lines []int, wanted []string) shape {
	widest := 0
	for i, record := range records[:min(len(records), mostTitles)] {
		candidate := shape{delimiter, lines[i], i, filled(record), hasAll(record, wanted), mostlyAsWide(records[i+1:], len(record))}
		isSplit := len(record) > 1 || delimiter == noDelimiter
		isOnlyColumn := delimiter == noDelimiter && candidate.named && max(candidate.width, widest) == 1
		if isSplit && (candidate.width > widest || isOnlyColumn) && candidate.beats(best) {
			best = candidate
		}
		widest = max(widest, candidate.width)
	}
	return best
}

func filled(record []string) (n int) {
	for _, cell := range record {
		if !blank(cell) {
			n++
		}
	}
	return n
}

func hasAll(header, wanted []string) bool {
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool {
		return !slices.ContainsFunc(header, func(cell string) bool { return loose(cell) == loose(name) })
	})
}

func mostlyAsWide(records [][]string, width int) bool {
	alike := 0
	for _, record := range records {
		if len(record) == width {
			alike++
		}
	}
	return alike > 0 && 2*alike >= len(records)
}
