package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/sashabaranov/go-openai"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
)

// The most that one batch may hold. Providers take 200 MB, but an upload passes through memory.
const (
	MaxBatchRequests = 50_000
	MaxBatchBytes    = 60 << 20
)

// CheckBatchAPI fails for a provider that is known to lack OpenAI's Batch API.
func (c *Client) CheckBatchAPI(ctx context.Context) error {
	if c.provider.noBatchAPI && c.provider.owns(c.base) {
		return fault.Usage("%s has no Batch API that %s can use: leave it out, or choose another %s",
			c.Provider, option.Spell(ctx, optionOffline), option.Spell(ctx, optionProvider))
	}
	return nil
}

// BatchLine is a request as one line of a batch's file.
func (c *Client) BatchLine(ctx context.Context, id string, request Request) ([]byte, error) {
	if err := c.checkImages(ctx, request); err != nil {
		return nil, err
	}
	request = c.redact(request)
	line, err := json.Marshal(struct {
		openai.BatchChatCompletionRequest
		Body chatRequest `json:"body"`
	}{
		openai.BatchChatCompletionRequest{CustomID: id, Method: http.MethodPost, URL: openai.BatchEndpointChatCompletions},
		c.chatRequest(request, c.dialectFor(ctx, request)),
	})
	return append(line, '\n'), err
}

// retrying runs one of go-openai's requests, with our errors and retries.
func retrying[In, Out any](ctx context.Context, c *Client, send func(context.Context, In) (Out, error), in In) (Out, error) {
	retry := retrier{client: c}
	for {
		out, err := send(ctx, in)
		if err == nil {
			return out, nil
		}
		if err := retry.wait(ctx, c.explain(ctx, err), false); err != nil {
			return out, err
		}
	}
}

// UploadBatch uploads batch lines and returns the id of their file. Nothing is charged yet.
func (c *Client) UploadBatch(ctx context.Context, lines []byte) (fileID string, err error) {
	upload := openai.FileBytesRequest{Name: "batch.jsonl", Bytes: lines, Purpose: openai.PurposeBatch}
	file, err := retrying(ctx, c, c.library.CreateFileBytes, upload)
	if err == nil && file.ID == "" {
		err = errors.New("its answer has no file id")
	}
	if err != nil {
		return "", fmt.Errorf("cannot upload to the Batch API of %s: %w", c.Host(), err)
	}
	return file.ID, nil
}

// StartBatch starts the batch for an uploaded file and returns its id. If an
// earlier try may have got through, it looks for that batch first, so that none runs twice.
func (c *Client) StartBatch(ctx context.Context, fileID string, triedBefore bool) (id string, err error) {
	start := func(ctx context.Context, request openai.CreateBatchRequest) (string, error) {
		if triedBefore {
			if id, err := c.findBatch(ctx, fileID); id != "" || err != nil {
				return id, err
			}
		}
		triedBefore = true
		batch, err := c.library.CreateBatch(ctx, request)
		return batch.ID, err
	}
	return retrying(ctx, c, start, openai.CreateBatchRequest{InputFileID: fileID, Endpoint: openai.BatchEndpointChatCompletions})
}

func (c *Client) findBatch(ctx context.Context, fileID string) (string, error) {
	var after *string
	for {
		page, err := c.library.ListBatch(ctx, after, new(100))
		if i := slices.IndexFunc(page.Data, func(b openai.Batch) bool { return b.InputFileID == fileID }); i >= 0 {
			return page.Data[i].ID, nil
		}
		advances := page.LastID != "" && (after == nil || *after != page.LastID)
		if err != nil || !page.HasMore || !advances {
			return "", err
		}
		after = &page.LastID
	}
}

// Batch is the state of a submitted batch.
type Batch struct {
	Done  int    // requests worked through
	Ended bool   // whatever results there will be are ready
	Why   string // explains a request that has no result

	// QueueFull is set if the batch was turned away whole, at no cost, because too many tokens were queued.
	QueueFull error

	files []string
}

// CheckBatch asks how far a batch has come.
func (c *Client) CheckBatch(ctx context.Context, id string) (Batch, error) {
	state, err := retrying(ctx, c, c.library.RetrieveBatch, id)
	batch := Batch{
		Done:  state.RequestCounts.Completed + state.RequestCounts.Failed,
		Ended: slices.Contains([]string{"completed", "failed", "expired", "cancelled"}, state.Status),
		Why:   fmt.Sprintf("batch %s ended as %q with no answer for this row", id, state.Status),
	}
	if state.Errors != nil && len(state.Errors.Data) > 0 {
		problem, _ := json.Marshal(state.Errors.Data[0])
		if failure := c.statusError(ctx, http.StatusBadRequest, nil, problem); failure.Kind == QueueFull {
			batch.QueueFull = failure
		}
		batch.Why += ": " + c.excerpt(state.Errors.Data[0].Message)
	}
	for _, file := range []*string{state.OutputFileID, state.ErrorFileID} {
		if file != nil && *file != "" {
			batch.files = append(batch.files, *file)
		}
	}
	return batch, err
}

// QueueLimit is the number of queued tokens that a QueueFull error names as the most, or 0.
func QueueLimit(err error) int { return statedLimit(failureIn(err).said) }

// BatchResults hands over each result of an ended batch, judged as Ask would judge it, but with no second try.
func (c *Client) BatchResults(ctx context.Context, batch Batch, schema *Schema,
	each func(id string, reply Reply, failure error) error,
) error {
	for _, id := range batch.files {
		content, err := retrying(ctx, c, c.library.GetFileContent, id)
		if err != nil {
			return err
		}
		err = c.readResults(ctx, content, schema, each)
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) readResults(ctx context.Context, content io.Reader, schema *Schema, each func(string, Reply, error) error) error {
	for lines := json.NewDecoder(content); ; {
		var line batchResult
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read a batch's results from %s: %w", c.Host(), err)
		}
		reply, failure := c.batchReply(ctx, line)
		if failure == nil {
			failure = c.validate(&reply, schema)
		}
		if err := each(line.ID, reply, failure); err != nil {
			return err
		}
	}
}

// batchResult is a line of a batch's output or error file.
type batchResult struct {
	ID       string `json:"custom_id"`
	Response struct {
		Status int `json:"status_code"`
		Body   json.RawMessage
	}
	Error json.RawMessage
}

func (c *Client) batchReply(ctx context.Context, line batchResult) (Reply, error) {
	status := cmp.Or(line.Response.Status, http.StatusOK)
	if present(line.Error) {
		return Reply{}, c.statusError(ctx, status, nil, line.Error)
	}
	var answer chatAnswer
	if _, err := answer.add(line.Response.Body); err != nil {
		return Reply{}, c.statusError(ctx, status, nil, []byte(err.Error()))
	}
	return c.judge(ctx, answer.result(), Request{})
}

// DeleteUpload removes a batch's input from the provider, which would otherwise keep it. A failure harms nothing.
func (c *Client) DeleteUpload(ctx context.Context, fileID string) {
	_ = c.library.DeleteFile(ctx, fileID)
}
