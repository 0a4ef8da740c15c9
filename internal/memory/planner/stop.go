package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Reminders is what an agent has been told when it stopped. The caller keeps it for the conversation.
type Reminders struct {
	Open     string `json:"open,omitempty"`     // the plan whose open steps it was reminded of
	Verify   string `json:"verify,omitempty"`   // a digest of the ticks and passes that it was sent to verify
	Progress string `json:"progress,omitempty"` // a digest of the plan and the files when it was last kept going
	Turns    int    `json:"turns,omitempty"`    // how often in a row that was
}

// Stop is an agent's wish to end its turn.
type Stop struct {
	View      memory.View
	Plans     []memory.Plan // those that the conversation works on, its current one first
	Continued bool          // it was sent back in this turn already
	MaxTurns  int           // how often in a row it may be; 0 if the host has no limit
}

// Even a host with no limit must not spend for ever.
const defaultMaxTurns = 50

// AtStop returns why the agent should go on, or nothing, and notes it in told. It runs no check.
func (p *Planner) AtStop(ctx context.Context, stop Stop, told *Reminders) string {
	if len(stop.Plans) == 0 {
		return ""
	}
	plan := stop.Plans[0]
	tree := sync.OnceValue(func() string { return Fingerprint(ctx, p.project(), stop.View) })
	if !stop.Continued {
		told.Turns = 0
	}
	if plan.UntilDone {
		return keepGoing(ctx, stop, told, tree())
	}
	var parts []string
	// In a turn that a reminder has prolonged, only ticks that came of that reminder are worth another.
	mayAsk := !stop.Continued || told.Open != "" && told.Verify == ""
	if claims := claimsOf(stop); mayAsk && claims != told.Verify {
		if request := verifyRequest(stop, tree); request != "" {
			parts = append(parts, request)
			told.Verify = claims
		}
	}
	if !stop.Continued && told.Open != plan.Name && len(plan.Ready()) > 0 {
		parts = append(parts, openSteps(plan)+
			" If the plan is not yours, you are waiting for the user, or you were asked only to plan, say so and stop.")
		told.Open = plan.Name
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, "\n\n") + " This reminder comes once." + plan.Footer(ctx)
}

// keepGoing sends the agent back for as long as there is work, and each turn changes the plan or the files.
func keepGoing(ctx context.Context, stop Stop, told *Reminders, tree string) string {
	plan := stop.Plans[0]
	progress := plain.Digest(plan.Body + tree)
	if progress == told.Progress || told.Turns >= cmp.Or(stop.MaxTurns, defaultMaxTurns) {
		return ""
	}
	reason := verifyRequest(stop, func() string { return tree })
	if len(plan.Ready()) > 0 {
		reason = openSteps(plan) + " The plan is to run until it is done."
	}
	if reason == "" {
		return ""
	}
	told.Progress = progress
	told.Turns++
	return reason + plan.Footer(ctx)
}

// claimsOf changes when a step is ticked or a check runs, and not when the agent only edits on.
func claimsOf(stop Stop) string {
	var claims []string
	for _, plan := range stop.Plans {
		for _, step := range plan.Steps {
			if step.Done && step.Check != "" {
				claims = append(claims, plan.Name, step.Check, stop.View.PassedOn(step.Check))
			}
		}
		for _, failure := range plan.Weakened() {
			claims = append(claims, failure.Check)
		}
	}
	return plain.Digest(strings.Join(claims, "\n"))
}

func verifyRequest(stop Stop, tree func() string) string {
	var doubts []string
	for _, plan := range stop.Plans {
		unproved := slices.DeleteFunc(slices.Clone(plan.Steps), func(step document.Step) bool {
			passedOn := stop.View.PassedOn(step.Check)
			return !step.Done || step.Check == "" || passedOn != "" && passedOn == tree()
		})
		if len(unproved) > 0 {
			doubts = append(doubts, fmt.Sprintf("These steps of the plan %s are ticked, but not proved on the files as they are now:\n%s", plan.Name, someSteps(unproved)))
		}
		for _, failure := range plan.Weakened() {
			if !failure.Named {
				doubts = append(doubts, fmt.Sprintf("The check `%.300s` failed, and was then changed or removed.\n", failure.Check))
			}
		}
	}
	if len(doubts) == 0 {
		return ""
	}
	return strings.Join(doubts[:min(len(doubts), 4)], "") + "Run `devinify verify` before you call the work done, and fix what fails."
}

func openSteps(plan memory.Plan) string {
	return fmt.Sprintf("The plan in %s is not finished:\n%s", plan.File, someSteps(plan.Ready())) +
		"Go on, and mark each finished step with `devinify plan done N`. For one that you cannot do, run `devinify plan block N REASON`."
}

func someSteps(steps []document.Step) string {
	const shown = 5
	var text strings.Builder
	for _, step := range steps[:min(len(steps), shown)] {
		fmt.Fprintf(&text, "%.300s\n", step)
	}
	if len(steps) > shown {
		fmt.Fprintf(&text, "and %d more, which `devinify plan` shows\n", len(steps)-shown)
	}
	return text.String()
}
