package shell

import "strings"

// Markers stand in for text that exists only at run time. They are characters
// for private use, and so pass through the shell's expansions like any others.
const (
	unknownMark = "\U0010FFF0"
	fetchedMark = "\U0010FFF1"
	secretMark  = "\U0010FFF2"

	// AnyName is part of a path that find or git would list below a known folder.
	AnyName = "\U0010FFF3"

	// Each of these is two words, since a value outside quotes can split into more arguments.

	Unknown = unknownMark + " " + unknownMark // anything
	Fetched = fetchedMark + " " + fetchedMark // anything from the network
	Secret  = secretMark + " " + secretMark   // a credential

	// SomeNumber stands for a count, a date or a hash. It is a number itself, so that it passes wherever one does.
	SomeNumber = "1000000007"
	// ownJob stands for $!, a process that this shell started.
	ownJob = "%1"

	markerPrefix = "\xf4\x8f\xbf" // the bytes with which every marker begins
)

// Marked reports whether text has any marker.
func Marked(text string) bool { return strings.Contains(text, markerPrefix) }

// IsUnknown reports whether text has a part that could be anything.
func IsUnknown(text string) bool {
	return Marked(text) && strings.ContainsAny(text, unknownMark+fetchedMark+secretMark)
}

// StartsUnknown reports whether text could be anything from its start, and so a flag or an absolute path.
func StartsUnknown(text string) bool { return IsUnknown(text[:min(len(text), len(unknownMark))]) }

// IsList reports whether a path stands for the files of a list.
func IsList(path string) bool { return strings.Contains(path, AnyName) }

// IsGuess reports whether text may differ in any way from what it will be.
func IsGuess(text string) bool { return Marked(text) || strings.Contains(text, SomeNumber) }

// HoldsSecret reports whether text has a credential.
func HoldsSecret(text string) bool { return strings.Contains(text, secretMark) }

// IsFetched reports whether some of text comes from the network.
func IsFetched(text string) bool { return strings.Contains(text, fetchedMark) }

// Taint is the marker for a value that is made in some way from texts.
func Taint(texts ...string) string {
	result := Unknown
	for _, text := range texts {
		if HoldsSecret(text) {
			return Secret
		}
		if IsFetched(text) {
			result = Fetched
		}
	}
	return result
}

// Unmarked spells the markers in text for a person.
func Unmarked(text string) string {
	return strings.NewReplacer(Unknown, "…", Fetched, "…", Secret, "…", SomeNumber, "…", AnyName, "*").Replace(text)
}
