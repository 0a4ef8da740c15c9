package tool

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/devinify/devinify/internal/batch"
	"github.com/devinify/devinify/internal/llm"
)

// modelChoice has no base URL, since that would let a model send a key where it liked.
type modelChoice struct {
	System   string `json:"system,omitempty"`
	Schema   string `json:"schema,omitempty" jsonschema:"JSON Schema text that the answer must fit"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}

func (c modelChoice) request() (request llm.Request, err error) {
	if request.System = c.System; c.Schema != "" {
		request.Schema, err = llm.ParseSchema([]byte(c.Schema))
	}
	return request, err
}

func (b *Box) openModel(ctx context.Context, choice modelChoice) (*llm.Client, error) {
	options := b.Model
	if choice.Provider != "" && choice.Provider != options.Provider {
		options = llm.Options{Provider: choice.Provider}
	}
	options.Model = cmp.Or(choice.Model, options.Model)
	return llm.Open(ctx, b.settings(), options)
}

func (b *Box) attachments(paths []string) ([]llm.File, error) {
	files := make([]llm.File, len(paths))
	for i, path := range paths {
		file, err := b.files.open(path)
		if err != nil {
			return nil, err
		}
		files[i], err = llm.ReadFile(path, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

type askModelInput struct {
	Prompt string   `json:"prompt"`
	Files  []string `json:"files,omitempty" jsonschema:"text files or images"`
	modelChoice
}

func (b *Box) askModel(ctx context.Context, in askModelInput) (Result, error) {
	if strings.TrimSpace(in.Prompt) == "" {
		return Result{}, errors.New("the prompt is empty")
	}
	request, err := in.request()
	if err != nil {
		return Result{}, err
	}
	files, err := b.attachments(in.Files)
	if err != nil {
		return Result{}, err
	}
	client, err := b.openModel(ctx, in.modelChoice)
	if err != nil {
		return Result{}, err
	}
	request.Messages = []llm.Message{llm.UserWithFiles(in.Prompt, files...)}
	reply, err := client.Ask(ctx, request)
	return b.fit(cmp.Or(string(reply.JSON), reply.Text), err)
}

type batchInput struct {
	Inputs stringOrList `json:"inputs" jsonschema:"files or globs"`
	Prompt string       `json:"prompt" jsonschema:"with {{field}} placeholders; plain lines and files have {{text}}"`
	Output string       `json:"output" jsonschema:"a .jsonl or .csv file"`
	Limit  int          `json:"limit,omitempty" jsonschema:"only the first rows"`
	DryRun bool         `json:"dry_run,omitempty"`
	modelChoice
}

func (b *Box) batch(ctx context.Context, in batchInput) (Result, error) {
	request, err := in.request()
	if err != nil {
		return Result{}, err
	}
	job := batch.Job{
		Dir: b.project.Root, Inputs: in.Inputs, Prompt: in.Prompt, Request: request, Output: in.Output, Limit: in.Limit,
		CheckPath: b.files.check, Progress: progress(ctx),
	}
	if err := job.Check(); err != nil {
		return Result{}, asArguments(err)
	}
	if in.DryRun {
		survey, err := batch.Preview(ctx, job)
		if err != nil {
			return Result{}, asArguments(err)
		}
		return b.fit(survey.String(), nil)
	}
	client, err := b.openModel(ctx, in.modelChoice)
	if err != nil {
		return Result{}, err
	}
	summary, err := batch.Run(ctx, client, job)
	if summary.Rows == 0 {
		return Result{}, asArguments(err)
	}
	return Text(summary.String()+"\nThe answers are in "+in.Output+".", asArguments(err))
}
