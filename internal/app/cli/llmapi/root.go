// Package llmapi is the command line of llm_api.
package llmapi

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/llm"
)

// NewRoot returns the llm_api command.
func NewRoot(streams *console.Streams) *cobra.Command {
	q := &question{streams: streams}
	root := &cobra.Command{
		Use:   "llm_api --prompt TEXT",
		Short: "Ask a language model, once or for thousands of rows",
		Long: `Sends a prompt to a language model and prints the answer.

With no --provider it uses the one that the project's .env sets up, else the one
whose key is in the environment. A --file that is too long for the model is read
in parts. An answer that was cut off or refused is an error.

Providers enforce a --schema best when every object requires all its properties
and sets "additionalProperties": false. A $ref to another file is refused.`,
		Example: `  llm_api --prompt 'What does this error mean?' --file build.log
  llm_api --prompt 'Is the button cut off?' --image shot.png --provider anthropic
  git diff | llm_api --prompt 'List the risks' --file - --schema risks.json
  llm_api batch reviews.csv --prompt 'Classify: {{text}}' --output labels.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q. A prompt goes in quotes after --prompt", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runAsk(cmd.Context(), q) },
	}
	q.declare(root)
	root.Flags().BoolVar(&q.json, "json", false, "print one JSON line: output, provider, model, usage, error")
	root.AddCommand(newBatch(streams), newUsage(streams))
	return root
}

func runAsk(ctx context.Context, q *question) error {
	request, files, err := q.load(ctx)
	if err != nil {
		return err
	}
	if strings.TrimSpace(q.prompt) == "" {
		return fault.Usage("give a prompt: llm_api --prompt TEXT\nSee `llm_api --help`")
	}
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	q.options.Notify = func(note string) { q.streams.Notef("%s", note) }
	client, err := llm.Open(ctx, project, q.options)
	if err != nil {
		return err
	}

	out, lineOpen := q.streams.Out, false
	show := func(text string) {
		if q.streams.OutTerminal {
			text = plain.Printable(text)
		}
		fmt.Fprint(out, text)
		lineOpen = !strings.HasSuffix(text, "\n")
	}
	// A program gets the whole answer or none of it.
	if q.streams.OutTerminal && !q.json && request.Schema == nil {
		request.OnText = show
	}
	reply, err := client.AskAbout(ctx, request, q.prompt, files)
	switch {
	case q.json:
		printJSON(q.streams, client, reply, err)
	case err == nil && reply.JSON != nil:
		show(string(reply.JSON))
	case err == nil && request.OnText == nil:
		show(reply.Text)
	}
	if lineOpen {
		fmt.Fprintln(out)
	}
	// It is never read unasked, since a shell loop keeps its own input there.
	if !q.stdinTaken && mayHoldInput(os.Stdin) {
		q.streams.Notef("standard input was not read: pass --file - to show it to the model")
	}
	return err
}

func printJSON(streams *console.Streams, client *llm.Client, reply llm.Reply, failure error) {
	line := struct {
		Output   json.RawMessage `json:"output"`
		Provider string          `json:"provider"`
		Model    string          `json:"model"`
		Usage    llm.Usage       `json:"usage"`
		Error    string          `json:"error,omitempty"`
	}{Output: reply.JSON, Provider: client.Provider, Model: client.Model, Usage: reply.Usage}
	if failure != nil {
		line.Error = failure.Error()
	} else if reply.JSON == nil {
		line.Output = rows.Quote(reply.Text)
	}
	_ = streams.JSONLine(line) // a failed write fails the command when it ends
}
