package agent

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

const role = `You are a coding agent. Work on the user's task until it is done, checking your work by running it. When you are done or cannot go on, stop calling tools and say briefly what you did and what is left.

Read before you change, and prefer edit_file to rewriting a file. Paths start at the project's root. Commands get no input and no secrets, and each starts afresh. If a command is refused, do not look for a way round: do without it, or tell the user. The brief is below.`

// Enough for some hundreds of lessons. Past it, the brief says how to find the rest.
const briefBudget = 32_000

// systemPrompt holds the project's rules, lessons and plan as they are now.
func (a *Agent) systemPrompt(ctx context.Context) (string, error) {
	settings, err := a.project.Config()
	if err != nil {
		return "", err
	}
	brief, err := a.store().Brief(ctx, memory.BriefOptions{Budget: briefBudget})
	if err != nil {
		return "", err
	}
	parts := []string{role, tool.Instructions,
		fmt.Sprintf("The project is %s, on %s. Today is %s.", a.project.Root, runtime.GOOS, time.Now().Format(time.DateOnly))}
	// The brief reports any file that cannot be read.
	files, _ := memory.ReadFiles(a.project, settings)
	instructions := ""
	for _, file := range files {
		// Each host's file has the instructions or a pointer to them; the longest is the instructions.
		if block := file.Slice(file.Block); len(block) > len(instructions) {
			instructions = block
		}
		if rules := ownRules(file.Document); rules != "" {
			parts = append(parts, "# Rules from "+file.Name+"\n\n"+rules)
		}
	}
	return a.project.Redact(strings.Join(append(parts, instructions, brief), "\n\n")), nil
}

// ownRules is what the user wrote in a file, besides the lessons and plan that the brief has.
func ownRules(doc *document.Document) string {
	skipped := []document.Span{doc.Block}
	for _, section := range slices.Concat(doc.Lessons, doc.PlanSections()) {
		skipped = append(skipped, section.Span)
	}
	slices.SortFunc(skipped, func(a, b document.Span) int { return cmp.Compare(a.Start, b.Start) })
	var rules strings.Builder
	from := 0
	for _, span := range skipped {
		rules.WriteString(doc.Text[from:max(from, span.Start)])
		from = max(from, span.End)
	}
	return strings.Trim(rules.String()+doc.Text[from:], "\uFEFF \t\r\n")
}
