package policy

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// readFlags reads an argument that starts with a dash. It returns that
// argument if the policy lacks it and it might take the next one as its value.
func (a *Args) readFlags(word string) (unlisted string) {
	name, value, hasValue := strings.Cut(word, "=")
	long := strings.HasPrefix(word, "--") || a.Program.Has(LongFlags)
	if f, ok := a.find(name); ok && (long || len(name) > 2) {
		a.take(f, name, value, hasValue)
		return ""
	}
	if !long {
		return a.readLetters(word)
	}
	// --no-dry-run takes back a flag that made the command harmless.
	if f, _ := a.find(strings.Replace(name, "--no-", "--", 1)); f.Waives || f.Recasts.Role != "" {
		a.Flags = append(a.Flags, Flag{Names: []string{name}, Reason: "negated"})
	}
	a.takeUnlisted(name, value)
	if hasValue || word == "--" {
		return ""
	}
	return word
}

// readLetters is readFlags for a group such as -rf.
func (a *Args) readLetters(word string) (unlisted string) {
	for i, letter := range word[1:] {
		name := "-" + string(letter)
		f, listed := a.find(name)
		switch {
		case listed && len(f.Values) > 0:
			a.take(f, name, strings.TrimPrefix(word[i+2:], "="), len(word) > i+2)
			return ""
		case listed:
			a.take(f, name, "", false)
			unlisted = ""
		case unicode.IsLetter(letter):
			a.takeUnlisted(name, "")
			unlisted = word
		case !unicode.IsDigit(letter):
			a.takeUnlisted(word[:i+1], strings.TrimPrefix(word[i+1:], "="))
			return ""
		}
	}
	return unlisted
}

// find also finds a risky flag by the start of its name, as getopt and git do.
func (a *Args) find(name string) (Flag, bool) {
	twoDashes := len(name) > 2 && name[1] == '-'
	for _, f := range a.known {
		if slices.Contains(f.Names, name) || twoDashes && len(name) > 3 && slices.Contains(f.Names, name[1:]) {
			return f, true
		}
	}
	abbreviates := func(full string) bool { return strings.HasPrefix(full, name) }
	for _, f := range a.known {
		if twoDashes && f.isRisky() && slices.ContainsFunc(f.Names, abbreviates) {
			f.Attached = true // whether it takes the next argument is a guess, so it takes none
			f.Reason = cmp.Or(f.Reason, "abbreviated")
			return f, true
		}
	}
	return Flag{}, false
}

func (f Flag) isRisky() bool {
	takes := func(role Role) bool { return slices.Contains(f.Values, Param{Role: role}) }
	return f.Reason != "" || f.Recasts.Role == Edit || f.Recasts.Role == Revert || takes(Write) || takes(Shell)
}

func (a *Args) take(f Flag, name, value string, hasValue bool) {
	if hasValue && len(f.Values) == 0 {
		f.Waives = false // as in --dry-run=false
	}
	synonyms := f.synonyms(name)
	a.Spellings = append(a.Spellings, synonyms...)
	a.Flags = append(a.Flags, f)
	for _, param := range f.Values {
		// An optional value may be an empty argument, as in macOS's `sed -i '' SCRIPT FILE`.
		if !hasValue && (len(a.words) == 0 || f.Attached && (a.words[0] != "" || len(a.words) < 3)) {
			return
		}
		if !hasValue {
			value = a.next()
		}
		hasValue = false
		for _, name := range synonyms {
			a.Spellings = append(a.Spellings, name+"="+value)
		}
		if param.Role.TakesRest() {
			a.takeRest(value, param)
			return
		}
		a.Values = append(a.Values, Arg{param, value})
	}
}

// synonyms returns name and those that mean the same. The policy lists a short name just ahead of its long one.
func (f Flag) synonyms(name string) []string {
	all := []string{name}
	for range 2 { // -R is --recursive, which is -r
		for i, long := range f.Names[1:] {
			short := f.Names[i]
			if len(short) == 2 && strings.HasPrefix(long, "--") && (slices.Contains(all, short) || slices.Contains(all, long)) {
				all = append(all, short, long)
			}
		}
	}
	return all
}

func (a *Args) takeUnlisted(name, value string) {
	a.Spellings = append(a.Spellings, name)
	switch {
	case a.Program.Has(StrictFlags) && name != "--":
		a.Doubtful = name
	case value != "" && a.Entry.Pure:
		a.Values = append(a.Values, Arg{Param{Role: Mention}, value})
	case value != "":
		a.Values = append(a.Values, Arg{Param{Role: Loose}, value})
	}
}
