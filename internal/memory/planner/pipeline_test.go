package planner

import (
	"os/exec"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestAFailureAnywhereInAPipelineFailsTheCheck(t *testing.T) {
	testkit.Need(t, "bash")
	for line, passes := range map[string]bool{
		"false 2>&1 | tail -20":                    false,
		"true | false | cat":                       false,
		"false | yes | head -1":                    false,
		"false |& cat; true && false | cat # note": false,
		"{ seq 99999; false; } | head -1":          false,
		"(false | cat) | cat":                      false,
		"yes | grep -q y && false":                 false,
		"sh -c 'false | cat'":                      false,
		`bash -c "false | cat" | cat`:              false,
		"bash -ec 'false | cat'":                   false,
		"timeout 60 sh -e -c 'false | cat'":        false,
		"tail -f /none | head -1":                  false,
		"set -e; { false; true; } | cat; true":     false,
		"echo a | grep -q b":                       false,
		"! { echo FAIL; false; } | grep -q FAIL":   false,
		"kill -PIPE $$ | cat":                      false,

		"yes | head -1":                                                true,
		"seq 1000000 | cat | grep -q 5 && true":                        true,
		"cat /dev/zero | head -c 1 >/dev/null":                         true,
		"sh -c 'yes | head -1' | cat":                                  true,
		"bash -ec 'yes | head -1; true'":                               true,
		"set -e; yes | head -1; true":                                  true,
		"while true; do echo y; sleep 0.05; done | cat | head -1":      true,
		"for i in $(seq 300000); do echo $i; done | grep -q 1":         true,
		"false | cat || true":                                          true,
		"! grep -s x /none | grep y":                                   true,
		"test \"$(echo 'a|b' | cut -d'|' -f2)\" = b":                   true,
		"for i in 1 2; do echo $i | cat; done | (read a; test $a = 1)": true,
	} {
		output, err := exec.Command("bash", "-c", strictPipelines(line)).CombinedOutput()
		if (err == nil) != passes {
			t.Errorf("%s: %v\n%s\n%.200s", line, err, strictPipelines(line), output)
		}
	}
}
