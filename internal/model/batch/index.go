package batch

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/devinify/devinify/internal/model/batch/spill"
)

// index finds spans by key: a hash table on disk. Equal keys are found in the
// order in which they were added, so equal rows keep their own answers.
//
// The array starts with two words for each bucket: the addresses of the first and the last entry of its chain.
// The entries follow. A bucket and an entry both start with the address of what comes next, or 0.
type index struct {
	words        *spill.Array
	buckets      int64
	added, taken int
}

// The words of an entry.
const (
	wordNext = iota
	wordKey
	wordOffset
	wordLength // 0 once taken
	entryWords
)

// newIndex is quickest for about this many keys.
func newIndex(space *spill.Space, keys int) *index {
	return &index{words: space.Array(), buckets: int64(max(keys, 1<<16))}
}

// keyDigest returns the part of a key that stands for the row, or nil if it is no key.
func keyDigest(key string) []byte {
	_, row, _ := strings.Cut(key, "-")
	if sum, err := hex.DecodeString(row); err == nil && len(sum) == digestBytes {
		return sum
	}
	return nil
}

// locate returns the address of a key's bucket, and what tells it from the other keys there.
func (x *index) locate(key string) (bucket, word int64) {
	sum := keyDigest(key)
	return 2 * int64(binary.BigEndian.Uint64(sum[8:])%uint64(x.buckets)), int64(binary.BigEndian.Uint64(sum))
}

func (x *index) address(entry int) int64 { return 2*x.buckets + int64(entry)*entryWords }

func (x *index) spanAt(entry int64) span {
	return span{x.words.Get(entry + wordOffset), x.words.Get(entry + wordLength)}
}

// add must not follow a take.
func (x *index) add(key string, at span) {
	bucket, word := x.locate(key)
	entry := x.address(x.added)
	x.added++
	x.words.Set(entry+wordKey, word)
	x.words.Set(entry+wordOffset, at.offset)
	x.words.Set(entry+wordLength, at.length)
	x.words.Set(cmp.Or(x.words.Get(bucket+1), bucket), entry)
	x.words.Set(bucket+1, entry)
}

// find returns the address of a key's first entry, or 0, and the address that leads to it.
func (x *index) find(key string) (entry, previous int64) {
	previous, word := x.locate(key)
	entry = x.words.Get(previous)
	for entry != 0 && x.words.Get(entry+wordKey) != word {
		previous, entry = entry, x.words.Get(entry)
	}
	return entry, previous
}

// take removes a key's first entry.
func (x *index) take(key string) (span, bool) {
	entry, previous := x.find(key)
	if entry == 0 {
		return span{}, false
	}
	at := x.spanAt(entry)
	x.words.Set(previous, x.words.Get(entry))
	x.words.Set(entry+wordLength, 0)
	x.taken++
	return at, true
}

// left counts the entries that nothing has taken.
func (x *index) left() int { return x.added - x.taken }
