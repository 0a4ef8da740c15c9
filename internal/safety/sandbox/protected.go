package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// These run nothing until git's config names them, and protectRepository sees to that case.
var hookFolders = []string{".husky/", ".githooks/"}

// The settings that devinify itself takes a program, or the host for a key, from start with one of these.
const ownSettingPrefixes = `DEVINIFY_ CURSOR_AGENT_ SEARXNG_ LOCAL_LLM_ OPENAI_ AZURE_OPENAI_ ANTHROPIC_ GEMINI_
	DEEPSEEK_ SILICONFLOW_ DASHSCOPE_ OPENROUTER_`

func (j *jail) protectSettings() {
	for _, name := range protect.Settings() {
		if !slices.Contains(hookFolders, name) {
			j.protect(filepath.Join(j.Root, name))
		}
	}
	if dir, err := config.UserPath(); err == nil {
		j.protect(dir)
		j.show(j.paths.Real(dir))
	}
	j.ownSettings = j.readOwnSettings()
}

// A place is where a name leads.
type place struct {
	path   string
	exists bool
}

func placeOf(paths *protect.Paths, name string) place {
	_, err := os.Stat(name)
	return place{paths.Real(name), err == nil || os.IsPermission(err)}
}

// protect makes a file read-only. No mount can cover a link or a missing file, so checkPlanted looks again.
func (j *jail) protect(name string) {
	at := placeOf(j.paths, name)
	if j.accessTo(name) == writable || j.accessTo(at.path) == writable {
		j.protected[name] = at
	}
	if at.exists || j.byName {
		j.makeReadOnly(at.path)
	}
}

func (j *jail) makeReadOnly(path string) {
	if j.accessTo(path) == writable && path != j.Root && path != j.repo.common {
		j.pinFolders(filepath.Dir(path))
		j.set(path, readable)
	}
}

// pinFolders keeps dir, and the folders above it, from being renamed or removed.
func (j *jail) pinFolders(dir string) {
	for ; j.accessTo(filepath.Dir(dir)) == writable; dir = filepath.Dir(dir) {
		if safefile.IsDir(dir) {
			j.set(dir, writable)
		}
	}
}

// checkPlanted names what is new since the start, or leads elsewhere now, and could make git or a host run a program.
func (j *jail) checkPlanted() error {
	var names []string
	paths := j.paths.Snapshot()
	for name, before := range j.protected {
		if placeOf(paths, name) != before {
			names = append(names, j.relative(name))
		}
	}
	for _, setting := range j.readOwnSettings() {
		if !slices.Contains(j.ownSettings, setting) {
			name, _, _ := strings.Cut(setting, "=")
			names = append(names, name)
		}
	}
	if j.mayInit {
		names = append(names, j.plantedInNewRepository()...)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return fmt.Errorf("these are new or changed, and can make git or a host run a program outside the sandbox: %s. "+
		"They were left in place. If they are not your own, read them before you go on", strings.Join(names, ", "))
}

// readOwnSettings lists devinify's own settings in the project's .env files, each as "NAME in FILE=value".
func (j *jail) readOwnSettings() (settings []string) {
	for _, file := range []string{".env", ".env.local"} {
		values, _ := config.ReadEnvFile(filepath.Join(j.Root, file))
		for name, value := range values {
			hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
			if value != "" && config.NeedsTrust(name) && slices.ContainsFunc(strings.Fields(ownSettingPrefixes), hasPrefix) {
				settings = append(settings, name+" in "+file+"="+value)
			}
		}
	}
	return settings
}
