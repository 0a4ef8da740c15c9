package guard

import "strings"

// Markers stand in for text that exists only at run time. They are characters
// for private use, and so pass through the shell's expansions like any others.
const (
	unknownMark = "\U0010FFF0"
	fetchedMark = "\U0010FFF1"
	secretMark  = "\U0010FFF2"
	anyName     = "\U0010FFF3" // part of a path that find or git would list below a known folder

	// Each is two words, since a value outside quotes can split into more arguments.
	unknown = unknownMark + " " + unknownMark
	fetched = fetchedMark + " " + fetchedMark // comes from the network
	secret  = secretMark + " " + secretMark   // a credential

	// someWord stands for a number, a hash or a date: its value cannot matter.
	someWord = "1"
	// ownJob stands for $!, a process that this shell started.
	ownJob = "%1"

	markerPrefix = "\xf4\x8f\xbf" // the bytes with which every marker begins
)

func marked(text string) bool { return strings.Contains(text, markerPrefix) }

// isUnknown reports whether text has a part that could be anything.
func isUnknown(text string) bool {
	return marked(text) && strings.ContainsAny(text, unknownMark+fetchedMark+secretMark)
}

func holdsSecret(text string) bool { return strings.Contains(text, secretMark) }

func startsUnknown(text string) bool { return isUnknown(text[:min(len(text), len(unknownMark))]) }

// taint is the marker for a value that is made in some way from texts.
func taint(texts ...string) string {
	result := unknown
	for _, text := range texts {
		if holdsSecret(text) {
			return secret
		}
		if strings.Contains(text, fetchedMark) {
			result = fetched
		}
	}
	return result
}
