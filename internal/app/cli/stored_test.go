//go:build linux

package cli_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

// Each release adds a transcript to testdata, with the files that it wrote.
func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, testscript.Params{Setup: func(env *testscript.Env) error {
		env.Vars = append(env.Vars, llmtest.Start(t).Env()...)
		env.Setenv("MODEL_NAME", llmtest.Model)
		return nil
	}})
}
