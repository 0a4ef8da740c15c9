package guard

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// A call is one command with its arguments expanded.
type call struct {
	*evaluation
	argv     []string
	scope    *scope
	dir      string // where it works, which a flag such as git's -C can change
	input    string
	indirect bool // it may run later, elsewhere or with more arguments than the line shows

	root, entry *policy.Entry // the program's policy, and its subcommand's
	parsed
	recorded            *invocation
	allowed, wouldAllow ruleMatch // among the rules that count, and among those that await trust
	output              string    // of the command or script that it wraps
}

func (e *evaluation) newCall(argv []string, s *scope, input string) *call {
	return &call{evaluation: e, argv: argv, scope: s, dir: s.dirs[0], input: input, indirect: e.wrapped > 0}
}

func (e *evaluation) simple(node *syntax.CallExpr, s *scope, input string) result {
	x := e.expander(s, input)
	argv := x.fields(node.Args)
	s = x.scope
	for _, assignment := range node.Assigns {
		x.assignment(assignment, len(argv) > 0)
	}
	if len(argv) == 0 {
		return ends(x.scope, "")
	}
	var r result
	if f := e.functions[argv[0]]; f != nil {
		r = e.callFunction(f, argv, x.scope, input)
	} else {
		r = e.run(argv, x.scope, input)
	}
	// Variables set ahead of a command are for that command alone.
	for _, assignment := range node.Assigns {
		r.ok = r.ok.restored(assignment.Name.Value, s)
		r.failed = r.failed.restored(assignment.Name.Value, s)
	}
	return r
}

func (e *evaluation) run(argv []string, s *scope, input string) result {
	defer e.ascend()
	if len(argv) == 0 || !e.descend() || !e.spend(len(argv)) {
		return ends(s, unknown)
	}
	c := e.newCall(argv, s, input)
	name := programName(argv[0])
	c.root = e.program(name)
	if c.root != nil {
		c.entry = c.root
		c.argv = normalizeArguments(name, argv)
		c.parse()
	}
	c.applyRules()
	defer func(outer *invocation) { e.wrapper = outer }(e.wrapper)
	e.wrapper = c.recorded
	if name != "test" && name != "[" && slices.ContainsFunc(argv, holdsSecret) {
		c.note(askUnlessExactRule, "is given a credential")
	}
	if isUnknown(argv[0]) || marked(name) {
		c.needsCode(argv[0])
		return ends(s, taint(input))
	}
	if c.root == nil || c.onlySharesName() {
		c.unlistedProgram()
		return ends(s, taint(input, c.output))
	}
	if c.asksForHelp() {
		return ends(s, unknown)
	}
	if r, ok := c.builtin(name); ok {
		return r
	}
	c.judge()
	c.followStash()
	return ends(s, c.printed())
}

// followStash notes when files may appear that the guard has not seen. What the line itself stashed, it has.
func (c *call) followStash() {
	switch {
	case c.entry.Has(policy.Unstashes):
		c.unstashed = c.unstashed || !c.stashed || len(c.operands) > 0
		c.stashed = false
	case c.entry.Has(policy.Stashes):
		c.stashed = true
	}
}

// judge applies the policy to a parsed call.
func (c *call) judge() {
	for _, dir := range c.withRole(policy.Dir) {
		c.dir = c.absolute(dir)
	}
	if isUnknown(c.dir) {
		c.dir = unknown
	}
	c.scope = c.scope.in(c.dir)
	if !c.gave(func(f policy.Flag) bool { return f.Waives }) && !c.onlyLooksAtCloud() {
		c.outcome(askUnlessRule, c.entry.Outcome)
	}
	for _, f := range c.given {
		c.outcome(askUnlessExactRule, f.Outcome)
	}
	if c.root.Has(policy.OurTool) {
		c.passedSettings()
	}
	c.judgeArguments()
	switch programName(c.argv[0]) {
	case "tar":
		c.tar()
	case "unzip":
		c.unzip()
	}
	if !c.entry.Pure {
		c.conventions()
		c.write(".")
	}
}

func (c *call) judgeArguments() {
	// An unlisted flag, such as npx's --workspace, may choose another folder.
	if !c.entry.Has(policy.Direct) || len(c.withRole(policy.Mention)) > 0 {
		c.wrapped++
		defer func() { c.wrapped-- }()
	}
	if c.entry.Has(policy.Confines) && !c.confined {
		c.confined = true
		defer func() { c.confined = false }()
	}
	for _, arg := range c.values {
		if arg.Role == policy.Shell && c.root.Has(policy.OurTool) {
			c.applyDeferred(arg) // a plan's check
		} else {
			c.apply(arg)
		}
	}
	for _, arg := range c.operands {
		judgesUnknown := slices.Contains([]policy.Role{policy.Any, policy.Code, policy.CodeFile, policy.Shell}, arg.Role)
		if startsUnknown(arg.value) && !judgesUnknown {
			c.needsValue() // it could be any flag
		}
		c.apply(arg)
	}
	if c.doubtful != "" && !c.restIsFile() {
		c.note(unrecognized, fmt.Sprintf("has a flag, %s, that the guard does not know", shorten(c.doubtful)))
	}
	stdin := c.entry.Stdin
	switch {
	case c.rest != nil:
		c.applyRest()
	case stdin.Role != policy.None && c.input != "" && len(c.withRole(stdin.Role, policy.PatchFile, policy.SQLFile)) == 0:
		c.apply(argument{stdin, c.input})
	case c.entry.Alone != "" && len(c.operands) == 0 && len(c.withRole(policy.Read)) == 0:
		c.noteReason(askUnlessExactRule, c.entry.Alone)
	}
}

func (c *call) applyDeferred(arg argument) {
	c.deferred++
	c.apply(arg)
	c.deferred--
}

func (c *call) outcome(level severity, o policy.Outcome) {
	if o.Denies {
		level = alwaysDeny
	}
	c.noteReason(level, o.Reason)
}

// noteReason is note for one of the policy's reasons, or for none.
func (c *call) noteReason(level severity, name string) {
	if name == "" {
		return
	}
	if policy.InList("fixed", name) {
		level = max(level, alwaysAsk)
	}
	c.note(level, policy.Reason(name))
}

// note records a finding against the call, unless an allow rule waives it.
func (c *call) note(level severity, reason string) {
	if f, stands := c.finding(level, reason); stands {
		c.findings = append(c.findings, f)
	}
}

func (c *call) finding(level severity, reason string) (f finding, stands bool) {
	if c.allowed.waives(level) {
		c.allowedBecause = fmt.Sprintf("the rule %q allows it", c.allowed.rule)
		return finding{}, false
	}
	if c.wouldAllow.waives(level) {
		reason += fmt.Sprintf(". The project's rule %q would allow it once the user has run `devinify trust`", c.wouldAllow.rule)
	}
	return finding{level, c.text(), reason}, true
}

// text is the call as a message quotes it.
func (c *call) text() string { return shorten(strings.Join(c.argv[:min(len(c.argv), 30)], " ")) }

// needsValue notes a value that the guard needs and cannot know.
func (c *call) needsValue() {
	c.note(alwaysAsk, "depends on a value that is known only at run time")
}

// needsCode is needsValue for code that is about to run.
func (c *call) needsCode(code string) {
	if strings.Contains(code, fetchedMark) {
		c.note(alwaysDeny, "runs code straight from the network. Save it, read it, and then run it")
	}
	c.needsValue()
}
