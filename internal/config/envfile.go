package config

import (
	"cmp"
	"fmt"
	"maps"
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
// With the first error come all the settings that could be read, since their keys must still be hidden.
func (p *Project) readEnvFiles() (files []*envFile, failure error) {
	for project := p; project != nil; project = project.outer() {
		for _, name := range []string{".env.local", ".env"} {
			path := filepath.Join(project.Root, name)
			values, err := ReadEnvFile(path)
			if failure = cmp.Or(failure, err); len(values) > 0 {
				files = append(files, &envFile{path, values, sync.OnceValue(func() bool { return tracked(path) })})
			}
		}
	}
	return files, failure
}

// ReadEnvFile returns the settings in a .env file, whoever may have written it. A missing file has none.
// A broken one gives an error, and what its lines say one by one.
func ReadEnvFile(path string) (map[string]string, error) {
	text, err := readSettings(path)
	if err != nil {
		return nil, err
	}
	plain := respell(string(text))
	values, err := godotenv.Unmarshal(plain)
	if err != nil {
		// The parser's own message quotes the lines that follow, keys included.
		err = fmt.Errorf("%s, line %d: expected NAME=value, with any quotes closed", path, firstBadLine(plain))
		values = map[string]string{}
		for line := range strings.Lines(plain) {
			one, broken := godotenv.Unmarshal(line)
			if broken != nil {
				one, _ = godotenv.Unmarshal(strings.NewReplacer(`"`, "", "'", "").Replace(line))
			}
			maps.Copy(values, one)
		}
	}
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, dollar, "$")
	}
	return values, err
}

// dollar stands for a $ that is no reference. The parser would cut $WORD out of a password.
const dollar = "\uE000"

// respell has the parser read a file as the loaders for Node and Python do, since it is often an application's too.
func respell(text string) string {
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
	return plain.String()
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
