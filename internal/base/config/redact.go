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
// .env.production, db.env and apps/web/.env. Those of tests are left out: their made-up keys stand in code too.
func (p *Project) allEnvFiles() []*envFile {
	// A broken file is reported by the command that needs a setting from it.
	files, _ := p.envFiles()
	files = slices.Clone(files)
	for _, name := range p.envNames() {
		if name != ".env" && name != ".env.local" && !strings.Contains(name, "test") && !secret.IsExample(name) {
			path := filepath.Join(p.Root, name)
			values, _ := ReadEnvFile(path)
			files = append(files, &envFile{path: path, values: values})
		}
	}
	return files
}

// Most commands redact something, so the search for .env files is bounded: to the depth
// of packages/db/prisma, and to the first entries of a folder that holds data.
const (
	envDepth      = 3
	maxSubEntries = 200
)

// findEnvFiles lists the .env files in a folder of the project, and below it.
func (p *Project) findEnvFiles(folder string, depth int) (names []string) {
	dir, _ := os.Open(filepath.Join(p.Root, folder))
	defer dir.Close()
	entries, _ := dir.ReadDir(min(depth, 1) * maxSubEntries) // for the root, all
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir() && (secret.IsEnvFile(name) || strings.HasSuffix(name, ".env")):
			names = append(names, filepath.Join(folder, name))
		case entry.IsDir() && depth < envDepth && name[0] != '.' && name != "node_modules":
			names = append(names, p.findEnvFiles(filepath.Join(folder, name), depth+1)...)
		}
	}
	return names
}

// Redact replaces each credential in text with its variable's name in brackets.
func (p *Project) Redact(text string) string {
	for _, secret := range p.Secrets() {
		text = secret.RedactIn(text)
	}
	return text
}

// RedactEnvFile takes the secrets out of a .env file's own text, wherever that file is.
func RedactEnvFile(text string) string {
	entries, _ := ParseEnv(text)
	for _, entry := range entries {
		if secret.IsInEnvFile(entry.Name, entry.Value) {
			for _, spelling := range secret.Spellings(entry.Name, strings.TrimSpace(entry.Value)) {
				text = Setting{Name: entry.Name, Value: spelling}.RedactIn(text)
			}
		}
	}
	return text
}

// RedactIn replaces the setting's value in text with its name in brackets.
func (s Setting) RedactIn(text string) string {
	return strings.ReplaceAll(text, s.Value, "["+s.Name+"]")
}
