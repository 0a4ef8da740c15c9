package sandbox

import (
	"bytes"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/secret"
)

// hiddenMarker stands for a credential. With no value at all, a program would quietly fall back on another.
const hiddenMarker = "hidden-by-devinify-sandbox"

func (j *jail) hideSecrets() {
	stores := j.paths.Credentials()
	// HOME may have been pointed away from where the account's credentials are.
	if account, err := user.Current(); err == nil && filepath.IsAbs(account.HomeDir) && account.HomeDir != j.paths.Home {
		stores = slices.Concat(stores, protect.CredentialsIn(account.HomeDir))
	}
	for _, store := range stores {
		if j.visible(store) {
			j.block(store)
		}
	}

	scanned := []string{j.Root, j.Writable}
	if top, ok := j.project.GitRoot(); ok && top != j.Root && j.visible(top) {
		scanned = append(scanned, top)
	}
	known := protect.LoadListings(j.state("listings"))
	defer known.Save()
	for _, dir := range slices.DeleteFunc(scanned, func(dir string) bool { return dir == "" }) {
		secrets, sockets, _ := j.paths.Scan(dir, known)
		for _, socket := range sockets {
			j.block(socket)
		}
		for _, file := range secrets {
			j.hideSecretFile(file)
		}
	}
}

func (j *jail) block(path string) {
	if !safefile.Exists(path) {
		return
	}
	path = j.paths.Real(path)
	if j.visible(path) && !protect.Inside(path, j.Root) {
		j.set(path, blocked)
	}
}

func (j *jail) hideSecretFile(file string) {
	path := j.paths.Real(file)
	if !j.visible(path) {
		return
	}
	content, err := readSettings(path)
	// Git would hand this content out anyway.
	isInGit := err == nil && hasContent(j.repo.index, content)
	switch {
	case err == nil && protect.IsEnvFile(file):
		j.hideEnvValues(path, content, isInGit)
	case !isInGit && (err != nil || len(content) > 0):
		j.block(path)
	}
}

func (j *jail) hideEnvValues(path string, content []byte, isInGit bool) {
	masked, names := maskEnv(path, content)
	if len(names) > 0 && !isInGit {
		j.rewrite(path, []byte(masked))
		j.hiddenValues = append(j.hiddenValues, strings.Join(names, ", ")+" in "+j.relative(path))
	} else if info, err := os.Stat(path); err == nil {
		j.openEnv[path] = safefile.StampOf(info)
	}
}

func (j *jail) hideGitCredentials(file string) {
	content, _ := readSettings(file)
	if shown := withoutSecretLines(content); !bytes.Equal(shown, content) {
		j.rewrite(file, shown)
		j.hiddenValues = append(j.hiddenValues, "the credentials in git's config")
	}
}

// readExamples returns the settings of the files that a .env is copied from, which are no secret.
func readExamples(dir string) (entries []config.EnvEntry) {
	for _, name := range []string{".env.example", ".env.sample", ".env.template", ".env.dist"} {
		// Through a link, .env could pass for its own example.
		if path := filepath.Join(dir, name); protect.Real(path) == path {
			content, _ := readSettings(path)
			some, _ := config.ParseEnv(string(content))
			entries = append(entries, some...)
		}
	}
	return entries
}

// maskEnv puts the marker in place of each credential, and returns their names. All else stays as it is written.
func maskEnv(path string, content []byte) (masked string, names []string) {
	decoded, _ := io.ReadAll(config.DecodeText(bytes.NewReader(content)))
	text, examples := string(decoded), readExamples(filepath.Dir(path))
	entries, err := config.ParseEnv(text)
	var out strings.Builder
	at := 0
	for _, entry := range entries {
		// In a broken file, what looks like a name may be a line of a key.
		if err != nil && secret.InComment(entry.Name) {
			continue
		}
		isExample := slices.ContainsFunc(examples, func(e config.EnvEntry) bool {
			return e.Name == entry.Name && e.Value == entry.Value
		})
		value := text[entry.Start:entry.End]
		isSecret := secret.IsInEnvFile(entry.Name, entry.Value) || secret.IsInEnvFile(entry.Name, strings.Trim(value, `"'`))
		if isSecret && !isExample {
			value = hiddenMarker
			names = append(names, entry.Name)
		}
		between := text[at:entry.Start]
		if err != nil {
			between = "\n" + entry.Name + "="
		}
		out.WriteString(maskComments(between) + value)
		at = entry.End
	}
	if err != nil {
		return out.String() + "\n", append(names, "the lines that cannot be read")
	}
	masked = out.String() + maskComments(text[at:])
	if masked != text && len(names) == 0 {
		names = []string{"comments"}
	}
	return masked, names
}

// maskComments blanks the comments that hold a credential, as one that keeps an old key does.
func maskComments(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		before, comment, _ := strings.Cut(line, "#")
		if secret.InComment(strings.TrimSpace(comment)) {
			line = before + "# " + hiddenMarker + "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// withoutSecretLines returns a tool's settings less their credentials.
func withoutSecretLines(content []byte) (kept []byte) {
	for line := range bytes.Lines(content) {
		if !secret.InLine(string(line)) {
			kept = append(kept, line...)
		} else if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) {
			kept = append(kept, "[withheld]\n"...)
		}
	}
	return kept
}
