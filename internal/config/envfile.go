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
			values, err := parseEnv(string(text))
			if err != nil {
				return nil, fmt.Errorf("%s, %w", path, err)
			}
			files = append(files, &envFile{path, values, sync.OnceValue(func() bool { return tracked(path) })})
		}
	}
	return files, nil
}

// ReadEnvFile returns the settings in a .env file, whoever may have written it. A missing file has none.
func ReadEnvFile(path string) (map[string]string, error) {
	text, err := readSettings(path)
	if err != nil {
		return nil, err
	}
	return parseEnv(string(text))
}

// parseEnv reads the file as the loaders for Node and Python do, since it is often an application's too.
func parseEnv(text string) (map[string]string, error) {
	// Only ${NAME} is a reference. The parser would also cut $WORD out of a password.
	const dollar = "\uE000"
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", `\$`, `\$`, "${", "${", "$", dollar).Replace(text)
	var plain strings.Builder
	for line := range strings.Lines(text + "\n") {
		if name, value, ok := strings.Cut(line, "="); ok && !strings.ContainsAny(name, `:"'`) {
			// It would take a comment for the value that is still to be filled in, and refuse a dash in a name.
			if rest := strings.TrimLeft(value, " \t"); strings.HasPrefix(rest, "#") && rest != value {
				value = "\n"
			}
			line = strings.ReplaceAll(name, "-", "_") + "=" + value
		}
		plain.WriteString(line)
	}
	values, err := godotenv.Unmarshal(plain.String())
	if err != nil {
		// The parser's own message quotes the lines that follow, keys included.
		return nil, fmt.Errorf("line %d: expected NAME=value, with any quotes closed", firstBadLine(plain.String()))
	}
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, dollar, "$")
	}
	return values, nil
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
