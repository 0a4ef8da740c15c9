package review

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/safety/guard"
)

// Judge tells the changes that alter what runs from those that do not.
type Judge struct {
	Project  *config.Project
	Paths    *protect.Paths
	Writable func(path string) bool // for a confined command
	GitHooks string                 // the folder that git's config takes hooks from, as written there
}

// refuses judges a change to one file of a site.
func (j *Judge) refuses(site Site, name string, before, after file) (reason Reason, refused bool) {
	if after.Shared && !before.Shared {
		return RunsCode, true
	}
	as := site.knownAs(name)
	if isGitConfig(as) && before.Mode.IsRegular() && after.Mode.IsRegular() { // a missing one counts as empty
		return j.refusesGitConfig(ParseGitConfig(before.Content), ParseGitConfig(after.Content))
	}
	effect := j.effect(as, before)
	// A hook that cannot be read or run is as good as deleted.
	disabled := effect != "" && before.Mode&0o500 != after.Mode&0o500
	refused = disabled || effect != j.effect(as, after)
	if isHuskyFile(name) && after.Exists {
		return EnablesHooks, refused
	}
	return RunsCode, refused
}

// Husky writes these files anew whenever it points git at their folder, so until then they run nothing.
const (
	huskyDir   = ".husky/_"
	huskyFiles = `h husky.sh pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit applypatch-msg
		pre-applypatch post-applypatch pre-rebase post-rewrite post-checkout post-merge pre-push pre-auto-gc`
)

func isHuskyFile(name string) bool {
	return path.Dir(name) == huskyDir && matchesAny(huskyFiles, path.Base(name))
}

// isUrgent holds for the files that a running host or git would pick up. Others wait for the
// command's end, so that the temporary file of a program that saves safely is left alone.
func (j *Judge) isUrgent(site Site, name string, f file) bool {
	if !f.Mode.IsRegular() {
		return true
	}
	as := site.knownAs(name)
	// Git removes a tracked .env before it writes another branch's.
	isBeingReplaced := protect.IsEnvFile(as) && len(f.Content) == 0
	return j.Paths.Protected(as) && !isBeingReplaced
}

func (s Site) knownAs(name string) string {
	if below, ok := strings.CutPrefix(name, s.Name); ok {
		return s.As + below
	}
	return name
}

// effect is the part of a file that bears on what runs, in a form that ignores layout. It is empty
// if there is none. Of a file of a kind that is not known here, every byte counts.
func (j *Judge) effect(name string, f file) string {
	base, extension := path.Base(name), path.Ext(name)
	everything := fmt.Sprintf("%s %s", f.Mode&fs.ModeType, f.Content)
	switch {
	case !f.Exists || f.Mode.IsDir():
		return ""
	case !f.Mode.IsRegular():
		return everything
	case path.Dir(name) == ".git/hooks" && extension == ".sample":
		return ""
	case isHuskyFile(name) && path.Clean(j.GitHooks) != huskyDir:
		return ""
	case protect.IsEnvFile(name):
		return j.envEffect(f.Content, everything)
	case extension == ".json" || extension == ".jsonc":
		return jsonEffect(name, f.Content, everything)
	case f.Mode&0o111 != 0:
		return everything
	case extension == ".md" || extension == ".mdc" || base == ".clinerules":
		return markdownEffect(string(f.Content))
	case slices.Contains(strings.Fields(inertExtensions), extension):
		return ""
	}
	return everything
}

const inertExtensions = ".txt .log .lock .png .jpg .svg .gitignore .gitkeep .DS_Store .code-snippets"

func jsonEffect(name string, content []byte, everything string) string {
	isEditorSettings := name == ".vscode/settings.json"
	// With no quote there is no key, however much a parser forgives.
	if name == ".vscode/extensions.json" || isEditorSettings && !bytes.ContainsAny(content, `"'`) {
		return ""
	}
	standard, err := hujson.Standardize(bytes.TrimPrefix(bytes.Clone(content), []byte("\ufeff")))
	var value any
	// Hosts differ on what a comment is, so one that could hold a key counts.
	if err != nil || json.Unmarshal(standard, &value) != nil || hidesKey(content) {
		return everything
	}
	if settings, ok := value.(map[string]any); ok && isEditorSettings {
		dropEditorPreferences(settings)
		if len(settings) == 0 {
			return ""
		}
	}
	canonical, _ := json.Marshal(value)
	// Outside VS Code, a comment or a trailing comma can make a host drop the whole file.
	isStrict := !strings.HasPrefix(name, ".vscode/") && path.Ext(name) == ".json" && json.Valid(content)
	return fmt.Sprintf("%s %t", canonical, isStrict)
}

// hidesKey reports whether some parsers would see a line break where ours does not.
func hidesKey(content []byte) bool {
	return plain.ContainsAny(strings.ReplaceAll(string(content), "\r\n", ""), "\r", "\u2028", "\u2029")
}

// The settings of VS Code that name no program. Those of extensions are unknown, so they count.
const editorPreferences = `editor.* files.* search.* explorer.* diffEditor.* workbench.color* workbench.editor.* workbench.iconTheme
	window.title emmet.* cSpell.words cSpell.ignore* *.preferences.* *.format.enable *.validate *.validate.enable`

func dropEditorPreferences(settings map[string]any) {
	maps.DeleteFunc(settings, func(key string, value any) bool {
		if forLanguage, ok := value.(map[string]any); ok && strings.HasPrefix(key, "[") {
			dropEditorPreferences(forLanguage)
			return len(forLanguage) == 0
		}
		return matchesAny(editorPreferences, key)
	})
}

func matchesAny(patterns, text string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, text)
		return matches
	})
}

// The keys of front matter that only say when a host reads a rule or a skill.
const descriptiveKeys = "name description title globs paths alwaysApply applyTo trigger argument-hint license"

// markdownEffect is a rule's or a skill's front matter, which can grant tools and set hooks, and
// all its text if that has commands which the host runs on reading it.
func markdownEffect(text string) string {
	if plain.ContainsAny(text, "!`", "```!") {
		return text
	}
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, "\ufeff \t\r\n"), "---")
	if !ok {
		return ""
	}
	frontMatter, _, _ := strings.Cut(strings.ReplaceAll(rest, "\r\n", "\n"), "\n---\n")
	underKey := false
	for _, line := range strings.FieldsFunc(frontMatter, func(r rune) bool { return r == '\n' || r == '\r' }) {
		key, _, _ := strings.Cut(line, ":")
		continues := underKey && strings.ContainsAny(line[:1], " -")
		if !continues && !matchesAny(descriptiveKeys, key) {
			return frontMatter
		}
		underKey = true
	}
	return ""
}

// envEffect is the settings that the guard would ask about: those that choose a program, or the host that gets the keys.
func (j *Judge) envEffect(content []byte, everything string) string {
	text, _ := io.ReadAll(config.DecodeText(bytes.NewReader(content)))
	entries, err := config.ParseEnv(string(text))
	if err != nil {
		return everything
	}
	rules, err := guard.New(j.Project)
	if err != nil {
		return everything
	}
	var effect strings.Builder
	for _, entry := range entries {
		name := strings.NewReplacer("-", "_", ".", "_").Replace(entry.Name)
		substitutes := plain.ContainsAny(string(text[entry.Start:entry.End]), "$(", "`")
		if !substitutes && (entry.Value == "" || !config.NeedsTrust(name)) {
			continue
		}
		value, _ := syntax.Quote(entry.Value, syntax.LangBash)
		verdict := rules.Check(context.Background(), guard.Request{Line: "export " + name + "=" + value, Dir: j.Project.Root})
		if substitutes || verdict.Decision != guard.Allow {
			fmt.Fprintf(&effect, "%s=%q\n", name, entry.Value)
		}
	}
	return effect.String()
}
