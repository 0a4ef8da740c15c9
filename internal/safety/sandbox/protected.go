package sandbox

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/sandbox/review"
)

// The files that devinify reads its own settings from.
var ownEnvFiles = []string{".env", ".env.local"}

func (l *layout) protectFiles() {
	l.protectSettings()
	l.protectRepository()
	l.blockSecrets()
}

// protectSettings covers a host's folder as a whole, since hosts keep finding new files there to run.
func (l *layout) protectSettings() {
	for _, name := range protectedNames() {
		path := filepath.Join(l.paths.Root, name)
		// These run nothing until a person sets them up.
		isOptional := slices.Contains([]string{".husky", ".githooks", ".devcontainer"}, name)
		if safefile.Exists(path) || !isOptional {
			l.protect(path, name)
		}
		if rules := filepath.Join(path, "rules"); !l.canReview && isFolder(rules) && l.paths.Real(rules) == rules && !l.paths.Protected(rules) {
			l.set(rules, writable)
		}
	}
	// A file in a host's folder can be a link to an ordinary place.
	for _, target := range l.paths.LinkTargets() {
		if l.repo.common == "" || !safefile.Within(l.repo.common, target) {
			l.protect(target, linkTarget)
		}
	}
	if dir, err := config.UserPath(); err == nil {
		l.protect(l.paths.Real(dir), linkTarget)
		l.show(l.paths.Real(dir))
	}
}

// linkTarget is the name for a file whose kind is not known, so that no change to it passes for harmless.
const linkTarget = ".git/unknown"

func protectedNames() (names []string) {
	for _, name := range protect.Settings() {
		parts := strings.Split(strings.TrimSuffix(name, "/"), "/")
		// These two folders are mostly ordinary files.
		if parts[0] == ".github" || parts[0] == config.StateDirName {
			names = append(names, path.Join(parts[:2]...))
		} else {
			names = append(names, parts[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// protect keeps a file from being changed, made or swapped without review. A host or git knows it by the name as.
func (l *layout) protect(path, as string) {
	path = l.followLinks(path)
	if !safefile.Exists(path) {
		l.watch(path, as)
		return
	}
	site, ok := l.site(path, as)
	if l.makeReadOnly(path) && ok {
		l.set(path, reviewed)
		l.copied = append(l.copied, site)
	}
}

// followLinks watches the links on the way to path, and returns where they lead.
func (l *layout) followLinks(path string) string {
	for part := path; l.accessTo(part) == writable && part != l.paths.Root; part = filepath.Dir(part) {
		if _, err := os.Readlink(part); err == nil {
			l.watch(filepath.Join(l.paths.Real(filepath.Dir(part)), filepath.Base(part)), linkTarget)
		}
	}
	return l.paths.Real(path)
}

// watch has a file's changes reviewed in place.
func (l *layout) watch(path, as string) {
	site, ok := l.site(path, as)
	switch {
	case l.accessTo(path) != writable:
	case ok:
		l.watched = append(l.watched, site)
	case !l.canReview || safefile.Exists(path):
		l.makeReadOnly(path)
	}
}

// makeReadOnly also keeps the folders above path from being renamed. It reports whether path was writable.
func (l *layout) makeReadOnly(path string) bool {
	if l.accessTo(path) != writable || path == l.paths.Root {
		return false
	}
	l.pinFolders(filepath.Dir(path))
	l.set(path, readable)
	return true
}

// pinFolders keeps dir, and the folders above it, from being renamed or removed.
func (l *layout) pinFolders(dir string) {
	for ; l.accessTo(filepath.Dir(dir)) == writable; dir = filepath.Dir(dir) {
		l.set(dir, writable)
	}
}

// site describes a path that can be reviewed: one in the project or in git's folder.
func (l *layout) site(file, as string) (review.Site, bool) {
	site := review.Site{Base: l.paths.Root, As: as, Rejected: config.HistoryDir + "/rejected"}
	if l.repo.common != "" && safefile.Within(l.repo.common, file) {
		site.Base, site.Rejected = l.repo.common, "rejected"
	}
	name, err := filepath.Rel(site.Base, file)
	site.Name = name
	return site, l.canReview && err == nil && filepath.IsLocal(name) && name != "."
}

// startReview puts the private copies in place.
func (l *layout) startReview(r *review.Review) error {
	for _, site := range l.watched {
		r.Watch(site)
	}
	hasTrackedCopies := false
	for _, site := range l.copied {
		if l.accessTo(site.Path()) != reviewed {
			continue // it holds a secret
		}
		source, leftOut, err := r.Copy(site, l.repo.mayTrack)
		if err != nil {
			return err
		}
		l.add(rule{path: site.Path(), access: reviewed, source: source})
		hasTrackedCopies = hasTrackedCopies || l.repo.mayTrack(site.Path())
		for _, path := range leftOut {
			if l.visible(path) {
				l.set(path, readable)
			}
		}
	}
	if hasTrackedCopies {
		// A copy has another inode, and `git reset --hard` would take that for a change.
		l.gitSettings = append(l.gitSettings, [2]string{"core.checkStat", "minimal"})
	}
	return nil
}
