package passage

import (
	"slices"
	"strings"
	"sync"
)

// People ask in one word and manuals answer in another. Each line holds words
// that technical writing uses for one thing.
const synonymLines = `remove delete drop erase discard
create make construct generate
add append insert
get return retrieve fetch obtain
change modify alter update
kill terminate abort
stop halt abort cancel exit
start launch begin spawn
run execute invoke
show display print
find search locate lookup
check test verify validate
allow permit enable
disable suppress ignore
prevent avoid forbid disallow
skip ignore omit exclude
keep retain preserve
reset clear restart
join concatenate combine merge
split separate divide
separator delimiter
convert cast transform coerce
copy clone duplicate
replace substitute overwrite
save store write persist
send transmit
receive read
wait block sleep
round truncate
sort order
loop iterate repeat
throw raise
catch handle
error exception failure
bug defect
option flag setting parameter
argument parameter
function method procedure
field attribute property column
row record
list array sequence
dict dictionary map mapping
string text
number integer numeric
folder directory
url uri address link
query statement
connection session
permission privilege
login authenticate
password credential
limit maximum max
minimum min
size length
big large
fast quick efficient
previous preceding before
next following after
first initial
last final
multiple several many
empty blank
parallel concurrent
temp temporary
config configuration
env environment
db database
regex regexp
async asynchronous
auth authentication
repo repository
dir directory`

// synonyms maps a stem to the stems that may stand for it.
var synonyms = sync.OnceValue(func() map[string][]string {
	table := map[string][]string{}
	for line := range strings.Lines(synonymLines) {
		stems := strings.Fields(line)
		for i, word := range stems {
			stems[i] = string(stem([]byte(word)))
		}
		for _, s := range stems {
			table[s] = append(table[s], stems...)
		}
	}
	return table
})

// newQuestion is NewQuery for a question put to a page, where a synonym counts for part of a word.
func newQuestion(words string) *Query {
	terms := append(termsOf(words, maxTerms), literalsOf(words)...)
	markNames(terms, words)
	for i, own := range slices.Clone(terms) {
		for _, other := range synonyms()[own.stem] {
			if !slices.ContainsFunc(terms, func(t term) bool { return t.stem == other }) {
				terms = append(terms, term{stem: other, name: own.name, synonym: true, of: i})
			}
		}
	}
	return prepare(terms[:min(len(terms), maxTerms)])
}
