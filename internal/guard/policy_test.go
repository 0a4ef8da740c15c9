package guard

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/testkit"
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

func TestPolicyKnowsOurOwnFlags(t *testing.T) {
	user := testkit.NewUser(t, nil)
	g := sampleGuard(t, nil)
	flags, subcommands := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`), regexp.MustCompile(`(?m)^  (\w+) `)
	var visit func(argv ...string)
	visit = func(argv ...string) {
		help := user.OK(argv[0], append(slices.Clone(argv[1:]), "--help")...)
		_, listing, _ := strings.Cut(help, "Available Commands:")
		listing, _, _ = strings.Cut(listing, "\n\n")
		_, options, _ := strings.Cut(help, "\nFlags:")
		for _, flag := range flags.FindAllStringSubmatch(options, -1) {
			line := strings.Join(argv, " ") + " " + flag[1]
			if strings.Contains(g.Judge(t.Context(), line, ".").Reason, "guard does not know") {
				t.Errorf("add to policy/devinify.txt: %s", line)
			}
		}
		for _, name := range subcommands.FindAllStringSubmatch(listing, -1) {
			if line := strings.Join(argv, " ") + " " + name[1]; strings.Contains(g.Judge(t.Context(), line, ".").Reason, "not a subcommand") {
				t.Errorf("add to policy/devinify.txt: %s", line)
			}
			if name[1] != "completion" {
				visit(append(slices.Clone(argv), name[1])...)
			}
		}
	}
	for _, tool := range []string{"devinify", "web_scraper", "search_engine", "llm_api"} {
		visit(tool)
	}
}

// Every command of the policy gets odd arguments, which a fuzzer would take long to spell.
func TestOddArgumentsCrashNothing(t *testing.T) {
	g := sampleGuard(t, map[string]string{userConfig: "[guard]\nallow = ['git *']\ndeny = ['npm run x -f']"})
	random := rand.New(rand.NewPCG(1, 2))
	odd := strings.Fields(`'' - -- = -= @ : :: / . .. ~ * {} + \; $X "$X" $(ls) $(curl) $API_KEY a=b -é é file: x:// '"' '\' s/ '[' a@1 ./ <<<'' <(ls) |xargs`)
	for _, clause := range clauses() {
		e := &entry{}
		e.parse(clause.body)
		words := slices.Clone(odd)
		for _, f := range e.flags {
			words = append(words, f.names[0], f.names[0]+"=", f.names[len(f.names)-1])
		}
		for range 5 {
			var line []string
			for choices := range strings.FieldsSeq(clause.programs + " " + clause.subcommands) {
				names := strings.Split(choices, "|")
				line = append(line, names[random.IntN(len(names))])
			}
			for range random.IntN(5) {
				line = append(line, words[random.IntN(len(words))])
			}
			if verdict := g.Judge(t.Context(), strings.Join(line, " "), "."); strings.Contains(verdict.Reason, "could not follow") {
				t.Errorf("%s: %s", line, verdict.Reason)
			}
		}
	}
}
