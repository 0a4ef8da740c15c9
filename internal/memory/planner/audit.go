package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/testside"
)

// An audit is what reading alone can tell about some work: which checks must pass, and what
// is wrong with the diff. The stop hook ends there, and verify goes on to run the checks.
type audit struct {
	*Planner
	view memory.View
	tree worktree.Tree
	now  worktree.Snapshot

	reasons  []memory.Reason
	claims   []claim
	findings []finding
}

// A claim is a check that must pass, for a step or for a lesson.
type claim struct {
	owner string
	step  document.Step // for a lesson, it has only a text
	check memory.Check
	base  *base
}

// A finding is something that fails the proof. If it has a key, a reason can excuse it.
type finding struct {
	text string
	key  string
}

func (p *Planner) newAudit(ctx context.Context, view memory.View) *audit {
	a := &audit{Planner: p, view: view, tree: view.Tree(), reasons: view.Reasons()}
	a.now = a.tree.Snapshot(ctx)
	return a
}

func (a *audit) find(key, format string, args ...any) {
	if found := (finding{fmt.Sprintf(format, args...), key}); !slices.Contains(a.findings, found) {
		a.findings = append(a.findings, found)
	}
}

// keyOf names a file as it is now, so that a reason covers no later change to it.
func keyOf(change worktree.Change) string {
	// Of a file's two IDs, the last is that with LF line ends.
	return change.Name + "\n" + change.After[strings.LastIndex(change.After, "-")+1:]
}

// subjectOf is a key that stands for the file, whatever is in it.
func subjectOf(key string) string { return plain.FirstLine(key) }

// reasonFor returns the reason that was given for a key, or nothing.
func (a *audit) reasonFor(key string) string {
	for _, reason := range slices.Backward(a.reasons) {
		if slices.Contains(reason.Covers, key) || slices.Contains(reason.Covers, subjectOf(key)) {
			return reason.Why
		}
	}
	return ""
}

func (a *audit) stepClaim(plan memory.Plan, step document.Step, b *base) claim {
	owner := fmt.Sprintf("Step %d of %s (%.80s)", step.Number, plan.Name, step.Text)
	if plan.Name == "" {
		owner = fmt.Sprintf("Step %d (%.80s)", step.Number, step.Text)
	}
	return claim{owner, step, memory.Check{Dir: a.project().Root, Line: step.Check}, b}
}

func (a *audit) addSteps(plan memory.Plan, b *base) {
	for _, step := range plan.Steps {
		if step.Done && step.Check != "" {
			a.claims = append(a.claims, a.stepClaim(plan, step, b))
		}
	}
}

// addLessons holds the lessons against the changes since a base. A check is also due for a file in alsoChanged.
func (a *audit) addLessons(lessons []memory.Lesson, b *base, alsoChanged []string) {
	due := append(worktree.Names(b.changes), alsoChanged...)
	for _, lesson := range lessons {
		clauses := lesson.Clauses()
		names, isGeneral := a.tree.Below(lesson.Root(), due...), len(clauses.Paths)+len(clauses.NeverEdit) == 0
		for _, line := range clauses.Checks {
			if isGeneral && len(names) > 0 || memory.CoversAny(clauses.Paths, names) || memory.CoversAny(clauses.NeverEdit, names) {
				a.addOnce(claim{nameOf(lesson), document.Step{Text: lesson.Statement()}, memory.Check{Dir: lesson.Root(), Line: line}, b})
			}
		}
	}
	if b.known {
		a.findForbiddenEdits(lessons, b)
		a.findForbiddenText(lessons, b)
	}
}

func (a *audit) addOnce(c claim) {
	if !slices.ContainsFunc(a.claims, func(other claim) bool { return other.check == c.check && other.base == c.base }) {
		a.claims = append(a.claims, c)
	}
}

func nameOf(lesson memory.Lesson) string {
	return fmt.Sprintf("Lesson %s (%s)", lesson.ID(), plain.Shorten(plain.OneLine(lesson.Statement()), 160))
}

// lessonsFor returns the lessons that can judge a base's changes, with those of the subprojects that they are in.
func (a *audit) lessonsFor(b *base) []memory.Lesson {
	paths := worktree.Names(b.changes)
	for i, name := range paths {
		paths[i] = a.tree.Path(name)
	}
	lessons := append(a.view.Lessons(), a.view.InnerLessons(paths)...)
	return slices.DeleteFunc(lessons, func(l memory.Lesson) bool { return !l.JudgesChanges() })
}

// findWeakened finds the checks that failed, and were then changed or removed.
func (a *audit) findWeakened(b *base, steps []document.Step, lessons []memory.Lesson) {
	for _, failure := range b.work.Failures {
		inPlan := slices.ContainsFunc(steps, func(s document.Step) bool { return s.Check == failure.Check })
		inLesson := slices.ContainsFunc(lessons, func(l memory.Lesson) bool { return slices.Contains(l.Clauses().Checks, failure.Check) })
		if !inPlan && !inLesson {
			key := plain.Digest(b.plan + b.work.Began.UTC().String() + failure.Check)
			a.find(key, "The check `%s` (%.80s) failed, and was then changed or removed", failure.Check, failure.Step)
		}
	}
}

// findEarlyExits finds the one way to stop a test from outside the test side.
func (a *audit) findEarlyExits(b *base) {
	if !b.known || !slices.ContainsFunc(a.claims, func(c claim) bool { return c.base == b }) {
		return
	}
	for _, change := range b.changes {
		if testside.ExitsEarly(change.Name, b.files) {
			a.find(keyOf(change), "%s now exits with success, which would end a test before it can fail", change.Name)
		}
	}
}

// changedTests returns the changes on a claim's test side, and apart from them those that have a reason.
func (a *audit) changedTests(c claim) (open, excused []worktree.Change) {
	if !c.base.known {
		return nil, nil
	}
	for _, change := range testside.Changed(a.tree.Name(c.check.Dir), c.check.Line, c.base.changes, c.base.files) {
		if a.reasonFor(keyOf(change)) == "" {
			open = append(open, change)
		} else {
			excused = append(excused, change)
		}
	}
	return open, excused
}

// uncommitted names the files that differ from the last commit.
func (a *audit) uncommitted() []string { return slices.Collect(maps.Keys(a.now.Files)) }
