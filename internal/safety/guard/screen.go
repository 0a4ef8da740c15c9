package guard

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

var (
	namedVariable = lazy(`\b(?:environ(?:\.get\(|\.setdefault\(|\.pop\(|\[)|getenv\()\s*("\d+")\s*[,)\]]|\bprocess\.env\.(\w+)`)
	namedInString = lazy(`\b(?:require\s*\(|import\s*\(|from\s|getattr\([^,\n]*,)\s*("\d+")`)
	moduleAlias   = lazy(`\b(\w+) as (\w+)|\b(\w+)\s*=\s*(require)\(`)
	computedName  = lazy(`\[\s*"\d+"\s*\+|\]\s*\(|\b(require|import)\s*\(\s*([^"\s]|"\d+"\s*[^)\s])`)
	systemByName  = lazy(`\bgetattr\(\s*(os|shutil|pathlib|Path|sys\.modules)\b`)
	changingSQL   = lazy(`(?i)\b(delete\s+from|(drop|truncate|alter)\s+(table|database|schema)|update\s+\w+\s+set)\b|^TRUNCATE\b`)
	deletesTree   = lazy(`\b(?:rmtree|rm|rmSync|rm_rf)\(\s*(?:(?:[\w.]+\()?("\d+")\)?|[\w.()"]*\b(?:homedir|home)\(\))\s*[,)]`)
	runsLine      = lazy(`\b(?:system|exec\w*|run|call|popen|spawn\w*)\b\(?\s*("\d+")`)
	wreckingLine  = lazy(`^(sudo )?rm -\w+ (/|~/?)\*?$`)
	writeMode     = lazy(`^[rbt]*[wax+][bt+]*$`)
	writtenFile   = lazy(`\bopen\(\s*("\d+"|\w+)\s*,\s*(?:mode=)?("\d+")|\bPath\(("\d+"|\w+)\)\.write_|\b(?:writeFile(?:Sync)?|to_csv|to_json)\(\s*("\d+"|\w+)\s*[,)]`)
	writtenText   = lazy(`(?i)write\w*\((?:[^,()]*,)?\s*("\d+")\s*\)`)
)

// A screening looks at a program's names and strings, and does not parse: code that
// computes and prints passes, and a name such as rmtree asks. It is no proof.
type screening struct {
	*call
	snippet
	words map[string]bool // the parts of every name, in lower case
}

func (c *call) screen(code snippet, source string) {
	s := screening{call: c, snippet: code, words: map[string]bool{}}
	if s.wrecks() {
		c.note(alwaysDeny, "has inline code that would wreck the home folder or the system")
	}
	text := s.withoutHarmless(source)
	for n := range names(text) {
		for _, part := range nameParts(n.word) {
			s.words[part] = true
		}
	}
	if risky := s.riskyWord(text); risky != "" {
		c.note(askUnlessExactRule, "has inline code that uses "+risky)
	}
	if code.language == "js" && computedName().MatchString(code.code) || systemByName().MatchString(code.code) {
		c.note(askUnlessExactRule, "has inline code that puts names together as it runs")
	}
	s.database()
	s.requests()
	s.fileAccess()
}

func (s screening) usesAny(list string) bool {
	return slices.ContainsFunc(policy.List(list), func(word string) bool { return s.words[word] })
}

// needsNoBrackets is true of the languages in which a bare word can be a call.
func (s screening) needsNoBrackets() bool { return s.language == "perl" || s.language == "ruby" }

func (s screening) wrecks() bool {
	for _, match := range deletesTree().FindAllStringSubmatch(s.code, -1) {
		path, isLiteral := s.literal(match[1])
		if !isLiteral || path == "/" || path == "~" || path == "~/" {
			return true
		}
	}
	return slices.ContainsFunc(runsLine().FindAllStringSubmatch(s.code, -1), func(match []string) bool {
		line, _ := s.literal(match[1])
		return wreckingLine().MatchString(line)
	})
}

// withoutHarmless returns the text in which to look for risky names.
func (s screening) withoutHarmless(source string) string {
	if s.language != "python" && s.language != "js" {
		return source // these have too many ways to quote, and to run what is quoted
	}
	text := namedVariable().ReplaceAllStringFunc(s.code, func(found string) string {
		match := namedVariable().FindStringSubmatch(found)
		variable, _ := s.literal(match[1])
		variable = strings.ToUpper(variable + match[2])
		if isSecretVariable(variable) || variable == "HOME" || variable == "USERPROFILE" {
			return found
		}
		return " "
	})
	text = namedInString().ReplaceAllStringFunc(text, func(found string) string {
		value, _ := s.literal(namedInString().FindStringSubmatch(found)[1])
		return found + " " + value
	})
	for _, harmless := range policy.List("harmless-code") {
		text = strings.ReplaceAll(text, harmless, " ")
	}
	return text
}

func (s screening) riskyWord(text string) string {
	for _, word := range append(policy.List("risky-code"), policy.List("risky-"+s.language)...) {
		if s.words[word] {
			return word
		}
	}
	for _, phrase := range policy.List("phrases-" + s.language) {
		if strings.Contains(text, phrase) {
			return phrase
		}
	}
	riskyCalls, systemCalls, modules := policy.List("risky-calls"), policy.List("system-calls"), systemModules(text)
	for n := range names(text) {
		word := strings.TrimSuffix(strings.ToLower(n.word), "sync")
		called := n.called || s.needsNoBrackets()
		if called && slices.Contains(riskyCalls, word) {
			return word
		}
		if !slices.Contains(systemCalls, word) || !s.spend(1+len(n.line)/16+len(text)/4096) {
			continue
		}
		isBuiltIn := called && !n.isMember && !strings.Contains(text, "def "+n.word+"(")
		isReached := n.isMember || plain.ContainsAny(n.line, "import ", "require(")
		if isBuiltIn || isReached && namesAny(n.line, modules) {
			return word
		}
	}
	return ""
}

// systemModules returns the names under which the code reaches files and processes.
func systemModules(text string) []string {
	modules := policy.List("system-modules")
	for _, match := range moduleAlias().FindAllStringSubmatch(text, 100) {
		module, alias := match[1]+match[4], match[2]+match[3]
		if module != "open" && slices.Contains(modules, module) {
			modules = append(modules, alias)
		}
	}
	return modules
}

func namesAny(line string, words []string) bool {
	for n := range names(line) {
		if slices.Contains(words, n.word) {
			return true
		}
	}
	return false
}

// database judges code that may delete from a real database. Elsewhere, delete and drop are ordinary methods.
func (s screening) database() {
	isThrowaway := s.words["testcase"] || slices.Contains(s.literals, ":memory:") || slices.Contains(s.literals, "sqlite:///:memory:")
	isConnected := s.usesAny("database-code") || s.root != nil && s.root.Has(policy.Local)
	if isThrowaway || !isConnected {
		return
	}
	verbs := policy.List("database-verbs")
	for n := range names(s.code) {
		isCall := n.isMember && (n.called || s.needsNoBrackets())
		if !isCall || !slices.Contains(verbs, nameParts(n.word)[0]) {
			continue
		}
		if s.spend(len(n.line)/16) && !isTableMethod(n) {
			s.note(askUnlessExactRule, "has inline code that may change a database with "+n.word)
			return
		}
	}
	if slices.ContainsFunc(s.literals, changingSQL().MatchString) {
		s.note(askUnlessExactRule, "has inline code that changes a database")
	}
}

// isTableMethod spots a data frame's methods, which change nothing that is stored.
func isTableMethod(n name) bool {
	return n.word == "drop_duplicates" || strings.Contains(n.line, ".drop(columns")
}

// requests judges the URLs in code that speaks HTTP, as those of curl are judged.
func (s screening) requests() {
	isHTTPMethod := func(methods ...string) bool {
		return slices.ContainsFunc(methods, func(method string) bool {
			return s.words[method] || slices.ContainsFunc(s.literals, func(text string) bool { return strings.EqualFold(text, method) })
		})
	}
	speaksHTTP := s.usesAny("http-code")
	sends := speaksHTTP && (isHTTPMethod("post", "put", "patch") || s.words["open"] || s.words["file"] || strings.Contains(s.code, "data="))
	hasURL := false
	for _, text := range s.literals {
		if !strings.Contains(text, "://") || strings.ContainsAny(text, " \n") {
			continue
		}
		hasURL = true
		host := hostOf(text)
		if strings.HasPrefix(text, "file:") || isMetadataHost(host) || sends && !netx.IsLocal(host) {
			s.noteReason(askUnlessExactRule, "network")
		}
		if speaksHTTP && isDeletingURL(text) && isHTTPMethod("post") {
			s.noteReason(askUnlessExactRule, "http-delete")
		}
	}
	if speaksHTTP && !hasURL && isHTTPMethod("post", "put") {
		s.noteReason(askUnlessExactRule, "network")
	}
	if speaksHTTP && isHTTPMethod("delete") {
		s.noteReason(askUnlessExactRule, "http-delete")
	}
}

// fileAccess takes each string that could be a path for one that the code reads or, if it writes at all, writes.
func (s screening) fileAccess() {
	opensToWrite := s.usesAny("reading-code") && slices.ContainsFunc(s.literals, writeMode().MatchString)
	writes := s.usesAny("writing-code")
	empties := opensToWrite && !writes || writes && s.writesNothing()
	for _, path := range s.literals {
		if len(path) < 2 || strings.ContainsAny(path, " \t\n") || strings.Contains(path, "://") {
			continue
		}
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = s.paths.Home + "/" + rest
		}
		if writes || opensToWrite {
			s.looseArgument(path)
		} else {
			s.read(path)
		}
		if empties {
			s.loseContent(path, copyOrAsk)
		} else if writes || opensToWrite {
			s.loseContent(s.asListed(path), copyIfPossible)
		}
	}
	if !writes && !opensToWrite {
		return
	}
	s.write(".")
	for _, arg := range s.withRole(policy.Any) {
		s.looseArgument(arg)
	}
	for _, match := range writtenFile().FindAllStringSubmatch(s.code, 100) {
		mode, hasMode := s.literal(match[2])
		path, known := s.constant(match[1] + match[3] + match[4])
		if known && path != "" && (!hasMode || writeMode().MatchString(mode)) {
			s.recordWrite(path)
			s.loseContent(path, copyIfSaving)
		}
	}
}

// asListed turns the pattern in glob("data/*.csv") into a list of files.
func (s screening) asListed(path string) string {
	if !s.words["glob"] && !s.words["rglob"] {
		return path
	}
	return strings.ReplaceAll(path, "*", anyName)
}

func (s screening) writesNothing() bool {
	return slices.ContainsFunc(writtenText().FindAllStringSubmatch(s.code, -1), func(match []string) bool {
		text, _ := s.literal(match[1])
		return text == ""
	})
}
