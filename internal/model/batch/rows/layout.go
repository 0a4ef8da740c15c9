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

// layout is how a table is laid out.
type layout struct {
	delimiter rune
	line      int  // of the header
	titles    int  // rows above it
	width     int  // its named columns
	named     bool // it has every wanted field
	regular   bool // most rows below have as many cells
}

func (l layout) beats(other layout) bool {
	if l.named != other.named {
		return l.named
	}
	if l.regular != other.regular {
		return l.regular
	}
	return l.width > other.width
}

// isTable reports whether text that nothing declares to be a table is one.
func (l layout) isTable(sample []byte, wanted []string) bool {
	if slices.ContainsFunc(wanted, func(name string) bool { return loose(name) != TextField }) {
		return l.named || l.width > 1
	}
	// Plain lines have the one field that is wanted too, so the evidence must be strong.
	return l.named && l.width > 1 && l.regular && !l.isProse(sample)
}

// isProse holds for a header that is punctuated as a sentence is, and that starts with "text" or has a phrase in it.
func (l layout) isProse(sample []byte) bool {
	header := string(slices.Collect(bytes.Lines(sample))[l.line-1])
	clauses := strings.Split(header, string(l.delimiter)+" ")
	if len(clauses) == 1 || strings.HasSuffix(clauses[0], " ") || !strings.ContainsRune(",;", l.delimiter) {
		return false
	}
	return loose(clauses[0]) == TextField || slices.ContainsFunc(clauses, func(clause string) bool { return len(strings.Fields(clause)) > 1 })
}

// findLayout tries each delimiter.
func findLayout(sample []byte, wanted []string) layout {
	best := layout{delimiter: ',', line: 1}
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
func bestHeader(best layout, delimiter rune, records [][]string, lines []int, wanted []string) layout {
	widest := 0
	for i, record := range records[:min(len(records), mostTitles)] {
		candidate := layout{delimiter, lines[i], i, filled(record), hasAll(record, wanted), mostlyAsWide(records[i+1:], len(record))}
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
