package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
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
			failure = cmp.Or(failure, err)
			if len(values) > 0 {
				files = append(files, &envFile{path, values, sync.OnceValue(func() bool { return tracked(path) })})
			}
		}
	}
	return files, failure
}

// ReadEnvFile returns the settings in a .env file, whoever may have written it. A missing file has none.
// A broken one gives an error beside the settings that could be read.
func ReadEnvFile(path string) (map[string]string, error) {
	text, err := readSettings(path)
	if err != nil {
		return nil, err
	}
	entries, err := ParseEnv(string(text))
	if err != nil {
		err = fmt.Errorf("%s, %w", path, err)
	}
	values := make(map[string]string, len(entries))
	for _, entry := range entries {
		values[strings.ReplaceAll(entry.Name, "-", "_")] = entry.Value
	}
	return values, err
}
