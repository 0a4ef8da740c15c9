package binaries

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// HomeDir is the folder in which the rules tell an agent to look for the tools.
func HomeDir() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home folder to install the tools in: name a folder with --bin-dir")
	}
	return filepath.Join(home, ".local", "bin"), nil
}

func defaultDir(own string) (string, error) {
	if onPath(own) && writable(own) {
		return own, nil
	}
	return HomeDir()
}

func onPath(dir string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool {
		return filepath.IsAbs(entry) && sameFile(entry, dir)
	})
}

// Advice says what still keeps a bare name from reaching the installed tool.
func (in *Installation) Advice() []string {
	var others []string
	needed := false
	for _, name := range Names {
		wanted := in.used[name]
		needed = needed || filepath.Dir(wanted) == in.Dir
		if found, err := exec.LookPath(name); err == nil && wanted != "" && !sameContent(found, wanted) {
			others = append(others, found)
		}
	}
	var advice []string
	if len(others) > 0 {
		advice = append(advice, fmt.Sprintf("PATH finds %s in place of ours. Put %s first on PATH.", strings.Join(others, ", "), in.Dir))
	}
	if needed && !onPath(in.Dir) {
		advice = append(advice, fmt.Sprintf("%s is not on PATH. %s", in.Dir, PathFix(in.Dir)))
	}
	return advice
}

// PathFix tells the user how to put dir on PATH, in the words of their shell.
func PathFix(dir string) string {
	if runtime.GOOS == "windows" {
		return "Run this in PowerShell, then restart the IDE:\n  [Environment]::SetEnvironmentVariable('Path', '" +
			strings.ReplaceAll(dir, "'", "''") + ";' + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')"
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(dir)
	if filepath.Base(os.Getenv("SHELL")) == "fish" {
		return "Run this, then restart the IDE:\n  fish_add_path \"" + quoted + `"`
	}
	return "Add this line to your shell's profile, then restart the IDE:\n  export PATH=\"" + quoted + `:$PATH"`
}
