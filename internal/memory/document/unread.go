package document

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// A check or a clause is read in one spelling only. Whatever else looks like one is reported,
// since it would otherwise be trusted and do nothing.

// CheckSpelling says how a step's check is written.
const CheckSpelling = "give the step one check, written (check: `COMMAND`), and join several commands with &&"

var errClauseSpelling = errors.New("write it in plain round brackets, as in (never: `npm install`; path: `web/**`)")

const (
	opening = `[(\[{（【][\s*_]*`
	colon   = `s?[*_ ]*[:：][*_\s]*`
	newLine = `\n[\s*_+•\d.)-]*`

	anyClause    = `(path|command|error|check|never([ _-]?(edit|write))?)`
	actingClause = `(check|never[ _-]?(edit|write))`
)

// The patterns are for text in which each code span has been replaced by one backtick.
var (
	checkLike = lazyPattern(opening+`check`+colon, newLine+`check`+colon, `\bcheck`+colon+"`", opening+"check\\s*`",
		opening+`(verify|test)`+colon+"`")

	// "Never: commit keys" and "Error: `ENOENT` means that" are prose, so a label alone is not enough.
	clauseLike = lazyPattern(
		opening+anyClause+colon,
		`\b(never|`+actingClause+`)`+colon+"`",
		newLine+anyClause+colon+"`[`,; ]*(?m:$)",
		newLine+`(never|`+actingClause+`)`+colon,
	)
)

func lazyPattern(forms ...string) func() *regexp.Regexp {
	return plain.Pattern("(?i)" + strings.Join(forms, "|"))
}

// withoutCode leaves one backtick in place of each code span and fence.
func withoutCode(text string) string {
	var prose strings.Builder
	for {
		at := strings.IndexByte(text, '`')
		if at < 0 {
			return prose.String() + text
		}
		prose.WriteString(text[:at+1])
		_, rest, _ := cutCodeSpan(text[at:])
		text = strings.TrimLeft(rest, "`")
	}
}

func looksLikeCheck(text string) bool {
	return plain.ContainsAny(strings.ToLower(text), "check", "verify:", "test:") && checkLike().MatchString(withoutCode(text))
}

// unreadCheck looks in a step's lines, and in what follows them up to the next step, heading or notes.
func (d *Document) unreadCheck(step Step, lines string, limit int) (number int) {
	if rest, _ := splitCheck(lines); looksLikeCheck(rest) {
		return step.line + 1
	}
	for i := step.end; i < limit; i++ {
		if _, isStep := d.checkbox(i); isStep || d.lines[i].kind == headingLine || isNotesLabel(d.line(i)) {
			break
		}
		if d.isProse(i) && looksLikeCheck("\n"+d.line(i)) {
			return i + 1
		}
	}
	return 0
}

// CheckSpellings reports what looks like a clause in a lesson's statement.
func CheckSpellings(statement string) error {
	// Most lessons have no label at all, and a brief looks at thousands.
	lower := strings.ToLower(statement)
	hasName := slices.ContainsFunc(ClauseNames[:], func(name string) bool { return strings.Contains(lower, name) })
	if hasName && strings.ContainsAny(statement, ":：`") && clauseLike().MatchString(withoutCode(statement)) {
		return errClauseSpelling
	}
	return nil
}

// StrayClauses returns the numbers of the lines that deny or check something, and stand in no lesson and no plan.
func (d *Document) StrayClauses() []int {
	taken := slices.Concat(d.PlanSections(), []Section{{Span: d.Block}})
	lessons := d.entries
	var numbers []int
	for i, l := range d.lines {
		for len(lessons) > 0 && lessons[0].end <= i {
			lessons = lessons[1:]
		}
		inLesson := len(lessons) > 0 && lessons[0].first <= i
		isTaken := slices.ContainsFunc(taken, func(s Section) bool { return s.Start <= l.start && l.start < s.End })
		if inLesson || isTaken || !d.isProse(i) {
			continue
		}
		if _, clauses, _ := SplitClauses(d.line(i)); clauses.Acts() {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}
