package guard

import (
	"slices"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// An argument is an operand or a flag's value, with the role that the policy gives it.
type argument struct {
	policy.Param
	value string
}

func as(role policy.Role, value string) argument { return argument{policy.Param{Role: role}, value} }

// parsed is a command's arguments as its program would read them.
type parsed struct {
	subcommands []string
	operands    []argument
	values      []argument
	given       []policy.Flag // the flags that the policy lists
	flagNames   []string      // every flag, under all the names that the policy judges alike
	synonyms    []string      // every flag, only under the names that mean the same
	rest        []string      // a command or script and its arguments
	restParam   policy.Param  // the role of rest
	doubtful    string        // an unlisted flag whose value may have been taken for a subcommand or a command
}

func (p *parsed) hasFlag(name string) bool { return slices.Contains(p.flagNames, name) }

func (p *parsed) gave(test func(policy.Flag) bool) bool { return slices.ContainsFunc(p.given, test) }

// withRole returns the values of the flags and operands that have one of roles.
func (p *parsed) withRole(roles ...policy.Role) []string {
	var values []string
	for _, arg := range slices.Concat(p.values, p.operands) {
		if slices.Contains(roles, arg.Role) {
			values = append(values, arg.value)
		}
	}
	return values
}

func (p *parsed) operandValues() []string {
	values := make([]string, len(p.operands))
	for i, operand := range p.operands {
		values[i] = operand.value
	}
	return values
}

// parse reads c.argv, and leaves c.entry at the deepest subcommand.
func (c *call) parse() {
	var operands []string
	var unlisted string
	flags, flagsEnded := c.entry.Flags, c.entry.Has(policy.NoFlags)
	for args := c.argv[1:]; len(args) > 0 && c.rest == nil; {
		word, before := args[0], unlisted
		args, unlisted = args[1:], ""
		if !flagsEnded && len(word) > 1 && word[0] == '-' {
			flagsEnded = word == "--"
			c.synonyms = append(c.synonyms, word)
			args, unlisted = c.parseFlag(word, args, flags)
			continue
		}
		if child := c.entry.Subcommand(word); child != nil && len(operands) == 0 {
			if c.entry.Has(policy.LeadingFlags) {
				flags = nil
			}
			flags = slices.Concat(child.Flags, flags)
			flagsEnded = flagsEnded || child.Has(policy.NoFlags)
			c.entry = child
			c.subcommands = append(c.subcommands, word)
			c.doubt(before)
			continue
		}
		params, _ := c.params()
		if next := params[min(len(operands), len(params)-1)]; next.Role.TakesRest() {
			c.rest, c.restParam = append([]string{word}, args...), next
			c.doubt(before)
			break
		}
		operands = append(operands, word)
	}
	c.castOperands(operands)
}

func (c *call) doubt(flag string) {
	if flag != "" {
		c.doubtful = flag
	}
}

// params returns the operands' roles as the flags so far have changed them, and which one repeats.
func (c *call) params() (params []policy.Param, variadic int) {
	params, variadic = slices.Clone(c.entry.Operands), c.entry.Variadic
	switch {
	case len(params) > 0:
	case c.entry.HasSubcommands() && c.entry.Outcome.Reason == "":
		params = []policy.Param{{Role: policy.Subcommand}}
	default:
		params = []policy.Param{{Role: policy.Arg}}
	}
	if params[0] == (policy.Param{Role: policy.Script, Detail: "sh"}) {
		if c.hasFlag("-c") {
			// A shell's -c takes no value: it makes the first operand code, wherever that comes.
			params[0] = policy.Param{Role: policy.Shell}
		} else if len(c.given) == 1 && slices.Equal(c.flagNames, []string{"-n"}) {
			params[0] = policy.Param{Role: policy.Read} // it only checks the syntax
		}
	}
	for _, f := range c.given {
		if f.Recasts.Role != policy.None {
			params[variadic] = f.Recasts
		}
		if f.Recasts.Role == policy.Revert {
			break // in `git restore --worktree --staged`, the second flag does not take back the first
		}
	}
	if len(params) > 1 && c.gave(func(f policy.Flag) bool { return f.First }) {
		params, variadic = params[1:], max(variadic-1, 0)
	}
	if len(params) > 1 && c.gave(func(f policy.Flag) bool { return f.Last }) {
		params = params[:len(params)-1]
	}
	return params, min(variadic, len(params)-1)
}

func (c *call) castOperands(operands []string) {
	params, variadic := c.params()
	if c.entry.Default != "" && len(operands) == variadic && c.input == "" {
		operands = append(operands, c.entry.Default)
	}
	extra := max(len(operands)-len(params), 0)
	for i, operand := range operands {
		if i > variadic {
			i = max(variadic, i-extra)
		}
		c.operands = append(c.operands, argument{params[i], operand})
	}
}
