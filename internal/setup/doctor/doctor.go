// Package doctor checks a project's set-up from the outside in: what each host
// will load, whether the tools and their helpers are there, and whether secrets
// stay out of git. Each problem comes with its fix.
//
// It fixes nothing itself, names keys but never shows one, runs no program that
// a repository chose, and uses the network only when asked to.
package doctor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

// Status is how much a finding matters.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Ask     Status = "ask"     // something that only a person at the IDE can check
	Warning Status = "warning" // something optional is missing, or a limit is near
	Problem Status = "problem" // something that is set up does not work
)

// Finding is the result of one check.
type Finding struct {
	Topic  string `json:"topic"`
	Status Status `json:"status"`
	Text   string `json:"text"`
	Fix    string `json:"mend,omitempty"`
}

// Report is all findings, those of a topic together.
type Report []Finding

// Options say what to check.
type Options struct {
	Online  bool   // also send one search and one prompt
	Version string // of the running devinify

	// These come from the packages above this one.
	SkillTexts func() []scaffold.Skill
	LastRun    func(project *config.Project, hostName string) time.Time // of a host's hooks
	LeftOut    func(context.Context, *config.Project, host.Host) (lessons int, err error)
}

// checkup is what the checks share, and the findings of one of them.
type checkup struct {
	project  *config.Project
	options  Options
	settings config.ProjectConfig // empty if they cannot be read

	topic    string
	findings Report
}

// Examine runs the checks side by side.
func Examine(ctx context.Context, project *config.Project, options Options) (Report, error) {
	checks := []func(*checkup, context.Context){
		(*checkup).setUp, (*checkup).hosts, (*checkup).servers,
		(*checkup).tools, (*checkup).browser, (*checkup).sandbox, (*checkup).keys,
	}
	if options.Online {
		checks = append(checks, (*checkup).search, (*checkup).provider)
	}
	settings, _ := project.Config()
	results := make([]checkup, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		results[i] = checkup{project: project, options: options, settings: settings}
		running.Go(func() { check(&results[i], ctx) })
	}
	running.Wait()
	var report Report
	for _, result := range results {
		report = append(report, result.findings...)
	}
	return report, ctx.Err()
}

func (c *checkup) found(status Status, text, fix string) {
	// In a subfolder, a bare init would start another project.
	if dir, _ := os.Getwd(); dir != c.project.Root {
		fix = strings.ReplaceAll(fix, "`devinify init", "`devinify init "+proc.Quote(c.project.Root))
	}
	c.findings = append(c.findings, Finding{c.topic, status, c.project.Redact(text), c.project.Redact(fix)})
}

func (c *checkup) okf(format string, args ...any) { c.found(OK, fmt.Sprintf(format, args...), "") }

// failed reports an error, whose message names its own fix, and says whether there was one.
func (c *checkup) failed(status Status, err error) bool {
	if err != nil {
		text, fix, _ := strings.Cut(err.Error(), "\n")
		c.found(status, text, fix)
	}
	return err != nil
}

// Problems counts the findings that are problems.
func (r Report) Problems() (count int) {
	for _, finding := range r {
		if finding.Status == Problem {
			count++
		}
	}
	return count
}

func (r Report) String() string {
	var out strings.Builder
	indented := strings.NewReplacer("\n", "\n           ")
	for i, finding := range r {
		if i == 0 || finding.Topic != r[i-1].Topic {
			fmt.Fprintln(&out, finding.Topic)
		}
		text := finding.Text
		if finding.Fix != "" {
			text += "\n" + finding.Fix
		}
		fmt.Fprintf(&out, "  %-8s %s\n", finding.Status, indented.Replace(text))
	}
	return out.String()
}
