package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/batch/rows"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/llm"
	"github.com/devinify/devinify/internal/plain"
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
	r, err := prepare(job)
	if err != nil {
		return Survey{}, err
	}
	defer r.source.Close()
	return r.survey(ctx)
}

func (r *run) survey(ctx context.Context) (Survey, error) {
	const mostFields = 50
	var s Survey
	missing := slices.Clone(r.template.fields)
	everyRow := llm.EstimateTokens(r.Request.System + llm.UserWithFiles("", r.Files...).Text)
	if r.Request.Schema != nil {
		everyRow += llm.EstimateTokens(string(r.Request.Schema.JSON()))
	}
	var firstFault error
	onlyImages, empty := true, 0
	bare := strings.Join(r.template.texts, "")
	err := r.each(ctx, r.Limit, func(number int, row rows.Row) error {
		s.Rows = number
		missing = slices.DeleteFunc(missing, func(name string) bool { _, has := row.Get(name); return has })
		for _, field := range row.Fields {
			if name := r.source.Heading(field.Name); len(s.Fields) < mostFields && !slices.Contains(s.Fields, name) {
				s.Fields = append(s.Fields, name)
			}
		}
		prompt, err := r.template.fill(row)
		if err != nil {
			if s.Unsendable++; firstFault == nil {
				firstFault = fmt.Errorf("row %d: %w", number, err)
			}
			return nil
		}
		if s.Rows == s.Unsendable+1 {
			s.FirstPrompt = prompt
		}
		if row.Image != nil {
			s.Images++
		} else if prompt == bare {
			empty++
		}
		onlyImages = onlyImages && row.Image != nil
		s.InputTokens += everyRow + llm.EstimateTokens(prompt)
		return nil
	})
	switch fields := strings.Join(s.Fields, ", "); {
	case err != nil:
		return s, err
	case s.Rows == 0:
		return s, errors.New("the input has no rows")
	case len(missing) > 0:
		return s, fault.Usage("the prompt names {{%s}}, which no row has. The fields are: %s", missing[0], fields)
	case len(r.template.fields) == 0 && !onlyImages:
		return s, fault.Usage("the prompt has no {{field}}, so every row would ask the same. The fields are: %s", fields)
	}
	if empty > 0 {
		r.Notify(fmt.Sprintf("in %s, every field that the prompt names is empty", plain.Count(empty, "row")))
	}
	if s.Unsendable > 0 {
		r.Notify(fmt.Sprintf("%s cannot be sent; the first is %s", plain.Count(s.Unsendable, "row"), firstFault))
	}
	return s, nil
}
