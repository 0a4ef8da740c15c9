package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/sandbox/review"
)

// note tells the user, on the command's standard error, what the sandbox did.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "devinify sandbox:", plain.Printable(fmt.Sprintf(format, args...)))
}

func (l *layout) noteHiddenValues() {
	if len(l.hiddenValues) > 0 {
		note("these values are unset, or read as %s: %s", hiddenMarker, strings.Join(l.hiddenValues, "; "))
	}
}

func (l *layout) noteRefusal(refusal review.Refusal) {
	name := l.relative(refusal.Path)
	saved := ""
	if refusal.SavedAs != "" {
		saved = " The refused version is " + l.relative(refusal.SavedAs)
	}
	switch {
	case refusal.Failure != "":
		note("a change to %s could make a host or git run code, and could NOT be undone: %s. Check that file now", name, refusal.Failure)
	case refusal.Reason == review.EnablesHooks:
		l.hooksNote.Do(func() {
			note("git's hooks were not turned on, because they would run outside the sandbox. To turn them on, run the same command outside")
		})
	case refusal.Reason == review.MovesRemote:
		note("the change to %s was not kept, because it could send your next push elsewhere. Add or change a remote outside the sandbox.%s", name, saved)
	case refusal.Reason == review.Conflict:
		note("the change to %s was not kept, because the file changed outside meanwhile or could not be copied.%s", name, saved)
	default:
		note("the change to %s was not kept, because it could change what a host or git runs outside the sandbox.%s", name, saved)
	}
}

func (l *layout) noteOutOfStep(path string, keptOutOfCommits bool) {
	name := l.relative(path)
	if !keptOutOfCommits {
		note("git no longer has %s, but a confined command cannot remove that file. Remove it outside the sandbox", name)
		return
	}
	note("git now has a version of %s that a confined command may not put in place. Commits leave the file out until you run, "+
		"outside the sandbox: git update-index --no-skip-worktree %[1]s && git restore %[1]s", name)
}

// causes reads the end of a failed command's output for the limits of the sandbox that it may have met.
func (l *layout) causes(output, dir string) (causes []string) {
	lower := strings.ToLower(output)
	mentions := func(phrases ...string) bool { return plain.ContainsAny(lower, phrases...) }
	if mentions("read-only file system", "erofs") || !l.canReview && mentions("operation not permitted", "eperm") {
		causes = append(causes, "only the project and the temp folder can be written, and no protected or secret file")
	}
	if mentions("resource busy", "ebusy", "cross-device link", "exdev") {
		causes = append(causes, "a protected file, or a folder that holds one, cannot be removed, renamed, replaced or linked to, and /tmp is another file system")
	}
	isOffline := mentions("network is unreachable", "enetunreach", "resolve host", "name resolution", "eai_again", "enotfound", "no such host",
		"connection refused", "econnrefused", "failed to connect", "couldn't connect", "unknownhost")
	if isOffline && !l.network {
		causes = append(causes, "there is no network, and this machine's own servers are out of reach too (`devinify sandbox --network` allows both)")
	}
	if mentions("(publickey", "could not read username", "authentication failed", "host key verification", "docker.sock") {
		causes = append(causes, "your logins, ssh-agent and Docker are out of reach")
	}
	if mentions("not a git repository") && l.repo.gitDir == "" && safefile.Exists(filepath.Join(l.paths.Root, ".git")) {
		causes = append(causes, ".git leads to a repository that seems to be another folder's, so that is hidden")
	}
	if mentions("bwrap: ", "sandbox-exec: ") {
		causes = append(causes, "it could not start the command")
	}
	if path := l.hiddenPathIn(output, dir); path != "" {
		causes = append(causes, l.relative(path)+" is hidden")
	}
	return causes
}

// hiddenPathIn finds a path that exists, but not for the command.
func (l *layout) hiddenPathIn(output, dir string) string {
	words := strings.FieldsFunc(output, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`‘’:,()[]", r) })
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		path := filepath.Clean(word)
		if !filepath.IsAbs(word) {
			path = filepath.Join(dir, word)
		}
		if l.withholds(path) {
			return path
		}
		if !safefile.Exists(path) && l.withholds(filepath.Dir(path)) {
			return filepath.Dir(path)
		}
	}
	return ""
}

func (l *layout) withholds(path string) bool {
	r := l.ruleFor(path)
	if r.access == replaced && safefile.Exists(r.source+strings.TrimPrefix(path, r.path)) {
		return false
	}
	isConcealed := r.access.conceals() && r.path != path
	return (isConcealed || r.access == blocked) && safefile.Exists(path)
}
