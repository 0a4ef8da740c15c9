package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Trailer is the line of a commit's message that says why tests were changed.
const Trailer = "Tests-Changed"

// Scope says what a proof covers, beyond the plans and lessons of the store.
type Scope struct {
	Since  string // a revision that stands for the base
	Reason string // why tests, checks or generated files were changed

	Lessons []memory.Lesson // more that hold, whatever the files say
	Checks  []memory.Check  // more that must pass, whatever has changed
	Waived  []memory.Check  // those that failed before the work, and may go on failing unless a step has them
	Excuses []Excuse        // from earlier proofs of the same work

	isBranch bool // the base is where HEAD left Since, and the commits after it can give the reason
}

// Prove is Verify for ticked steps that are in no plan file, and for the lessons. Since must be a commit's ID.
func (p *Planner) Prove(ctx context.Context, steps []document.Step, scope Scope) (*Proof, error) {
	view, err := p.Store.Read(ctx)
	if err != nil {
		return nil, err
	}
	return p.prove(ctx, view, []memory.Plan{{Plan: document.Plan{Steps: steps}}}, false, scope)
}

// Verify runs the checks of the ticked steps, and those of the lessons whose files have changed, and unticks
// what fails. It covers the named plan, else the conversation's, else all. An error is not a failure of the proof.
func (p *Planner) Verify(ctx context.Context, scope Scope) (*Proof, error) {
	view, err := p.Store.Read(ctx)
	if err != nil {
		return nil, err
	}
	scope.isBranch = scope.Since != ""
	plans := view.OwnPlans()
	if p.Store.PlanName != "" {
		plan, err := view.Plan()
		if err != nil {
			return nil, err
		}
		plans = []memory.Plan{plan}
	}
	if len(plans) > 0 {
		return p.prove(ctx, view, plans, false, scope)
	}
	// The lessons judge this conversation's work, and not that of a plan which it has nothing to do with.
	plans = view.Plans()
	hasOwnBase := p.Store.Conversation != "" && len(view.PlansAtWork()) == 0
	return p.prove(ctx, view, plans, len(plans) == 0 || hasOwnBase, scope)
}

// A verification is an audit whose checks are run, each of them once.
type verification struct {
	*audit
	scope    Scope
	trailer  string // the reason that commits give for changed tests
	results  map[memory.Check]result
	compared map[comparison]error
	proof    *Proof
}

type comparison struct {
	check memory.Check
	base  *base
}

func (p *Planner) prove(ctx context.Context, view memory.View, plans []memory.Plan, ofConversation bool, scope Scope) (*Proof, error) {
	var err error
	if scope.Reason != "" {
		scope.Reason, err = p.Store.AcceptReason(scope.Reason)
	}
	if err != nil {
		return nil, err
	}
	v := &verification{
		audit: p.newAudit(ctx, view), scope: scope, proof: &Proof{},
		results: map[memory.Check]result{}, compared: map[comparison]error{},
	}
	for _, earlier := range scope.Excuses {
		v.reasons = append(v.reasons, earlier.Reason)
	}
	// Checks may change files, as a formatter does. Then the work is looked at again, and those that ran on older files run once more.
	for round, seen := 0, ""; round < 3 && seen != v.now.ID(); round++ {
		seen = v.now.ID()
		if err := v.gather(ctx, plans, ofConversation); err != nil {
			return nil, err
		}
		v.runChecks(ctx, round == 1)
	}
	var outcomes []memory.Outcome
	for _, c := range v.claims {
		if outcome, ran := v.judgeClaim(ctx, c); ran {
			outcomes = append(outcomes, outcome)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reason := v.weighFindings(ctx)
	if len(outcomes) > 0 || reason.Why != "" {
		view, err = p.Store.Settle(ctx, outcomes, reason)
	}
	if err != nil {
		return nil, err
	}
	for _, plan := range plans {
		v.proof.dropped = append(v.proof.dropped, view.Dropped(plan)...)
	}
	return v.proof, nil
}

// gather audits the plans' work, and the conversation's if the lessons are to judge that.
func (v *verification) gather(ctx context.Context, plans []memory.Plan, ofConversation bool) error {
	v.claims, v.findings = nil, nil
	for _, problem := range slices.Concat(v.view.Warnings(), v.view.BrokenClauses()) {
		v.find("", "%s", problem)
	}
	fork := v.scope.Since
	if v.scope.isBranch {
		var err error
		fork, err = v.tree.ForkPoint(ctx, v.scope.Since)
		if err != nil {
			return err
		}
		trailers, _ := v.tree.Git(ctx, "log", "--format=%(trailers:key="+Trailer+",valueonly,unfold)", fork+"..HEAD")
		v.trailer = strings.Join(strings.FieldsFunc(trailers, func(r rune) bool { return r == '\n' }), "; ")
	}
	if ofConversation {
		plans = append([]memory.Plan{{Work: v.view.ConversationWork()}}, plans...)
	}
	for _, plan := range plans {
		from := plan.Work
		if fork != "" {
			from = memory.Work{Base: fork}
		}
		b := v.baseOf(ctx, plan.Name, from)
		b.work = plan.Work
		lessons := append(v.lessonsFor(b), v.scope.Lessons...)
		if !ofConversation || plan.Name == "" {
			v.addLessons(lessons, b, v.uncommitted())
		}
		for _, check := range v.scope.Checks {
			v.addOnce(claim{owner: "The project's check", check: check, base: b})
		}
		v.addSteps(plan, b)
		v.findWeakened(b, plan.Steps, lessons)
		v.findEarlyExits(b)
	}
	return nil
}

// runChecks runs the checks that have not run, and if asked those whose pass no longer holds.
func (v *verification) runChecks(ctx context.Context, again bool) {
	for check, r := range v.results {
		if again && r.err == nil && !v.stillHolds(ctx, r.ranOn) {
			delete(v.results, check)
		}
	}
	for _, c := range v.claims {
		if _, hasRun := v.results[c.check]; !hasRun {
			v.results[c.check] = v.runClaim(ctx, c)
		}
	}
}

// runClaim runs a check, and looks at the files again.
func (a *audit) runClaim(ctx context.Context, c claim) result {
	env, remove := a.environment(c)
	defer remove()
	r := a.run(ctx, c.check, env)
	r.ranOn, a.now = a.now, a.tree.Snapshot(ctx)
	return r
}

// stillHolds reports whether the files are as they were, but for new ones, which checks often leave behind.
func (a *audit) stillHolds(ctx context.Context, then worktree.Snapshot) bool {
	changes, err := a.tree.Diff(ctx, then, a.now)
	return err == nil && !slices.ContainsFunc(changes, func(change worktree.Change) bool { return change.Before != "" })
}

// judgeClaim reports on a claim whose check has had its turn.
func (v *verification) judgeClaim(ctx context.Context, c claim) (outcome memory.Outcome, ran bool) {
	r := v.results[c.check]
	outcome = memory.Outcome{Plan: c.base.plan, Step: c.step, Check: c.check, Ticks: r.err == nil, Failed: r.err != nil}
	checked := Checked{Check: c.check, Owner: c.owner, Step: c.step.Number, SeenToFail: c.base.work.HasFailed(c.check.Line), Err: r.err}
	switch {
	case r.err == nil:
		checked.Err = v.compare(ctx, c)
		outcome.Failed = checked.Err != nil
	case c.step.Number == 0 && slices.Contains(v.scope.Waived, c.check):
		checked.Waived = true
	case r.ran:
		checked.reopened = c.step.Number > 0 && c.base.plan != ""
	}
	if !outcome.Failed {
		outcome.Proved = &v.now
	}
	v.proof.Checks = append(v.proof.Checks, checked)
	return outcome, r.ran
}

// compare holds a check that has passed to the tests as they were.
func (v *verification) compare(ctx context.Context, c claim) error {
	if err, done := v.compared[comparison{c.check, c.base}]; done {
		return err
	}
	open, excused := v.changedTests(c)
	if cmp.Or(v.scope.Reason, v.trailer) != "" {
		open, excused = nil, append(excused, open...)
	}
	for _, change := range excused {
		v.find(keyOf(change), "%s: %s", howChanged(change), change.Name)
		if v.trailer != "" {
			v.reasons = append(v.reasons, memory.Reason{Why: v.trailer, Covers: []string{keyOf(change)}})
		}
	}
	var err error
	if len(open) > 0 {
		env, remove := v.environment(c)
		defer remove()
		err = v.runOldTests(ctx, c, open, env)
	}
	names := plain.Some(worktree.Names(open), 20)
	if errors.Is(err, errNoComparison) {
		v.proof.Notes = append(v.proof.Notes, fmt.Sprintf("Not held to the tests as they were: `%s` %s. Read the changes to %s.",
			c.check.Line, strings.ReplaceAll(err.Error(), "\n", ": "), names))
		err = nil
	} else if err != nil {
		v.proof.testsChanged = true
		err = fmt.Errorf("passes only with the changes to %s. With the tests as they were, it %w", names, err)
	}
	v.compared[comparison{c.check, c.base}] = err
	return err
}

func howChanged(change worktree.Change) string {
	switch {
	case change.Before == "":
		return "Test file added"
	case change.After == "":
		return "Test file deleted"
	}
	return "Test file changed"
}

// weighFindings sorts the findings into failures and what a reason excuses. It returns the reason to remember.
func (v *verification) weighFindings(ctx context.Context) memory.Reason {
	given := memory.Reason{Why: v.scope.Reason}
	for _, f := range v.findings {
		why := v.reasonFor(f.key)
		if why == "" && f.key != "" && given.Why != "" {
			why = given.Why
			given.Covers = append(given.Covers, f.key)
		}
		switch {
		case why != "":
			v.proof.Excuse(Excuse{memory.Reason{Why: why, Covers: []string{subjectOf(f.key)}}, []string{f.text}})
		case f.key != "":
			v.proof.Findings = append(v.proof.Findings, fmt.Sprintf("%s. Undo that, or say why with %s.", f.text, option.Spell(ctx, "reason")))
		default:
			v.proof.Findings = append(v.proof.Findings, f.text)
		}
	}
	return given
}
