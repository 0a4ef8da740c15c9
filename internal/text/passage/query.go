package passage

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTerms bounds the work for a query that is really a pasted page. Later words are ignored.
const maxTerms = 64

// Query is a prepared set of words to look for. It is safe for concurrent use.
type Query struct {
	terms    []term
	literals []int // which of the terms
	// misfits drives the scan in Find. Byte k of an entry has a bit for each
	// group of terms, set if no term of the group has that byte as its k-th.
	misfits [256]uint32
}

type term struct {
	stem               string
	compound, unspaced bool
	name               bool // it comes from a name, which may be only a guess
	literal            bool // it matches only as it was typed
	synonym            bool
	of                 int // the term that a synonym stands for
}

// Terms share the eight bits of a byte of misfits, and the scan looks at their first four bytes.
const (
	groups       = 8
	prefixLength = 4
)

// NewQuery prepares words for matching: case, English endings and filler words
// do not count, and an identifier matches both whole and word by word.
func NewQuery(words string) *Query { return prepare(termsOf(words, maxTerms)) }

func prepare(terms []term) *Query {
	q := &Query{terms: terms}
	for b := range q.misfits {
		q.misfits[b] = ^uint32(0)
	}
	for i, t := range q.terms {
		if t.literal {
			q.literals = append(q.literals, i)
		} else {
			q.admit(t.stem, i%groups)
		}
	}
	return q
}

// termsOf returns the first limit different terms of a text.
func termsOf(text string, limit int) []term {
	var terms, fillers []term
	for word := range tokens(text) {
		first, _ := classAt(word.text, 0)
		t := term{stem: string(normalize(nil, word.text)), compound: word.compound, unspaced: first == unspaced}
		list := &terms
		if isFiller(word.text) {
			list = &fillers
		}
		if len(*list) < limit && !slices.ContainsFunc(*list, func(known term) bool { return known.stem == t.stem }) {
			*list = append(*list, t)
		}
	}
	if len(terms) == 0 {
		return fillers
	}
	return terms
}

// admit makes the scan stop at whatever begins like stem, in either case.
func (q *Query) admit(stem string, group int) {
	if len(stem) > 2 && strings.IndexByte("ey", stem[len(stem)-1]) >= 0 {
		stem = stem[:len(stem)-1]
	}
	for _, spelling := range []string{stem, strings.Map(upperOfSameWidth, stem)} {
		for k := range prefixLength {
			bit := uint32(1) << (8*k + group)
			if k < len(spelling) {
				q.misfits[spelling[k]] &^= bit
				continue
			}
			for b := range q.misfits {
				q.misfits[b] &^= bit
			}
		}
	}
}

func upperOfSameWidth(r rune) rune {
	if capital := unicode.ToUpper(r); utf8.RuneLen(capital) == utf8.RuneLen(r) {
		return capital
	}
	return r
}

// Empty reports whether the query holds no word at all.
func (q *Query) Empty() bool { return len(q.terms) == 0 }

// Hit is one place where a text has one of a query's words.
type Hit struct {
	Start, End int // byte offsets
	term       int
}

// Find appends the query's hits in text to hits, in text order.
//
// Cutting all of a source tree into words would cost many times more than
// reading it, so a shift-or scan first finds the few places that begin like a
// term, and only those are looked at as words.
func (q *Query) Find(hits []Hit, text string) []Hit {
	state := ^uint64(0)
	for i := 0; i < len(text)+prefixLength; i += 4 {
		i, state = q.skip(text, i, state)
		// Bytes 6 to 3 of the state tell of prefixes that end at i to i+3.
		for fits := bits.ReverseBytes32(^uint32(state >> 24)); fits != 0; {
			k := bits.TrailingZeros32(fits) / 8
			if start := i + k - (prefixLength - 1); start < len(text) {
				hits = q.confirm(hits, text, start, uint8(fits>>(8*k)))
			}
			fits &^= 0xFF << (8 * k)
		}
	}
	return q.findLiterals(hits, text)
}

// skip feeds the scan four bytes at a time from i, and returns at the first four in which a prefix ends.
func (q *Query) skip(text string, i int, state uint64) (int, uint64) {
	m := &q.misfits
	for ; i+4 <= len(text); i += 4 {
		four := text[i : i+4]
		state = state<<32 | (uint64(m[four[0]])<<24 | uint64(m[four[1]])<<16 | uint64(m[four[2]])<<8 | uint64(m[four[3]]))
		if uint32(state>>24) != ^uint32(0) {
			return i, state
		}
	}
	var padded [4]byte
	copy(padded[:], text[min(i, len(text)):])
	for _, b := range padded {
		state = state<<8 | uint64(m[b])
	}
	return i, state
}

// Anything longer is a hash or encoded data, not a name.
const maxWordBytes = 96

// confirm appends a hit for each term of the given groups that really stands at start.
func (q *Query) confirm(hits []Hit, text string, start int, inGroups uint8) []Hit {
	if text[start] >= utf8.RuneSelf {
		for i, t := range q.terms {
			if t.unspaced && strings.HasPrefix(text[start:], t.stem) {
				hits = append(hits, Hit{start, start + len(t.stem), i})
			}
		}
	}
	if !startsWord(text, start) {
		return hits
	}
	text = text[:min(len(text), start+maxWordBytes)]
	word := wordEnd(text, start)
	if whole := identifierEnd(text, word); whole > word {
		hits = q.compare(hits, text, start, whole, inGroups)
	}
	return q.compare(hits, text, start, word, inGroups)
}

func (q *Query) compare(hits []Hit, text string, start, end int, inGroups uint8) []Hit {
	const longestEnding = 12
	var buffer [maxWordBytes]byte
	var normal []byte
	for i, t := range q.terms {
		extra := end - start - len(t.stem)
		mayFit := inGroups>>(i%groups)&1 == 1 && 0 <= extra && extra <= longestEnding
		if !mayFit || t.unspaced || t.literal {
			continue
		}
		if normal == nil {
			normal = normalize(buffer[:0], text[start:end])
		}
		if string(normal) == t.stem {
			return append(hits, Hit{start, end, i})
		}
	}
	return hits
}
