package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/sandbox/review"
)

// A repository is where git keeps the project. All is empty if it does not, or if that cannot be trusted.
type repository struct {
	top    string // of the work tree
	gitDir string
	common string // differs from gitDir in a linked worktree
	hooks  string // core.hooksPath, as written

	index      gitIndex
	indexStamp safefile.Stamp

	liveConfig string // see steerGit
}

// openRepository lets git commit, wherever the repository's own folder is.
func (l *layout) openRepository() {
	top, ok := l.project.GitRoot()
	if !ok || l.holdsConcealed(l.paths.Real(top)) {
		return
	}
	top = l.paths.Real(top)
	l.show(top)
	gitDir, common := findGitDir(top)
	if gitDir == "" || l.holdsConcealed(common) || protect.Inside(common, l.paths.Root) {
		return
	}
	l.repo = repository{top: top, gitDir: gitDir, common: common, hooks: readGitConfig(common).Last("core.hookspath")}
	l.repo.indexChanged()
	l.set(common, writable)
	l.pinFolders(filepath.Dir(common))
}

// findGitDir follows .git if that is a file or a link. Anyone may have made it,
// so it must not open the repository of another work tree.
func findGitDir(top string) (gitDir, common string) {
	dotGit := filepath.Join(top, ".git")
	gitDir = protect.Real(dotGit)
	if gitDir == dotGit && isFolder(dotGit) {
		return dotGit, dotGit
	}
	if !isFolder(gitDir) {
		gitDir = readPointer(dotGit, "gitdir:")
	}
	if gitDir == "" || !safefile.Exists(filepath.Join(gitDir, "HEAD")) {
		return "", ""
	}
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" {
		common = filepath.Dir(parent)
		if readPointer(filepath.Join(gitDir, "gitdir"), "") == dotGit && safefile.Exists(filepath.Join(common, "HEAD")) {
			return gitDir, common
		}
		return "", ""
	}
	settings := readGitConfig(gitDir)
	workTree := settings.Last("core.worktree")
	pointsBack := workTree != "" && resolveFrom(gitDir, workTree) == top
	// As `git init --separate-git-dir` and the repo tool leave it.
	isUnclaimed := workTree == "" && filepath.Base(gitDir) != ".git" && settings.Last("core.repositoryformatversion") != "" && settings.Last("core.bare") != "true"
	if pointsBack || isUnclaimed {
		return gitDir, gitDir
	}
	return "", ""
}

// readPointer returns the path that one of git's one-line files gives.
func readPointer(file, prefix string) string {
	content, _ := readSettings(file)
	target, found := strings.CutPrefix(strings.TrimSpace(string(content)), prefix)
	if !found || target == "" {
		return ""
	}
	return resolveFrom(filepath.Dir(file), strings.TrimSpace(target))
}

func resolveFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	return protect.Real(path)
}

func readGitConfig(gitDir string) review.GitConfig {
	content, _ := readSettings(filepath.Join(gitDir, "config"))
	return review.ParseGitConfig(content)
}

func (l *layout) protectRepository() {
	dotGit := l.followLinks(filepath.Join(l.paths.Root, ".git"))
	switch {
	case !safefile.Exists(dotGit):
		// Without review, this would forbid `git init`.
		if l.canReview {
			l.protectGitDir(dotGit, "")
		}
	case dotGit != l.repo.common:
		l.makeReadOnly(dotGit)
	}
	if l.repo.common != "" {
		l.protectGitDir(l.repo.common, l.repo.top)
	}
}

func (l *layout) protectGitDir(dir, workTree string) {
	l.protect(filepath.Join(dir, "hooks"), ".git/hooks")
	l.protectGitFiles(dir)
	settings := readGitConfig(dir)
	if hooks := settings.Last("core.hookspath"); hooks != "" && workTree != "" {
		if !filepath.IsAbs(hooks) {
			hooks = filepath.Join(workTree, hooks)
		}
		l.protect(hooks, ".git/hooks")
	}
	for _, included := range slices.Concat(settings.Values("include.path"), settings.Values("includeif.path")) {
		l.protect(resolveFrom(dir, included), ".git/config")
	}
	worktrees, _ := os.ReadDir(filepath.Join(dir, "worktrees"))
	for _, worktree := range worktrees {
		if worktree.IsDir() {
			l.protectWorktree(filepath.Join(dir, "worktrees", worktree.Name()))
		}
	}
	l.protectSubmodules(filepath.Join(dir, "modules"))
}

func (l *layout) protectWorktree(gitDir string) {
	dotGit := readPointer(filepath.Join(gitDir, "gitdir"), "")
	switch {
	case gitDir == l.repo.gitDir:
		l.protectGitFiles(gitDir)
	case safefile.Exists(dotGit) && l.accessTo(dotGit) != writable:
		// Its files may be hidden, and then `git worktree prune` would take it for gone.
		l.makeReadOnly(gitDir)
	}
}

func (l *layout) protectGitFiles(dir string) {
	for _, name := range []string{"config", "config.worktree"} {
		file := filepath.Join(dir, name)
		target := l.followLinks(file)
		// A confined command may have left a link here, to have a hidden file read for it.
		content, err := readSettings(file)
		if shown := withoutSecretLines(content); err == nil && target == file && !bytes.Equal(shown, content) {
			l.makeReadOnly(file)
			l.rewrite(file, shown)
			l.hiddenValues = append(l.hiddenValues, "the credentials in git's config (which is therefore read-only)")
			continue
		}
		l.watch(target, ".git/"+name)
	}
	for _, name := range []string{"commondir", "gitdir"} {
		if file := l.followLinks(filepath.Join(dir, name)); safefile.Exists(file) {
			l.makeReadOnly(file)
		} else if name == "commondir" {
			l.watch(file, ".git/"+name)
		}
	}
}

func (l *layout) protectSubmodules(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case !entry.IsDir():
		case safefile.Exists(filepath.Join(path, "HEAD")):
			// There can be many, and a read-only mount costs less than a copy.
			if hooks := l.followLinks(filepath.Join(path, "hooks")); safefile.Exists(hooks) {
				l.makeReadOnly(hooks)
			}
			l.protectGitDir(path, "")
		default:
			l.protectSubmodules(path)
		}
	}
}
