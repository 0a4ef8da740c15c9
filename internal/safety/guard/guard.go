// Package guard judges a shell command line: allow, ask or deny. It runs nothing.
//
// It parses the line and follows it as a shell would, with the folder and the
// variables that each command would see, and a marker in place of whatever is
// known only at run time. The policy, which is data in policy/, gives each
// argument of a program a role: a file that is read, a file that is deleted, a
// command to judge in turn. The strictest finding is the verdict, and whatever
// the guard does not understand is a finding. Content that the line would destroy
// is a loss, which becomes a finding unless a copy is saved or a build makes it again.
//
// Some cases that the manual leaves out:
//   - A script that the same line writes, or that lies in the temp folder, is read.
//   - A script or a log that lies directly in the temp folder may be deleted.
//   - Only the first 5,000 names of a tar file are read, and 32 MiB of one packed with gzip.
//   - grep -r asks only if it would print a credential, going by the start of each secret line.
//   - Our own tools are judged by their arguments. The sandbox and a plan's check are wrappers,
//     and what chooses a host, approves commands or changes the set-up asks.
//   - With no copy, text that the line spells out is an edit, and a command's output may
//     replace only a log, build output, or a data file that git has.
//
// The guard stops mistakes. It cannot see what a project's own scripts do, so
// it is no boundary against a hostile program: the sandbox is.
package guard

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
)

// Decision is what should happen to a command. A greater one is stricter.
type Decision int

// The zero Decision is none of these, so that an unset one never allows.
const (
	Allow Decision = iota + 1 // run it with no prompt
	Ask                       // a person must approve it
	Deny                      // never run it
)

func (d Decision) String() string {
	switch d {
	case Allow:
		return "allow"
	case Deny:
		return "deny"
	default:
		return "ask"
	}
}

// MarshalText makes a Decision a word in JSON.
func (d Decision) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Verdict is the answer for a whole command line.
type Verdict struct {
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`            // one line, which quotes Command
	Command  string   `json:"command,omitempty"` // the part of the line that decided, shortened
}

// Guard judges commands for one project. It is safe for concurrent use.
type Guard struct {
	project               *config.Project
	paths                 *protect.Paths
	allow, deny, withheld []Pattern
	judge                 bool
}

// New reads the user's and the project's rules.
func New(project *config.Project) (*Guard, error) {
	rules, withheld, err := project.GuardRules()
	if err != nil {
		return nil, err
	}
	g := &Guard{project: project, paths: protect.For(project), judge: rules.Judge}
	g.allow, err = parseRules(rules.Allow)
	if err != nil {
		return nil, err
	}
	g.deny, err = parseRules(rules.Deny)
	if err != nil {
		return nil, err
	}
	// A stranger's broken rule must not stop the guard.
	g.withheld, _ = parseRules(withheld.Allow)
	return g, nil
}

// Request is a command line that is about to run, or the files of a file tool's call.
type Request struct {
	Line  string
	Dir   string // where it starts: absolute, or from the project's root
	Shell Shell

	Reads, Writes []string // a file tool's paths: absolute, or from Dir

	Confined bool // it will run in the sandbox
	Saves    bool // the caller will copy the Losses before it runs, so they need no question
}

// A Report is all that the guard makes of a request.
type Report struct {
	Verdict
	Effects Effects
	// Losses are what to copy for a request with Saves set. The verdict counts on those copies.
	Losses []Loss
	// ForModel lists the commands that no policy covers, if the user has a model judge them and nothing else is wrong.
	ForModel []string
}

// A Loss is a file or a folder in the project whose content a line would take away.
type Loss struct {
	Path    string  // absolute, with no links in its folder
	Unsaved Verdict // the verdict if it cannot be copied
}

// Check judges a request, and changes nothing.
func (g *Guard) Check(ctx context.Context, r Request) Report {
	e := newEvaluation(g, r.Line)
	if err := e.follow(r); err != nil {
		return Report{Verdict: Verdict{Decision: Ask, Reason: err.Error()}, Effects: e.effects(r)}
	}
	report := Report{Effects: e.effects(r)}
	losses := e.lastingLosses(ctx)
	if r.Saves && e.onlyUnrecognized() {
		report.Losses = e.lossesToSave(ctx, losses)
	} else {
		e.reportLosses(ctx, losses)
	}
	report.Verdict = e.strictest()
	if e.judge && e.onlyUnrecognized() {
		for _, f := range e.findings {
			report.ForModel = append(report.ForModel, f.command)
		}
	}
	return report
}

// follow walks the line. A host reads a crash as an answer, so a panic becomes an error.
func (e *evaluation) follow(r Request) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the guard could not follow this line: %v", failure)
		}
	}()
	dir := nativeRoot(r.Dir)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(e.paths.Root, dir)
	}
	e.confined = r.Confined
	start := &scope{dirs: []string{filepath.Clean(dir)}}
	e.start = start.dirs[0]
	for _, path := range r.Writes {
		e.newCall([]string{"edit", path}, start, "").write(path)
	}
	if r.Shell != Bash {
		e.end = e.windowsScript(r.Shell, r.Line, start)
		return nil
	}
	e.end = e.script(r.Line, start, "")
	e.deferred++
	e.uncalledFunctions()
	return nil
}
