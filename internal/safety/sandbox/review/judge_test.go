package review

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/testkit"
)

func newJudge(t *testing.T) *Judge {
	project := config.At(testkit.Tree(t, nil))
	return &Judge{Project: project, Paths: protect.For(project), Writable: func(path string) bool { return protect.Inside("/project", path) }}
}

func refuses(j *Judge, name, before, after string) bool {
	version := func(content string) file {
		if content == "" {
			return file{}
		}
		return file{Exists: true, Mode: 0o644, Content: []byte(content)}
	}
	_, refused := j.refuses(Site{Name: name, As: name}, name, version(before), version(after))
	return refused
}

func TestWhichChangesStand(t *testing.T) {
	const origin = "[remote \"origin\"]\nurl = https://git.example/a\n"
	j := newJudge(t)
	for _, c := range []struct {
		refused             bool
		name, before, after string
	}{
		{false, ".mcp.json", `{"a":1,"b":[2]}`, "{\r\n  \"b\": [2],\r\n  \"a\": 1\r\n}\r\n"},
		{true, ".mcp.json", `{"a":1}`, `{"a":1,"a":2}`},
		{true, ".mcp.json", `{"a":1}`, ""},
		{false, ".vscode/settings.json", "", `{"[go]": {"editor.tabSize": 8}, /* why */ "files.exclude": {"a": true},}`},
		{true, ".vscode/settings.json", "", `{"[go]": {"go.alternateTools": {}}}`},
		{true, ".vscode/settings.json", "", "{// a\r\"git.path\": \"x\"\n}"},
		{true, ".vscode/settings.json", "", `{"git.path": "x"`},
		{false, ".claude/skills/a/SKILL.md", "", "---\r\nname: a\r\ndescription: >\r\n  b\r\n---\r\nText"},
		{false, ".claude/agents/a.md", "---\ntools: Bash\n---\nOld", "---\ntools: Bash\n---\nNew"},
		{true, ".claude/agents/a.md", "", "---\n  hooks: x\n---\n"},
		{true, ".claude/commands/a.md", "", "Run !`date`"},
		{false, ".env", "", "OPENAI_API_KEY=a\nOPENAI_MODEL=b\nOPENAI_BASE_URL=\nAPI_BASE_URL=c\nNODE_ENV=test\n"},
		{true, ".env", "", "DEVINIFY-BROWSER: x\n"},
		{true, ".env", "", "https_proxy=x\n"},
		{true, ".env", "", "A_KEY=$(x)\n"},
		{false, ".git/config", origin, origin + "[branch \"a\"]\nremote = origin\nmerge = refs/heads/a\n"},
		{false, ".git/config", "", "[remote \"b\"]\nurl = /elsewhere/b.git\n"},
		{true, ".git/config", "", "[remote \"b\"]\nurl = /project/b.git\n"},
		{true, ".git/config", "", "[remote \"b\"]\nurl = ext::x\n"},
		{true, ".git/config", origin, "[remote \"origin\"]\nurl = https://git.example/b\n"},
		{true, ".git/config", origin, origin + "[remote \"fork\"]\nurl = https://git.example/b\n"},
		{true, ".git/config", origin, "[core]\n"},
		{false, ".git/config", origin, strings.Replace(origin, "origin", "upstream", 1)},
		{true, ".git/config", origin, strings.Replace(origin, "origin", "upstream", 1) + "[branch \"a\"]\nremote = origin\n"},
		{true, ".git/config", origin, origin + "[branch \"a\"]\nremote = folder\n"},
		{true, ".git/config", "", "[core] pager = x\n"},
		{true, ".git/config", "[a]\n[core]\npager = x\n", "[core]\n[a]\npager = x\n"},
	} {
		if refuses(j, c.name, c.before, c.after) != c.refused {
			t.Errorf("%+v", c)
		}
	}
}

// Whatever lines are added to a config, if the change stands then git itself sees no new program in it.
func TestGitAgreesWithOurReadingOfItsConfig(t *testing.T) {
	testkit.Need(t, "git")
	j := newJudge(t)
	original := []string{"[core]", "pager = less \\", "-R", "[user]", "name = a", "[alias]", "st = status"}
	lines := []string{"[core]", "[user]", "[alias]", "[color]", "[user] # [core]", `[user "a\"]"]`, "name = b", "name = b\\", "name = \"b", "name = b\rpager = x",
		"# a\\", "", "pager = x", "\"", "[user]\r", "email = a ; [core]"}
	programs := func(config string) string {
		cmd := exec.Command("git", "config", "-f", "-", "--get-regexp", `^(core\.pager|alias\.)`)
		cmd.Stdin = strings.NewReader(config)
		output, _ := cmd.Output()
		return string(output)
	}
	before := strings.Join(original, "\n") + "\n"
	want, stood := programs(before), 0
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		changed := slices.Clone(original)
		for range 1 + random.IntN(3) {
			changed = slices.Insert(changed, random.IntN(len(changed)+1), lines[random.IntN(len(lines))])
		}
		after := strings.Join(changed, "\n") + "\n"
		if refuses(j, ".git/config", before, after) {
			continue
		}
		stood++
		// Nothing at all means that git cannot read the file, and then it runs nothing.
		if got := programs(after); got != want && got != "" {
			t.Fatalf("%q stood, and git reads %q", after, got)
		}
	}
	if stood < 20 {
		t.Errorf("only %d changes stood", stood)
	}
}
