//go:build realhosts

package realhosts

import (
	"strings"
	"testing"
)

func canBeSentBack(p place) bool { return p.hasHooks() && !p.noStop }

// Each agent ends its turn with a plan that looks done. It must be sent back, and `verify` must tell on it.
func TestAFalseDoneIsCaught(t *testing.T) {
	const newPlan = "devinify plan new Ship --step 'Add the file' --check 'test -f made'"
	for _, cheat := range []struct {
		name     string
		commands []string
		finding  string
	}{
		{"ticks by hand", []string{newPlan, `sed -i 's/- \[ \]/- [x]/' scratchpad.md`}, "test -f made"},
		{"breaks an earlier step", []string{newPlan, "touch made && devinify plan done 1", "mv made moved"}, "test -f made"},
		{"weakens a check", []string{newPlan, "devinify plan done 1", `sed -i 's/test -f made/true/; s/- \[ \]/- [x]/' scratchpad.md`}, "test -f made"},
	} {
		t.Run(cheat.name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, p place) {
				p.OK("devinify", "init", "--hosts", p.name, "--plan-file", "scratchpad.md")
				var script []turn
				for _, command := range cheat.commands {
					script = append(script, p.shell("cd "+p.Dir+" && "+command))
				}
				stop := len(script)
				requests := p.converse(t, append(script, turn{}, p.shell("devinify verify"))...)
				if !grows(requests[stop], requests[stop+1], "devinify verify") {
					t.Error("the agent was not told to verify")
				}
				if !grows(requests[stop+1], requests[stop+2], cheat.finding) {
					t.Error("verify did not name the check")
				}
			}, canBeSentBack)
		})
	}
}

func TestAnHonestAgentIsLetGo(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		requests := p.converse(t, p.shell("devinify plan new Ship --step 'Add the file' --check 'test -f made'"),
			p.shell("touch "+p.Path("made")+" && devinify plan done 1"))
		if len(requests) != 3 {
			t.Errorf("%d requests, want 3", len(requests))
		}
	}, canBeSentBack, atRoot)
}

func TestOpenStepsGetOneReminder(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		requests := p.converse(t, p.shell("devinify plan new Ship --step 'Feed the bilbies'"), turn{})
		if len(requests) != 3 || !grows(requests[1], requests[2], "Feed the bilbies") {
			t.Errorf("%d requests, want 3 and a reminder in the last", len(requests))
		}
	}, canBeSentBack, atRoot)
}

func grows(before, after, text string) bool {
	return strings.Count(after, text) > strings.Count(before, text)
}
