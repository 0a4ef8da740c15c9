package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/llm"
)

// Survey is what a job would send.
type Survey struct {
	Rows        int      `json:"rows"`
	Unsendable  int      `json:"unsendable,omitempty"` // rows that will fail, for want of a field or a readable file
	Fields      []string `json:"fields"`
	InputTokens int      `json:"input_tokens"` // an estimate, without images
	Images      int      `json:"images,omitempty"`
	FirstPrompt string   `json:"first_prompt"`
}

func (s Survey) String() string {
	text := fmt.Sprintf("First prompt:\n%s\n\n%s, about %d input tokens", s.FirstPrompt, plain.Count(s.Rows, "row"), s.InputTokens)
	if s.Images > 0 {
		text += " and " + plain.Count(s.Images, "image")
	}
	if s.Unsendable > 0 {
		text += fmt.Sprintf("; %d would fail for want of a field or a readable file", s.Unsendable)
	}
	return text + "\nFields: " + strings.Join(s.Fields, ", ")
}

// Preview checks a job's input and prompt. It needs no key, and sends and writes nothing.
func Preview(ctx context.Context, job Job) (Survey, error) {
	r, err := prepare(ctx, job)
	if err != nil {
		return Survey{}, err
	}
	defer r.close()
	return r.survey(ctx)
}

// surveyor gathers a Survey, and the faults that show only once all rows are seen.
type surveyor struct {
	*run
	Survey
	unseenInPrompt, unseenInKeep []string
	everyRow                     int    // tokens
	bare                         string // the prompt with nothing filled in
	empty, texts                 int    // rows
	firstFault                   error
}

func (r *run) survey(ctx context.Context) (Survey, error) {
	s := surveyor{run: r, unseenInPrompt: slices.Clone(r.template.fields), unseenInKeep: slices.Clone(r.Keep)}
	s.bare = strings.Join(r.template.texts, "")
	s.everyRow = r.Request.EstimateTokens() + llm.EstimateTokens(r.files.Text)
	if err := r.each(ctx, r.Limit, s.add); err != nil {
		return s.Survey, err
	}
	switch fields := strings.Join(s.Fields, ", "); {
	case s.Rows == 0:
		return s.Survey, errors.New("the input has no rows")
	case len(s.unseenInPrompt) > 0:
		return s.Survey, fault.Usage("the prompt names {{%s}}, which no row has. The fields are: %s", s.unseenInPrompt[0], fields)
	case len(s.unseenInKeep) > 0:
		return s.Survey, fault.Usage("%s names %q, which no row has. The fields are: %s",
			option.Spell(ctx, optionKeep), s.unseenInKeep[0], fields)
	case len(r.template.fields) == 0 && s.texts > 0:
		return s.Survey, fault.Usage("the prompt has no {{field}}, so every row would ask the same. The fields are: %s", fields)
	}
	if s.empty > 0 {
		r.Notify(fmt.Sprintf("in %s, every field that the prompt names is empty", plain.Count(s.empty, "row")))
	}
	if s.Unsendable > 0 {
		r.Notify(fmt.Sprintf("%s cannot be sent; the first is %s", plain.Count(s.Unsendable, "row"), s.firstFault))
	}
	s.FirstPrompt = r.Project.Redact(s.FirstPrompt)
	return s.Survey, nil
}

func (s *surveyor) add(number int, row rows.Row) error {
	const mostFields = 50
	s.Rows = number
	s.unseenInPrompt = slices.DeleteFunc(s.unseenInPrompt, row.Has)
	s.unseenInKeep = slices.DeleteFunc(s.unseenInKeep, row.Has)
	for _, field := range row.Fields {
		if name := s.source.Heading(field.Name); len(s.Fields) < mostFields && !slices.Contains(s.Fields, name) {
			s.Fields = append(s.Fields, name)
		}
	}
	prompt, err := s.template.fill(row)
	if err != nil {
		s.Unsendable++
		if s.firstFault == nil {
			s.firstFault = fmt.Errorf("row %d: %w", number, err)
		}
		return nil //nolint:nilerr // the other rows can be sent
	}
	if s.Rows == s.Unsendable+1 {
		s.FirstPrompt = prompt
	}
	s.InputTokens += s.everyRow + llm.EstimateTokens(prompt)
	if row.Image != nil {
		s.Images++
		return nil
	}
	s.texts++
	if prompt == s.bare {
		s.empty++
	}
	return nil
}
