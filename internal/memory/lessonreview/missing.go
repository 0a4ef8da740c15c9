package lessonreview

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
)

// inventory is what a repository has, and what it once had.
type inventory struct {
	tree             worktree.Tree
	files            []string
	present, deleted map[string]bool // each file and folder, under every ending of its path
	scripts, targets map[string]bool // of all package.json files, and of all makefiles
	makefileHistory  string
}

func takeInventory(ctx context.Context, tree worktree.Tree) (*inventory, error) {
	files, err := tree.Files(ctx)
	if err != nil {
		return nil, err
	}
	in := &inventory{tree: tree, scripts: map[string]bool{}, targets: map[string]bool{}}
	const recent = "--max-count=2000"
	log, _ := tree.Git(ctx, "log", recent, "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D")
	unstaged, _ := tree.Git(ctx, "ls-files", "-z", "--deleted")
	removed := strings.Split(unstaged, "\x00")
	in.files = slices.DeleteFunc(files, func(name string) bool { return slices.Contains(removed, name) })
	in.present = endingsOf(in.files)
	in.deleted = endingsOf(append(strings.Split(log, "\x00"), removed...))
	in.makefileHistory, _ = tree.Git(ctx, "log", recent, "--format=", "--patch", "--no-ext-diff", "--no-textconv", "--", "*akefile", "*.mk")
	for _, name := range in.files {
		in.readRecipes(name)
	}
	return in, nil
}

func endingsOf(files []string) map[string]bool {
	endings := map[string]bool{}
	for _, file := range files {
		for name := file; name != "." && name != ""; name = path.Dir(name) {
			for rest := name; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
				endings[rest] = true
			}
		}
	}
	return endings
}

func (in *inventory) readRecipes(name string) {
	isMakefile := strings.HasSuffix(name, "akefile") || path.Ext(name) == ".mk"
	if !isMakefile && path.Base(name) != "package.json" {
		return
	}
	content, _ := safefile.ReadSmall(filepath.Join(in.tree.Root, name), 1<<20)
	if !isMakefile {
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal(content, &manifest)
		for script := range manifest.Scripts {
			in.scripts[script] = true
		}
		return
	}
	for line := range strings.Lines(string(content)) {
		if targets, _, isRule := strings.Cut(line, ":"); isRule && !strings.HasPrefix(line, "\t") {
			for target := range strings.FieldsSeq(targets) {
				in.targets[target] = true
			}
		}
	}
}

// missing returns the globs, files and scripts that a lesson names and the repository lacks.
func (in *inventory) missing(lesson memory.Lesson) []string {
	var missing []string
	clauses := lesson.Clauses()
	files := in.tree.Below(lesson.Root(), in.files...)
	for _, glob := range slices.Concat(clauses.Paths, clauses.NeverEdit) {
		// What git ignores, such as generated code, is only on the disk.
		folder, _, _ := strings.Cut(glob, "/**")
		isCovered := func(name string) bool { return memory.Covers([]string{glob}, name) }
		if !safefile.Taken(filepath.Join(lesson.Root(), folder)) && !slices.ContainsFunc(files, isCovered) {
			missing = append(missing, glob)
		}
	}
	// Every second part is code.
	parts := strings.Split(lesson.Statement(), "`")
	for _, command := range slices.Concat(clauses.Checks, clauses.Commands) {
		parts = append(parts, command, "")
	}
	for i, part := range parts {
		words := strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune(" \t\n,;()\"'“”", r) })
		for at := range words {
			words[at] = strings.TrimRight(words[at], ".:!?")
			if name := in.missingAt(lesson.Root(), words[:at+1], i%2 == 1); name != "" && !slices.Contains(missing, name) {
				missing = append(missing, name)
			}
		}
	}
	return missing
}

// missingAt returns what the last of words names, if that is a script or a file and does not exist.
func (in *inventory) missingAt(root string, words []string, isCode bool) string {
	word := words[len(words)-1]
	before := strings.Join(words[max(0, len(words)-3):len(words)-1], " ")
	switch {
	case word == "" || strings.HasPrefix(word, "-") || strings.ContainsAny(word, "*$<>={}@~"):
	case slices.Contains([]string{"npm run", "pnpm run", "yarn run"}, before):
		if !in.scripts[word] {
			return before + " " + word
		}
	case strings.HasSuffix(" "+before, " make") && (isCode || strings.Contains(in.makefileHistory, "\n+"+word+":")):
		if !in.targets[word] {
			return "make " + word
		}
	case in.namesFile(word, isCode):
		if !in.present[path.Clean(word)] && !safefile.Taken(filepath.Join(root, word)) {
			return word
		}
	}
	return ""
}

// namesFile tells scripts/seed.sh from "and/or", Node.js and a URL.
func (in *inventory) namesFile(word string, isCode bool) bool {
	first, _, hasSlash := strings.Cut(word, "/")
	extension := path.Ext(word)
	if strings.Contains(word, ":") || path.IsAbs(word) {
		return false
	}
	if in.deleted[path.Clean(word)] {
		return isCode || hasSlash || extension != ""
	}
	startsWithHost := hasSlash && strings.LastIndex(first, ".") > 0
	isScript := slices.Contains([]string{".sh", ".py", ".ps1"}, extension) && word != extension
	inKnownFolder := hasSlash && (first == "." || in.present[first] || in.deleted[first])
	return !startsWithHost && (isScript || hasSlash && extension != "" || inKnownFolder && isCode)
}
