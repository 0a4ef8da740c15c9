package memory

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
)

// Each series of versions has these limits to itself, so a busy one pushes out no other's.
const (
	maxVersions    = 200
	maxSeriesBytes = 4 << 20
)

// SaveInstructions keeps text that a user wrote inside the block of the file
// name, and returns where, from the project's root. The caller holds the Lock.
func SaveInstructions(project *config.Project, name, text string) (string, error) {
	return openSeries(project, "instructions").add(packVersion([]excerpt{{name, text}}))
}

// series is a folder of numbered versions of one thing. Adding to it needs the lock.
type series struct {
	config.Folder
	numbers []int // oldest first
}

// openSeries takes a folder that cannot be read as empty; add will say what is wrong with it.
func openSeries(project *config.Project, name string) *series {
	s := &series{Folder: project.Local(name)}
	entries, _ := os.ReadDir(s.Path(""))
	for _, entry := range entries {
		stem, isMarkdown := strings.CutSuffix(entry.Name(), ".md")
		if number, err := strconv.Atoi(stem); err == nil && isMarkdown {
			s.numbers = append(s.numbers, number)
		}
	}
	slices.Sort(s.numbers)
	return s
}

func versionName(number int) string { return fmt.Sprintf("%06d.md", number) }

func (s *series) read(number int) string { return string(s.Read(versionName(number))) }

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
	number := s.last() + 1
	if err := s.Write(versionName(number), []byte(content)); err != nil {
		return "", err
	}
	s.numbers = append(s.numbers, number)
	// Measuring every version takes a system call each, so small ones may add up for a while.
	s.prune(number%8 == 0 || len(content) > 64<<10)
	return s.nameOf(number), nil
}

// nameOf is a version's file, from the project's root.
func (s *series) nameOf(number int) string {
	return path.Join(config.HistoryDir, s.Name, versionName(number))
}

func (s *series) size(number int) int64 {
	info, err := os.Lstat(s.Path(versionName(number)))
	if err != nil {
		return 0
	}
	return info.Size()
}

// prune drops the oldest versions that are beyond the limits, but never the newest two.
func (s *series) prune(bySize bool) {
	kept, size := 0, int64(0)
	for _, number := range slices.Backward(s.numbers) {
		if bySize {
			size += s.size(number)
		}
		if kept >= maxVersions || kept >= 2 && size > maxSeriesBytes {
			break
		}
		kept++
	}
	old := len(s.numbers) - kept
	for _, number := range s.numbers[:old] {
		_ = os.Remove(s.Path(versionName(number)))
	}
	s.numbers = s.numbers[old:]
}

// excerpt is a file, or part of one. A version is a row of them, each below a line that gives its length and file.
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
		excerpts = append(excerpts, excerpt{file, rest[:length]})
		packed = rest[length+1:]
	}
}
