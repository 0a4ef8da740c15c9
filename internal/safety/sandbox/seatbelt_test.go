//go:build unix

package sandbox

import (
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// This checks what the profile says. Only macOS can check what it does, and the probe does that there.
func TestSeatbeltProfile(t *testing.T) {
	const name = `/a "b" (c)`
	home := testkit.Tree(t, map[string]string{name + "/.git/config": "", name + "/.env": "API_KEY=made-up", "temp/tmp.others/a": ""})
	t.Setenv("HOME", home)
	root := home + name
	j, err := newJail(request{setup: setup{Root: root, Store: testkit.Tree(t, nil)}}, true)
	testkit.Must(t, err)
	args := seatbeltArguments(j, home+"/temp")
	profile := args[len(args)-1]
	if strings.Contains(profile, home) || strings.Count(profile, "(") != strings.Count(profile, ")") || strings.Contains(profile, `"*:*"`) {
		t.Errorf("the profile holds a path, is unbalanced or opens the network:\n%s", profile)
	}
	last := 0
	for _, want := range []struct{ path, rule string }{
		{home, "deny file-read-data"}, {root, "allow file-write*"}, {root + "/.claude/settings.json", "deny file-write*"}, {root + "/.env", "deny file-read-data"},
		{root + "/.git/commondir", "deny file-write*"}, {root + "/.git/config", "deny file-write*"}, {root + "/.git/hooks", "deny file-write*"},
		{root + "/.mcp.json", "deny file-write*"}, {home + "/temp/tmp.others", "deny file-read-data file-write*"},
	} {
		i := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, "="+want.path) })
		parameter, _, _ := strings.Cut(args[max(i, 0)], "=")
		at := strings.Index(profile, "("+want.rule+` (subpath (param "`+parameter+`")))`)
		if at < last {
			t.Errorf("%s for %s is missing or out of order", want.rule, want.path)
		}
		last = at
	}
}
