package planner

import (
	"os/exec"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestAFailureAnywhereInAPipelineFailsTheCheck(t *testing.T) {
	testkit.Need(t, "bash")
	for line, passes := range map[string]bool{
		"false 2>&1 | tail -20":                                     false,
		"true | false | cat":                                        false,
		"false |& cat; true && false | cat # note":                  false,
		"{ seq 99999; false; } | head -1":                           false,
		"(false | cat) | cat":                                       false,
		"tail -f /none | head -1":                                   false,
		"set -e; { false; true; } | cat; true":                      false,
		"! { false; } | grep FAIL":                                  false,
		"seq 3 | while read n; do grep -q $n <<< 1 || exit 1; done": false,
		"echo a | grep -q b":                                        false,
		"! { echo FAIL; false; } | grep -q FAIL":                    false,
		"kill -PIPE $$ | cat":                                       false,

		"seq 1000000 | head -1":                                true,
		"seq 99999 | { head -1 | grep -q 1; cat >/dev/null; }": true,
		`sh -c 'echo $0 | grep -x sh'`:                         true,
		"seq 1000000 | cat | grep -q 5 && true":                true,
		"for i in $(seq 300000); do echo $i; done | grep -q 1": true,
		"false | cat || true":                                  true,
		"test \"$(echo 'a|b' | cut -d'|' -f2)\" = b":           true,
	} {
		argv, err := shellFor(line)
		if err == nil {
			err = exec.Command(argv[0], argv[1:]...).Run()
		}
		if (err == nil) != passes {
			t.Errorf("%s: %v\n%q", line, err, argv)
		}
	}
}
