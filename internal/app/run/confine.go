package run

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/app/hook"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
)

// forHooks is what the hooks of this run's agents are told.
func (r *runner) forHooks() hook.Run {
	run := hook.Run{Worktree: r.Worktree, Sign: r.folder().Path("hooks-ran")}
	if r.confinesCommands() {
		run.Script = r.folder().Path("confine.sh")
	}
	return run
}

// mark is in the environment of all that the run starts, and of nothing else.
func (r *runner) mark() string { return host.RunVariable + "=" + r.folder().Path("") }

// isConfined holds for an agent whose commands run in the sandbox.
func (r *runner) isConfined() bool { return r.Command == "" && !r.NoSandbox }

// confinesCommands holds for a host whose commands our hook puts in the sandbox. Our own agent does that itself.
func (r *runner) confinesCommands() bool { return r.driver.host != nil && !r.NoSandbox }

func (r *runner) ownPath() string {
	return filepath.Dir(r.self) + string(filepath.ListSeparator) + os.Getenv("PATH")
}

// writeScript writes what the hook puts before each command. It sets PATH, which a host's login shell may have lost.
func (r *runner) writeScript() error {
	argv := slices.Concat(
		[]string{"env", "PATH=" + r.ownPath(), r.self, "sandbox", "--network", "--read-only-git", "--"},
		[]string{"env"}, r.movedVariables(), []string{"bash", "-c"},
	)
	return r.folder().Write(filepath.Base(r.forHooks().Script), []byte("exec "+proc.Quote(argv...)+` "$1"`+"\n"))
}

// shown is an agent's action as the agent gave it.
func (r *runner) shown(action string) string {
	if _, command, isWrapped := strings.Cut(action, "confine.sh"); isWrapped {
		return strings.Trim(command, `'" `)
	}
	return strings.ReplaceAll(action, r.project.Root+string(filepath.Separator), "")
}

func (r *runner) hooksRan() bool { return r.driver.host == nil || safefile.Exists(r.forHooks().Sign) }

func (r *runner) noHooks() error {
	return fmt.Errorf("%s does not run devinify's hooks, which confine its commands. "+
		"See that its settings do not turn hooks off", r.Host)
}

// removeNewSettings keeps a host from starting on a hook or a server that an agent wrote. The
// sandbox protects those that exist, and can only name a new one.
func (r *runner) removeNewSettings(ctx context.Context) error {
	if !r.isConfined() {
		return nil
	}
	for _, name := range r.hostSettings() {
		// One that git has is from the base, or from the user.
		if slices.Contains(r.Settings, name) || worktree.Blob(ctx, filepath.Join(r.Worktree, name)) != "" {
			continue
		}
		if err := r.takeOut(ctx, name, "with which a host could run a program outside the sandbox"); err != nil {
			return err
		}
	}
	return nil
}

// hostSettings names those that exist, in the project and at the top of the worktree.
func (r *runner) hostSettings() (found []string) {
	for _, setting := range host.Protected() {
		for _, name := range r.atTopAndInProject(setting) {
			_ = fs.WalkDir(r.files.FS(), name, func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					found = append(found, name)
				}
				return nil
			})
		}
	}
	return found
}
