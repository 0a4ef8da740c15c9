package sandbox

import (
	"bytes"
	"io"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// hiddenMarker stands for a credential. With no value at all, a program would quietly fall back on another.
const hiddenMarker = "hidden-by-devinify-sandbox"

func (l *layout) blockSecrets() {
	stores := l.paths.Credentials()
	// HOME may have been pointed away from where the account's credentials are.
	if account, err := user.Current(); err == nil && filepath.IsAbs(account.HomeDir) && account.HomeDir != l.paths.Home {
		stores = slices.Concat(stores, protect.CredentialsIn(account.HomeDir))
	}
	for _, store := range stores {
		if l.visible(store) {
			l.block(store)
		}
	}

	scanned := []string{l.paths.Root}
	if top, ok := l.project.GitRoot(); ok && l.paths.Real(top) != l.paths.Root && l.visible(l.paths.Real(top)) {
		scanned = append(scanned, l.paths.Real(top))
	}
	known := protect.LoadListings(filepath.Join(l.dirs.review, "listings"))
	defer known.Save()
	for _, dir := range scanned {
		secrets, sockets, _ := l.paths.Scan(dir, known)
		for _, socket := range sockets {
			l.block(socket)
		}
		for _, file := range secrets {
			l.hideSecretFile(file)
		}
	}
	for _, name := range ownEnvFiles {
		// A folder of that name is a virtualenv.
		if path := l.followLinks(filepath.Join(l.paths.Root, name)); !isFolder(path) {
			l.watch(path, name)
		}
	}
}

func (l *layout) block(path string) {
	if !safefile.Exists(path) {
		return
	}
	path = l.paths.Real(path)
	if l.visible(path) && !protect.Inside(path, l.paths.Root) {
		l.set(path, blocked)
	}
}

func (l *layout) hideSecretFile(file string) {
	path := l.paths.Real(file)
	if !l.visible(path) {
		return
	}
	content, err := readSettings(path)
	switch {
	case err == nil && l.repo.tracks(path, content):
		// Git would hand it out anyway.
	case err == nil && protect.IsEnvFile(file):
		l.hideEnvValues(path, filepath.Base(file), content)
	case err != nil || len(content) > 0:
		l.block(path)
	}
}

func (l *layout) hideEnvValues(path, as string, content []byte) {
	text, _ := io.ReadAll(config.DecodeText(bytes.NewReader(content)))
	shown, names := maskEnv(string(text), readExamples(filepath.Dir(path)))
	if shown == string(text) {
		// A copy, so that a key which the user adds meanwhile does not show through.
		l.protect(path, as)
		return
	}
	l.rewrite(path, []byte(shown))
	if len(names) > 0 {
		l.hiddenValues = append(l.hiddenValues, strings.Join(names, ", ")+" in "+l.relative(path))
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
func maskEnv(text string, examples []config.EnvEntry) (masked string, names []string) {
	entries, err := config.ParseEnv(text)
	var out strings.Builder
	at := 0
	for _, entry := range entries {
		// In a broken file, what looks like a name may be a line of a key.
		if err != nil && protect.SecretComment(entry.Name) {
			continue
		}
		isExample := slices.ContainsFunc(examples, func(e config.EnvEntry) bool { return e.Name == entry.Name && e.Value == entry.Value })
		value := text[entry.Start:entry.End]
		isSecret := protect.SecretSetting(entry.Name, entry.Value) || protect.SecretSetting(entry.Name, strings.Trim(value, `"'`))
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
	return out.String() + maskComments(text[at:]), names
}

// maskComments blanks the comments that hold a credential, as one that keeps an old key does.
func maskComments(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		before, comment, _ := strings.Cut(line, "#")
		if protect.SecretComment(strings.TrimSpace(comment)) {
			line = before + "# " + hiddenMarker + "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// withoutSecretLines returns a tool's settings less their credentials.
func withoutSecretLines(content []byte) (kept []byte) {
	for line := range bytes.Lines(content) {
		if !protect.SecretLine(string(line)) {
			kept = append(kept, line...)
		} else if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) {
			kept = append(kept, "[withheld]\n"...)
		}
	}
	return kept
}

// relative shortens a path in the project for a note.
func (l *layout) relative(path string) string { return strings.TrimPrefix(path, l.paths.Root+"/") }
