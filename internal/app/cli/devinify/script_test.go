package devinify_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestScripts(t *testing.T) { testkit.Scripts(t, testscript.Params{}) }
