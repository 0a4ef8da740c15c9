//go:build unix

package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestWindowsGetsGitsBashAndNeverWSLs(t *testing.T) {
	disk := t.TempDir()
	install := func(name string) string {
		path := filepath.Join(disk, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
	t.Setenv("PATH", filepath.Join(disk, "Windows/System32")+":"+filepath.Join(disk, "Tools/Git/cmd"))
	t.Setenv("ProgramFiles", filepath.Join(disk, "Programs"))
	expect := func(want ShellProgram) {
		t.Helper()
		if got := findWindowsShell(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	install("Windows/System32/bash.exe")
	powerShell := install("Windows/System32/powershell.exe")
	expect(ShellProgram{powerShell, true})
	if err := os.WriteFile(powerShell, []byte("MZ Wine builtin DLL"), 0o755); err != nil {
		t.Fatal(err)
	}
	expect(ShellProgram{"pwsh.exe", true})
	expect(ShellProgram{install("Windows/System32/pwsh.exe"), true})
	expect(ShellProgram{Path: install("Programs/Git/bin/bash.exe")})
	install("Tools/Git/cmd/git.exe")
	expect(ShellProgram{Path: install("Tools/Git/bin/bash.exe")})
}

func TestALineThatFailsInPowerShellFails(t *testing.T) {
	path, err := exec.LookPath("pwsh")
	if err != nil {
		t.Skip("PowerShell is not installed")
	}
	for line, passes := range map[string]bool{
		`sh -c "echo text >&2" 2>&1 # a comment`: true,
		"Test-Path /":                            true,
		"Test-Path /missing":                     false,
		"Get-Item /missing":                      false,
		"sh -c true; no-such-program":            false,
		"sh -c 'exit 3' | Select-Object -Last 2": false,
		"exit 4":                                 false,
		"echo 'never closed":                     false,
	} {
		argv := ShellProgram{path, true}.Argv(line)
		if output, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput(); (err == nil) != passes {
			t.Errorf("%s: %v\n%s", line, err, output)
		}
	}
}
