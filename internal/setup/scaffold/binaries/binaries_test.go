//go:build unix

package binaries_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

// install runs init with a folder that has the programs given, each as what follows devinify's own bytes.
// It returns the tools that are then links.
func install(t *testing.T, programs map[string]string) (links []string) {
	t.Parallel()
	dir, current := testkit.Tree(t, nil), testkit.Read(t, testkit.Binary(t, "devinify"))
	for name, extra := range programs {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(current+extra), 0o755))
	}
	testkit.NewUser(t, nil).OK("devinify", "init", "--bin-dir", dir)
	for _, name := range binaries.Names {
		if target, _ := os.Readlink(filepath.Join(dir, name)); target == "devinify" {
			links = append(links, name)
		}
	}
	return links
}

func TestAnUpgradeTurnsASeparateToolIntoALink(t *testing.T) {
	if links := install(t, map[string]string{"devinify": "earlier", "llm_api": "earlier"}); len(links) != 3 {
		t.Errorf("the links are %q", links)
	}
}

func TestAToolThatWasBuiltWithDevinifyStays(t *testing.T) {
	links := install(t, map[string]string{"devinify": "", "llm_api": "its own build"})
	if len(links) != 2 || links[1] != "search_engine" {
		t.Errorf("the links are %q", links)
	}
}
