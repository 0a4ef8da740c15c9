package llmapi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/model/llm"
)

// question holds the flags that one prompt and a batch share.
type question struct {
	streams *console.Streams
	flags   *pflag.FlagSet

	options                    llm.Options
	prompt, promptFile, system string
	schema, encodingName       string
	files, images              []string
	temperature                float64
	maxTokens                  int
	json                       bool

	encoding   llm.Encoding
	stdinTaken bool
}

func (q *question) declare(cmd *cobra.Command) {
	f := cmd.Flags()
	q.flags = f
	f.StringVarP(&q.prompt, "prompt", "p", "", "what to ask")
	f.StringVar(&q.promptFile, "prompt-file", "", "read the prompt from this `FILE`, or - for standard input")
	f.StringVar(&q.system, "system", "", "the system prompt")
	f.StringArrayVarP(&q.files, "file", "f", nil, "show the model this `FILE` (text, PDF, Office, EPUB, notebook or image), or - for standard input; repeatable")
	f.StringArrayVar(&q.images, "image", nil, "show the model this PNG, JPEG, GIF or WebP `FILE`; repeatable")
	f.StringVar(&q.encodingName, "encoding", "", "the `NAME` of the encoding of files that are not UTF-8, such as windows-1252 or shift_jis")
	f.StringVar(&q.schema, "schema", "", "answer in JSON that fits the JSON Schema in this `FILE`, or given in place")
	f.StringVar(&q.options.Provider, "provider", "", strings.Join(llm.ProviderNames(), ", ")+" (default: the one that is set up)")
	f.StringVarP(&q.options.Model, "model", "m", "", "the model (default: the provider's cheap one)")
	f.StringVar(&q.options.BaseURL, "base-url", "", "the `URL` of an OpenAI-compatible server; on another machine, it gets a key only with --provider")
	f.StringArrayVar(&q.options.Headers, "header", nil, "send this HTTP header, as 'Name: value'; repeatable")
	f.Float64Var(&q.temperature, "temperature", 0, "the sampling temperature (default: the model's own)")
	f.IntVar(&q.maxTokens, "max-tokens", 0, "the longest answer, reasoning included (default: the model's own)")
	f.DurationVar(&q.options.Timeout, "timeout", llm.DefaultTimeout, "how long the provider may stay silent")
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file")
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(llm.ProviderNames(), cobra.ShellCompDirectiveNoFileComp))
}

// load reads the files that the flags name, and returns a request that lacks only its message.
func (q *question) load(ctx context.Context) (request llm.Request, files []llm.File, err error) {
	request = llm.Request{System: q.system, MaxTokens: q.maxTokens}
	if q.flags.Changed("temperature") {
		request.Temperature = &q.temperature
	}
	isTemperature := q.temperature >= 0 && !math.IsInf(q.temperature, 0)
	if !isTemperature || q.maxTokens < 0 || q.options.Timeout <= 0 {
		return request, nil, fault.Usage("--temperature and --max-tokens must be 0 or more, and --timeout more than 0")
	}
	q.encoding, err = llm.ParseEncoding(q.encodingName)
	if err != nil {
		return request, nil, err
	}
	if q.promptFile != "" {
		q.prompt, err = q.readText(ctx, q.promptFile)
		if err != nil {
			return request, nil, err
		}
	}
	request.Schema, err = q.loadSchema(ctx)
	if err != nil {
		return request, nil, err
	}
	files, err = q.loadFiles(ctx)
	return request, files, err
}

func (q *question) loadFiles(ctx context.Context) (files []llm.File, err error) {
	for i, name := range slices.Concat(q.files, q.images) {
		mustBeImage := i >= len(q.files)
		if mustBeImage && strings.Contains(name, "://") {
			return nil, fault.Usage("--image takes a file: download %s first", name)
		}
		file, err := q.read(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case file.Image != nil:
		case mustBeImage:
			return nil, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", name)
		case name == "-" && strings.TrimSpace(file.Text) == "":
			// The command before us has most likely failed, and the model would make something up.
			return nil, errors.New("standard input is empty, so there is nothing to ask about")
		}
		files = append(files, file)
	}
	return files, nil
}

func (q *question) loadSchema(ctx context.Context) (schema *llm.Schema, err error) {
	text, source := q.schema, "--schema"
	if text == "" {
		return nil, nil
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		source = q.schema
		text, err = q.readText(ctx, q.schema)
		if err != nil {
			return nil, err
		}
	}
	schema, err = llm.ParseSchema([]byte(text))
	if err != nil {
		return nil, fault.Usage("%s: %s", source, err)
	}
	return schema, nil
}

func (q *question) read(ctx context.Context, name string) (llm.File, error) {
	if name != "-" {
		return llm.LoadFile(ctx, name, q.encoding)
	}
	if q.stdinTaken {
		return llm.File{}, fault.Usage("standard input can be read only once")
	}
	q.stdinTaken = true
	return llm.ReadFile(ctx, "standard input", q.streams.In, q.encoding)
}

// readText reads a prompt or a schema, which means the same however its lines end.
func (q *question) readText(ctx context.Context, name string) (string, error) {
	file, err := q.read(ctx, name)
	return strings.TrimRight(strings.ReplaceAll(file.Text, "\r\n", "\n"), "\n"), err
}
