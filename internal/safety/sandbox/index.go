package sandbox

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// When a switch of branch cannot replace a read-only file, git moves its index on and exits 0.
// A `git commit -a` would then record the old content as a change. So a filter stops git from
// reading such a file for the rest of the command, and at its end outOfStep makes the command fail.
//
// fixedFilter passes a file whose entry in the index is as it was at the start, or is the file's own content.
const fixedFilter = `case $(git rev-parse -q --verify :%f) in
"$(GIT_INDEX_FILE=$DEVINIFY_SANDBOX_INDEX git rev-parse -q --verify :%f)" | "$(git hash-object --no-filters -- %f)") cat;;
*) echo devinify sandbox: git could not change %f, which is read-only >&2; false;;
esac`

// maskedFilter keeps the marker out of commits.
const maskedFilter = `git cat-file blob :%f 2>/dev/null ||
{ echo devinify sandbox: %f has hidden values, so it cannot be added. Have git ignore it >&2; false; }`

// filterFixedFiles sets the filters up for the command's git alone. Their files are in a scratch folder.
func (j *jail) filterFixedFiles() (err error) {
	repo := &j.repo
	if repo.top == "" || j.ReadOnlyGit {
		return nil
	}
	var attributes []byte
	filter := func(name, attribute string) {
		pattern := strings.TrimSuffix("/"+escapeGlob(name), "/.")
		attributes = fmt.Appendf(attributes, "%q %s\n%q %[2]s\n", pattern, attribute, pattern+"/**")
	}
	if repo.top != j.Root {
		repo.fixed = []string{"."}
		filter(".", "filter=devinify-fixed")
		filter(repo.name(j.Root), "!filter")
	}
	for _, r := range j.ordered() {
		if r.access == writable || !protect.Inside(repo.top, filepath.Dir(r.path)) || protect.Inside(repo.common, r.path) {
			continue
		}
		repo.fixed = append(repo.fixed, repo.name(r.path))
		if r.access == rewritten {
			filter(repo.name(r.path), "filter=devinify-masked")
		} else {
			filter(repo.name(r.path), "filter=devinify-fixed")
		}
	}
	if len(repo.fixed) == 0 {
		return nil
	}

	if repo.scratch, err = os.MkdirTemp(j.state(""), "git"); err != nil {
		return err
	}
	repo.reflog = repo.read("logs/HEAD")
	j.set(repo.scratch, readable)
	j.env["DEVINIFY_SANDBOX_INDEX"] = repo.scratch + "/index"
	// Other repositories, such as those that tests make, have files of the same names.
	j.setGit("includeIf.gitdir:"+escapeGlob(repo.gitDir)+".path", repo.scratch+"/config")
	for name, script := range map[string]string{"filter.devinify-fixed": fixedFilter, "filter.devinify-masked": maskedFilter} {
		j.setGit(name+".clean", script)
		j.setGit(name+".smudge", "cat")
		j.setGit(name+".required", "true")
	}
	return repo.writeScratch(map[string][]byte{
		"index":      repo.index,
		"attributes": slices.Concat(j.userAttributes(), []byte("\n"), attributes),
		"config":     fmt.Appendf(nil, "[core]\nattributesFile = %q\n", repo.scratch+"/attributes"),
	})
}

func (r repository) writeScratch(files map[string][]byte) (err error) {
	for name, content := range files {
		// Git takes a missing index for an empty one, and an empty file for a broken one.
		if len(content) > 0 {
			err = errors.Join(err, os.WriteFile(filepath.Join(r.scratch, name), content, 0o600))
		}
	}
	return err
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
}

func (r repository) name(path string) string { return strings.TrimPrefix(path, r.top+"/") }

// userAttributes returns the user's own attributes, whose place ours take.
func (j *jail) userAttributes() []byte {
	path := filepath.Join(j.paths.Home, ".config", "git", "attributes")
	// A command that made the repository could name any hidden file here.
	if s := j.repo.setting("core.attributesfile"); s.value != "" && !protect.Inside(j.repo.top, s.file) {
		path = j.expand(j.repo.top, s.value)
	}
	content, _ := readSettings(path)
	return content
}

// blobIDs are git's names for content, under both of its hash functions.
func blobIDs(content []byte) [2][]byte {
	blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	short, long := sha1.Sum(blob), sha256.Sum256(blob)
	return [2][]byte{short[:], long[:]}
}

// hasContent reports whether some file in an index has just this content.
func hasContent(index, content []byte) bool {
	ids := blobIDs(content)
	return bytes.Contains(index, ids[0]) || bytes.Contains(index, ids[1])
}

// outOfStep names the files that git has changed in its index, but could not change in the work tree.
func (j *jail) outOfStep() (names []string, err error) {
	if j.repo.scratch == "" || bytes.Equal(j.repo.read("index"), j.repo.index) {
		return nil, nil
	}
	before, errBefore := j.listFixed(j.repo.scratch + "/index")
	after, errAfter := j.listFixed(j.repo.gitDir + "/index")
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	// A file that git could not make meets no filter, so a commit can take it out of the index again.
	for _, path := range j.deletedByCommits() {
		if before[path] == "" && j.accessTo(path) != writable {
			names = append(names, j.relative(path))
		}
	}
	for _, listing := range []map[string]string{before, after} {
		for path := range listing {
			if before[path] != after[path] && j.accessTo(path) != writable && !hasBlobID(path, after[path]) {
				names = append(names, j.relative(path))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// deletedByCommits lists the fixed files that the commits made since the start have deleted.
func (j *jail) deletedByCommits() (paths []string) {
	added, onlyGrew := bytes.CutPrefix(j.repo.read("logs/HEAD"), j.repo.reflog)
	if !onlyGrew {
		return nil
	}
	for line := range strings.Lines(string(added)) {
		// A line is "OLD NEW WHO WHEN\tcommit: SUBJECT".
		if fields := strings.Fields(line); len(fields) > 2 && strings.Contains(line, "\tcommit") {
			args := []string{"diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", "--end-of-options", fields[0], fields[1], "--"}
			names, _ := j.git(j.repo, append(args, j.repo.fixed...))
			for _, name := range names {
				paths = append(paths, filepath.Join(j.repo.top, name))
			}
		}
	}
	return paths
}

// listFixed returns the IDs that an index gives to the fixed files, by path.
func (j *jail) listFixed(index string) (map[string]string, error) {
	entries, err := j.git(j.repo, append([]string{"ls-files", "-sz", "--"}, j.repo.fixed...), "GIT_INDEX_FILE="+index)
	ids := map[string]string{}
	for _, entry := range entries {
		modeIDStage, name, _ := strings.Cut(entry, "\t")
		ids[filepath.Join(j.repo.top, name)] = strings.Fields(modeIDStage)[1]
	}
	return ids, err
}

// hasBlobID takes an empty ID for that of a missing file.
func hasBlobID(path, id string) bool {
	content, err := safefile.ReadSmall(path, maxFileBytes)
	if err != nil {
		return id == "" && !safefile.Taken(path)
	}
	ids := blobIDs(content)
	return id == hex.EncodeToString(ids[0]) || id == hex.EncodeToString(ids[1])
}
