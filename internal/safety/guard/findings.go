package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// A severity says what it takes to set a finding aside.
type severity int

const (
	unrecognized severity = iota // no policy speaks of it: an allow rule or the model may
	byPurpose                    // it is the point of the command: an allow rule for its first words
	byArgument                   // it is due to a flag or a path: an allow rule for all its words
	alwaysAsk                    // only a person
	alwaysDeny                   // nobody
)

// A finding is a reason not to allow a line. The reason follows the command in a sentence.
type finding struct {
	severity        severity
	command, reason string
}

func (f finding) verdict() Verdict {
	verdict := Verdict{Decision: Ask, Reason: "`" + f.command + "` " + printable(f.reason), Command: f.command}
	if f.severity == alwaysDeny {
		verdict.Decision = Deny
	}
	return verdict
}

func (in *inspection) verdict() Verdict {
	if len(in.findings) == 0 {
		return Verdict{Decision: Allow, Reason: cmp.Or(in.allowedBecause, "it only reads, builds or works inside the project")}
	}
	return slices.MaxFunc(in.findings, func(a, b finding) int { return int(a.severity - b.severity) }).verdict()
}

func (in *inspection) onlyUnrecognized() bool {
	return !slices.ContainsFunc(in.findings, func(f finding) bool { return f.severity > unrecognized })
}

// finding words a finding against the command, and reports whether it stands in spite of the allow rules.
func (c *command) finding(level severity, reason string) (f finding, stands bool) {
	if c.allowed.waives(level) {
		c.allowedBecause = fmt.Sprintf("the rule %q allows it", c.allowed.rule)
		return finding{}, false
	}
	if c.wouldAllow.waives(level) {
		reason += fmt.Sprintf(". The project's rule %q would allow it once the user has run `devinify trust`", c.wouldAllow.rule)
	}
	return finding{level, shorten(strings.Join(c.argv[:min(len(c.argv), 30)], " ")), reason}, true
}

// note is for harm that a sandbox keeps within the project.
func (c *command) note(level severity, reason string) {
	if !c.disposable || level == alwaysDeny {
		c.insist(level, reason)
	}
}

// insist is for harm that no sandbox contains.
func (c *command) insist(level severity, reason string) {
	if f, stands := c.finding(level, reason); stands {
		c.findings = append(c.findings, f)
	}
}

// noteReason is note for one of the policy's reasons, or for none.
func (c *command) noteReason(level severity, name string) {
	if policy.InList("fixed", name) {
		level = max(level, alwaysAsk)
	}
	if name != "" && c.matters(name) {
		c.insist(level, policy.Reason(name))
	}
}

func (c *command) matters(reason string) bool {
	return !c.disposable || policy.InList("beyond-sandbox", reason)
}

// ask and askFor note the usual finding, which is due to an argument.
func (c *command) ask(reason string)  { c.note(byArgument, reason) }
func (c *command) askFor(name string) { c.noteReason(byArgument, name) }

// isKnown notes a value that the guard needs and cannot know, and otherwise reports true.
func (c *command) isKnown(value string) bool {
	if shell.IsUnknown(value) {
		c.note(alwaysAsk, "depends on a value that is known only at run time")
	}
	return !shell.IsUnknown(value)
}

// isKnownCode is isKnown for code that is about to run.
func (c *command) isKnownCode(code string) bool {
	if shell.IsFetched(code) {
		c.note(alwaysDeny, "runs code straight from the network. Save it, read it, and then run it")
	}
	return c.isKnown(code)
}

// shorten fits text into a message.
func shorten(text string) string {
	const most = 100
	return plain.Shorten(printable(text[:min(len(text), 8*most)]), most)
}

func printable(text string) string {
	isReordering := func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }
	return plain.OneLine(strings.Join(strings.FieldsFunc(shell.Unmarked(text), isReordering), " "))
}
