// Package batch runs one prompt over many rows, at the provider's limit, and never pays twice.
//
// A job reads its input twice: once to find every fault before money is spent,
// and once to send. Each answer is appended to a journal the moment it arrives,
// under a key that covers the prompt, the model and what the prompt takes from
// the row, and the output is put in input order at the end. A key is asked once,
// in this run or any later one. Memory does not grow with the input.
//
// When a job is run again with the same output:
//
//	rows added, edited or reordered          only new prompts are sent
//	rows removed                             their answers are set aside, and used if they return
//	token limit, row limit, Offline, URL     the answers still count
//	prompt, files, schema, temperature,
//	provider or model changed                refused
//	output holds only other rows' answers    refused
//	a table was edited                       refused; once emptied, it is written again
//	output deleted                           the job starts again
//	another run is using the output          refused
package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/batch/spill"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// The options that messages name.
const (
	optionPrompt         option.Name = "prompt"
	optionOutput         option.Name = "output"
	optionOverwrite      option.Name = "overwrite"
	optionKeep           option.Name = "keep"
	optionLimit          option.Name = "limit"
	optionMaxTotalTokens option.Name = "max-total-tokens"
	optionOffline        option.Name = "offline"
)

// Job is what to run. Project, Inputs, Prompt, and one of Output and Stdout are required.
type Job struct {
	Project *config.Project // whose secret files are kept out of the job

	Dir      string   // where relative paths start; empty is the current folder
	Inputs   []string // files, folders, globs, or "-" for Stdin
	Stdin    io.Reader
	Format   string // json, csv, lines or files; empty goes by name and content
	Encoding llm.Encoding

	Prompt  string      // with {{field}} placeholders
	Files   []llm.File  // shown with every row
	Request llm.Request // its System, Schema, Temperature and MaxTokens hold for every row

	Output    string    // JSON Lines, or a table if it ends in .csv, .tsv or .xlsx
	Stdout    io.Writer // gets JSON Lines when there is no Output
	Overwrite bool      // discard what Output holds, once there is a new answer
	Keep      []string  // the input's fields that go into the output; nil is all

	Limit          int // only the first rows; 0 is all
	MaxConcurrent  int // 0 leaves it to the pacer
	MaxTotalTokens int // for this run, input and output together; 0 is no limit
	Offline        bool
	NoWait         bool // with Offline, return as soon as there is nothing to do but wait

	// CheckPath may forbid a file. It sees the absolute path of the output, of
	// each input, of each glob's folder and of each match, before any is used.
	CheckPath func(path string, write bool) error
	Progress  func(done, total int) // counts the rows that this run has to do
	Notify    func(string)
}

// run is a job in progress.
type run struct {
	Job
	client   *llm.Client
	template template
	source   *rows.Source
	id       jobID

	files        llm.Message // as they start every row's message
	warmsCache   bool        // the first row should go alone, so that the rest find that start cached
	failedBefore int         // rows, in the last run

	mu        sync.Mutex // guards all below while rows are in progress
	space     spill.Space
	originals *index // the first row that has each key
	store     *store
	summary   Summary
}

// Run does the job. The error is nil only if every row has an answer. The
// summary counts no rows if the job stopped before it began to work.
func Run(ctx context.Context, client *llm.Client, job Job) (Summary, error) {
	started := time.Now()
	r, err := prepare(ctx, job)
	if err != nil {
		return Summary{}, err
	}
	defer r.close()
	if err := r.open(ctx, client); err != nil {
		return Summary{}, err
	}

	defer client.FlushUsage()
	if r.summary.left() > 0 {
		r.Notify(fmt.Sprintf("asking %s on %s, at %s", client.Model, client.Provider, client.Host()))
	}
	if r.Offline {
		err = r.sendOffline(ctx)
	} else {
		err = r.sendLive(ctx)
	}
	unfinished := r.finish(ctx)
	// When the disk is full, both fail, and the first says more.
	if unfinished != nil && (err == nil || errors.Is(err, context.Canceled)) {
		err = unfinished
	}
	r.summary.Took = time.Since(started)
	return r.summary, r.verdict(ctx, err)
}

// Check finds wrong usage, which needs neither a key nor the input to see.
func (job Job) Check(ctx context.Context) error {
	switch {
	case len(job.Inputs) == 0:
		return fault.Usage("name the input: a file, a folder or a glob")
	case strings.TrimSpace(job.Prompt) == "":
		return fault.Usage("give a prompt, such as %s 'Classify: {{text}}'", option.Spell(ctx, optionPrompt))
	case job.Offline && job.Output == "":
		return fault.Usage("%s needs %s, where a later run collects the answers",
			option.Spell(ctx, optionOffline), option.Spell(ctx, optionOutput))
	case job.Limit < 0:
		return fault.Usage("%s cannot be negative", option.Spell(ctx, optionLimit))
	}
	return nil
}

func prepare(ctx context.Context, job Job) (_ *run, err error) {
	if err := job.Check(ctx); err != nil {
		return nil, err
	}
	job.Dir, err = filepath.Abs(job.Dir)
	if err != nil {
		return nil, err
	}
	if job.CheckPath == nil {
		job.CheckPath = func(string, bool) error { return nil }
	}
	if job.Progress == nil {
		job.Progress = func(int, int) {}
	}
	if job.Notify == nil {
		job.Notify = func(string) {}
	}
	for _, file := range job.Files {
		if file.Warning != "" {
			job.Notify(file.Warning)
		}
	}
	r := &run{Job: job, template: parseTemplate(job.Prompt), files: llm.UserWithFiles("", job.Files...)}
	r.Request.Shared = llm.User(r.files.Text+r.template.texts[0], r.files.Images...)
	r.source, err = rows.Open(ctx, rows.Options{
		Dir: job.Dir, Inputs: job.Inputs, Stdin: job.Stdin, Format: job.Format, Encoding: job.Encoding, Wanted: r.template.fields,
		Output: job.outputPath(), IsSecret: protect.For(job.Project).Secret, Notify: job.Notify,
		Space: &r.space, Check: func(path string) error { return job.CheckPath(path, false) },
	})
	if err == nil && job.Output != "" && r.source.Includes(job.outputPath()) {
		err = fault.Usage("%s is both an input and the output: choose another %s", job.Output, option.Spell(ctx, optionOutput))
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// open checks all that can be checked without sending, and finds the answers that there are.
func (r *run) open(ctx context.Context, client *llm.Client) error {
	r.client, r.id, r.warmsCache = client, identify(client, r.Job), client.CachesShared(r.Request)
	if r.Offline {
		if err := client.CheckBatchAPI(ctx); err != nil {
			return err
		}
	}
	survey, err := r.survey(ctx)
	if err != nil {
		return err
	}
	r.summary.Rows, r.originals = survey.Rows, newIndex(&r.space, survey.Rows)
	if r.tableFormat() == workbook && survey.Rows >= xlsx.MaxRows {
		return fault.Usage("a workbook holds fewer than %d rows: name a .csv or .jsonl file as the output", xlsx.MaxRows)
	}
	if err := r.openStore(ctx); err != nil {
		return err
	}
	return r.reuse(ctx)
}

func (r *run) close() {
	r.space.Close()
	if r.store != nil {
		r.store.close()
	}
}

func (job Job) outputPath() string {
	if filepath.IsAbs(job.Output) {
		return filepath.Clean(job.Output)
	}
	return filepath.Join(job.Dir, job.Output)
}

// verdict words the end of a run that had begun to work.
func (r *run) verdict(ctx context.Context, err error) error {
	again := "Run the same command again to send only the rows that have no answer"
	switch {
	case r.Output == "":
		again = option.Hint(ctx, "With %s FILE, a second run sends only the rows that have no answer", optionOutput)
	case r.store.replacing:
		again = "No new answer came, so " + r.Output + " is as it was"
	case r.Overwrite:
		again = option.Hint(ctx, "Run the same command without %s to send only the rows that have no answer", optionOverwrite)
	}
	switch {
	case errors.Is(err, errWaiting):
		return err
	case errors.Is(err, context.Canceled):
		r.Notify(again)
		return err
	case err != nil:
		return fmt.Errorf("%w\n%s", err, again)
	case r.summary.Failed > 0:
		first := r.summary.firstFailed
		return fmt.Errorf("%s failed; the first is row %d: %s\n%s",
			plain.Count(r.summary.Failed, "row"), first.Row, plain.FirstLine(first.Error), again)
	}
	return nil
}

// each visits the rows in order, numbered from 1, up to the limit if that is not 0.
func (r *run) each(ctx context.Context, limit int, visit func(number int, row rows.Row) error) error {
	number := 0
	for row, err := range r.source.All(ctx) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		number++
		if err := visit(number, row); err != nil || number == limit {
			return err
		}
	}
	return nil
}

// eachOpen visits the job's rows that have no result yet, each as a record still to be filled in.
func (r *run) eachOpen(ctx context.Context, visit func(rows.Row, record) error) error {
	seen := 0
	err := r.each(ctx, r.summary.Rows, func(number int, row rows.Row) error {
		r.mu.Lock()
		done, err := r.store.has(number), r.space.Err
		r.mu.Unlock()
		seen = number
		if done || err != nil {
			return err
		}
		return visit(row, r.newRecord(number, row))
	})
	if err == nil && seen < r.summary.Rows {
		return errors.New("the input became shorter while the job ran")
	}
	return err
}

// request is the question for one row.
func (r *run) request(row rows.Row) (llm.Request, error) {
	prompt, err := r.template.fill(row)
	if err != nil {
		return llm.Request{}, err
	}
	own := llm.User(prompt)
	if row.Image != nil {
		own = llm.UserWithFiles(prompt, llm.File{Name: "image", Image: row.Image})
	}
	request := r.Request
	request.Messages = []llm.Message{llm.User(r.files.Text+own.Text, slices.Concat(r.files.Images, own.Images)...)}
	return request, nil
}

// settle stores a row's result and counts it. The caller holds the lock.
func (r *run) settle(result record) error {
	r.summary.Usage.Add(result.Usage)
	if err := r.store.put(result); err != nil {
		return err
	}
	r.summary.count(result)
	return nil
}

// settleAs gives a duplicate the result of the row that was asked, at no cost.
func (r *run) settleAs(original int, duplicate record) error {
	result, err := r.store.journal.read(r.store.place(original))
	if err != nil {
		return err
	}
	duplicate.Output, duplicate.Error = result.Output, result.Error
	if duplicate.answered() {
		r.summary.Duplicates++
	}
	return r.settle(duplicate)
}
