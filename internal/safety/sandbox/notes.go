package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

// note tells the user, on the command's standard error, what the sandbox did.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "devinify sandbox:", plain.Printable(fmt.Sprintf(format, args...)))
}

func (j *jail) noteHiddenValues() {
	if len(j.hiddenValues) > 0 {
		note("these values are unset, or read as %s: %s", hiddenMarker, strings.Join(j.hiddenValues, "; "))
	}
}

// noteChanges reports whether the command leaves something that the user must look at.
func (j *jail) noteChanges() bool {
	planted := j.checkPlanted()
	if planted != nil {
		note("%v", planted)
	}
	stale, err := j.outOfStep()
	if err != nil {
		note("cannot tell whether git left a read-only file behind: %v", err)
	}
	if len(stale) > 0 {
		note("git could not change these read-only files, and takes that for a change of yours: %s. "+
			"Outside the sandbox, restore or remove them, and check any commit that the command made", plain.Some(stale, 10))
	}
	return planted != nil || len(stale) > 0 || err != nil
}

// noteUnsavedGitConfig is for a command that succeeded, and reports whether it must fail all the same.
// It must if git could not save a branch's upstream: git then complains of each of two settings, and exits 0.
// It need not for one setting, as when an install tries to turn hooks on and chooses to go on without.
func noteUnsavedGitConfig(output string) (lostUpstream bool) {
	_, rest, found := strings.Cut(output, unsavedConfig)
	if !found {
		return false
	}
	note("git's config is read-only. To turn hooks on or to set an upstream, run the same command outside")
	reason, _, _ := strings.Cut(rest, "\n")
	return strings.Contains(output, strings.Repeat("error: "+unsavedConfig+reason+"\n", 2))
}

const unsavedConfig = "could not write config file"

// explain is for a command that failed. Output that went to a terminal was not seen.
func (j *jail) explain(output string, onTerminal bool) {
	if causes := j.causes(output); len(causes) > 0 {
		note("the sandbox is the likely cause of this failure: %s", strings.Join(causes, "; "))
	} else if onTerminal {
		note("the command failed. If it works outside, `devinify sandbox --help` says what it cannot reach")
	}
	if j.Quiet {
		j.noteHiddenValues()
	}
}

// causes reads the end of a failed command's output for the limits of the sandbox that it may have met.
func (j *jail) causes(output string) (causes []string) {
	lower := strings.ToLower(output)
	mentions := func(phrases ...string) bool { return plain.ContainsAny(lower, phrases...) }
	if mentions(unsavedConfig) {
		causes = append(causes, "git's config is read-only")
	}
	if j.ReadOnlyGit && mentions("git", ".lock", "repository database") && mentions("read-only", "not permitted") {
		causes = append(causes, "git's folder is read-only, so nothing can be staged or committed")
	}
	if mentions("read-only file system", "erofs") || j.byName && mentions("operation not permitted", "eperm") {
		causes = append(causes, "only the project and the temp folder can be written, and no protected or secret file")
	}
	if mentions("resource busy", "ebusy", "cross-device link", "exdev") {
		causes = append(causes, "a protected file, or a folder that holds one, cannot be removed, renamed, "+
			"replaced or linked to, and /tmp is another file system")
	}
	isOffline := mentions("network is unreachable", "enetunreach", "resolve host", "name resolution", "eai_again",
		"enotfound", "no such host", "connection refused", "econnrefused", "failed to connect",
		"couldn't connect", "unknownhost")
	if isOffline && !j.Network {
		causes = append(causes, "there is no network, and this machine's own servers are out of reach too (`devinify sandbox --network` allows both)")
	}
	if mentions("(publickey", "could not read username", "authentication failed", "host key verification", "docker.sock") {
		causes = append(causes, "your logins, ssh-agent and Docker are out of reach")
	}
	if mentions("not a git repository") && j.repo.gitDir == "" && safefile.Exists(filepath.Join(j.Root, ".git")) {
		causes = append(causes, ".git leads to a repository that seems to be another folder's, so that is hidden")
	}
	if mentions("bwrap: ", "sandbox-exec: ") {
		causes = append(causes, "it could not start the command")
	}
	if path := j.hiddenPathIn(output); path != "" {
		causes = append(causes, j.relative(path)+" is hidden")
	}
	return causes
}

// hiddenPathIn finds a path that exists, but not for the command.
func (j *jail) hiddenPathIn(output string) string {
	words := strings.FieldsFunc(output, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`‘’:,()[]", r) })
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		path := filepath.Clean(word)
		if !filepath.IsAbs(word) {
			path = filepath.Join(j.Dir, word)
		}
		if j.withholds(path) {
			return path
		}
		if !safefile.Exists(path) && j.withholds(filepath.Dir(path)) {
			return filepath.Dir(path)
		}
	}
	return ""
}

func (j *jail) withholds(path string) bool {
	r := j.ruleFor(path)
	if r.access == replaced && safefile.Exists(r.source+strings.TrimPrefix(path, r.path)) {
		return false
	}
	isConcealed := r.access.conceals() && r.path != path
	return (isConcealed || r.access == blocked) && safefile.Exists(path)
}
