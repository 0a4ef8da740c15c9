package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// A tool or a script that the guard cannot see into is judged by the words that mean the same to nearly all of them.

var wordPattern = plain.Pattern(`[A-Z]*[a-z]+|[A-Z]+`)

// wordsOf splits a name in any style, such as db:reset or dbReset, into words in lower case.
func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(wordPattern().FindAllString(name, 100), " ")))
}

func anyInList(list string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return policy.InList(list, word) })
}

// checkConventions is for a command that may do more than its arguments show.
func (c *command) checkConventions() {
	// The first words say what it does, as in `npm run build` and `flutter create`.
	verbs := slices.Concat([]string{c.name}, c.Subcommands, c.Of(policy.Loose, policy.Task), c.Rest)
	verbs = verbs[:min(len(verbs), len(c.Subcommands)+2)]
	if len(c.Subcommands) == 0 && len(c.Of(policy.Loose)) > 0 && anyInList("publishing-verbs", verbs[1]) {
		c.noteReason(byPurpose, "publishes")
	}
	args := c.argv[1:]
	for i, arg := range args {
		flag, value, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(args) {
			value = args[i+1]
		}
		forces := flag == "--force" || flag == "-f" && !slices.Contains(c.Spellings, "-f="+value)
		switch {
		case !strings.HasPrefix(flag, "-"):
		case policy.InList("publishing-flags", flag):
			c.askFor("publishes")
		case strings.HasPrefix(flag, "--overwrite"), forces && anyInList("generators", verbs...):
			c.askFor("overwrites")
		case policy.InList("output-flags", flag) && value != "":
			c.replace(value, shell.Unknown)
		}
	}
	if anyInList("builds", verbs...) {
		return // to build for production touches no production system
	}
	names := append(c.Of(policy.Loose, policy.Task), c.name)
	for _, flag := range c.Spellings {
		names = append(names, flag[:strings.IndexByte(flag+"=", '=')])
	}
	for _, name := range names {
		c.checkProductionIn(name, byArgument)
	}
	// A rule for a command's words does not allow it in production, unless the rule has the variable too.
	level := alwaysAsk
	if c.allowed.namesVariables {
		level = byArgument
	}
	for _, variable := range c.scope.Exported() {
		c.checkProductionIn(c.scope.Value(variable), level)
	}
}

// checkProductionIn passes over source code and prose, which may be about production without touching it.
func (c *command) checkProductionIn(word string, level severity) {
	file, _, _ := strings.Cut(word, "::")
	isSource := word != c.name && (policy.InList("source-extensions", path.Ext(file)) || safefile.IsDir(absolute(c.dir, file)))
	if !isSource && !strings.Contains(word, " ") {
		c.checkProduction(path.Base(word), level)
	}
}

func (c *command) checkProduction(name string, level severity) {
	if strings.Contains(strings.ToLower(name), "pr") && anyInList("production", wordsOf(name)...) {
		c.insist(level, "names a production environment: "+shorten(name))
	}
}

// task judges an argument that may name a script, such as make's.
func (c *command) task(word string) {
	// A path is no task's name, unless it is what `go run` or `bazel run` runs.
	if name, value, ok := shell.CutAssignment(word); ok {
		c.Assign(name, value, c.scope, false)
	} else if !strings.Contains(word, "/") || len(c.argv) > 2 && c.argv[1] == "run" && c.argv[2] == word {
		c.checkTaskName(word[strings.LastIndexByte(word, '/')+1:])
	}
	c.loose(word)
}

// checkTaskName judges a script by its name, the only sign of what it does.
func (c *command) checkTaskName(name string) {
	// In assembleRelease and its kin, the word names a kind of build.
	words := wordsOf(name[:min(len(name), 1)] + strings.ReplaceAll(name[min(len(name), 1):], "Release", "Build"))
	isHarmless := len(words) == 0 || policy.InList("harmless-tasks", words[0]) && !slices.Contains(words, "and")
	if !isHarmless && anyInList("risky-tasks", append(words, strings.ToLower(name))...) {
		c.insist(byPurpose, "runs "+shorten(name)+", whose name says that it publishes or destroys something")
	}
}

// onlyLooksAtCloud reports whether a command such as `gcloud compute instances list` only reads, and no credential.
// These tools have thousands of commands, but all put a verb after the names of some groups.
func (c *command) onlyLooksAtCloud() bool {
	line := strings.ToLower(strings.Join(c.argv[1:], " "))
	if !c.Entry.Has(policy.Cloud) || shell.Marked(line) || anyInList("cloud-secrets", strings.Fields(line)...) {
		return false
	}
	for _, word := range c.Words() {
		// After a flag, a word may be that flag's value.
		if policy.InList("changing-verbs", word) || strings.HasPrefix(c.argv[slices.Index(c.argv, word)-1], "--") {
			return false
		}
		if policy.InList("looking-verbs", word) {
			return true
		}
	}
	return false
}
