package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// parseFlag reads one argument that starts with a dash. It returns the
// arguments that remain, and the flag itself if it might take the next one.
func (c *call) parseFlag(word string, args []string, flags []policy.Flag) (remaining []string, unlisted string) {
	name, value, hasValue := strings.Cut(word, "=")
	long := strings.HasPrefix(word, "--") || c.root.Has(policy.LongFlags)
	if f, ok := findFlag(flags, name, long); ok && (long || len(name) > 2) {
		return c.takeFlag(f, name, value, hasValue, args), ""
	}
	// --no-dry-run takes back a flag that made the command harmless.
	if negated, ok := strings.CutPrefix(name, "--no-"); ok {
		if f, _ := findFlag(flags, "--"+negated, true); f.Waives || f.Recasts.Role != policy.None {
			c.given = append(c.given, policy.Flag{Outcome: policy.Outcome{Reason: "negated"}})
		}
	}
	if !long {
		return c.parseShortFlags(word, args, flags)
	}
	c.flagNames = append(c.flagNames, name)
	c.synonyms = append(c.synonyms, name)
	c.unlistedFlag(name, value)
	if hasValue || word == "--" {
		return args, ""
	}
	return args, word
}

// parseShortFlags is parseFlag for a group of letters, such as -rf.
func (c *call) parseShortFlags(word string, args []string, flags []policy.Flag) (remaining []string, unlisted string) {
	for i := 1; i < len(word); i++ {
		name, value := "-"+word[i:i+1], word[i+1:]
		f, ok := findFlag(flags, name, false)
		c.synonyms = append(c.synonyms, name)
		switch {
		case ok && f.Value.Role != policy.None:
			return c.takeFlag(f, name, strings.TrimPrefix(value, "="), value != "", args), ""
		case ok:
			c.takeFlag(f, name, "", false, nil)
			unlisted = ""
		case !isAlphanumeric(word[i]):
			c.unlistedFlag(word[:i+1], strings.TrimPrefix(word[i:], "="))
			c.unlistedFlag(word[i:min(i+len(unknownMark), len(word))], "")
			return args, ""
		case word[i] > '9':
			c.flagNames = append(c.flagNames, name)
			c.unlistedFlag(name, "")
			unlisted = word
		}
	}
	return args, unlisted
}

func isAlphanumeric(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }

// findFlag also finds a risky flag by the start of its name, as getopt and git do.
func findFlag(flags []policy.Flag, name string, long bool) (policy.Flag, bool) {
	twoDashes := len(name) > 2 && name[1] == '-'
	mayDropDash := long && twoDashes && len(name) > 3
	for _, f := range flags {
		if slices.Contains(f.Names, name) || mayDropDash && slices.Contains(f.Names, name[1:]) {
			return f, true
		}
	}
	abbreviates := func(full string) bool { return strings.HasPrefix(full, name) }
	for _, f := range flags {
		if twoDashes && isRisky(f) && slices.ContainsFunc(f.Names, abbreviates) {
			f.Attached = true // whether it takes the next argument is a guess, so it takes none
			f.Outcome.Reason = cmp.Or(f.Outcome.Reason, "abbreviated")
			return f, true
		}
	}
	return policy.Flag{}, false
}

func isRisky(f policy.Flag) bool {
	changesOperands := f.Recasts.Role == policy.Edit || f.Recasts.Role == policy.Revert
	return f.Outcome.Reason != "" || changesOperands || f.Value.Role == policy.Write || f.Value.Role == policy.Shell
}

func (c *call) takeFlag(f policy.Flag, name, value string, hasValue bool, args []string) []string {
	takesValue := f.Value.Role != policy.None
	if hasValue && !takesValue {
		f.Waives = false // as in --dry-run=false
	}
	synonyms := f.Synonyms(name)
	c.synonyms = append(c.synonyms, synonyms...)
	c.given = append(c.given, f)
	c.flagNames = append(c.flagNames, f.Names...)
	if !takesValue {
		return args
	}
	if !hasValue {
		if f.Attached || len(args) == 0 {
			return args
		}
		value, args = args[0], args[1:]
	}
	for _, name := range synonyms {
		c.synonyms = append(c.synonyms, name+"="+value)
	}
	if f.Value.Role.TakesRest() {
		c.rest, c.restParam = append([]string{value}, args...), f.Value
		return nil
	}
	c.values = append(c.values, argument{f.Value, value})
	return args
}

func (c *call) unlistedFlag(name, value string) {
	switch {
	case isUnknown(name):
		c.values = append(c.values, as(policy.Subcommand, name))
	case c.root.Has(policy.StrictFlags) && name != "--":
		c.doubtful = name
	case value != "" && c.entry.Pure:
		c.values = append(c.values, as(policy.Mention, value))
	case value != "":
		c.values = append(c.values, as(policy.Arg, value))
	}
}
