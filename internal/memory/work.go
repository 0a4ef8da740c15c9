package memory

import (
	"context"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/worktree"
)

// Work is where a plan or a conversation began, and which checks have failed in it since.
type Work struct {
	Base     string      `json:"base,omitempty"`     // the commit
	Snapshot string      `json:"snapshot,omitempty"` // the ID of the files as they were, if they were kept
	Began    time.Time   `json:"began,omitzero"`
	Since    int         `json:"since,omitempty"` // the count of changes to the plans then
	Failures []StepCheck `json:"failures,omitempty"`
}

// A StepCheck is a check, with the text of the step or lesson that had it.
type StepCheck struct {
	Step  string `json:"step"`
	Check string `json:"check"`
}

// HasFailed reports whether a check was ever seen to fail in the work.
func (w Work) HasFailed(check string) bool {
	return slices.ContainsFunc(w.Failures, func(f StepCheck) bool { return f.Check == check })
}

// Tree is the project's files, less those that hold its lessons and plans.
func (v View) Tree() worktree.Tree {
	tree := worktree.Of(v.st.project)
	for _, name := range []string{v.st.lessonsFile, v.st.planFile} {
		tree.Except = append(tree.Except, tree.Name(v.st.pathOf(name)))
	}
	return tree
}

// beginWork keeps the files as they are now. It needs the lock.
func (st *state) beginWork(ctx context.Context) (Work, error) {
	tree, l := View{st}.Tree(), st.ledger
	var inUse []string
	for _, record := range l.Plans {
		if !record.Closed {
			inUse = append(inUse, record.Snapshot)
		}
	}
	for _, c := range l.Conversations {
		inUse = append(inUse, c.Snapshot)
	}
	for _, run := range l.Runs {
		inUse = append(inUse, run.PassedOn)
	}
	tree.Prune(inUse)

	now := tree.Snapshot(ctx)
	id, err := tree.KeepWithCopies(now)
	return Work{Base: now.Commit, Snapshot: id, Began: time.Now(), Since: l.Changes}, err
}

// adoptPlans gives a base to the plans that were typed by hand. Their work may
// be under way already, so it is the conversation's base, or else the last commit.
func (st *state) adoptPlans(ctx context.Context) (err error) {
	for _, plan := range st.planDocument().Plans() {
		record := st.ledger.record(plan.Name)
		if record.Base != "" || record.Snapshot != "" {
			continue
		}
		work := Work{Began: time.Now()}
		if c := st.conversation(); c != nil && c.Snapshot != "" {
			work = c.Work
		} else if work.Base = worktree.Of(st.project).Head(ctx); work.Base == "" {
			work, err = st.beginWork(ctx)
		}
		record.Base, record.Snapshot, record.Began = work.Base, work.Snapshot, work.Began
	}
	return err
}

// Begin notes that the conversation begins, unless it has. One with no ID always begins anew.
func (s *Store) Begin(ctx context.Context) error {
	_, err := s.changeExisting(ctx, func(st *state) (string, error) {
		if !st.isProject() || s.Conversation != "" && st.conversation() != nil {
			return "", nil
		}
		begun := &conversation{ID: s.caller(), Work: Work{Since: st.ledger.Changes}}
		// Outside git a snapshot reads every file, so it is taken only if a lesson has a use for it.
		_, inGit := s.project.GitRoot()
		var err error
		if inGit || slices.ContainsFunc(st.copies(), Lesson.JudgesChanges) {
			begun.Work, err = st.beginWork(ctx)
		}
		st.ledger.Conversations = append(st.ledger.Conversations, begun)
		return "", err
	})
	return err
}

// conversation returns the caller's, or nil. Some hosts tell their hooks a conversation's
// ID and not their commands, so for a caller with none it is the latest.
func (st *state) conversation() *conversation {
	for _, c := range slices.Backward(st.ledger.Conversations) {
		if st.Conversation == "" || c.ID == st.caller() {
			return c
		}
	}
	return nil
}

// ConversationWork is the work of the caller's conversation. It is zero if no hook saw that begin.
func (v View) ConversationWork() Work {
	if c := v.st.conversation(); c != nil {
		return c.Work
	}
	return Work{}
}

// PlansAtWork returns the plans that the conversation answers for, the current one first. Those are its own,
// or else the ones that have changed since it began in a way that no other conversation is known to have done.
func (v View) PlansAtWork() []Plan {
	own, c, l := v.OwnPlans(), v.st.conversation(), v.st.ledger
	if len(own) > 0 || c == nil {
		return own
	}
	plans := slices.DeleteFunc(v.Plans(), func(plan Plan) bool {
		record := l.record(plan.Name)
		// A conversation may take over an older plan, but not one that another began beside it.
		isRivals := record.Since >= c.Since && l.heldByOthers(plan.Name, c.ID)
		return record.Change <= c.Since || record.By != "" || isRivals
	})
	slices.SortFunc(plans, func(a, b Plan) int { return l.record(b.Name).Change - l.record(a.Name).Change })
	return plans
}
