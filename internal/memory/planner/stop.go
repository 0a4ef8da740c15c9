package planner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Reminders is what an agent has been told when it stopped. The caller keeps it for the conversation.
type Reminders struct {
	Open  string `json:"open,omitempty"`  // the plan whose open steps it was reminded of
	State string `json:"state,omitempty"` // a digest of the work when it was last sent back
	Turns int    `json:"turns,omitempty"` // how often in a row that was
}

// Stop is an agent's wish to end its turn.
type Stop struct {
	View      memory.View
	Continued bool // it was sent back in this turn already
	MaxTurns  int  // how often in a row it may be; 0 if the host has no limit
}

// Even a host with no limit must not spend for ever.
const defaultMaxTurns = 50

// AtStop returns why the agent should go on, or nothing, and notes it in told. It runs no check.
// An agent that stops again with nothing changed is let go, since it has had its say.
func (p *Planner) AtStop(ctx context.Context, stop Stop, told *Reminders) string {
	if !stop.Continued {
		told.Turns = 0
	}
	// In a run, the runner says what comes next.
	if told.Turns >= cmp.Or(stop.MaxTurns, defaultMaxTurns) || os.Getenv(host.RunVariable) != "" {
		return ""
	}
	var plan memory.Plan
	if plans := stop.View.PlansAtWork(); len(plans) > 0 {
		plan = plans[0]
	}
	a := p.newAudit(ctx, stop.View)
	doubts := strings.Join(fewOf(a.doubts(ctx), 8), "\n")
	state := doubts + a.now.ID()
	if plan.UntilDone {
		state += plan.Body
	}
	state = plain.Digest(state)
	keepsGoing := plan.UntilDone && len(plan.Ready()) > 0

	var parts []string
	if doubts != "" && state != told.State && !keepsGoing {
		parts = append(parts, doubts+"\nRun `devinify verify` before you call the work done, and fix what fails. "+
			"If you cannot, or the changes are not yours, say so and stop.")
	}
	switch {
	case keepsGoing && state != told.State:
		parts = append(parts, openSteps(plan)+" The plan is to run until it is done.")
	case !keepsGoing && !stop.Continued && told.Open != plan.Name && len(plan.Ready()) > 0:
		parts = append(parts, openSteps(plan)+
			" If the plan is not yours, you are waiting for the user, or you were asked only to plan, say so and stop.")
		told.Open = plan.Name
	}
	if len(parts) == 0 {
		return ""
	}
	told.State = state
	told.Turns++
	return strings.Join(parts, "\n\n") + plan.Footer(ctx)
}

// Doubts says what is not proved about the conversation's work. It runs no check.
func (p *Planner) Doubts(ctx context.Context, view memory.View) []string {
	return p.newAudit(ctx, view).doubts(ctx)
}

func (a *audit) doubts(ctx context.Context) []string {
	var doubts []string
	plans := a.view.PlansAtWork()
	if work := a.view.ConversationWork(); len(plans) == 0 && work.Snapshot != "" {
		plans = []memory.Plan{{Work: work}}
	}
	for _, plan := range plans {
		b := a.baseOf(ctx, plan.Name, plan.Work)
		lessons := a.lessonsFor(b)
		a.addLessons(lessons, b, nil)
		a.addSteps(plan, b)
		a.findWeakened(b, plan.Steps, lessons)
		a.findEarlyExits(b)
		doubts = append(doubts, plan.UnreadChecks()...)
		// A step that its check has opened again is still a claim that failed.
		for _, step := range plan.Ready() {
			if c := a.stepClaim(plan, step, b); plan.Work.HasFailed(step.Check) && a.hasJustFailed(c.check) {
				a.claims = append(a.claims, c)
			}
		}
	}
	isProved := map[string]bool{"": false}
	for _, c := range a.claims {
		run, _ := a.view.LastRun(c.check)
		if _, known := isProved[run.PassedOn]; !known {
			isProved[run.PassedOn] = a.isUnchangedSince(ctx, run.PassedOn)
		}
		if a.hasJustFailed(c.check) {
			doubts = append(doubts, fmt.Sprintf("%s: `%.300s` failed when it last ran.", c.owner, c.check.Line))
		} else if !isProved[run.PassedOn] {
			doubts = append(doubts, fmt.Sprintf("%s: `%.300s` is not proved on the files as they are now.", c.owner, c.check.Line))
		}
	}
	for _, f := range a.findings {
		if a.reasonFor(f.key) == "" {
			doubts = append(doubts, f.text)
		}
	}
	return slices.Compact(doubts)
}

func (a *audit) hasJustFailed(check memory.Check) bool {
	run, found := a.view.LastRun(check)
	return found && run.PassedOn == ""
}

func (a *audit) isUnchangedSince(ctx context.Context, snapshot string) bool {
	then, found := a.tree.Kept(snapshot)
	changes, err := a.tree.Diff(ctx, then, a.now)
	return found && err == nil && len(changes) == 0
}

func openSteps(plan memory.Plan) string {
	return fmt.Sprintf("The plan in %s is not finished:\n%s\n", plan.File, strings.Join(fewOf(stepLines(plan.Ready()), 5), "\n")) +
		"Go on, and mark each finished step with `devinify plan done N`. For one that you cannot do, run `devinify plan block N REASON`."
}

func stepLines(steps []document.Step) []string {
	lines := make([]string, len(steps))
	for i, step := range steps {
		lines[i] = fmt.Sprintf("%.300s", step)
	}
	return lines
}
