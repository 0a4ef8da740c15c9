package content

import (
	"bytes"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// cue is a kind of phrase that hints at what a line is for. Cues are in English
// only, and only tip a balance: other languages are judged by structure alone.
type cue uint64

const (
	smallPrint cue = 1 << iota
	invites
	readOn
	leadsElsewhere
	appraises
	describes
	questions
	ships
	credits
	speaksOfSelf

	cueCount = iota
)

var cuePhrases = []struct {
	cue     cue
	phrases string
}{
	{smallPrint, "rights reserved, privacy policy, cookies, terms of, terms and, affiliate, commission, recaptcha, copyright, consent, disclaimer, trademarks, javascript, your browser"},
	{invites, "subscribe, newsletter, sign up, log in, sign in, follow us, contact us, share this, share on, your inbox, your email, get in touch, leave a, comments, thank you, went wrong, required fields"},
	{readOn, "read more, learn more, view all, see all, see more, shop now, show more, load more, skip to, back to, also read, click here, quick view, add to cart, add to bag, add to basket"},
	{leadsElsewhere, "related, may also, might also, more from, more like, recommended, similar, popular, latest, recent, recently, trending, read next, up next, about the author, customers also, table of contents, categories, tags, explore more, more articles, more stories, keep reading, bought together, complete the"},
	{appraises, "reviews, review, ratings, testimonials, verified, customers say"},
	{describes, "description, details, specifications, specs, features, overview, ingredients, materials, about this"},
	{questions, "faq, faqs, frequently asked, questions"},
	{ships, "shipping, delivery, returns, warranty, checkout, financing"},
	{credits, "min read, posted, published, updated, written by, photo by, credit, getty, courtesy"},
	{speaksOfSelf, "i, my"},
}

type phrase struct {
	text string
	cue  cue
}

// phrasesByWord lists the phrases that start with each word.
var phrasesByWord = sync.OnceValue(func() map[string][]phrase {
	index := make(map[string][]phrase, 128)
	for _, row := range cuePhrases {
		for text := range strings.SplitSeq(row.phrases, ", ") {
			first, _, _ := strings.Cut(text, " ")
			index[first] = append(index[first], phrase{text, row.cue})
		}
	}
	return index
})

// wording is what a line's words say about it.
type wording struct {
	cues      cue
	onSubject int // how many of its words are in the headline
	trailsOff bool
	hasPrice  bool
	isOneWord bool
}

// maxWording is how much of a line is read for its wording. Cues mean little in long paragraphs.
const maxWording = 400

type wordReader struct {
	subject map[string]bool
	lower   []byte
}

func newWordReader(subject string) wordReader {
	r := wordReader{subject: map[string]bool{}}
	for word := range strings.FieldsFuncSeq(strings.ToLower(subject), func(r rune) bool { return !dom.IsWordRune(r) }) {
		if len(word) > 3 {
			r.subject[word] = true
		}
	}
	return r
}

func (r *wordReader) read(text []byte) wording {
	text = bytes.TrimSpace(text)
	tail := text[max(0, len(text)-16):]
	w := wording{
		trailsOff: bytes.Contains(tail, []byte("...")) || bytes.Contains(tail, []byte("…")),
		hasPrice:  len(text) < 50 && bytes.ContainsAny(text, "$£€¥"),
		isOneWord: bytes.IndexByte(text, ' ') < 0 && len(text) > 0 && text[0] < 0x80,
	}
	r.lower = append(r.lower[:0], text[:min(len(text), maxWording)]...)
	for i, c := range r.lower {
		if 'A' <= c && c <= 'Z' {
			r.lower[i] = c + 'a' - 'A'
		} else if c < 'a' {
			r.lower[i] = ' '
		}
	}
	phrases := phrasesByWord()
	for rest := r.lower; len(rest) > 0; {
		word, after, _ := bytes.Cut(rest, []byte(" "))
		if len(word) > 3 && r.subject[string(word)] {
			w.onSubject++
		}
		if len(word) > 0 && len(text) <= maxWording {
			for _, p := range phrases[string(word)] {
				if len(rest) >= len(p.text) && string(rest[:len(p.text)]) == p.text {
					w.cues |= p.cue
				}
			}
		}
		rest = after
	}
	return w
}
