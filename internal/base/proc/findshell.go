package proc

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// ShellProgram is a program that runs command lines.
type ShellProgram struct {
	Path       string
	PowerShell bool // else it is a POSIX shell
}

// FindShell returns bash where there is one, because that is the dialect that
// agents write and the guard reads. Failing that it is sh, or on Windows PowerShell.
func FindShell() ShellProgram {
	if runtime.GOOS == "windows" {
		return findWindowsShell()
	}
	if _, err := exec.LookPath("bash"); err == nil {
		return ShellProgram{Path: "bash"}
	}
	return ShellProgram{Path: "sh"}
}

// findWindowsShell never takes a bash.exe for being on PATH: that one
// is WSL's launcher, which would run the line in Linux, without the user's tools.
func findWindowsShell() ShellProgram {
	for _, folder := range gitFolders() {
		if path, err := exec.LookPath(filepath.Join(folder, "bin", "bash.exe")); err == nil && filepath.IsAbs(path) {
			return ShellProgram{Path: path}
		}
	}
	for _, name := range []string{"pwsh.exe", "powershell.exe"} {
		if path, err := exec.LookPath(name); err == nil && !isWineStub(path) {
			return ShellProgram{Path: path, PowerShell: true}
		}
	}
	return ShellProgram{Path: "pwsh.exe", PowerShell: true} // which fails to start, and says so
}

// isWineStub knows Wine's powershell.exe, which runs nothing and succeeds, so that every check would pass.
func isWineStub(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, 128)
	_, _ = io.ReadFull(file, header)
	return bytes.Contains(header, []byte("Wine "))
}

// gitFolders lists where Git for Windows may be installed.
func gitFolders() []string {
	var folders []string
	// git.exe is in cmd, bin or mingw64/bin.
	if git, err := exec.LookPath("git.exe"); err == nil {
		above := filepath.Dir(filepath.Dir(git))
		folders = append(folders, above, filepath.Dir(above))
		if strings.EqualFold(filepath.Base(filepath.Dir(git)), "shims") {
			folders = append(folders, filepath.Join(above, "apps", "git", "current")) // Scoop
		}
	}
	return append(folders, filepath.Join(os.Getenv("ProgramFiles"), "Git"), filepath.Join(os.Getenv("LOCALAPPDATA"), "Programs", "Git"))
}

// PowerShell's own exit code misses a program that fails inside a pipeline, and
// a test such as Test-Path that merely answers False. Its version 5 also takes
// text on a redirected stderr for a failure.
const (
	powerShellOpening = "& {\n"
	powerShellClosing = `
$script:succeeded = $? -or $Error[0].FullyQualifiedErrorId -like 'NativeCommandError*'
} | ForEach-Object { $script:last = $_; $_ } | Out-Default
if ($LASTEXITCODE) { exit $LASTEXITCODE }
if ($succeeded -eq $false -or ($last -is [bool] -and -not $last)) { exit 1 }`
)

// Argv returns the arguments that run a command line.
func (s ShellProgram) Argv(line string) []string {
	if !s.PowerShell {
		return []string{s.Path, "-c", line}
	}
	return []string{s.Path, "-NoProfile", "-NonInteractive", "-Command", powerShellOpening + line + powerShellClosing}
}
