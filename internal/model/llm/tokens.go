package llm

import (
	"math/bits"
	"unicode"
)

// ImageTokens is about what an image costs.
const ImageTokens = 1500

// EstimateTokens guesses a text's length in tokens: four ASCII characters, or one of any other script.
func EstimateTokens(text string) int {
	quarters := 0
	for _, r := range text {
		quarters++
		if r > unicode.MaxASCII {
			quarters += 3
		}
	}
	return (quarters + 3) / 4
}

// EstimateTokens guesses what the message costs to send.
func (m Message) EstimateTokens() int {
	count := EstimateTokens(m.Text) + ImageTokens*len(m.Images)
	for _, call := range m.ToolCalls {
		count += EstimateTokens(call.Arguments)
	}
	return count
}

// EstimateTokens guesses the request's input tokens.
func (r Request) EstimateTokens() int {
	const perMessage = 4
	count := EstimateTokens(r.System)
	for _, message := range r.Messages {
		count += perMessage + message.EstimateTokens()
	}
	for _, tool := range r.Tools {
		count += EstimateTokens(tool.Description) + len(tool.Parameters)/4
	}
	if r.Schema != nil {
		count += len(r.Schema.raw) / 4
	}
	return count
}

// promptWasCut reports whether a server which says that it read this many tokens cannot have read the whole request.
// Some drop what does not fit their context, and say nothing.
func promptWasCut(request Request, read int) bool {
	const smallestContext = 2000
	if read < smallestContext {
		return false
	}
	words, ascii := countWords(request.System)
	for _, message := range request.Messages {
		moreWords, moreASCII := countWords(message.Text)
		words, ascii = words+moreWords, ascii+moreASCII
	}
	// A word takes a token at least. A count that is exactly a context's size needs less proof.
	isContextSize := bits.OnesCount(uint(read)) == 1
	return read < words*9/10 || isContextSize && read < ascii/4
}

// countWords counts words, in a way that no tokenizer goes below, and the ASCII characters other than repeats.
func countWords(text string) (words, ascii int) {
	const ideographsPerWord = 3
	inWord, ideographs := false, 0
	var previous rune
	for _, r := range text {
		isIdeograph := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		isWordPart := !isIdeograph && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '\'')
		switch {
		case isIdeograph:
			ideographs++
		case isWordPart && !inWord:
			words++
		}
		if r <= unicode.MaxASCII && r != previous {
			ascii++
		}
		inWord, previous = isWordPart, r
	}
	return words + ideographs/ideographsPerWord, ascii
}
