package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/option"
)

// api is a wire protocol. Each has a file of its own, with its request and its decoder.
type api int

const (
	chatAPI      api = iota // OpenAI's Chat Completions, which nearly every server speaks
	responsesAPI            // OpenAI's, for models and tools that are offered nowhere else
	messagesAPI             // Anthropic's, which alone has its prompt caching
	ollamaAPI               // Ollama's, which alone can set the size of the context
)

// decoder puts an answer together from the events of a stream, or from a whole body.
type decoder interface {
	// add reports whether the event is part of the answer, and no mere keep-alive.
	add(event []byte) (content bool, err error)
	result() completion
}

// sentError is an error that came where an answer should be. It holds nothing
// that a model wrote, which could otherwise be read as the provider's verdict.
type sentError []byte

func (e sentError) Error() string { return string(e) }

// completion is an answer as the provider sent it, before it is judged.
type completion struct {
	Reply
	ended           bool // otherwise the connection broke off
	reason, refusal string
}

// errOllama ends an attempt whose prompt the server may have cut, so that it is made again in Ollama's own API.
var errOllama = errors.New("the server is Ollama")

// send makes one attempt. The header is that of the response, if one came.
func (c *Client) send(ctx context.Context, request Request, d dialect) (Reply, http.Header, error) {
	path, body, answer := c.encode(request, d)
	response, err := c.post(ctx, path, body, d.api)
	if err != nil {
		return Reply{}, failureIn(err).header, err
	}
	defer response.Body.Close()
	watch := response.Body.(*watchdog)
	watch.manual = true

	for event, err := range events(watch) {
		content := false
		if err == nil {
			content, err = answer.add(event)
		}
		if sent, ok := errors.AsType[sentError](err); ok {
			err = c.statusError(ctx, http.StatusOK, response.Header, sent)
		}
		if err != nil {
			return answer.result().Reply, response.Header, err
		}
		if content {
			watch.feed()
		}
	}
	c.latest.Store(&answered{watch.sent, time.Now()})
	reply, err := c.judge(ctx, answer.result(), request)
	return reply, response.Header, err
}

func (c *Client) encode(request Request, d dialect) (path string, body any, answer decoder) {
	chat := chatAnswer{text: visibleText{request: request}}
	switch d.api {
	case responsesAPI:
		return c.base.Path + responsesPath, c.responsesRequest(request, d), &responsesAnswer{show: request.show}
	case messagesAPI:
		return c.base.Path + messagesPath, c.messagesRequest(request, d), &messagesAnswer{show: request.show}
	case ollamaAPI:
		return c.ollamaPath("chat"), c.ollamaRequest(request, d), &ollamaAnswer{&chat}
	}
	chat.stopAtOllama = !d.quirks.has(onlyChat) && mayOverflowOllama(request)
	return c.base.Path + chatPath, c.chatRequest(request, d), &chat
}

func (c *Client) post(ctx context.Context, path string, body any, api api) (*http.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, failf(Rejected, "cannot encode the request: %s", err)
	}
	target := *c.base
	target.Path, target.RawQuery = path, ""
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	if api == messagesAPI {
		post.Header.Set("Anthropic-Version", anthropicVersion)
	}
	if c.key.Value != "" && api == messagesAPI {
		post.Header.Set("X-Api-Key", c.key.Value)
	}
	// A gateway in front of Anthropic may want the key where all others do.
	if c.key.Value != "" && (api != messagesAPI || !c.isOfficial()) {
		post.Header.Set("Authorization", "Bearer "+c.key.Value)
	}
	return c.do(post)
}

// judge turns a completion that is not a whole answer to the whole request into an error.
func (c *Client) judge(ctx context.Context, answer completion, request Request) (Reply, error) {
	reply := answer.Reply
	reply.Role = RoleAssistant
	if reply.Echo != nil {
		reply.Echo.From = c.name()
	}
	if !answer.ended {
		return reply, failf(Transient, "the answer from %s broke off before its end", c.Host())
	}
	if read := reply.Usage.InputTokens; !c.isOfficial() && promptWasCut(request, read) {
		failure := failf(TooLong, "%s cut the prompt to %d of about %d tokens: give the model a larger context",
			c.Host(), read, request.EstimateTokens())
		failure.contextTokens = read
		return reply, failure
	}
	switch strings.ToLower(answer.reason) {
	case "length", "max_tokens", "max_output_tokens", "model_context_window_exceeded":
		return reply, failf(Cut, "the reply was cut off by the token limit after %d tokens: ask for less%s",
			reply.Usage.OutputTokens, option.Hint(ctx, ", or raise %s", optionMaxTokens))
	case "content_filter", "refusal", "safety", "recitation", "prohibited_content":
		if answer.refusal == "" {
			return reply, failf(Declined, "the provider withheld the answer (%s)", answer.reason)
		}
	case "error", "insufficient_system_resource", "abort", "malformed_function_call":
		return reply, failf(Transient, "%s broke off its answer (%s)", c.Host(), answer.reason)
	}
	if answer.refusal != "" {
		return reply, failf(Declined, "the model refused: %s", c.excerpt(answer.refusal))
	}
	// In a tool loop, saying nothing is a way to end the turn.
	if strings.TrimSpace(reply.Text) == "" && len(request.Tools) == 0 {
		return reply, failf(Rejected, "%s sent an empty answer", c.Host())
	}
	return reply, nil
}

// decodeEvent fails for what is no JSON object, and for one whose field problem holds an error.
// A side field of an unexpected type is skipped, since it is no reason to pay for the answer again.
func decodeEvent(data []byte, into any, problem *json.RawMessage) error {
	err := json.Unmarshal(data, into)
	wrongType, skipped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case present(*problem):
		return sentError(*problem)
	case err == nil, skipped && wrongType.Field != "":
		return nil
	case bytes.HasPrefix(data, []byte("{")):
		return sentError(brokenReply)
	}
	return sentError(data)
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
