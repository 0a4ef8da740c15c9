package batch

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/devinify/devinify/internal/model/batch/spill"
)

// index finds records by key: a hash table on disk. Each record is taken once,
// so equal rows keep their own answers, in order. Add all before taking any.
type index struct {
	entries spill.Array // entryWords each, numbered from 1
	buckets spill.Array // the first entry of each chain
	added   int
	taken   int
	chained bool
}

// The words of an entry.
const (
	wordHigh = iota
	wordLow
	wordOffset
	wordLength // 0 once taken
	wordNext
	entryWords
)

func keyWords(key string) (high, low int64, ok bool) {
	_, row, _ := strings.Cut(key, "-")
	sum, err := hex.DecodeString(row)
	if err != nil || len(sum) != digestBytes {
		return 0, 0, false
	}
	return int64(binary.BigEndian.Uint64(sum)), int64(binary.BigEndian.Uint64(sum[8:])), true
}

func wellFormedKey(key string) bool {
	_, _, ok := keyWords(key)
	return ok
}

func (x *index) get(entry, word int) int64        { return x.entries.Get(entry*entryWords + word) }
func (x *index) set(entry, word int, value int64) { x.entries.Set(entry*entryWords+word, value) }
func (x *index) bucket(low int64) int             { return int(uint64(low) % uint64(x.added)) }

func (x *index) add(key string, at span) {
	high, low, _ := keyWords(key)
	x.added++
	for word, value := range [...]int64{wordHigh: high, wordLow: low, wordOffset: at.offset, wordLength: at.length} {
		x.set(x.added, word, value)
	}
}

func (x *index) take(key string) (span, bool) {
	if x.taken == x.added {
		return span{}, false
	}
	if !x.chained {
		x.chained = true
		for entry := x.added; entry > 0; entry-- {
			bucket := x.bucket(x.get(entry, wordLow))
			x.set(entry, wordNext, x.buckets.Get(bucket))
			x.buckets.Set(bucket, int64(entry))
		}
	}
	high, low, _ := keyWords(key)
	previous := 0
	for entry := int(x.buckets.Get(x.bucket(low))); entry > 0; previous, entry = entry, int(x.get(entry, wordNext)) {
		if x.get(entry, wordHigh) != high || x.get(entry, wordLow) != low {
			continue
		}
		if next := x.get(entry, wordNext); previous == 0 {
			x.buckets.Set(x.bucket(low), next)
		} else {
			x.set(previous, wordNext, next)
		}
		at := span{x.get(entry, wordOffset), x.get(entry, wordLength)}
		x.set(entry, wordLength, 0)
		x.taken++
		return at, true
	}
	return span{}, false
}

// eachLeft visits the records that nothing has taken.
func (x *index) eachLeft(visit func(span) error) error {
	for entry := 1; entry <= x.added && x.taken < x.added && x.err() == nil; entry++ {
		if length := x.get(entry, wordLength); length > 0 {
			if err := visit(span{x.get(entry, wordOffset), length}); err != nil {
				return err
			}
		}
	}
	return x.err()
}

func (x *index) err() error { return errors.Join(x.entries.Err(), x.buckets.Err()) }

func (x *index) close() {
	x.entries.Close()
	x.buckets.Close()
}
