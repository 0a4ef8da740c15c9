// Package guard judges a shell command line: allow, ask or deny. It changes nothing.
//
// Package shell follows the line, and hands over each command with its arguments expanded.
// Package policy gives each argument a role: a file that is read, a file that is deleted, a
// command to judge in turn. This package judges the argument in that role. The strictest
// finding is the verdict, and whatever the guard does not understand is a finding. Content
// that the line would destroy is a loss, which becomes a finding unless the caller saves a
// copy or a build makes it again. The same pass yields the effects that lessons are matched on.
//
// The guard stops mistakes. It cannot see what a project's own scripts do, so
// it is no boundary against a hostile program: the sandbox is.
package guard

import (
	"context"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// MaxLineBytes is the size of the longest line that is judged.
const MaxLineBytes = shell.MaxLineBytes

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
	project     *config.Project
	allow, deny []Pattern
	withheld    []Pattern // the project's allow rules, until it is trusted
	hasJudge    bool
}

// New reads the user's and the project's rules.
func New(project *config.Project) (*Guard, error) {
	rules, withheld, err := project.GuardRules()
	if err != nil {
		return nil, err
	}
	g := &Guard{project: project, hasJudge: rules.Judge}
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
	// Disposable says that it is Confined to a throw-away copy of the project. Then only what reaches
	// past the sandbox asks. A file tool is not confined, so its Writes are judged as ever.
	Disposable bool
	Saves      bool // the caller will copy the Losses before it runs, so they need no question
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

// Check judges a request.
func (g *Guard) Check(ctx context.Context, r Request) Report {
	in := &inspection{Guard: g, judging: true}
	report := Report{Effects: in.follow(r)}
	report.Losses = in.settleLosses(ctx, r.Saves && in.onlyUnrecognized())
	report.Verdict = in.verdict()
	if g.hasJudge && in.onlyUnrecognized() {
		for _, f := range in.findings {
			report.ForModel = append(report.ForModel, f.command)
		}
	}
	return report
}

// Inspect follows a request without judging it. It reads no settings.
func Inspect(project *config.Project, r Request) Effects {
	in := &inspection{Guard: &Guard{project: project}}
	return in.follow(r)
}
