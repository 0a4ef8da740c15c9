package memory

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/safefile"
)

// HistoryDir holds all that is local to one checkout: old versions, the lock and
// the hooks' notes. It hides itself from git, with or without `devinify init`.
const HistoryDir = config.StateDirName + "/history"

// Each series of versions has these limits to itself, so a busy one pushes out no other's.
const (
	maxVersions    = 200
	maxSeriesBytes = 4 << 20
)

const lockPatience = 30 * time.Second

// LocalDir makes a folder below HistoryDir, or that folder itself for "", and returns its path.
func LocalDir(project *config.Project, name string) (string, error) {
	// Old versions get deleted, so a link must not lead that work elsewhere.
	dir := project.Root
	for part := range strings.SplitSeq(path.Join(HistoryDir, name), "/") {
		dir = filepath.Join(dir, part)
		info, err := os.Lstat(dir)
		if err != nil {
			err = os.MkdirAll(dir, 0o777)
		} else if !info.IsDir() {
			err = fmt.Errorf("%s is a link or a file, and devinify needs a folder there: remove it", dir)
		}
		if err != nil {
			return "", err
		}
	}
	ignore := filepath.Join(project.Root, HistoryDir, ".gitignore")
	if _, err := os.Lstat(ignore); err != nil {
		return dir, safefile.Write(ignore, []byte("*\n"), 0o666)
	}
	return dir, nil
}

// Lock makes the processes that change a project's rules files take turns.
func Lock(ctx context.Context, project *config.Project) (unlock func(), err error) {
	return lock(ctx, project, lockPatience)
}

func lock(ctx context.Context, project *config.Project, patience time.Duration) (func(), error) {
	dir, err := LocalDir(project, "")
	if err != nil {
		return nil, err
	}
	return safefile.Lock(ctx, filepath.Join(dir, "lock"), patience)
}

// SaveInstructions keeps text that a user wrote inside the block of the file
// name, and returns where, from the project's root. The caller holds the Lock.
func SaveInstructions(project *config.Project, name, text string) (string, error) {
	return openSeries(project, "instructions").add(packVersion([]excerpt{{name, text}}))
}

// series is a folder of numbered versions of one thing. Adding to it needs the lock.
type series struct {
	project   *config.Project
	name, dir string
	numbers   []int // oldest first
}

// openSeries takes a folder that cannot be read as empty; add will say what is wrong with it.
func openSeries(project *config.Project, name string) *series {
	s := &series{project: project, name: name, dir: filepath.Join(project.Root, HistoryDir, name)}
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		stem, isMarkdown := strings.CutSuffix(entry.Name(), ".md")
		if number, err := strconv.Atoi(stem); err == nil && isMarkdown && entry.Type().IsRegular() {
			s.numbers = append(s.numbers, number)
		}
	}
	slices.Sort(s.numbers)
	return s
}

func (s *series) path(number int) string { return filepath.Join(s.dir, fmt.Sprintf("%06d.md", number)) }

// read returns a version, or nothing if it cannot be read.
func (s *series) read(number int) string {
	content, _ := os.ReadFile(s.path(number))
	return string(content)
}

// last is the newest version's number, or 0.
func (s *series) last() int {
	if len(s.numbers) == 0 {
		return 0
	}
	return s.numbers[len(s.numbers)-1]
}

func (s *series) latest() string { return s.read(s.last()) }

// add stores a version and returns its name from the project's root.
func (s *series) add(content string) (string, error) {
	if _, err := LocalDir(s.project, s.name); err != nil {
		return "", err
	}
	number := s.last() + 1
	if err := safefile.Write(s.path(number), []byte(content), 0o666); err != nil {
		return "", err
	}
	s.numbers = append(s.numbers, number)
	s.prune()
	return path.Join(HistoryDir, s.name, filepath.Base(s.path(number))), nil
}

// prune drops the oldest versions that are beyond the limits, but never the newest two.
func (s *series) prune() {
	kept, size := 0, int64(0)
	for _, number := range slices.Backward(s.numbers) {
		if info, err := os.Lstat(s.path(number)); err == nil {
			size += info.Size()
		}
		if kept >= maxVersions || kept >= 2 && size > maxSeriesBytes {
			break
		}
		kept++
	}
	old := len(s.numbers) - kept
	for _, number := range s.numbers[:old] {
		_ = os.Remove(s.path(number))
	}
	s.numbers = s.numbers[old:]
}

// excerpt is part of a file. A version is a row of them, each below a line that gives its length and file.
type excerpt struct{ file, text string }

const excerptHeader = "<!-- devinify:saved v1 %d %q -->\n"

func packVersion(excerpts []excerpt) string {
	var packed strings.Builder
	for _, e := range excerpts {
		fmt.Fprintf(&packed, excerptHeader, len(e.text), e.file)
		packed.WriteString(e.text)
		packed.WriteByte('\n')
	}
	return packed.String()
}

// unpackVersion returns as much as is whole.
func unpackVersion(packed string) []excerpt {
	var excerpts []excerpt
	for {
		header, rest, _ := strings.Cut(packed, "\n")
		var length int
		var file string
		if _, err := fmt.Sscanf(header+"\n", excerptHeader, &length, &file); err != nil || length < 0 || length >= len(rest) {
			return excerpts
		}
		excerpts, packed = append(excerpts, excerpt{file, rest[:length]}), rest[length+1:]
	}
}
