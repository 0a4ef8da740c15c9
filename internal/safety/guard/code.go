package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// Inline code is screened, not parsed: code that computes and prints passes, and a name such as rmtree asks.

var (
	// A comment, or a string with its prefix.
	prose = plain.Pattern(`(?m)(?:^|\s)(?:#|// ).*|(?:\b[fF])?(?:"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`)
	// 'a' + 'b' counts as one string.
	joinedStrings = plain.Pattern(`' ?\+ ?'|" ?\+ ?"`)
	namedVariable = plain.Pattern(`\b(?:environ(?:\.get\(|\.setdefault\(|\.pop\(|\[)|getenv\(|process\.env\.)\s*["']?([A-Z]\w*)`)
	importedName  = plain.Pattern(`\b(?:require\(|import\(|from )\s*["']([\w:/]*)[^"'\n]*["']`)
	codeName      = plain.Pattern(`[\w$.]+\(?|\[\w+\]\(`)
	// These reach files and processes, under any name that the code gives them.
	systemAlias = plain.Pattern(`\b(?:os|shutil) as \w|\bfrom (?:os|shutil) import [^;\n]*\b(?:remove|rename|system|move|\*)|\bgetattr\((?:os|shutil)\b`)
	wrecking    = plain.Pattern(`\b(?:rmtree|rm|rmSync|rm_rf)\(\s*(?:(?:[\w.]+\()?["'](?:/|~/?)["']|[\w.()"']*\bhome(?:dir)?\(\)\s*[,)])|` +
		`\b(?:system|exec\w*|run|call|popen|spawn\w*)\(?\s*["'](?:sudo )?rm -\w+ (?:/|~/?)\*?["']`)
	changesDatabase = plain.Pattern(`(?i)\b(?:delete\s+from|(?:drop|truncate|alter)\s+(?:table|database|schema)|update\s+\w+\s+set)\b|` +
		`\.(?:delete|destroy|drop)_?(?:many|all|database)?\(\s*[){]`)
	writtenFile = plain.Pattern(`\bopen\(\s*["']([^"']+)["']\s*,\s*(?:mode=)?["'][rbt]*[wax+]|` +
		`\bPath\(["']([^"']+)["']\)\.write_|\b(?:writeFile(?:Sync)?|to_csv|to_json)\(\s*["']([^"']+)["']`)
	writesNothing = plain.Pattern(`(?i)write\w*\((?:[^,()]*,)?\s*(?:''|"")\s*\)|["']w["']\)\.close\(`)

	awkString        = plain.Pattern(`"(?:[^"\\\n/]|\\.)*"`)
	awkEffects       = plain.Pattern(`system\s*\(|getline|ENVIRON|ARGV|@load|@include|printf?\b[^;{}\n]*(>|[^|]\|[^|])`)
	jqEnvironment    = plain.Pattern(`(^|[^.\w"$])(env|strenv|load\w*)\b|\$ENV`)
	perlSubstitution = plain.Pattern(`^\s*(s/([^/\\]|\\.)*/([^/\\@]|\\.)*/[gimsx]*\s*;?\s*)+$`)
	sqlWord          = plain.Pattern(`(?m)(?:^|;)\s*\.\w+|\\[\w!+]+|[a-z_]+`)
)

// inlineCode judges a program that is given on the command line or in a here-document.
func (c *command) inlineCode(language, code string) {
	if !c.isKnownCode(code) {
		return
	}
	c.walker.Spend(len(code) / 16)
	switch language {
	case "sed":
		c.sed(code)
	case "awk":
		if awkEffects().MatchString(awkString().ReplaceAllString(code, `""`)) {
			c.ask("has an awk program that runs commands, or opens files of its own")
		}
	case "jq":
		if jqEnvironment().MatchString(code) {
			c.askFor("environment")
		}
	case "python", "js", "ruby", "php", "perl":
		if language != "perl" || !perlSubstitution().MatchString(code) {
			c.screen(language, joinedStrings().ReplaceAllString(code, ""))
		}
	default:
		c.note(byPurpose, "runs code in a language that the guard does not read")
	}
}

// printsNothing reports whether a filter's program would leave nothing of a file that it edits in place.
func (c *command) printsNothing() bool {
	code := strings.Trim(strings.Join(c.Of(policy.Code), ";"), " ;")
	prints := strings.Contains(code, "print")
	return len(c.Of(policy.Code)) > 0 && policy.InList("emptying-filters", code) || (code == "" || !prints) && c.HasFlag("-n")
}

// splitCode returns the names in a program, each with a bracket if it is called, and the values of its strings.
func splitCode(language, source string) (names, texts []string) {
	code := namedVariable().ReplaceAllStringFunc(source, func(found string) string {
		name := namedVariable().FindStringSubmatch(found)[1]
		if shell.IsSecretName(name) || name == "HOME" || name == "USERPROFILE" {
			return found
		}
		return strings.TrimLeft(found, "abcdefghijklmnopqrstuvwxyz.([ ") // one harmless variable is not the environment
	})
	code = importedName().ReplaceAllString(code, " $1 ")
	code = prose().ReplaceAllStringFunc(code, func(found string) string {
		text := strings.TrimLeft(found, "fF")
		if strings.ContainsAny(text[:1], `"'`) {
			text = strings.Trim(text, `"'`)
			if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
				text = unescaped
			}
			texts = append(texts, text)
		}
		// Other languages have too many ways to run what is quoted, and an f-string holds code.
		if language != "python" && language != "js" || strings.ContainsAny(found[:1], "fF") && strings.Contains(found, "{") {
			return found
		}
		return ` "" `
	})
	return codeName().FindAllString(strings.ToLower(code), -1), texts
}

func (c *command) screen(language, source string) {
	names, texts := splitCode(language, source)
	slices.Sort(names)
	names = slices.Compact(names)
	c.screenFiles(source, names, texts)
	if !c.judging {
		return
	}
	if wrecking().MatchString(source) {
		c.note(alwaysDeny, "has inline code that would wreck the home folder or the system")
	}
	for _, name := range names {
		isRisky := policy.InList("risky-code", name) || policy.InList("risky-"+language, name)
		if isRisky && !policy.InList("harmless-code", name) {
			c.ask("has inline code that uses " + strings.Trim(name, ".("))
		}
	}
	if systemAlias().MatchString(source) || language != "js" && language != "python" && strings.Contains(source, "`") {
		c.ask("has inline code that may delete files or run commands")
	}
	if changesDatabase().MatchString(source) && !strings.Contains(source, ":memory:") {
		c.askFor("inline-sql")
	}
	if anyInList("http-code", names...) {
		c.screenRequests(slices.Concat(names, texts), strings.Contains(source, "data="))
	}
}

// screenRequests judges code that speaks HTTP as curl is judged.
func (c *command) screenRequests(words []string, hasBody bool) {
	var urls []string
	for _, word := range words {
		if strings.Contains(word, "://") && !strings.ContainsAny(word, " \n") {
			urls = append(urls, word)
			c.url(word)
		}
	}
	if anyInList("deleting-code", words...) {
		c.askFor("http-delete")
	}
	if hasBody || anyInList("sending-code", words...) {
		c.sendTo(urls)
	}
}

// screenFiles takes each string that could be a path for one that the code reads or, if it writes at all, writes.
func (c *command) screenFiles(source string, names, texts []string) {
	targets := writtenFile().FindAllStringSubmatch(source, 100)
	writes := len(targets) > 0 || anyInList("writing-code", names...)
	for _, name := range texts {
		if len(name) < 2 || strings.ContainsAny(name, " \t\n") || strings.Contains(name, "://") {
			continue
		}
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = c.Home + "/" + rest
		}
		if !writes {
			c.read(name)
			continue
		}
		c.loose(name)
		if anyInList("globbing-code", names...) {
			name = strings.ReplaceAll(name, "*", shell.AnyName)
		}
		c.loseContent(name, optional)
	}
	for _, match := range targets {
		name, need := match[1]+match[2]+match[3], attempted
		if writesNothing().MatchString(source) {
			need = required
		}
		c.change(name)
		c.loseContent(name, need)
	}
	if writes {
		c.checkWrite(".")
	}
}

// sql lets through statements that only look.
func (c *command) sql(statements string) {
	if !c.isKnown(statements) {
		return
	}
	for _, word := range sqlWord().FindAllString(strings.ToLower(statements), -1) {
		word = strings.TrimLeft(word, "; \t\r\n")
		isClientCommand := word[0] == '.' || word[0] == '\\'
		if policy.InList("changing-sql", word) || isClientCommand && !policy.InList("looking-sql", word) {
			c.askFor("changing-sql")
			return
		}
	}
}
