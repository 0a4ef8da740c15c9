package memory

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/guard/protect"
	"github.com/devinify/devinify/internal/proc"
)

// fate is what git knows about a lesson that has gone from the files.
type fate uint8

const (
	uncommitted fate = iota // git has no copy
	committed               // an edit took it out; git has a copy
	movedByGit              // a checkout, pull, reset or stash took it out
)

const (
	gitPatience = 3 * time.Second
	recentMoves = "50" // how many of HEAD's moves, and of the branches, are looked at
)

// stop is a commit that the work tree has been at.
type stop struct {
	commit string
	gone   fate // of a lesson that is here and at no later stop
}

// askGit finds the fates of lessons, by key. It runs only once lessons have gone.
// Whatever git cannot answer for counts as uncommitted, which errs towards a warning.
func askGit(ctx context.Context, st *state, gone []Lesson) map[string]fate {
	fates := map[string]fate{}
	if _, inGit := st.project.GitRoot(); !inGit {
		return fates
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	git := func(input string, args ...string) string {
		var output strings.Builder
		cmd := proc.Command(ctx, "git", args...)
		cmd.Dir, cmd.Stdin, cmd.Stdout = st.project.Root, strings.NewReader(input), &output
		cmd.Env = append(cmd.Environ(), "GIT_NO_LAZY_FETCH=1")
		_ = proc.Run(cmd)
		return output.String()
	}

	stops := stopsOf(git("", "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "-n", recentMoves, "HEAD", "--"),
		git("", "for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "--count="+recentMoves, "refs/heads", "refs/stash"))
	names := st.namesInGit(gone)
	var wanted strings.Builder
	for _, at := range stops {
		for _, name := range names {
			wanted.WriteString(at.commit + ":./" + name + "\n")
		}
	}
	// Most commits share a version of the file, so each version is fetched once, for the latest stop that has it.
	var blobs []string
	var blobFates []fate
	for i, answer := range strings.Split(git(wanted.String(), "cat-file", "--batch-check=%(objecttype) %(objectname)"), "\n") {
		if blob, found := strings.CutPrefix(answer, "blob "); found && !slices.Contains(blobs, blob) {
			blobs, blobFates = append(blobs, blob), append(blobFates, stops[i/len(names)].gone)
		}
	}
	if len(blobs) == 0 {
		return fates
	}
	for i, content := range splitBatch(git(strings.Join(blobs, "\n")+"\n", "cat-file", "--batch=%(objectsize)")) {
		for _, lesson := range Parse([]byte(content)).ReadLessons() {
			if fates[lesson.key] == uncommitted {
				fates[lesson.key] = blobFates[i]
			}
		}
	}
	return fates
}

// stopsOf lists HEAD, then where it has been, latest first, then the other branches and the stash.
func stopsOf(reflog, tips string) []stop {
	stops := []stop{{"HEAD", committed}}
	leftBy := committed
	for entry := range strings.Lines(reflog) {
		commit, move, _ := strings.Cut(entry, " ")
		stops = append(stops, stop{commit, leftBy})
		if leftBy = movedByGit; strings.HasPrefix(move, "commit:") || strings.HasPrefix(move, "commit (amend)") {
			leftBy = committed
		}
	}
	for commit := range strings.FieldsSeq(tips) {
		stops = append(stops, stop{commit, movedByGit})
	}
	return stops
}

// namesInGit returns the files that lessons were in, with links followed, since git stores a link as its target's name.
func (st *state) namesInGit(lessons []Lesson) []string {
	var files, names []string
	for _, lesson := range lessons {
		if slices.Contains(files, lesson.File) {
			continue
		}
		files = append(files, lesson.File)
		name, err := filepath.Rel(protect.Real(st.project.Root), protect.Real(filepath.Join(st.project.Root, lesson.File)))
		if err == nil && filepath.IsLocal(name) && !strings.Contains(name, "\n") {
			names = append(names, filepath.ToSlash(name))
		}
	}
	return names
}

// splitBatch parts the output of `git cat-file --batch`, where each object follows a line with its size.
func splitBatch(output string) []string {
	var objects []string
	for {
		header, rest, _ := strings.Cut(output, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) {
			return objects
		}
		objects, output = append(objects, rest[:size]), rest[size+1:]
	}
}
