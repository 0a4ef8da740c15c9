package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const planLossFile = "missing-plan.json"

// planLoss is what has vanished from the plan other than by a command or through git.
type planLoss struct {
	Version int    `json:"version"`
	Parts   []part `json:"parts"`
	Whole   string `json:"whole"` // the plan as it was before
	notice
}

// readPlanLoss takes a damaged file as empty. The plan is still in history.
func (st *state) readPlanLoss() planLoss {
	var lost planLoss
	if json.Unmarshal(st.local().Read(planLossFile), &lost) != nil {
		return planLoss{}
	}
	return lost
}

func (st *state) writePlanLoss(lost planLoss) error {
	if len(lost.Parts) == 0 {
		_ = os.Remove(st.local().Path(planLossFile))
		return nil
	}
	lost.Version = 1
	return st.local().WriteJSON(planLossFile, lost)
}

// planDocument is the plan file, or an empty one if it does not exist.
func (st *state) planDocument() *File {
	if file := st.find(st.planFile); file != nil {
		return file
	}
	return &File{Document: parseText(""), Name: st.planFile}
}

// absentParts returns those of parts that are neither in the plan file, in any form, nor lessons now.
func (st *state) absentParts(parts []part) []part {
	file := st.planDocument()
	present := setOf(partKeys(file.parts()))
	if parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return present[p.key()] }); len(parts) == 0 {
		return nil
	}
	for _, lesson := range st.copies() {
		present[wordsOf(lesson.key)] = true
	}
	// A part may also have been added to, or joined with another. Each look for that reads the whole file.
	text, looks := " "+wordsOf(file.Text[:file.Block.Start]+file.Text[file.Block.End:])+" ", 500
	return slices.DeleteFunc(parts, func(p part) bool {
		looks--
		return present[p.key()] || looks > 0 && strings.Contains(text, " "+p.key()+" ")
	})
}

// notePlanLoss compares the plan last seen, a stored version, with that of now, and keeps what has been lost.
func (st *state) notePlanLoss(ctx context.Context, version string) error {
	earlier := st.readPlanLoss()
	earlier.Parts = st.absentParts(earlier.Parts)
	old := planIn(version)
	before, now := old.parts(), st.planDocument().parts()
	// Whoever resolves a conflict chooses between two plans.
	if old.Flaw != nil {
		before = nil
	}
	absent := st.absentParts(before)
	gone := notReworded(partKeys(absent), partKeys(before), partKeys(now))
	fates := st.askGit(ctx, []string{old.Name}, gone, partKeys(before), func(d *Document) []string {
		return partKeys((&File{Document: d, Name: old.Name}).parts())
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	lost := planLoss{Whole: old.planText()}
	for _, p := range absent {
		if fate, isGone := fates[p.key()]; isGone && fate != movedByGit {
			lost.Parts = append(lost.Parts, p)
			lost.Alarming = lost.Alarming || p.Kind == notePart && fate == uncommitted
		}
	}
	lost.Alarming = (lost.Alarming || looksWiped(lost.Parts, before, now)) && !finishedAndGone(lost.Parts, before)
	switch pending := len(earlier.Parts) > 0 && earlier.pending(); {
	case len(lost.Parts) == 0, pending && !lost.Alarming:
		lost = earlier
	case pending:
		lost.Parts = append(earlier.Parts, lost.Parts...)
	}
	return st.writePlanLoss(lost)
}

// looksWiped tells a wipe from the everyday editing of a plan, in which lines are replaced and done steps cleared away.
func looksWiped(lost, before, now []part) bool {
	live := len(lost) - countParts(lost, donePart)
	return live > 0 && len(lost) == len(before) || live >= manyAtOnce && len(now) < len(before)
}

// finishedAndGone holds when a plan with no step left to do has made way for the next.
func finishedAndGone(lost, before []part) bool {
	done := countParts(before, donePart)
	return done > 0 && countParts(before, openPart) == 0 && countParts(lost, donePart) == done
}

// planAlarm marks the loss as reported if it may write, and returns the warning.
func (st *state) planAlarm(write bool) string {
	lost := st.readPlanLoss()
	if !lost.untold() {
		return ""
	}
	if lost.Told = time.Now(); write {
		_ = st.writePlanLoss(lost)
	}
	missing := st.absentParts(lost.Parts)
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("%s vanished from the plan in %s. Unless that was meant, run `devinify plan restore`: it brings back what is missing and keeps what is new.",
		describeParts(missing), st.planFile)
}

// RestorePlan brings back the steps and notes that vanished, and leaves all else as it is.
// If nothing is left of the plan, it comes back as it was.
func (s *Store) RestorePlan(ctx context.Context) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		lost := st.readPlanLoss()
		missing := st.absentParts(lost.Parts)
		if len(missing) == 0 {
			return "Nothing is missing from the plan.", nil
		}
		if st.plan().Text == "" {
			steps := len((&File{Document: parseText("").insertApart(0, heading(1, planTitle)+"\n"+lost.Whole)}).readPlan().Steps)
			// Its headings may not fit below the one that is there now. Then it comes back part by part.
			if err := st.editPlan(steps, func(f *File) *Document { return f.replacePlan(lost.Whole) }); err != nil && !errors.Is(err, errMisread) {
				return "", err
			}
		}
		if rest := st.absentParts(missing); len(rest) > 0 {
			steps := len(st.plan().Steps) + countParts(rest, openPart) + countParts(rest, donePart)
			if err := st.editPlan(steps, func(f *File) *Document { return f.appendParts(rest) }); err != nil {
				return "", err
			}
		}
		return fmt.Sprintf("Restored %s.\n\n%s", describeParts(missing), st.plan()), st.writePlanLoss(planLoss{})
	})
}
