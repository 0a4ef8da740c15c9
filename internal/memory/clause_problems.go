package memory

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/safety/guard"
)

// checkClauses refuses a value that could never match.
func checkClauses(clauses document.Clauses) error {
	kinds := []struct {
		values []string
		check  func(string) error
	}{
		{clauses.Commands, checkCommand}, {clauses.Never, checkCommand}, {clauses.Errors, checkErrorText},
		{clauses.NeverEdit, checkGlob}, {clauses.NeverWrite, checkTextPattern},
	}
	for _, kind := range kinds {
		wanted, excepted := splitExceptions(kind.values)
		if len(wanted) == 0 && len(excepted) > 0 {
			return fmt.Errorf("%q starts with !, so it is an exception, but its clause has no other value. "+
				"To forbid the text itself, put it between slashes", kind.values[0])
		}
		if err := checkEach(kind.values, kind.check); err != nil {
			return err
		}
	}
	return checkEach(clauses.Paths, checkGlob)
}

func checkEach(values []string, check func(string) error) error {
	wanted, excepted := splitExceptions(values)
	for _, value := range slices.Concat(wanted, excepted) {
		if strings.TrimSpace(value) == "" {
			return fmt.Errorf("%q excepts nothing: put the exception after it", "!")
		}
		if err := check(value); err != nil {
			return err
		}
	}
	return nil
}

func checkGlob(glob string) error {
	if !doublestar.ValidatePattern(cleanGlob(glob)) {
		return fmt.Errorf("%q is not a glob: close its brackets", glob)
	}
	if strings.HasPrefix(glob, "~") || strings.HasPrefix(glob, "..") || filepath.VolumeName(glob) != "" {
		return fmt.Errorf("%q leads out of the project: write it from the project's root", glob)
	}
	return nil
}

// checkFromRoot refuses a file's full path, which as a glob would start at the root and match nothing.
func checkFromRoot(root string, clauses document.Clauses) error {
	return checkEach(slices.Concat(clauses.Paths, clauses.NeverEdit), func(glob string) error {
		if below, isFull := strings.CutPrefix(glob, root+"/"); isFull {
			return fmt.Errorf("%q is a full path: write it from the project's root, as %q", glob, below)
		}
		return nil
	})
}

func checkCommand(command string) error {
	// No lesson matches devinify, so that a wrong lesson can always be corrected.
	if program, _, _ := strings.Cut(command, " "); program == "devinify" {
		return fmt.Errorf("%q is a command of devinify's own, which no lesson can match or deny", command)
	}
	_, err := guard.ParsePattern(command)
	return err
}

func checkErrorText(pattern string) error {
	if strings.Trim(pattern, "* ") == "" {
		return fmt.Errorf("%q would match any output: quote some of the message", pattern)
	}
	return nil
}

// clauseProblem says why a clause in a lesson's text would do nothing, if there is one.
func clauseProblem(text string) error {
	statement, clauses, err := document.SplitClauses(text)
	return cmp.Or(err, document.CheckSpellings(statement), checkClauses(clauses))
}

func brokenClauses(files []*File) []string {
	var problems []string
	for _, file := range files {
		for _, lesson := range lessonsOf([]*File{file}) {
			if err := clauseProblem(lesson.Text); err != nil {
				problems = append(problems, fmt.Sprintf("%s, line %d: a clause of lesson %s does nothing: %v",
					file.Name, lesson.Line(), lesson.ID(), err))
			}
		}
		for _, line := range file.StrayClauses() {
			problems = append(problems, fmt.Sprintf(`%s, line %d: a clause does nothing here: move its line below "# Lessons"`, file.Name, line))
		}
	}
	return problems
}

// BrokenClauses describes each line that looks like a clause or a step's check, and does nothing.
func (v View) BrokenClauses() []string {
	problems := brokenClauses(v.st.allFiles())
	for _, plan := range v.Plans() {
		problems = append(problems, plan.UnreadChecks()...)
	}
	return problems
}

// Warnings say what may make the lessons or the plans incomplete, such as a file that cannot be read.
func (v View) Warnings() []string { return v.st.warnings }
