package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// A repository is where git keeps the project. All is empty if it does not, or if that cannot be trusted.
type repository struct {
	top      string // of the work tree
	gitDir   string
	common   string // differs from gitDir in a linked worktree
	settings []gitSetting

	index   []byte   // at the start
	reflog  []byte   // HEAD's, likewise
	fixed   []string // from top: the files and folders that git cannot change
	scratch string   // see filterFixedFiles
}

type gitSetting struct{ file, key, value string }

// A confined command may have left a pipe where git reads a file.
const gitTimeout = 30 * time.Second

const maxFileBytes = 1 << 30

// git runs git outside the sandbox, for the commands that run no hook or filter. It splits the output at each NUL.
func (j *jail) git(repo repository, args []string, env ...string) ([]string, error) {
	if j.Git == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, j.Git, slices.Concat([]string{"-c", "core.fsmonitor=false"}, args)...)
	cmd.Dir = repo.top
	cmd.Env = slices.Concat(os.Environ(), env, []string{
		"GIT_DIR=" + repo.gitDir, "GIT_COMMON_DIR=" + repo.common, "GIT_WORK_TREE=" + repo.top,
		"GIT_ALLOW_PROTOCOL=", "GIT_LITERAL_PATHSPECS=1",
	})
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	fields := strings.Split(string(output), "\x00")
	return fields[:len(fields)-1], nil
}

func (j *jail) readGitSettings(repo repository, flags ...string) (settings []gitSetting, err error) {
	fields, err := j.git(repo, append([]string{"config", "--list", "--show-origin", "-z"}, flags...))
	for i := 0; i+1 < len(fields); i += 2 {
		key, value, _ := strings.Cut(fields[i+1], "\n")
		settings = append(settings, gitSetting{strings.TrimPrefix(fields[i], "file:"), key, value})
	}
	return settings, err
}

// read returns one of git's own files, or nothing.
func (r repository) read(name string) []byte {
	if r.gitDir == "" {
		return nil
	}
	content, _ := safefile.ReadSmall(filepath.Join(r.gitDir, name), maxFileBytes)
	return content
}

// setting returns the setting that counts for a key.
func (r repository) setting(key string) (last gitSetting) {
	for _, s := range r.settings {
		if s.key == key {
			last = s
		}
	}
	return last
}

// openRepository lets git work, wherever the repository's own folder is.
func (j *jail) openRepository() (err error) {
	top, inGit := j.project.GitRoot()
	// A command can remove HEAD, but that must not free the next one from the rules.
	if safefile.Exists(filepath.Join(j.Root, ".git", "config")) {
		top, inGit = j.Root, true
	}
	if !inGit || j.holdsConcealed(top) {
		return nil
	}
	j.show(top)
	repo := findRepository(top)
	if !safefile.Exists(filepath.Join(repo.common, "config")) || j.holdsConcealed(repo.common) ||
		protect.Inside(repo.common, j.Root) {
		return nil
	}
	repo.settings, err = j.readGitSettings(repo)
	if err != nil || !repo.belongsToWorkTree() {
		return err
	}
	repo.index = repo.read("index")
	j.repo = repo

	// The main checkout has secrets of its own, and no check should test its code by mistake.
	if repo.common != repo.gitDir && filepath.Base(repo.common) == ".git" {
		j.hide(filepath.Dir(repo.common))
	}
	j.pinFolders(filepath.Dir(repo.common))
	j.set(repo.common, writable)
	if j.ReadOnlyGit {
		j.set(repo.common, readable)
		// With no commit there is no hook to run, and husky 8 would fail an install for want of writing them.
		j.env["HUSKY"] = "0"
	}
	return nil
}

// findRepository follows .git if that is a file or a link.
func findRepository(top string) repository {
	gitDir := protect.Real(config.GitDir(top))
	repo := repository{top: top, gitDir: gitDir, common: gitDir}
	if parent := filepath.Dir(gitDir); parent != top && filepath.Base(parent) == "worktrees" {
		repo.common = filepath.Dir(parent)
	}
	return repo
}

// belongsToWorkTree keeps a .git file or link, which anyone may have made, from opening another folder's repository.
func (r repository) belongsToWorkTree() bool {
	dotGit, workTree := filepath.Join(r.top, ".git"), r.setting("core.worktree").value
	switch {
	case r.gitDir == dotGit:
		return true
	case r.gitDir != r.common:
		return checkoutOf(r.gitDir) == dotGit
	case workTree != "":
		return resolveFrom(r.gitDir, workTree) == r.top
	}
	// As `git init --separate-git-dir` and the repo tool leave it.
	isRepository := r.setting("core.repositoryformatversion").value != ""
	return isRepository && filepath.Base(r.gitDir) != ".git" && r.setting("core.bare").value != "true"
}

// checkoutOf returns the .git file of a linked worktree, given git's folder for it.
func checkoutOf(gitDir string) string {
	content, _ := readSettings(filepath.Join(gitDir, "gitdir"))
	return resolveFrom(gitDir, strings.TrimSpace(string(content)))
}

func (j *jail) protectRepository() {
	dotGit := filepath.Join(j.Root, ".git")
	j.mayInit = dotGit != j.repo.common && isUnlinkedFolderOrMissing(dotGit)
	if !j.mayInit {
		j.protect(dotGit)
	}
	if j.repo.common == "" {
		return
	}
	j.protectGitDir(j.repo.common)
	for _, s := range j.repo.settings {
		if strings.HasPrefix(s.key, "include") && strings.HasSuffix(s.key, ".path") {
			j.protect(j.expand(filepath.Dir(s.file), s.value))
		}
	}
	if hooks := j.repo.setting("core.hookspath").value; hooks != "" {
		// Husky's hooks are in .husky/_, and run the files of the folder above.
		j.protect(strings.TrimSuffix(j.expand(j.repo.top, hooks), "/_"))
	}
}

func isUnlinkedFolderOrMissing(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || info.IsDir()
}

// expand returns the path that one of git's settings means.
func (j *jail) expand(dir, value string) string {
	if rest, found := strings.CutPrefix(value, "~/"); found {
		return filepath.Join(j.paths.Home, rest)
	}
	if filepath.IsAbs(value) {
		return filepath.Clean(value)
	}
	return filepath.Join(dir, value)
}

func (j *jail) protectGitDir(dir string) {
	for _, name := range []string{"hooks", "config", "config.worktree", "commondir", "gitdir"} {
		file := filepath.Join(dir, name)
		j.protect(file)
		// Through a link, a command could have a hidden file read for it.
		if strings.HasPrefix(name, "config") && j.paths.Real(file) == file {
			j.hideGitCredentials(file)
		}
	}
	for _, worktree := range subfolders(filepath.Join(dir, "worktrees")) {
		dotGit := checkoutOf(worktree)
		if worktree == j.repo.gitDir {
			j.protectGitDir(worktree)
		} else if safefile.Exists(dotGit) && j.accessTo(dotGit) != writable {
			// Its files may be hidden, and then `git worktree prune` would take it for gone.
			j.makeReadOnly(worktree)
		}
	}
	j.protectSubmodules(filepath.Join(dir, "modules"))
}

func (j *jail) protectSubmodules(dir string) {
	for _, folder := range subfolders(dir) {
		if safefile.Exists(filepath.Join(folder, "config")) && !safefile.IsDir(filepath.Join(folder, "config")) {
			j.protectGitDir(folder)
		} else {
			j.protectSubmodules(folder)
		}
	}
}

func subfolders(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// What `git init`, `git clone` and a first commit put in a config. None of it names a program.
const initialGitKeys = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
	core.symlinks core.precomposeunicode extensions.objectformat extensions.refstorage
	remote.*.url remote.*.fetch branch.* user.name user.email`

// plantedInNewRepository lets a command make a repository, as long as that has no hook and only the usual settings.
func (j *jail) plantedInNewRepository() (names []string) {
	dir := filepath.Join(j.Root, ".git")
	if !isUnlinkedFolderOrMissing(dir) || safefile.Taken(filepath.Join(dir, "commondir")) {
		return []string{".git"}
	}
	hooks, _ := os.ReadDir(filepath.Join(dir, "hooks"))
	for _, hook := range hooks {
		if filepath.Ext(hook.Name()) != ".sample" {
			names = append(names, ".git/hooks/"+hook.Name())
		}
	}
	file := filepath.Join(dir, "config")
	if !safefile.Exists(file) {
		return names
	}
	settings, err := j.readGitSettings(findRepository(j.Root), "--file", file)
	if err != nil {
		return append(names, ".git/config")
	}
	for _, s := range settings {
		matches := func(pattern string) bool {
			ok, _ := path.Match(pattern, strings.ReplaceAll(s.key, "/", "-"))
			return ok
		}
		if !slices.ContainsFunc(strings.Fields(initialGitKeys), matches) {
			names = append(names, s.key+" in .git/config")
		}
	}
	return names
}
