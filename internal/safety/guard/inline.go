package guard

import (
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

var (
	quotedText       = lazy(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`\n]*`")
	awkEffects       = lazy(`system\s*\(|getline|ENVIRON|ARGV|@load|@include|printf?\b[^;{}\n]*(>|[^|]\|[^|])`)
	jqEnvironment    = lazy(`(^|[^.\w"$])(env|strenv|load\w*)\b|\$ENV`)
	perlSubstitution = lazy(`^\s*(s/([^/\\]|\\.)*/([^/\\]|\\.)*/[gimsx]*\s*;?\s*)+$`)
)

// inlineCode judges a program that is given on the command line or in a heredoc.
func (c *call) inlineCode(language, code string) {
	if !c.canRead(code) {
		return
	}
	// A filter that edits in place and prints nothing leaves nothing.
	if strings.TrimSpace(code) == "" || c.hasFlag("-n") && !strings.Contains(code, "print") {
		c.emptiesEdited()
	}
	switch language {
	case "sed":
		c.sed(code)
	case "awk":
		c.awk(code)
	case "jq":
		if jqEnvironment().MatchString(code) {
			c.noteReason(askUnlessExactRule, "environment")
		}
	case "perl":
		if !perlSubstitution().MatchString(code) || plain.ContainsAny(code, "@{", "${\\", "(?{", "$ENV") {
			c.screen(parseSnippet(language, code), code)
		}
	case "python", "js", "ruby", "php":
		c.screen(parseSnippet(language, code), code)
	default:
		c.note(askUnlessRule, "runs code in a language that the guard does not read")
	}
}

// scriptCode judges a script whose text is in sight. Had an earlier line written it, it would be
// trusted unread. So what it plainly deletes and runs is judged as such, and is no suspect word.
func (c *call) scriptCode(language, code string) {
	if language != "python" && language != "js" {
		c.inlineCode(language, code)
	} else if c.canRead(code) {
		c.screen(c.followCalls(parseSnippet(language, code)), code)
	}
}

func (c *call) canRead(code string) bool {
	if isUnknown(code) {
		c.needsCode(code)
		return false
	}
	return c.spend(len(code) / 16)
}

func (c *call) emptiesEdited() {
	for _, file := range c.withRole(policy.Edit) {
		c.loseContent(file, copyOrAsk)
	}
}

func (c *call) awk(code string) {
	if !strings.Contains(code, "print") && !strings.HasSuffix(code, "1") {
		c.emptiesEdited()
	}
	if awkEffects().MatchString(quotedText().ReplaceAllStringFunc(code, withoutAwkString)) {
		c.note(askUnlessExactRule, "has an awk program that runs commands, or opens files of its own")
	}
}

// In awk only double quotes make a string, and one inside /a pattern/ only seems to start one.
func withoutAwkString(quoted string) string {
	if quoted[0] == '"' && !plain.ContainsAny(quoted, "print", "getline", "system", "ENVIRON") {
		return `""`
	}
	return quoted
}

var (
	deletingCall = lazy(`\b(?:os\.(?:remove|unlink|rmdir)|shutil\.rmtree|fs\.(?:rm|unlink|rmdir)Sync)\(\s*("\d+"|\w+)\s*[,)]`)
	runningCall  = lazy(`\b(?:subprocess\.(?:run|call|check_call|check_output|Popen)|os\.system)\(\s*("\d+"|\[[^\[\]]*\])\s*[,)]`)
	aroundRuns   = lazy(`(?m)^\s*import subprocess\s*$|\bsubprocess\.(PIPE|STDOUT|DEVNULL|CalledProcessError|TimeoutExpired)\b`)
)

// followCalls judges the calls whose arguments are spelled out, and returns the rest of the snippet.
func (c *call) followCalls(s snippet) snippet {
	whole := s
	s.code = deletingCall().ReplaceAllStringFunc(s.code, func(found string) string {
		argument := deletingCall().FindStringSubmatch(found)[1]
		if !c.spend(len(whole.code) / 64) {
			return found
		}
		if path, ok := whole.constant(argument); ok && path != "" {
			c.remove(path)
			return "("
		}
		if whole.definition(argument) == "tempfile.mkdtemp()" {
			return "("
		}
		return found
	})
	c.wrapped++ // they may be given another folder
	defer func() { c.wrapped-- }()
	s.code = runningCall().ReplaceAllStringFunc(s.code, func(found string) string {
		argument := runningCall().FindStringSubmatch(found)[1]
		if line, ok := whole.literal(argument); ok {
			c.shell(line, c.scope.forChild())
			return "("
		}
		if argv, ok := whole.argv(argument); ok {
			c.run(argv, c.scope.forChild(), unknown)
			return "("
		}
		return found
	})
	s.code = aroundRuns().ReplaceAllString(s.code, "")
	return s
}

// argv reads a list of strings, such as [sys.executable, "1"].
func (s snippet) argv(list string) ([]string, bool) {
	var argv []string
	for item := range strings.SplitSeq(strings.Trim(list, "[], \n"), ",") {
		item = strings.TrimSpace(item)
		value, ok := s.literal(item)
		if item == "sys.executable" {
			value = "python"
		} else if !ok {
			return nil, false
		}
		argv = append(argv, value)
	}
	return argv, true
}
