package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// An access is what a confined command may do with a path and all below it.
// No access accepts a write and then drops it in silence.
type access int

const (
	readable  access = iota // what holds where nothing else is said
	writable                // and it cannot itself be renamed or removed
	hidden                  // an empty, read-only folder stands in its place
	replaced                // one of the project's own folders stands in its place
	blocked                 // it cannot be opened
	rewritten               // it reads as other content, and cannot be written
)

func (a access) conceals() bool { return a == hidden || a == replaced }

type rule struct {
	path    string
	access  access
	source  string // if replaced
	content []byte // if rewritten
}

// A jail is the file system and the environment that one command gets. Both kinds of sandbox are built from it.
type jail struct {
	request
	project *config.Project
	paths   *protect.Paths // a snapshot
	repo    repository

	// Seatbelt's rules go by name, so they hold for a file that is made or replaced later.
	// Bubblewrap's are mounts, which hold only for the file that is there at the start.
	byName bool

	rules        map[string]rule   // by path
	env          map[string]string // set on top of what is inherited
	gitSettings  [][2]string       // likewise
	environ      []string          // all that the command gets
	hiddenValues []string          // their names, for the user

	// How things stood at the start.
	protected   map[string]place
	ownSettings []string
	mayInit     bool                      // the root had no .git
	openEnv     map[string]safefile.Stamp // the .env files that had nothing to hide
}

func newJail(req request, byName bool) (*jail, error) {
	if err := req.makeFolders(); err != nil {
		return nil, err
	}
	project := config.At(req.Root)
	j := &jail{
		request: req, project: project, paths: protect.For(project).Snapshot(), byName: byName,
		rules: map[string]rule{}, env: map[string]string{},
		protected: map[string]place{}, openEnv: map[string]safefile.Stamp{},
	}
	j.hidePrivateFolders()
	j.set(j.Root, writable)
	if j.Writable != "" {
		j.set(j.Writable, writable)
	}
	if err := j.openRepository(); err != nil {
		return nil, err
	}
	j.showToolchains()
	j.provideCaches()
	j.protectSettings()
	j.protectRepository()
	j.hideSecrets()
	err := j.filterFixedFiles()
	j.environ = j.environment()
	return j, err
}

// ordered returns the rules with each folder ahead of what is in it.
func (j *jail) ordered() []rule {
	return slices.SortedFunc(maps.Values(j.rules), func(a, b rule) int { return strings.Compare(a.path, b.path) })
}

func (j *jail) set(path string, a access) { j.rules[path] = rule{path: path, access: a} }

func (j *jail) replace(path, source string) {
	j.rules[path] = rule{path: path, access: replaced, source: source}
}

func (j *jail) rewrite(path string, content []byte) {
	j.rules[path] = rule{path: path, access: rewritten, content: content}
}

// ruleFor finds the closest rule at or above path.
func (j *jail) ruleFor(path string) rule {
	r, found := j.rules[path]
	if parent := filepath.Dir(path); !found && parent != path {
		return j.ruleFor(parent)
	}
	return r
}

func (j *jail) accessTo(path string) access { return j.ruleFor(path).access }

func (j *jail) visible(path string) bool {
	a := j.accessTo(path)
	return a == readable || a == writable
}

// show makes a path readable if it is concealed.
func (j *jail) show(path string) {
	if j.accessTo(path).conceals() && safefile.Exists(path) && !j.holdsConcealed(path) && !j.paths.Secret(path) {
		j.set(path, readable)
	}
}

func (j *jail) holdsConcealed(dir string) bool {
	for path, r := range j.rules {
		if r.access.conceals() && protect.Inside(dir, path) {
			return true
		}
	}
	return false
}

// hidePrivateFolders hides the places where the user's files and most sockets are.
func (j *jail) hidePrivateFolders() {
	for dir, own := range map[string]string{"/tmp": "tmp", "/var/tmp": "var-tmp"} {
		if safefile.IsDir(dir) {
			j.replace(j.paths.Real(dir), j.state(own))
		}
	}
	if home := j.paths.Home; home != "/" && safefile.IsDir(home) {
		j.set(home, hidden)
	}
	for _, dir := range []string{"/run", "/var/run", "/mnt/wslg", os.TempDir(), os.Getenv("XDG_RUNTIME_DIR"), j.Store} {
		if filepath.IsAbs(dir) && safefile.IsDir(dir) {
			j.hide(j.paths.Real(dir))
		}
	}
	if j.Network {
		j.show(j.paths.Real("/etc/resolv.conf"))
	}
}

func (j *jail) hide(dir string) {
	if j.accessTo(dir) == readable && !protect.Inside(j.Root, dir) && dir != "/" {
		j.set(dir, hidden)
	}
}

// relative shortens a path in the project for a note.
func (j *jail) relative(path string) string { return strings.TrimPrefix(path, j.Root+"/") }
