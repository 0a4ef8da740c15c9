package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/secret"
)

var jsonEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// Secrets returns what to take out of text for each secret setting of the environment and the .env files,
// longest first. A setting can be there several times: whole, as the password inside it, and as JSON spells it.
func (p *Project) Secrets() []Setting {
	var secrets []Setting
	add := func(name, value, file string) {
		for _, spelling := range secret.Spellings(name, strings.TrimSpace(value)) {
			secrets = append(secrets, Setting{name, spelling, file}, Setting{name, jsonEscapes.Replace(spelling), file})
		}
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); secret.Is(name, value) {
			add(name, value, "")
		}
	}
	for _, file := range p.allEnvFiles() {
		for name, value := range file.values {
			if secret.IsInEnvFile(name, value) {
				add(name, value, file.path)
			}
		}
	}
	slices.SortStableFunc(secrets, func(a, b Setting) int {
		return cmp.Or(len(b.Value)-len(a.Value), strings.Compare(a.Name, b.Name))
	})
	return slices.Compact(secrets)
}

// allEnvFiles adds to the files that we take settings from those that only the application reads, such as
// .env.production. One for tests is left out, since its made-up keys stand in the tests' code too.
func (p *Project) allEnvFiles() []*envFile {
	// A broken file is reported by the command that needs a setting from it.
	files, _ := p.envFiles()
	files = slices.Clone(files)
	entries, _ := os.ReadDir(p.Root)
	for _, entry := range entries {
		name := entry.Name()
		if secret.IsEnvFile(name) && name != ".env" && name != ".env.local" && !strings.Contains(name, "test") {
			path := filepath.Join(p.Root, name)
			values, _ := ReadEnvFile(path)
			files = append(files, &envFile{path: path, values: values})
		}
	}
	return files
}

// Redact replaces each credential in text with its variable's name in brackets.
func (p *Project) Redact(text string) string {
	for _, secret := range p.Secrets() {
		text = secret.RedactIn(text)
	}
	return text
}

// RedactIn replaces the setting's value in text with its name in brackets.
func (s Setting) RedactIn(text string) string {
	return strings.ReplaceAll(text, s.Value, "["+s.Name+"]")
}
