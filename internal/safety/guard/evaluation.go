package guard

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// MaxLineBytes is the size of the longest line that is judged.
const MaxLineBytes = 1 << 20

// Past these limits the guard stops following a line, and asks.
const (
	maxSteps     = 100_000 // commands, arguments and folder entries looked at
	maxDepth     = 100     // of nested statements, wrappers and function calls
	maxVariables = 500
	maxFolders   = 16 // that one command might run in
)

// An evaluation is the judging of one line.
type evaluation struct {
	*Guard
	paths          *protect.Paths // a snapshot of the guard's
	line           string
	findings       []finding
	allowedBecause string // why a finding was set aside

	inspecting     bool // only the effects are wanted, so no folder is searched for secrets
	deferred       int  // above 0 in code that the line only stores, such as a plan's check
	commands       []invocation
	wrapper        *invocation // the command that runs the current one
	start          string
	end            result
	changed, named []string // the files that are changed, and those that a tool is given

	losses    []loss
	moved     []string // the files that the line has moved, and that are not yet among the losses
	renames   []rename
	wrapped   int  // above 0 in a command that may run later, elsewhere or with more arguments
	standIns  int  // how often a command's output has been given as someWord
	guessed   bool // a number in an argument may be a stand-in
	stashed   bool // the newest stash is the line's own
	confined  bool // the command runs in the sandbox, which has its own /tmp
	unstashed bool // files may have appeared that exist nowhere else

	steps, depth  int
	programs      map[string]*policy.Entry
	functions     map[string]*function
	exits         []*scope              // where break, continue and return left the innermost loop or function
	reads         []string              // the files that have been read, by real path
	pipelineStart int                   // where in reads the current pipeline begins
	piped         map[*syntax.Stmt]bool // the statements that go on with a pipeline
	secrets       map[string][]string   // the secret files below each folder that has been scanned
	files         map[string]string     // what the line itself writes, by real path
	madeTemp      map[string]bool       // what mktemp makes for the line
	partial       map[string]bool       // those of them that hold more than that
	ignored       map[string]bool       // git's answers
	folders       map[string]bool       // those that the line makes
	links         map[string]string     // likewise, each with its target
}

func newEvaluation(g *Guard, line string) *evaluation {
	return &evaluation{
		Guard: g, paths: g.paths.Snapshot(), line: line,
		programs: map[string]*policy.Entry{}, functions: map[string]*function{}, piped: map[*syntax.Stmt]bool{},
		files: map[string]string{}, folders: map[string]bool{}, madeTemp: map[string]bool{}, partial: map[string]bool{},
		links: map[string]string{}, secrets: map[string][]string{}, ignored: map[string]bool{},
	}
}

// A severity says what it takes to set a finding aside.
type severity int

const (
	unrecognized       severity = iota // no policy speaks of it: an allow rule or the model may
	askUnlessRule                      // it is the point of the command: an allow rule for its first words
	askUnlessExactRule                 // it is due to a flag or a path: an allow rule for all its words
	alwaysAsk                          // only a person
	alwaysDeny                         // nobody
)

type finding struct {
	severity        severity
	command, reason string
}

func (e *evaluation) report(level severity, command, reason string) {
	e.findings = append(e.findings, finding{level, shorten(command), reason})
}

// program returns the policy for a program, or for $NAME, or nil.
func (e *evaluation) program(name string) *policy.Entry {
	entry, cached := e.programs[name]
	if cached {
		return entry
	}
	e.spend(10)
	if variable, ok := strings.CutPrefix(name, "$"); ok {
		entry = policy.Variable(variable)
	} else {
		entry = policy.Program(name)
	}
	e.programs[name] = entry
	return entry
}

// spend counts work, and reports whether the evaluation may go on.
func (e *evaluation) spend(steps int) bool {
	wasWithin := e.steps <= maxSteps
	e.steps += steps
	if wasWithin && e.steps > maxSteps {
		e.report(alwaysAsk, e.line, "is too large or too deeply nested to judge: split it up")
	}
	return e.steps <= maxSteps
}

// descend enters one more level of nesting, and reports whether the evaluation may go on. The caller defers e.ascend.
func (e *evaluation) descend() bool {
	e.depth++
	if e.depth > maxDepth {
		return e.spend(maxSteps)
	}
	return e.spend(1)
}

func (e *evaluation) ascend() { e.depth-- }

func (e *evaluation) onlyUnrecognized() bool {
	return !slices.ContainsFunc(e.findings, func(f finding) bool { return f.severity > unrecognized })
}

func (e *evaluation) strictest() Verdict {
	if len(e.findings) == 0 {
		return Verdict{Decision: Allow, Reason: cmp.Or(e.allowedBecause, "it only reads, builds or works inside the project")}
	}
	return slices.MaxFunc(e.findings, func(a, b finding) int { return int(a.severity - b.severity) }).verdict()
}

func (f finding) verdict() Verdict {
	verdict := Verdict{Decision: Ask, Reason: "`" + f.command + "` " + printable(f.reason), Command: f.command}
	if f.severity == alwaysDeny {
		verdict.Decision = Deny
	}
	return verdict
}

// shorten fits text into a message.
func shorten(text string) string {
	const most = 100
	return plain.Shorten(printable(text[:min(len(text), 8*most)]), most)
}

func printable(text string) string {
	text = strings.NewReplacer(unknown, "…", fetched, "…", secret, "…", anyName, "*").Replace(text)
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}
