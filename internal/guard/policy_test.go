package guard

import (
	"strings"
	"testing"
)

// Each role and kind of output in the policy is tried, since an unknown one panics.
func TestPolicyIsWellFormed(t *testing.T) {
	g := sampleGuard(t, nil)
	for _, clause := range clauses() {
		if strings.ContainsAny(clause.programs[:1], "!%") {
			continue
		}
		e := &entry{}
		e.parse(clause.body)
		roles, kinds := e.roles, []string{e.prints}
		reasons := []string{e.outcome.reason, e.option("alone")}
		for _, f := range e.flags {
			roles, kinds, reasons = append(roles, f.role, f.recasts), append(kinds, f.prints), append(reasons, f.outcome.reason)
		}
		c := &call{trial: newTrial(g, ""), argv: []string{"x"}, scope: &scope{dirs: []string{g.paths.Root}}, dir: g.paths.Root, root: e, entry: e}
		c.operands = []argument{{"any", "x"}}
		for _, role := range append(roles, e.option("stdin")) {
			kind, detail, _ := strings.Cut(role, ":")
			if kind == "if" || kind == "unless" || kind == "refuse" {
				reasons = append(reasons, detail)
			}
			if role != "" && !takesRest(role) {
				c.apply(role, "x")
			}
		}
		for _, e.prints = range kinds {
			c.printed()
		}
		for _, reason := range reasons {
			if reason != "" && listed("!"+reason) == "" {
				t.Errorf("%s %s: the reason %q has no wording", clause.programs, clause.subcommands, reason)
			}
		}
	}
}
