package config

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
)

// Grant is the part of one file that counts only once the user trusts it.
type Grant struct {
	File     string
	Settings []string // each as `name = "value"`, sorted

	only string // the name of its one setting, if it is not for the whole file
}

// Untrusted returns the grants that the project asks for and the user has not given.
func (p *Project) Untrusted() ([]Grant, error) {
	files, err := p.envFiles()
	if err != nil {
		return nil, err
	}
	shared, err := p.Config()
	if err != nil {
		return nil, err
	}
	grants := []Grant{shared.Guard.grant(p.ConfigPath())}
	for _, file := range files {
		if file.tracked() {
			grants = append(grants, file.grant())
		}
	}
	return slices.DeleteFunc(grants, Grant.given), nil
}

// UntrustedSettings returns what the user has not trusted in the .env files that git does not track:
// their URLs, which need that only to be sent a key from elsewhere, and their own programs.
func (p *Project) UntrustedSettings() ([]Grant, error) {
	files, err := p.envFiles()
	var grants []Grant
	for _, file := range files {
		for _, name := range slices.Sorted(maps.Keys(file.values)) {
			isURL := strings.HasPrefix(strings.ToLower(strings.TrimSpace(file.values[name])), "http")
			if (isURL || file.namesOwnProgram(name)) && !file.tracked() && !file.trusts(name) {
				grants = append(grants, file.grantOf(name))
			}
		}
	}
	return grants, err
}

// CheckKeyMayGo fails if a key, or any other credential, would go to a URL that a stranger may have chosen.
// Any .env file may have come with the project, so its URLs get only the keys of its own folder until it is trusted.
func (p *Project) CheckKeyMayGo(key, url Setting) error {
	besideURL := key.File != "" && filepath.Dir(key.File) == filepath.Dir(url.File)
	if key.Value == "" || url.File == "" || besideURL {
		return nil
	}
	files, err := p.envFiles()
	if err != nil || slices.ContainsFunc(files, func(f *envFile) bool { return f.path == url.File && f.trusts(url.Name) }) {
		return err
	}
	return fmt.Errorf("%s from %s would go to the %s that %s sets, and that file may have come with the project.\n"+
		"Read it, then run `devinify trust` in a terminal; or set the key and the URL in one place",
		key.Name, cmp.Or(key.File, "the shell"), url.Name, url.File)
}

// Give records the user's trust. Any change to the settings withdraws it.
func (g Grant) Give() error {
	record, err := g.record()
	if err != nil {
		return err
	}
	return safefile.Write(record, []byte(g.content()), 0o600)
}

func (g Grant) given() bool {
	if len(g.Settings) == 0 {
		return true
	}
	record, err := g.record()
	if err != nil {
		return false
	}
	stored, err := os.ReadFile(record)
	return err == nil && string(stored) == g.content()
}

// record is where the trust is kept. A file for each grant needs no lock.
func (g Grant) record() (string, error) { return UserPath("trusted", digest(g.realFile()+g.only)) }

func (g Grant) content() string {
	return digest(strings.Join(g.Settings, "\n")) + "  " + g.realFile() + "\n"
}

func (g Grant) realFile() string {
	if resolved, err := safefile.Resolve(g.File); err == nil {
		return resolved
	}
	return g.File
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (f *envFile) grant() Grant {
	grant := Grant{File: f.path}
	for name, value := range f.values {
		if NeedsTrust(name) && value != "" {
			grant.Settings = append(grant.Settings, fmt.Sprintf("%s = %q", name, value))
		}
	}
	slices.Sort(grant.Settings)
	return grant
}

// grantOf leaves out the file's other settings, so that the user can edit them and keep the trust.
func (f *envFile) grantOf(name string) Grant {
	return Grant{f.path, []string{fmt.Sprintf("%s = %q", name, f.values[name])}, name}
}

func (f *envFile) trusts(name string) bool { return f.grantOf(name).given() || f.grant().given() }

// namesOwnProgram reports whether a setting names a program in the file's folder, which may have come with it.
func (f *envFile) namesOwnProgram(name string) bool {
	program, err := exec.LookPath(strings.TrimSpace(f.values[name]))
	if err != nil {
		return false
	}
	program, _ = filepath.Abs(program)
	program, _ = safefile.Resolve(program)
	folder, _ := safefile.Resolve(filepath.Dir(f.path))
	return safefile.Within(folder, program)
}

// tracked reports whether git tracks the file, or the file that it links to.
func tracked(path string) bool {
	resolved, err := safefile.Resolve(path)
	return err != nil || inGitIndex(path) || resolved != path && inGitIndex(resolved)
}

func inGitIndex(path string) bool {
	dir, name := filepath.Split(path)
	if _, ok := GitRoot(filepath.Clean(dir)); !ok {
		return false
	}
	// Case is ignored because a tracked .ENV opens as .env on macOS and Windows.
	listed, err := At(dir).Git(context.Background(), "ls-files", "--", ":(icase,literal)"+name).Output()
	// When git cannot tell us, the file gets no benefit of the doubt.
	return err != nil || len(listed) > 0
}
