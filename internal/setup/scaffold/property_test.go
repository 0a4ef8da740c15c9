package scaffold_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

var (
	markdownParts = []string{
		"# Title\n", "Plain words, 中文 and \xff.\n", "\n", "\n\n", "- a bullet\n", "```\n# Lessons\n<!-- devinify:end -->\n```\n",
		"# Lessons\n", "## lessons\n- Use pnpm\n", "## Cursor learned\n- Pin versions\n", "# Scratchpad\n", "### Scratchpad\n[ ] A step\n",
		"Title\n=====\n", "<!-- a comment -->\n", "trailing space  \n", "@AGENTS.md\n",
	}
	jsonTexts = []string{
		"", "{}\n", "{ }\n", "{\n}\n", "{\"hooks\":{}}\n", "{\"a\":1}\n", "// note\n{\n\t\"a\": [1, 2,], /* b */\n}\n// end\n",
		"{\n  \"hooks\": {\n    \"Stop\": [],\n    \"stop\": [{\"command\": \"mine\"}]\n  },\n  \"mcpServers\": {} // none\n}\n",
	}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// saved returns text as some editor might save it.
func saved(random *rand.Rand, text string) string {
	if random.IntN(3) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	if random.IntN(3) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if random.IntN(4) == 0 {
		text = "\ufeff" + text
	}
	return text
}

func randomFiles(random *rand.Rand) map[string]string {
	files := map[string]string{}
	for _, name := range []string{".cursorrules", ".windsurfrules", "AGENTS.md", "CLAUDE.md", "scratchpad.md", "notes.md", ".gitignore"} {
		var text strings.Builder
		for range random.IntN(5) {
			text.WriteString(pick(random, markdownParts))
		}
		if random.IntN(2) == 0 {
			files[name] = saved(random, text.String())
		}
	}
	for _, name := range []string{".cursor/hooks.json", ".claude/settings.json", ".gemini/settings.json", ".mcp.json", "opencode.json"} {
		if random.IntN(2) == 0 {
			files[name] = saved(random, pick(random, jsonTexts))
		}
	}
	if random.IntN(2) == 0 {
		files[".codex/config.toml"] = saved(random, "# mine\nmodel = \"m\"\n")
	}
	if random.IntN(4) == 0 {
		files[".devinify/config.toml"] = saved(random, pick(random, []string{"hosts = ['codex'] # ours\n", "[guard]\ndeny = ['x']\n"}))
	}
	return files
}

func randomFlags(random *rand.Rand) []string {
	flags := []string{"init"}
	for _, flag := range []string{
		"--mcp", "--guard", "--skills", "--planner", "--no-hooks", "--local-plan",
		"--hosts=" + pick(random, host.Names()) + "," + pick(random, host.Names()),
		"--plan-file=" + pick(random, []string{"plan.md", "docs/plan.md"}),
		"--lessons-file=" + pick(random, []string{"AGENTS.md", "notes.md", "docs/lessons.md"}),
	} {
		if random.IntN(3) == 0 {
			flags = append(flags, flag)
		}
	}
	return flags
}

func TestInitRepeatsAndUninstallRestoresAnyTree(t *testing.T) {
	tools := copyTools(t, binaries.Names...)
	seeds := uint64(50)
	if testing.Short() {
		seeds = 10
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			files := randomFiles(random)
			p := newProject(t, tools, files)
			testkit.Must(t, os.Mkdir(p.Path(".devin"), 0o755))
			before := snapshot(p.Dir)

			first := p.ok(randomFlags(random)...)
			for name, text := range files {
				if !strings.Contains(first.Stderr, "Moving") && strings.TrimSpace(text) != "" && name != ".devinify/config.toml" && !subsequence(text, p.read(name)) {
					t.Fatalf("%s lost bytes:\n%q\n%q", name, text, p.read(name))
				}
			}
			after := snapshot(p.Dir)
			if had, has := remembered(before), remembered(after); !maps.Equal(had, has) {
				t.Fatalf("the lessons were %v, and are %v", had, has)
			}
			p.ok("init")
			p.requireTree("after a second init", after)

			p.ok(randomFlags(random)...)
			p.ok("uninstall")
			p.requireTree("after uninstall", before)
		})
	}
}

// remembered collects the lessons of all files in a snapshot.
func remembered(tree map[string]string) map[string]bool {
	found := map[string]bool{}
	for name, described := range tree {
		if strings.Contains(filepath.ToSlash(name), config.HistoryDir) {
			continue
		}
		_, text, _ := strings.Cut(described, "\n")
		doc := document.Parse([]byte(text))
		for _, lesson := range doc.ReadLessons() {
			found[lesson.Text] = true
		}
	}
	return found
}

// subsequence reports whether whole is part with bytes added.
func subsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}

func TestAdditionsFollowTheFilesStyle(t *testing.T) {
	const mine = "\ufeff---\r\ntitle: x\r\n---\r\n# Lessons\r\n\r\n- Use pnpm"
	p := newProject(t, copyTools(t, binaries.Names...), map[string]string{".cursorrules": mine, "AGENTS.md": "```\nnever closed\n"})
	p.ok("init")
	rules := p.read(".cursorrules")
	if strings.Count(rules, "\n") != strings.Count(rules, "\r\n") ||
		!strings.HasPrefix(rules, "\ufeff---\r\ntitle: x\r\n---\r\n<!-- devinify:begin") || !strings.HasSuffix(rules, "- Use pnpm") {
		t.Errorf("the rules are %q", rules)
	}

	// A formatter's spacing is no edit.
	testkit.Write(t, p.Path(".windsurfrules"), strings.ReplaceAll(p.read(".windsurfrules"), ". Mark each", ".\nMark each"))
	if again := p.ok("init"); !strings.Contains(again.Stdout, "nothing changed") {
		t.Errorf("a second init said %q", again.Stdout)
	}

	testkit.Must(t, os.RemoveAll(p.Path(".devinify", "history")))
	p.ok("uninstall")
	if got := p.read(".cursorrules"); got != mine {
		t.Errorf("with no receipt, uninstall left %q", got)
	}
}

// Windows PowerShell's > writes UTF-16.
func TestUTF16GivesWhatUTF8Does(t *testing.T) {
	const mine = "\ufeffMine, 我的.\r\n\r\n# Scratchpad\r\n\r\n- [ ] A step\r\n"
	tools := copyTools(t, binaries.Names...)
	plain := newProject(t, tools, map[string]string{"AGENTS.md": mine})
	plain.ok("init", "--plan-file", "plan.md")
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encode := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
			testkit.Must(t, err)
			return encoded
		}
		p := newProject(t, tools, map[string]string{"AGENTS.md": encode(mine)})
		before := snapshot(p.Dir)
		if result := p.ok("init", "--plan-file", "plan.md"); !strings.Contains(result.Stderr, "AGENTS.md is UTF-16") {
			t.Errorf("init said %q", result.Stderr)
		}
		if p.read("AGENTS.md") != encode(plain.read("AGENTS.md")) || p.read("plan.md") != plain.read("plan.md") {
			t.Errorf("AGENTS.md is %q, and plan.md %q", p.read("AGENTS.md"), p.read("plan.md"))
		}
		p.ok("uninstall")
		p.requireTree("after uninstall", before)

		// Git would not read the line that --local-plan adds.
		testkit.Write(t, p.Path(".gitignore"), encode("\ufeffbin\r\n"))
		if result := p.devinify("init", "--local-plan"); result.Code != 1 || !strings.Contains(result.Stderr, ".gitignore: it is not UTF-8") {
			t.Errorf("got %+v", result)
		}
	}
}

func TestInitsAtOnceActAsOne(t *testing.T) {
	p := newProject(t, copyTools(t, binaries.Names...), map[string]string{"AGENTS.md": "Mine.\n"})
	before := snapshot(p.Dir)
	var running sync.WaitGroup
	for range 6 {
		running.Go(func() {
			if result := p.devinify("init"); result.Code != 0 {
				t.Errorf("got %+v", result)
			}
		})
	}
	running.Wait()
	p.ok("uninstall")
	_ = os.Remove(p.Path(".devinify")) // empty: the run that won may have found it made by another
	p.requireTree("after uninstall", before)
}
