// Package gate is the one path that a command or a file tool's call takes before it runs.
//
// The line is followed once. The lessons come first, and then, if the caller wants it, the guard.
// The guard only judges, so what has to be done for its verdict is done here: the model is
// asked about an unknown program, and undo copies are saved of what the line would destroy.
package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/safety/guard"
	"github.com/devinify/devinify/internal/safety/undo"
)

// Options say what to apply.
type Options struct {
	Lessons bool
	Guard   bool
	Later   bool   // the request does not run yet, so it is judged as it will be then, and nothing is saved
	Edits   []Edit // of a file tool, for the lessons about what is written
	Output  string // of a call that has run, for the lessons about errors
}

// Result is what the lessons and the guard make of a request.
type Result struct {
	Effects guard.Effects
	Match   memory.Match

	// Verdict is the guard's. It is zero if the guard is off, or if a lesson forbids the request.
	Verdict guard.Verdict
	// Saved names the files that were copied for undo, from the project's root.
	Saved []string
	// RulesErr says why the guard's rules cannot be read. The verdict is then to ask.
	RulesErr error
}

// Check applies the lessons and then the guard. It saves undo copies only for a request with Saves set.
// The error is about lessons that cannot be read, and the result holds in spite of it.
func Check(ctx context.Context, project *config.Project, request guard.Request, options Options) (Result, error) {
	var result Result
	var report guard.Report
	if options.Guard {
		report, result.RulesErr = judge(ctx, project, request)
	} else {
		report.Effects = guard.Inspect(project, request)
	}
	result.Effects = report.Effects

	var err error
	if options.Lessons {
		result.Match, err = matchLessons(ctx, project, request.Dir, report.Effects, options)
	}
	if len(result.Match.Forbidding) > 0 {
		return result, err
	}
	result.Verdict = report.Verdict
	if len(report.ForModel) > 0 {
		result.Verdict = consult(ctx, project, request.Line, report)
	}
	if result.Verdict.Decision == guard.Allow && len(report.Losses) > 0 && !options.Later {
		result.save(ctx, project, request.Line, report.Losses)
	}
	return result, err
}

func judge(ctx context.Context, project *config.Project, request guard.Request) (guard.Report, error) {
	g, err := guard.New(project)
	if err != nil {
		// The rules may hold one that denies this request.
		verdict := guard.Verdict{Decision: guard.Ask, Reason: "its rules cannot be read: " + err.Error()}
		return guard.Report{Verdict: verdict, Effects: guard.Inspect(project, request)}, err
	}
	return g.Check(ctx, request), nil
}

// save copies the losses. If a copy that the verdict counts on fails, the verdict becomes a question.
func (r *Result) save(ctx context.Context, project *config.Project, line string, losses []guard.Loss) {
	store := undo.Open(project, protect.For(project).Snapshot())
	var needed, optional []undo.File
	var unsaved guard.Verdict
	for _, loss := range losses {
		files, err := store.Files(loss.Path)
		if loss.Unsaved.Decision == guard.Allow {
			optional = append(optional, files...)
			continue
		}
		if err != nil {
			r.ask(loss.Unsaved, err)
			return
		}
		if len(needed) == 0 {
			unsaved = loss.Unsaved
		}
		needed = append(needed, files...)
	}
	saved := slices.Concat(needed, optional)
	if len(optional) == 0 || store.Save(ctx, line, saved) != nil {
		saved = needed
		if len(saved) == 0 {
			return
		}
		if err := store.Save(ctx, line, saved); err != nil {
			r.ask(unsaved, err)
			return
		}
	}
	for _, file := range saved {
		r.Saved = append(r.Saved, file.Name)
	}
	slices.Sort(r.Saved)
	r.Saved = slices.Compact(r.Saved)
	names := plain.OneLine(plain.Some(r.Saved, 3))
	r.Verdict.Reason = "a copy of " + names + " is saved, and `devinify undo` brings it back"
}

func (r *Result) ask(unsaved guard.Verdict, why error) {
	r.Verdict = unsaved
	r.Verdict.Reason += fmt.Sprintf(", and no copy could be saved: %.300s", plain.OneLine(why.Error()))
}
