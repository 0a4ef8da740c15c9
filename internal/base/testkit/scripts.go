package testkit

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs each transcript of params.Dir (testdata by default) with a
// User's environment. To testscript's commands it adds
//
//	exits CODE PROGRAM ARGS...   run the program and require that exit code
//	need PROGRAM                 skip, or fail in CI, if it is not installed
func Scripts(t *testing.T, params testscript.Params) {
	t.Helper()
	BinDir(t)
	if params.Dir == "" && params.Files == nil {
		params.Dir = "testdata"
	}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		test := env.T().(testing.TB)
		env.Values[testKey{}] = test
		env.Vars = append(env.Vars, environment(test, Tree(test, nil))...)
		if setup == nil {
			return nil
		}
		return setup(env)
	}
	if params.Cmds == nil {
		params.Cmds = map[string]func(*testscript.TestScript, bool, []string){}
	}
	params.Cmds["exits"] = exits
	params.Cmds["need"] = func(ts *testscript.TestScript, _ bool, args []string) {
		Need(ts.Value(testKey{}).(testing.TB), args...)
	}
	testscript.Run(t, params)
}

type testKey struct{}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
