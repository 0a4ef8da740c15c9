package guard

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// normalizeArguments rewrites the few argument forms that the policy's grammar cannot describe.
func normalizeArguments(program string, argv []string) []string {
	if len(argv) < 2 {
		return argv
	}
	switch program {
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		// +x is a flag too.
		argv = slices.Clone(argv)
		for i, arg := range argv {
			if flag, ok := strings.CutPrefix(arg, "+"); ok {
				argv[i] = "-" + flag
			}
		}
	case "kill":
		// After the signal, -1 is no flag: it is every process.
		if strings.HasPrefix(argv[1], "-") && argv[1] != "--" {
			end := 2
			if argv[1] == "-s" || argv[1] == "-n" {
				end = min(3, len(argv))
			}
			return slices.Concat(argv[:end], []string{"--"}, argv[end:])
		}
	case "cargo":
		if strings.HasPrefix(argv[1], "+") {
			return slices.Delete(slices.Clone(argv), 1, 2)
		}
	case "sed":
		// macOS wants an empty suffix after -i.
		if i := slices.Index(argv, "-i"); i > 0 && i+1 < len(argv) && argv[i+1] == "" {
			return slices.Delete(slices.Clone(argv), i+1, i+2)
		}
	case "jq":
		// These flags take a name and a value. The name is dropped.
		for i := len(argv) - 3; i > 0; i-- {
			if slices.Contains([]string{"--arg", "--argjson", "--slurpfile", "--rawfile"}, argv[i]) {
				argv = slices.Delete(slices.Clone(argv), i+1, i+2)
			}
		}
	case "tar":
		if !strings.HasPrefix(argv[1], "-") && !marked(argv[1]) {
			return dashedTar(argv)
		}
	}
	return argv
}

// dashedTar turns `tar xfC a.tar dir` into `tar -x -f a.tar -C dir`.
func dashedTar(argv []string) []string {
	dashed, rest := []string{argv[0]}, argv[2:]
	for _, letter := range argv[1] {
		dashed = append(dashed, "-"+string(letter))
		if strings.ContainsRune("fCTIF", letter) && len(rest) > 0 {
			dashed, rest = append(dashed, rest[0]), rest[1:]
		}
	}
	return append(dashed, rest...)
}

// conventions judges the words that mean the same to nearly every tool, whether or not its policy lists them.
func (c *call) conventions() {
	startsWithOperand := len(c.subcommands) == 0 && len(c.operands) > 0
	if startsWithOperand && policy.InList("publishing-verbs", c.operands[0].value) && c.operands[0].Role == policy.Arg {
		c.noteReason(askUnlessRule, "publishes")
	}
	args := c.argv[1:]
	for i, arg := range args {
		flag, value, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(args) {
			value = args[i+1]
		}
		switch {
		case !strings.HasPrefix(flag, "-"):
		case policy.InList("publishing-flags", flag):
			c.noteReason(askUnlessExactRule, "publishes")
		case policy.InList("output-flags", flag) && value != "":
			c.replace(value, unknown)
		}
	}
}

// onlyLooksAtCloud reports whether a command such as `gcloud compute instances list` only reads, and no credential.
// These tools have thousands of commands, but all put a verb after the names of some groups.
func (c *call) onlyLooksAtCloud() bool {
	if !c.entry.Has(policy.Cloud) {
		return false
	}
	isSecret := func(arg string) bool { return marked(arg) || policy.InList("cloud-secrets", strings.ToLower(arg)) }
	if slices.ContainsFunc(c.argv[1:], isSecret) {
		return false
	}
	isUnlistedFlag := func(arg string) bool {
		_, listed := findFlag(c.root.Flags, arg, true)
		return strings.HasPrefix(arg, "-") && !listed && !strings.Contains(arg, "=")
	}
	for _, word := range c.operandValues()[:min(len(c.operands), 6)] {
		// After an unlisted flag, a word may be that flag's value.
		if policy.InList("changing-verbs", word) || slices.ContainsFunc(c.argv[:slices.Index(c.argv, word)], isUnlistedFlag) {
			return false
		}
		if policy.InList("looking-verbs", word) {
			return true
		}
	}
	return false
}
