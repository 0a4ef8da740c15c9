package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/guard/protect"
)

// protectSettings makes the protected files read-only. A host's folder is so
// as a whole: then the host can still add files to it from outside, which it
// could not if each of their places were held.
func (l *layout) protectSettings() {
	var done []string
	for _, name := range append(protect.Settings(), ".env", ".env.local") {
		top, _, _ := strings.Cut(name, "/")
		if top != ".github" && top != config.StateDirName {
			name = top
		}
		if slices.Contains(done, name) || strings.HasPrefix(name, ".github/hooks/") && name != ".github/hooks/" {
			continue
		}
		done = append(done, name)
		path := filepath.Join(l.paths.Root, name)
		// These run nothing until a person sets them up.
		if slices.Contains([]string{".husky", ".githooks", ".devcontainer"}, name) && !exists(path) || exists(filepath.Join(path, "pyvenv.cfg")) {
			continue
		}
		l.protect(path)
		if rules := filepath.Join(path, "rules"); isFolder(rules) && protect.Real(rules) == rules && !l.paths.Protected(rules) {
			l.set(rules, writable)
		}
	}
	// The folder may be read-only and a file in it still lead somewhere that is not.
	for _, target := range l.paths.LinkTargets() {
		l.protect(target)
	}
	if dir, err := config.UserPath(); err == nil {
		l.protect(protect.Real(dir))
		l.show(protect.Real(dir))
	}
}

// protect keeps path from being written, made, or swapped by renaming a folder above it.
func (l *layout) protect(path string) {
	for part := path; l.accessTo(part) == writable && part != l.paths.Root; part = filepath.Dir(part) {
		if target, err := os.Readlink(part); err == nil {
			l.links[part] = target
		}
	}
	if path = protect.Real(path); l.accessTo(path) != writable || path == l.paths.Root {
		return
	}
	for dir := filepath.Dir(path); l.accessTo(filepath.Dir(dir)) == writable; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			l.set(dir, readable)
			return
		}
		l.set(dir, writable)
	}
	if info, err := os.Lstat(path); err != nil || isPlaceholder(info) {
		l.set(path, reserved)
	} else {
		l.set(path, readable)
	}
}

// A placeholder is known by its sticky bit, so that any later run can take it away.
const placeholderMode = os.ModeSticky | 0o777

func isPlaceholder(info os.FileInfo) bool { return info.IsDir() && info.Mode()&os.ModeSticky != 0 }

// openRepository lets git commit, wherever the repository's own folder is.
func (l *layout) openRepository() {
	top, ok := l.project.GitRoot()
	if top = protect.Real(top); !ok || l.holdsRule(top, hidden, scratch) {
		return
	}
	l.show(top)
	l.gitDir = filepath.Join(top, ".git")
	common := l.gitDir
	if info, err := os.Lstat(l.gitDir); err != nil || !info.IsDir() {
		dotGit := l.gitDir
		if l.gitDir, common = linkedGitDir(top); l.gitDir == "" || info.Mode().IsRegular() {
			defer l.protect(dotGit)
		}
		if l.gitDir == "" {
			return
		}
	}
	l.set(common, writable)
	l.protectGitDir(common)
}

// linkedGitDir follows the .git file of a worktree or a submodule. A confined
// command may have written that file, so the folder must point back.
func linkedGitDir(top string) (gitDir, common string) {
	follow := func(dir, file, prefix string) string {
		content, _ := readSmall(filepath.Join(dir, file))
		_, rest, found := strings.Cut(string(content), prefix)
		target, _, _ := strings.Cut(rest, "\n")
		if target = strings.Trim(target, " \t\r\""); !found || target == "" {
			return ""
		}
		if !filepath.IsAbs(target) {
			target = dir + "/" + target
		}
		return protect.Real(target)
	}
	if gitDir = follow(top, ".git", "gitdir:"); gitDir == "" {
		return "", ""
	}
	if follow(gitDir, "gitdir", "") == filepath.Join(top, ".git") && filepath.Base(filepath.Dir(gitDir)) == "worktrees" {
		return gitDir, filepath.Dir(filepath.Dir(gitDir))
	}
	if follow(gitDir, "config", "worktree =") == top {
		return gitDir, gitDir
	}
	return "", ""
}

func (l *layout) protectGitDir(dir string) {
	l.protect(filepath.Join(dir, "hooks"))
	l.protectGitFiles(dir, "config", "config.worktree", "commondir")
	if settings, err := readSmall(filepath.Join(dir, "config")); err == nil {
		if _, rest, ok := bytes.Cut(settings, []byte("hooksPath = ")); ok {
			if hooks, _, _ := strings.Cut(string(rest), "\n"); filepath.IsLocal(hooks) {
				l.protect(filepath.Join(filepath.Dir(dir), hooks))
			}
		}
		l.withoutSecretLines(filepath.Join(dir, "config"), settings)
	}
	worktrees, _ := os.ReadDir(filepath.Join(dir, "worktrees"))
	for _, worktree := range worktrees {
		if worktree.IsDir() {
			l.protectGitFiles(filepath.Join(dir, "worktrees", worktree.Name()), "commondir", "gitdir", "config.worktree")
		}
	}
	l.protectSubmodules(filepath.Join(dir, "modules"))
}

// Git would stop at a folder in the place of one of these files, so a missing one is looked for afterwards.
func (l *layout) protectGitFiles(dir string, names ...string) {
	for _, name := range names {
		if path := filepath.Join(dir, name); exists(path) {
			l.protect(path)
		} else {
			l.strays = append(l.strays, path)
		}
	}
}

func (l *layout) protectSubmodules(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() && exists(filepath.Join(path, "HEAD")) {
			l.protectGitDir(path)
		} else if entry.IsDir() {
			l.protectSubmodules(path)
		}
	}
}

// undoTampering sets aside what no mount can forbid: a swapped link, and a new file that redirects git.
func (l *layout) undoTampering() {
	const suffix = ".rejected"
	for path, target := range l.links {
		if now, _ := os.Readlink(path); now != target {
			_ = os.Rename(path, path+suffix)
			_ = os.Symlink(target, path)
		}
	}
	for _, path := range l.strays {
		if _, err := os.Lstat(path); err == nil && os.Rename(path, path+suffix) != nil {
			_ = os.Remove(path)
		}
	}
}
