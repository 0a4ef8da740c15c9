package llm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

const (
	partPrompt = `The material is too long to read at once, and this is one part of it. Do the task below for this part alone.
Your answer will be combined with those for the other parts, so keep every fact, count and quotation that the task needs.
If nothing here bears on the task, say so in a few words.

The task:
`
	combinePrompt = `The material was too long to read at once. Above are the answers to the task below for each of its parts, in order.
Combine them into one answer for the whole. Do not mention the parts.

The task:
`
	smallestPart = 400 // bytes; if less does not fit, the files are not what is too long
	partsAtOnce  = 4
)

// AskAbout asks about files of any length. Text that does not fit the model's
// context is split at headings or paragraphs, each part is asked, and the answers
// are combined. A note says how many requests that took. The request needs no Messages.
func (c *Client) AskAbout(ctx context.Context, request Request, prompt string, files []File) (Reply, error) {
	// A key must go before a cut can divide it.
	files = slices.Clone(files)
	for i := range files {
		files[i].Text = c.redactText(files[i].Text)
		if files[i].Warning != "" {
			c.notify("%s", files[i].Warning)
		}
	}
	q := &longQuestion{client: c, request: request, prompt: prompt, partBytes: math.MaxInt}
	reply, err := q.answer(ctx, prompt, files)
	reply.Usage = q.spent
	if err == nil && q.parts > 0 {
		c.notify("the input is too long for %s, so it was read in %s; that took %s",
			c.Model, plain.Count(q.parts, "part"), plain.Count(q.requests, "request"))
	}
	return reply, err
}

type longQuestion struct {
	client  *Client
	request Request
	prompt  string
	parts   int // of the user's files

	mu        sync.Mutex
	partBytes int // what is thought to fit
	requests  int
	spent     Usage
}

// ask learns from a request that was too long. A part then gets half the
// context, since our count of tokens is rough and the answer needs room too.
func (q *longQuestion) ask(ctx context.Context, request Request, prompt string, files []File) (Reply, error) {
	request.Messages = []Message{UserWithFiles(prompt, files...)}
	reply, err := q.client.Ask(ctx, request)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests++
	q.spent.Add(reply.Usage)
	if failure := failureIn(err); failure.Kind == TooLong {
		sent := textBytes(files)
		fits := sent / 2
		if failure.contextTokens > 0 {
			fits = min(fits+sent/8, sent*failure.contextTokens/2/request.EstimateTokens())
		}
		q.partBytes = min(q.partBytes, fits)
	}
	return reply, err
}

func (q *longQuestion) partSize() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.partBytes
}

// answer asks about the files whole, and failing that, about the answers for their parts.
func (q *longQuestion) answer(ctx context.Context, prompt string, files []File) (Reply, error) {
	reply, err := q.ask(ctx, q.request, prompt, files)
	if KindOf(err) != TooLong || q.partSize() < smallestPart {
		return reply, err
	}
	if q.request.OnText != nil && reply.Text != "" {
		q.request.OnText("\n")
		q.client.notify("disregard that answer: %s", err)
	}
	answers, err := q.askParts(ctx, files)
	if err != nil {
		return Reply{}, err
	}
	q.parts = cmp.Or(q.parts, len(answers))
	notes := make([]File, len(answers))
	for i, answer := range answers {
		notes[i] = File{Name: fmt.Sprintf("answer for part %d of %d", i+1, len(answers)), Text: answer}
	}
	// Answers about as long as their parts, as a translation's are, cannot be made to fit by asking again.
	if size := textBytes(notes); size > q.partSize() && size > textBytes(files)/2 {
		return q.join(answers)
	}
	return q.answer(ctx, combinePrompt+q.prompt, notes)
}

func (q *longQuestion) join(answers []string) (Reply, error) {
	if q.request.Schema != nil {
		return Reply{}, failf(TooLong, "the answers for the parts are too long to combine into one JSON value: ask for less, or use a batch")
	}
	q.client.notify("the answers for the parts are too long to combine, so they follow one another")
	text := strings.Join(answers, "\n\n")
	if q.request.OnText != nil {
		q.request.OnText(text)
	}
	return Reply{Message: Message{Role: RoleAssistant, Text: text}}, nil
}

// askParts returns an answer for each part of the files, in order. Images and short
// files, such as the criteria for reading a long one, go with every part.
func (q *longQuestion) askParts(ctx context.Context, files []File) ([]string, error) {
	short := slices.DeleteFunc(slices.Clone(files), func(file File) bool { return len(file.Text) > q.partSize()/4 })
	limit := q.partSize() / 4
	if textBytes(short) > limit {
		limit = 0
	}
	var common, long []File
	for _, file := range files {
		if len(file.Text) <= limit {
			common = append(common, file)
		} else {
			long = append(long, file)
		}
	}
	return q.askEachPart(ctx, common, long)
}

func (q *longQuestion) askEachPart(ctx context.Context, common, long []File) ([]string, error) {
	parts := splitFiles(long, max(q.partSize()-textBytes(common), smallestPart/2))
	answers := make([][]string, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	// A server of one's own has one context for all the requests that it runs.
	if q.client.Provider == local || netx.IsLocal(q.client.base.Hostname()) {
		group.SetLimit(1)
	}
	for i, part := range parts {
		group.Go(func() (err error) {
			answers[i], err = q.askPart(ctx, common, part)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(answers...), nil
}

// askPart has no schema, which would make a model invent what its part does not say.
func (q *longQuestion) askPart(ctx context.Context, common, part []File) ([]string, error) {
	request, prompt := q.request, partPrompt+q.prompt
	if request.Schema != nil {
		prompt += "\n\nThe combined answer must fit this JSON Schema, so give what this part says for it:\n" + string(request.Schema.raw)
	}
	request.Schema, request.OnText = nil, nil
	files := slices.Concat(common, part)
	if textBytes(files) <= q.partSize() {
		reply, err := q.ask(ctx, request, prompt, files)
		if KindOf(err) != TooLong {
			return []string{reply.Text}, err
		}
	}
	if q.partSize()-textBytes(common) < smallestPart/2 {
		return nil, failf(TooLong, "the context of %s is too small for the prompt, even with the files in parts", q.client.Model)
	}
	return q.askEachPart(ctx, common, part)
}

func textBytes(files []File) (size int) {
	for _, file := range files {
		size += len(file.Text)
	}
	return size
}

// splitFiles packs the files, or pieces of them, into parts of at most limit bytes.
func splitFiles(files []File, limit int) (parts [][]File) {
	room := 0
	for _, file := range files {
		for rest := file.Text; rest != ""; {
			piece := firstPiece(rest, limit)
			rest = rest[len(piece):]
			if len(piece) > room {
				parts, room = append(parts, nil), limit
			}
			last := &parts[len(parts)-1]
			*last, room = append(*last, File{Name: file.Name, Text: piece}), room-len(piece)
		}
	}
	return parts
}

// firstPiece ends before a heading if that leaves it at least half full, else between paragraphs or lines.
func firstPiece(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	window := text[:limit]
	if headings := passage.Headings(window); len(headings) > 0 && headings[len(headings)-1].Start >= limit/2 {
		return window[:headings[len(headings)-1].Start]
	}
	return passage.Page(window, 0, utf8.RuneCountInString(window)-1).Text
}
