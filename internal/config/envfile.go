package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/joho/godotenv"
)

type envFile struct {
	path    string
	values  map[string]string
	tracked func() bool
}

// readEnvFiles reads the project's files and then those of each project around it, strongest first.
func (p *Project) readEnvFiles() ([]*envFile, error) {
	var files []*envFile
	for project := p; project != nil; project = project.outer() {
		for _, name := range []string{".env.local", ".env"} {
			path := filepath.Join(project.Root, name)
			text, err := readSettings(path)
			if err != nil {
				return nil, err
			}
			if len(text) == 0 {
				continue
			}
			values, err := godotenv.UnmarshalBytes(append(text, '\n'))
			if err != nil {
				// The parser's own message quotes the lines that follow, keys included.
				return nil, fmt.Errorf("%s, line %d: expected NAME=value, with any quotes closed", path, firstBadLine(string(text)))
			}
			files = append(files, &envFile{path, values, sync.OnceValue(func() bool { return tracked(path) })})
		}
	}
	return files, nil
}

// firstBadLine finds where the entry that never parses begins. An entry can span lines inside quotes.
func firstBadLine(text string) int {
	const longestEntry = 200
	lines := strings.Split(text, "\n")
	start := 0
	for end := 1; end <= len(lines) && end-start <= longestEntry; end++ {
		if _, err := godotenv.Unmarshal(strings.Join(lines[start:end], "\n") + "\n"); err == nil {
			start = end
		}
	}
	return start + 1
}
