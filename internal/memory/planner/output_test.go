package planner

import (
	"io"
	"testing"
)

// The lines are as the runners print them.
func TestARunOfNoTestsIsKnownByItsSummary(t *testing.T) {
	const goNone, cargoNone = "?   \ta/b\t[no test files]\n", "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 1 filtered out\n"
	for printed, none := range map[string]bool{
		goNone: true,
		"PASS\nok  \ta\t0.002s [no tests to run]":                           true,
		"no Go files in /p/e2e\nFAIL\t./e2e [setup failed]":                 true,
		"============ 2 skipped in 0.01s ============":                      true,
		"1 deselected in 0.00s":                                             true,
		"Ran 0 tests in 0.000s\n\nOK":                                       true,
		"# tests 1\n# pass 0\n# fail 0\n# skipped 1":                        true,
		"\x1b[34mℹ pass 0\x1b[39m\r\n":                                      true,
		"No tests found, exiting with code 0":                               true,
		"Test Suites: 1 passed, 1 total\nTests:       1 skipped, 1 total":   true,
		"a test:  Test Files  1 passed (1)\na test:   Tests  1 skipped (1)": true,
		cargoNone: true,
		"error: no test target named `more` in default-run packages": true,

		"":                                false,
		goNone + "FAIL\ta [setup failed]": false,
		"Built in 2s":                     false,
		goNone + "ok  \ta\t(cached)":      false,
		goNone + "FAIL\ta [build failed]": false,
		goNone + "ok  \ta\t0.1s\tcoverage: 50.0% of statements":           false,
		"app-1  | " + goNone + "app-1  | ok  \ta\t0.002s":                 false,
		"packages/a test: No test files found\npackages/b test: # pass 1": false,
		"1 passed, 2 skipped in 0.01s":                                    false,
		"Tests:       1 skipped, 1 passed, 2 total":                       false,
		"test result: ok. 1 passed; 0 failed\n" + cargoNone:               false,
	} {
		var o output
		if _, err := io.WriteString(&o, printed); err != nil || o.ranNoTests() != none {
			t.Errorf("%q: want %t, %v", printed, none, err)
		}
	}
}
