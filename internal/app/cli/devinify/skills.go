package devinify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/cli/llmapi"
	"github.com/devinify/devinify/internal/app/cli/webscraper"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

// skills makes the Agent Skills from the commands' own help.
func skills() []scaffold.Skill {
	streams := &console.Streams{}
	devinify, scraper, llm := NewRoot(streams), webscraper.NewRoot(streams), llmapi.NewRoot(streams)
	return []scaffold.Skill{
		{
			Name:        "plan-and-verify-a-task",
			Description: "Plan a task of several steps, change or resume a plan, and prove the steps done. Use before multi-step work, when blocked, and when finishing.",
			Body:        manual(devinify, "plan", "verify"),
		},
		{
			Name:        "record-or-fix-a-lesson",
			Description: "Record, scope, enforce, correct or retire a lesson. Use when the user corrects you, a mistake could recur, or a lesson seems wrong.",
			Body:        manual(devinify, "lesson"),
		},
		{
			Name:        "debug-a-page-in-the-browser",
			Description: "Open, operate and screenshot a web page, and read its console errors. Use after changing a web page, or to reproduce a bug in one.",
			Body:        manual(scraper, "browse", "screenshot"),
		},
		{
			Name:        "batch-many-rows-with-a-model",
			Description: "Have another model process many files, pages or CSV rows, with resuming and JSON output. Use to classify, extract or summarise in bulk.",
			Body:        manual(llm, "batch"),
		},
	}
}

// manual is the help of the named commands and of all below them, as Markdown.
func manual(root *cobra.Command, names ...string) string {
	var parts []string
	for _, cmd := range root.Commands() {
		if slices.Contains(names, cmd.Name()) {
			parts = append(parts, helpSections(cmd, "##")...)
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func helpSections(cmd *cobra.Command, heading string) []string {
	cmd.DisableFlagsInUseLine = true
	parts := []string{fmt.Sprintf("%s `%s`", heading, cmd.UseLine()), cmd.Short + "."}
	// Help is laid out for a terminal, so it keeps its columns only in a fence.
	details := slices.DeleteFunc([]string{cmd.Long, cmd.Example, strings.TrimRight(cmd.LocalFlags().FlagUsages(), "\n")}, func(text string) bool { return text == "" })
	if len(details) > 0 {
		parts = append(parts, "````text\n"+strings.Join(details, "\n\n")+"\n````")
	}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			parts = append(parts, helpSections(sub, "###")...)
		}
	}
	return parts
}
