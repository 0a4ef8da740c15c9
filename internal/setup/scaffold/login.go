package scaffold

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

// Cursor starts each hook in a login shell, and some systems' profiles set PATH anew. The hook's
// line cannot look elsewhere, since it must begin with devinify in PowerShell and end with it in sh.

const loginTimeout = 10 * time.Second

// missingNotice is a hook that speaks only where the other hooks cannot start. It blocks nobody.
func missingNotice(bare string) string {
	notice := fmt.Sprintf("The hook `%s` cannot run, because the login shell does not find devinify. "+
		"So no lesson of this project is enforced. The user should know: if devinify is installed, `devinify doctor` gives the fix.", bare)
	return fmt.Sprintf(`if ! command -v devinify >/dev/null; then echo '{"additional_context":%q}'; fi`, notice)
}

// CheckLoginShell returns an error, with its fix, if devinify is on PATH and Cursor's hooks would not find it.
func CheckLoginShell(ctx context.Context, hosts []string) error {
	shell := os.Getenv("SHELL")
	program, err := exec.LookPath("devinify")
	if err != nil || shell == "" || runtime.GOOS == "windows" || !slices.Contains(hosts, host.Cursor) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if exec.CommandContext(ctx, shell, "-lc", "command -v devinify").Run() == nil || ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("the login shell %s drops devinify from PATH, so Cursor can run no hook and enforce no lesson.\n%s",
		shell, binaries.PathFix(filepath.Dir(program)))
}

// reachLoginShell links the tools into ~/.local/bin if the login shell lacks them, since the usual
// profiles add that folder. It returns notes for the user.
func (w *wanted) reachLoginShell(ctx context.Context) (notes []string) {
	if w.NoHooks && !w.guarded() || CheckLoginShell(ctx, w.Hosts) == nil {
		return nil
	}
	if dir, err := binaries.HomeDir(); err == nil && os.MkdirAll(dir, 0o777) == nil {
		for _, name := range binaries.Names {
			if program, err := exec.LookPath(name); err == nil && os.Symlink(program, filepath.Join(dir, name)) == nil {
				notes = []string{"Linked the tools into " + dir + ", for Cursor's hooks, which run in a login shell."}
			}
		}
	}
	if err := CheckLoginShell(ctx, w.Hosts); err != nil {
		notes = append(notes, "Warning: "+err.Error())
	}
	return notes
}
