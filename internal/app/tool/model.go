package tool

import (
	"cmp"
	"context"

	"github.com/devinify/devinify/internal/model/batch"
	"github.com/devinify/devinify/internal/model/llm"
)

// modelChoice has no base URL, since that would let a model send a key where it liked.
type modelChoice struct {
	System   string `json:"system,omitempty"`
	Schema   string `json:"schema,omitempty" jsonschema:"JSON Schema text that the answer must fit"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}

func (c modelChoice) request() (request llm.Request, err error) {
	request.System = c.System
	if c.Schema != "" {
		request.Schema, err = llm.ParseSchema([]byte(c.Schema))
	}
	return request, err
}

func (b *Box) openModel(ctx context.Context, choice modelChoice, notify func(string)) (*llm.Client, error) {
	options := b.Model
	if choice.Provider != "" && choice.Provider != options.Provider {
		options = llm.Options{Provider: choice.Provider}
	}
	options.Model = cmp.Or(choice.Model, options.Model)
	options.Notify = notify
	return llm.Open(ctx, b.project, options)
}

func (b *Box) attachments(ctx context.Context, paths []string) ([]llm.File, error) {
	files := make([]llm.File, len(paths))
	for i, path := range paths {
		file, err := b.files.open(path)
		if err != nil {
			return nil, err
		}
		files[i], err = llm.ReadFile(ctx, path, file, llm.Encoding{})
		_ = file.Close()
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

type askModelInput struct {
	Prompt string   `json:"prompt"`
	Files  []string `json:"files,omitempty" jsonschema:"text, documents or images"`
	modelChoice
}

func (b *Box) askModelTool() Tool {
	return Define(Tool{Name: "ask_model", OpenWorld: true,
		Description: "Ask another model about text, files or images. Costs money."}, b.askModel)
}

func (b *Box) askModel(ctx context.Context, in askModelInput) (Result, error) {
	if blank(in.Prompt) {
		return Result{}, errEmpty("prompt")
	}
	request, err := in.request()
	if err != nil {
		return Result{}, err
	}
	files, err := b.attachments(ctx, in.Files)
	if err != nil {
		return Result{}, err
	}
	var remarks notes
	client, err := b.openModel(ctx, in.modelChoice, remarks.add)
	if err != nil {
		return Result{}, err
	}
	reply, err := client.AskAbout(ctx, request, in.Prompt, files)
	if err != nil {
		return Result{}, err
	}
	return b.fit(remarks.String()+cmp.Or(string(reply.JSON), reply.Text), nil)
}

type batchInput struct {
	Inputs   stringOrList `json:"inputs" jsonschema:"files or globs"`
	Prompt   string       `json:"prompt" jsonschema:"with {{field}} placeholders; plain lines and files have {{text}}"`
	Output   string       `json:"output" jsonschema:"a .jsonl, .csv or .xlsx file"`
	Limit    int          `json:"limit,omitempty" jsonschema:"only the first rows"`
	Format   string       `json:"format,omitempty" enum:"json csv lines files"`
	Keep     []string     `json:"keep,omitempty" jsonschema:"input fields to copy to the output"`
	Encoding string       `json:"encoding,omitempty"`
	DryRun   bool         `json:"dry_run,omitempty"`
	modelChoice
}

func (b *Box) batchTool() Tool {
	return Define(Tool{Name: "batch", OpenWorld: true,
		Description: "Run a prompt over each row of CSV, JSON Lines or many files. Costs money: try limit first. The same call again resumes."}, b.batch)
}

func (b *Box) batch(ctx context.Context, in batchInput) (Result, error) {
	if blank(in.Output) {
		return Result{}, errEmpty("output")
	}
	request, err := in.request()
	if err != nil {
		return Result{}, err
	}
	encoding, err := llm.ParseEncoding(in.Encoding)
	if err != nil {
		return Result{}, err
	}
	var remarks notes
	job := batch.Job{
		Project: b.project, Keep: in.Keep, Encoding: encoding,
		Dir: b.project.Root, Inputs: in.Inputs, Prompt: in.Prompt, Request: request, Output: in.Output, Limit: in.Limit,
		Format: in.Format, CheckPath: b.files.check, Progress: progress(ctx), Notify: remarks.add,
	}
	if err := job.Check(ctx); err != nil {
		return Result{}, err
	}
	if in.DryRun {
		survey, err := batch.Preview(ctx, job)
		if err != nil {
			return Result{}, err
		}
		return b.fit(remarks.String()+survey.String(), nil)
	}
	client, err := b.openModel(ctx, in.modelChoice, remarks.add)
	if err != nil {
		return Result{}, err
	}
	summary, err := batch.Run(ctx, client, job)
	if summary.Rows == 0 {
		return Result{}, err
	}
	return b.fit(remarks.String()+summary.String()+"\nThe answers are in "+in.Output+".", err)
}
