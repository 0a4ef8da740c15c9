package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Setting is a value and where it was found.
type Setting struct {
	Name, Value string
	File        string // empty for the environment
}

// Source is a place that holds settings: a .env file or, as the zero value, the environment.
type Source struct{ file *envFile }

// Sources lists the places that hold settings, strongest first. The first is the environment.
func (p *Project) Sources() ([]Source, error) {
	files, err := p.envFiles()
	sources := []Source{{}}
	for _, file := range files {
		sources = append(sources, Source{file})
	}
	return sources, err
}

// Tracked reports whether git tracks the source, so that it may be a stranger's.
func (s Source) Tracked() bool { return s.file != nil && s.file.tracked() }

// Dir is the folder of a .env file, and empty for the environment.
func (s Source) Dir() string {
	if s.file == nil {
		return ""
	}
	return filepath.Dir(s.file.path)
}

// Lookup returns the first of names that has a value here, or the zero Setting.
// It fails if the value needs a trust that the user has not given.
func (s Source) Lookup(names ...string) (Setting, error) {
	for _, name := range names {
		setting := Setting{Name: name, Value: os.Getenv(name)}
		if s.file != nil {
			setting = Setting{name, s.file.values[name], s.file.path}
		}
		setting.Value = strings.TrimSpace(setting.Value)
		if setting.Value == "" {
			continue
		}
		if NeedsTrust(name) && s.Tracked() && !s.file.grant().given() {
			return Setting{}, fmt.Errorf("%s sets %s, but git tracks that file, so it may be a stranger's.\n"+
				"Read it, then run `devinify trust` in a terminal; or set the variable in the environment", setting.File, name)
		}
		if NeedsTrust(name) && s.file != nil && s.file.namesOwnProgram(name) && !s.file.trusts(name) {
			return Setting{}, fmt.Errorf("%s sets %s to a program that may have come with the project.\n"+
				"Read it, then run `devinify trust` in a terminal; or set the variable in the environment", setting.File, name)
		}
		return setting, nil
	}
	return Setting{}, nil
}

// Lookup is Source.Lookup in the strongest source that sets any of names.
func (p *Project) Lookup(names ...string) (Setting, error) {
	// What the environment sets needs no file read.
	if setting, _ := (Source{}).Lookup(names...); setting.Value != "" {
		return setting, nil
	}
	files, err := p.envFiles()
	if err != nil {
		return Setting{}, err
	}
	for _, file := range files {
		setting, err := Source{file}.Lookup(names...)
		if err != nil || setting.Value != "" {
			return setting, err
		}
	}
	return Setting{}, nil
}

// Get is Lookup for the value alone.
func (p *Project) Get(names ...string) (string, error) {
	setting, err := p.Lookup(names...)
	return setting.Value, err
}

// NeedsTrust holds for any setting that could choose a host, a proxy or a
// program. It lists the harmless ones, so that a new setting is safe by default.
func NeedsTrust(name string) bool {
	return !isKeyName(name) && !strings.Contains(name, "MODEL")
}

// isKeyName tells the settings that need no trust. Stored trust depends on it, so it must not follow secret.IsName.
func isKeyName(name string) bool {
	name = strings.ToUpper(name)
	for word := range strings.SplitSeq(name, "_") {
		switch word {
		case "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS":
			return true
		}
	}
	return strings.Contains(name, "ACCESS_KEY") || slices.ContainsFunc(
		[]string{"_KEY", "APIKEY", "TOKEN", "PASSWORD", "_PASS", "_PAT", "_AUTH"},
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
