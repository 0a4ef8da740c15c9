package guard_test

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/safety/guard"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

func entryOf(clause policy.Clause) *policy.Entry {
	entry := new(policy.Entry)
	entry.Add(clause.Body)
	return entry
}

// Parsing checks no names, so that it costs little.
func TestEveryNameInThePolicyIsDefined(t *testing.T) {
	definitions := testkit.Read(t, "policy/roles.go")
	g := sampleGuard(t, nil)
	for _, clause := range policy.Clauses() {
		entry := entryOf(clause)
		params := append([]policy.Param{entry.Stdin}, entry.Operands...)
		names, reasons := []string{string(entry.Prints)}, []string{entry.Reason, entry.Alone}
		for _, trait := range entry.Traits {
			names = append(names, string(trait))
		}
		for _, f := range entry.Flags {
			params = append(append(params, f.Values...), f.Leads, f.Recasts)
			names, reasons = append(names, string(f.Prints)), append(reasons, f.Reason)
		}
		for _, param := range params {
			names = append(names, string(param.Role))
			if param.Role == policy.If || param.Role == policy.Unless || param.Role == policy.Refuse {
				reasons = append(reasons, param.Detail)
			}
			if param.Role != "" && !param.Role.TakesRest() && !g.Judges(param) {
				t.Errorf("%s %s: nothing judges the role %q", clause.Programs, clause.Subcommands, param.Role)
			}
		}
		for _, name := range names {
			if name != "" && !strings.Contains(definitions, strconv.Quote(name)) {
				t.Errorf("%s %s: roles.go has no %q", clause.Programs, clause.Subcommands, name)
			}
		}
		for _, name := range reasons {
			if name != "" && policy.Reason(name) == "" {
				t.Errorf("%s %s: there is no reason %q", clause.Programs, clause.Subcommands, name)
			}
		}
	}
}

var (
	helpFlags    = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--[\w-]+)`)
	helpCommands = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) `)
)

// realFlags returns the flags of a command of ours and of those below it, going by their help.
func realFlags(user *testkit.User, argv ...string) map[string][]string {
	help := user.OK(argv[0], append(slices.Clone(argv[1:]), "--help")...)
	_, commands, _ := strings.Cut(help, "Available Commands:")
	commands, _, _ = strings.Cut(commands, "\n\n")
	_, options, _ := strings.Cut(help, "\nFlags:")
	var flags []string
	for _, match := range helpFlags.FindAllStringSubmatch(options, -1) {
		flags = append(flags, strings.Fields(match[1]+" "+match[2])...)
	}
	all := map[string][]string{strings.Join(argv, " "): flags}
	for _, match := range helpCommands.FindAllStringSubmatch(commands, -1) {
		if match[1] != "completion" {
			maps.Copy(all, realFlags(user, append(slices.Clone(argv), match[1])...))
		}
	}
	return all
}

func TestPolicyAgreesWithOurOwnFlags(t *testing.T) {
	user := testkit.NewUser(t, nil)
	g := sampleGuard(t, nil)
	commands := map[string][]string{}
	for _, tool := range []string{"devinify", "web_scraper", "search_engine", "llm_api"} {
		maps.Copy(commands, realFlags(user, tool))
	}
	for command, flags := range commands {
		for _, flag := range flags {
			line := command + " " + flag
			if reason := g.Check(t.Context(), guard.Request{Line: line}).Reason; plain.ContainsAny(reason, "guard does not know", "guard knows") {
				t.Errorf("add to the tool's file in policy/: %s", line)
			}
		}
	}
	for _, clause := range policy.Clauses() {
		if _, ours := commands[strings.Split(clause.Programs, "|")[0]]; !ours {
			continue
		}
		// A clause's flags hold for the commands that it names and for those below them.
		names := regexp.MustCompile("^(" + strings.ReplaceAll(strings.TrimSpace(clause.Programs+" "+clause.Subcommands), " ", ") (") + ")( |$)")
		var existing []string
		for command, flags := range commands {
			if names.MatchString(command) {
				existing = append(existing, flags...)
			}
		}
		entry := entryOf(clause)
		for _, f := range entry.Flags {
			for _, name := range f.Names {
				if !slices.Contains(existing, name) {
					t.Errorf("remove from policy/: %s %s has no flag %s", clause.Programs, clause.Subcommands, name)
				}
			}
		}
	}
}

// Every command of the policy gets odd arguments, which a fuzzer would take long to spell.
func TestOddArgumentsCrashNothing(t *testing.T) {
	g := sampleGuard(t, map[string]string{userConfig: "[guard]\nallow = ['git *']\ndeny = ['npm run x -f']"})
	random := rand.New(rand.NewPCG(1, 2))
	odd := strings.Fields(`'' - -- = -= @ : :: / . .. ~ * {} + \; $X "$X" $(ls) $(curl) $API_KEY a=b -é é file: x:// '"' '\' s/ '[' a@1 ./ <<<'' <(ls) |xargs`)
	for _, clause := range policy.Clauses() {
		entry := entryOf(clause)
		words := slices.Clone(odd)
		for _, f := range entry.Flags {
			words = append(words, f.Names[0], f.Names[0]+"=", f.Names[len(f.Names)-1])
		}
		for range 5 {
			var line []string
			for choices := range strings.FieldsSeq(clause.Programs + " " + clause.Subcommands) {
				names := strings.Split(choices, "|")
				line = append(line, names[random.IntN(len(names))])
			}
			for range random.IntN(5) {
				line = append(line, words[random.IntN(len(words))])
			}
			if verdict := g.Check(t.Context(), guard.Request{Line: strings.Join(line, " "), Shell: shellOf(clause.Shell + ".txt")}); strings.Contains(verdict.Reason, "could not follow") {
				t.Errorf("%s: %s", line, verdict.Reason)
			}
		}
	}
}

func TestExportingAProvidersSettingAsks(t *testing.T) {
	g := sampleGuard(t, nil)
	for _, name := range append(llm.Variables(), "DASHSCOPE_BASE_URL") {
		expect(t, g, guard.Ask, "export "+name+"=x", name+"=x llm_api hi")
	}
	expect(t, g, guard.Allow, "OPENAI_BASE_URL=http://localhost:1 npm test")
}
