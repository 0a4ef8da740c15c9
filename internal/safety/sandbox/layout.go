package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/sandbox/review"
)

// An access is what a confined command may do with a path and all below it.
// No access accepts a write and then drops it in silence.
type access int

const (
	readable  access = iota // what holds where nothing else is said
	writable                // and it cannot itself be renamed or removed
	reviewed                // a private copy stands in its place, and its changes are reviewed
	hidden                  // an empty, read-only folder stands in its place
	replaced                // one of the project's own folders stands in its place
	blocked                 // it cannot be opened
	rewritten               // it reads as other content, and cannot be written
)

type rule struct {
	path    string
	access  access
	source  string // if reviewed or replaced
	content []byte // if rewritten
}

// A layout is the file system and the environment that one command gets. Both kinds of sandbox are built from it.
type layout struct {
	project *config.Project
	paths   *protect.Paths // a snapshot
	dirs    projectDirs
	network bool
	repo    repository

	// Seatbelt cannot mount a copy, and a process there can outlive its watcher. It can refuse
	// a write to a path that does not exist, so on macOS protected files are simply read-only.
	canReview bool

	rules        []rule
	watched      []review.Site
	copied       []review.Site
	env          map[string]string // set on top of what is inherited
	gitSettings  [][2]string       // likewise
	hiddenValues []string          // their names, for the user
	hooksNote    sync.Once
}

func layOut(req request) (*layout, error) {
	dirs, err := makeProjectDirs(req.Store, req.Root)
	if err != nil {
		return nil, err
	}
	project := config.At(req.Root)
	l := &layout{project: project, paths: protect.For(project).Snapshot(), dirs: dirs, network: req.Network, env: map[string]string{}}
	l.canReview = runtime.GOOS == "linux"
	l.hidePrivateFolders(req.Store)
	l.set(l.paths.Root, writable)
	l.openRepository()
	l.showToolchains()
	l.provideCaches()
	return l, nil
}

// ordered returns the rules with each folder ahead of what is in it.
func (l *layout) ordered() []rule {
	slices.SortFunc(l.rules, func(a, b rule) int { return strings.Compare(a.path, b.path) })
	return l.rules
}

func (l *layout) set(path string, a access) { l.add(rule{path: path, access: a}) }

func (l *layout) replace(path, source string) {
	l.add(rule{path: path, access: replaced, source: source})
}

func (l *layout) rewrite(path string, content []byte) {
	l.add(rule{path: path, access: rewritten, content: content})
}

func (l *layout) add(r rule) {
	l.rules = slices.DeleteFunc(l.rules, func(old rule) bool { return old.path == r.path })
	l.rules = append(l.rules, r)
}

// ruleFor finds the closest rule at or above path.
func (l *layout) ruleFor(path string) rule {
	var closest rule
	for _, r := range l.rules {
		if len(r.path) > len(closest.path) && strings.HasPrefix(path, r.path) && protect.Inside(r.path, path) {
			closest = r
		}
	}
	return closest
}

func (l *layout) accessTo(path string) access { return l.ruleFor(path).access }

func (a access) conceals() bool { return a == hidden || a == replaced }

func (l *layout) visible(path string) bool {
	a := l.accessTo(path)
	return a == readable || a == writable || a == reviewed
}

// show makes a path readable if it is concealed.
func (l *layout) show(path string) {
	if l.accessTo(path).conceals() && !l.holdsConcealed(path) && safefile.Exists(path) && !l.paths.Secret(path) {
		l.set(path, readable)
	}
}

func (l *layout) holdsConcealed(dir string) bool {
	return slices.ContainsFunc(l.rules, func(r rule) bool { return r.access.conceals() && protect.Inside(dir, r.path) })
}

// hidePrivateFolders hides the places where the user's files and most sockets are.
func (l *layout) hidePrivateFolders(store string) {
	for dir, own := range map[string]string{"/tmp": l.dirs.temp, "/var/tmp": l.dirs.varTemp} {
		if isFolder(dir) {
			l.replace(l.paths.Real(dir), own)
		}
	}
	if home := l.paths.Home; home != "/" && isFolder(home) {
		l.set(home, hidden)
	}
	for _, dir := range []string{"/run", "/var/run", "/mnt/wslg", os.TempDir(), os.Getenv("XDG_RUNTIME_DIR"), store} {
		if !filepath.IsAbs(dir) || !isFolder(dir) {
			continue
		}
		dir = l.paths.Real(dir)
		if l.visible(dir) && !protect.Inside(l.paths.Root, dir) && dir != "/" {
			l.set(dir, hidden)
		}
	}
	if l.network {
		l.show(l.paths.Real("/etc/resolv.conf"))
	}
}
