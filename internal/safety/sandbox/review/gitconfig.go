package review

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/protect"
)

// A gitSetting is one line of git's config. A line that is not written as git itself
// writes them has no key, and is all value, so it can never pass for harmless.
type gitSetting struct{ key, subsection, value string }

// GitConfig is the settings of one file, in order.
type GitConfig []gitSetting

func isGitConfig(name string) bool { return name == ".git/config" || name == ".git/config.worktree" }

var (
	gitSection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([\w-]+)(?: "([^"\\]*)")?\]$`) })
	gitKey     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w-]+)[ \t]*=[ \t]*(.*)$`) })
	networkURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:https?|ssh|git)://\w|\w[\w.-]*@\w[\w.-]*:)[\w.@:/~+%-]*$`)
	})
)

// ParseGitConfig reads a config file without running git, which would obey it.
func ParseGitConfig(content []byte) GitConfig {
	var settings GitConfig
	var section, subsection string
	continued := false
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		text := strings.Trim(line, " \t")
		if !continued && (text == "" || text[0] == '#' || text[0] == ';') {
			continue
		}
		header, setting := gitSection().FindStringSubmatch(text), gitKey().FindStringSubmatch(text)
		isPlain := !continued && !strings.HasSuffix(line, `\`)
		switch {
		case isPlain && header != nil:
			section, subsection = strings.ToLower(header[1]), header[2]
		case isPlain && setting != nil:
			settings = append(settings, gitSetting{section + "." + strings.ToLower(setting[1]), subsection, setting[2]})
		default:
			settings = append(settings, gitSetting{subsection: section + " " + subsection, value: line})
			if strings.HasPrefix(text, "[") {
				section, subsection = "", ""
			}
		}
		continued = strings.HasSuffix(line, `\`)
	}
	return settings
}

// Values returns what a key such as "core.hookspath" is set to, in any subsection.
func (c GitConfig) Values(key string) (values []string) {
	for _, s := range c {
		if s.key == key {
			values = append(values, strings.Trim(s.value, `"`))
		}
	}
	return values
}

// Last returns the value that counts, or "".
func (c GitConfig) Last(key string) string {
	values := c.Values(key)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

func (s gitSetting) choosesRemote() bool {
	return s.key == "branch.remote" || s.key == "branch.pushremote" || s.key == "remote.pushdefault"
}

// unknownRemotes lists the names that branches use and no remote has. Git takes them for paths.
func (c GitConfig) unknownRemotes() (names []string) {
	for _, s := range c {
		defines := func(other gitSetting) bool { return other.key == "remote.url" && other.subsection == s.value }
		if s.choosesRemote() && s.value != "." && !slices.ContainsFunc(c, defines) {
			names = append(names, s.value)
		}
	}
	return names
}

// The keys that name no program and no file, whatever their value.
const harmlessGitKeys = `user.name user.email color.* advice.* init.defaultbranch gc.auto rerere.* fetch.prune lfs.repositoryformatversion
	core.repositoryformatversion core.filemode core.logallrefupdates core.ignorecase core.symlinks core.precomposeunicode
	core.autocrlf core.eol core.safecrlf core.quotepath core.longpaths core.whitespace core.sparsecheckout* index.sparse
	extensions.worktreeconfig extensions.objectformat extensions.refstorage commit.gpgsign tag.gpgsign
	branch.merge branch.rebase branch.description branch.*-merge-base branch.github-pr-* branch.autosetup* submodule.active
	remote.fetch remote.tagopt remote.prune remote.promisor remote.partialclonefilter remote.gh-resolved
	pull.rebase pull.ff push.default push.autosetupremote push.followtags merge.ff merge.conflictstyle rebase.auto*
	rebase.updaterefs commit.verbose diff.algorithm diff.renames diff.colormoved log.date log.decorate status.* column.*
	branch.sort tag.sort fetch.prunetags core.untrackedcache core.abbrev core.commentchar gui.*geometry gui.wmstate`

func (j *Judge) refusesGitConfig(before, after GitConfig) (reason Reason, refused bool) {
	was, is := j.significant(before), j.significant(after)
	if slices.Equal(was, is) {
		return MovesRemote, movesRemote(before, after)
	}
	isHooksPath := func(s gitSetting) bool { return s.key == "core.hookspath" }
	top, _, _ := strings.Cut(path.Clean(after.Last("core.hookspath")), "/")
	if slices.Equal(slices.DeleteFunc(was, isHooksPath), slices.DeleteFunc(is, isHooksPath)) && (top == ".husky" || top == ".githooks") {
		return EnablesHooks, true
	}
	return RunsCode, true
}

// movesRemote holds if the user's next push could go to a URL that the command chose. Any remote can be
// renamed or made a branch's upstream, so only a repository that has none may gain one, and none may lose its last.
func movesRemote(before, after GitConfig) bool {
	known, urls := before.Values("remote.url"), after.Values("remote.url")
	if len(known) > 0 && (len(urls) == 0 || hasMore(urls, known)) {
		return true
	}
	return hasMore(after.unknownRemotes(), before.unknownRemotes())
}

func hasMore(values, known []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return !slices.Contains(known, value) })
}

// significant leaves out the harmless settings.
func (j *Judge) significant(c GitConfig) GitConfig {
	return slices.DeleteFunc(slices.Clone(c), func(s gitSetting) bool {
		switch s.key {
		case "core.bare":
			return s.value == "false"
		case "remote.url", "submodule.url":
			return networkURL().MatchString(s.value) || j.isSafeFolder(s.value)
		}
		if s.choosesRemote() {
			return !strings.ContainsAny(s.value, "\"\\#;: \t") // so it is a name, which movesRemote judges
		}
		return matchesAny(harmlessGitKeys, s.key)
	})
}

// withHooksPathOf returns a config's text with core.hooksPath as an older text has it.
func withHooksPathOf(old, config []byte) (result []byte) {
	setsHooksPath := func(line []byte) bool {
		setting := gitKey().FindSubmatch(bytes.TrimSpace(line))
		return setting != nil && bytes.EqualFold(setting[1], []byte("hookspath"))
	}
	var former []byte
	for line := range bytes.Lines(old) {
		if setsHooksPath(line) {
			former = line
		}
	}
	for line := range bytes.Lines(config) {
		if setsHooksPath(line) {
			line = former
		}
		result = append(result, line...)
	}
	return result
}

// isSafeFolder holds for a repository on this machine that the command cannot write. A push to one runs its hooks.
func (j *Judge) isSafeFolder(url string) bool {
	dir := strings.TrimPrefix(url, "file://")
	if !filepath.IsAbs(dir) || strings.ContainsAny(dir, "\"\\#;%") || strings.Contains(dir, "..") {
		return false
	}
	dir = filepath.Clean(dir)
	if protect.Inside("/proc", dir) || protect.Inside("/dev", dir) {
		return false
	}
	// Git tries these endings too.
	return !slices.ContainsFunc([]string{dir, dir + ".git", dir + "/.git"}, func(dir string) bool {
		return j.Writable(dir) || j.Writable(protect.Real(dir))
	})
}
