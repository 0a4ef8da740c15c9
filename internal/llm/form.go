package llm

import (
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/sashabaranov/go-openai"
)

// form is how one request is put to this model.
type form struct {
	responses   bool // use the Responses API
	temperature *float64
	effort      string
	json        jsonMode
}

// learned is what the provider's refusals have taught this client. A name
// cannot tell it all: an Azure deployment or a gateway's model may be called anything.
type learned struct {
	needsResponses, noResponses atomic.Bool
	noTemperature               atomic.Bool
	json                        atomic.Int32 // the strongest jsonMode left to try
}

func (c *Client) formFor(request Request) form {
	f := form{temperature: request.Temperature, json: c.jsonModeFor(request.Schema)}
	withTools := openai.ChatCompletionRequest{Tools: []openai.Tool{{}}}
	withTemperature := openai.ChatCompletionRequest{Temperature: 0.5}

	if len(request.Tools) > 0 && (c.learned.needsResponses.Load() || !c.accepts(withTools, "")) {
		if f.responses = !c.learned.noResponses.Load(); !f.responses && c.accepts(withTools, openai.ReasoningEffortNone) {
			f.effort = openai.ReasoningEffortNone
		}
	}
	switch {
	case c.accepts(withTemperature, f.effort):
		if f.temperature == nil && request.Steady && !c.provider.noTemperature && !c.learned.noTemperature.Load() {
			f.temperature = new(0.0)
		}
	case f.temperature != nil && c.accepts(withTemperature, openai.ReasoningEffortNone):
		// Such a model takes a temperature only while it does not reason.
		f.effort = openai.ReasoningEffortNone
	}
	return f
}

// accepts asks go-openai's table of OpenAI's models whether Chat Completions would take such a request.
func (c *Client) accepts(request openai.ChatCompletionRequest, effort string) bool {
	request.Model, request.ReasoningEffort = c.Model, effort
	return !c.provider.openAIModels || openai.NewReasoningValidator().Validate(request) == nil
}

func (c *Client) jsonModeFor(schema *Schema) jsonMode {
	mode := max(c.provider.json, jsonMode(c.learned.json.Load()))
	if schema == nil || !schema.object || mode == jsonByStrictSchema && !schema.strict {
		return jsonByPrompt
	}
	return mode
}

// learn reports whether err refuses a choice of ours, which later attempts will make differently.
func (c *Client) learn(err error, request Request, used form) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != Rejected {
		return false
	}
	switch {
	case used.responses && (failure.status == http.StatusNotFound || failure.status == http.StatusMethodNotAllowed):
		c.learned.noResponses.Store(true)
	case len(request.Tools) > 0 && !used.responses && !c.learned.noResponses.Load() && failure.says("/responses", "responses api"):
		c.learned.needsResponses.Store(true)
	case request.Temperature == nil && used.temperature != nil && failure.says("temperature"):
		c.learned.noTemperature.Store(true)
	case used.json != jsonByPrompt && failure.says("response_format", "text.format", "schema", "json_object", "json mode"):
		c.learned.json.Store(int32(max(used.json+1, jsonByObject)))
	default:
		return false
	}
	return true
}

// system is the system prompt, with the schema spelt out unless the provider is known to show it to the model.
func (c *Client) system(request Request, f form) string {
	if request.Schema == nil || f.json == jsonBySchema && c.provider.openAIModels && c.provider.owns(c.base) {
		return request.System
	}
	demand := "Answer with only a JSON value that fits this JSON Schema:\n" + string(request.Schema.raw)
	if request.System == "" {
		return demand
	}
	return request.System + "\n\n" + demand
}

// TakesImages is false for a model that is known to take none.
func (c *Client) TakesImages() bool { return !slices.Contains(c.provider.textOnly, c.Model) }

func (c *Client) checkImages(request Request) error {
	if !c.TakesImages() && slices.ContainsFunc(request.Messages, func(m Message) bool { return len(m.Images) > 0 }) {
		return failf(Rejected, "%s takes no images: choose another --model or --provider", c.Model)
	}
	return nil
}

// echoOf returns what this model asked to see again with a message.
func (c *Client) echoOf(message Message) Echo {
	if message.Echo == nil || message.Echo.From != c.name() {
		return Echo{}
	}
	return *message.Echo
}

func (c *Client) name() string { return c.Provider + "/" + c.Model }

// liftImages moves the images of tool results, where no provider is sure to
// take them, into a user's turn after the last result of that round.
func liftImages(messages []Message) []Message {
	lifted := make([]Message, 0, len(messages))
	var images []Image
	for i, message := range messages {
		if message.Role == RoleTool {
			images, message.Images = append(images, message.Images...), nil
		}
		lifted = append(lifted, message)
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != RoleTool) {
			lifted, images = append(lifted, User("The images from the tool results above:", images...)), nil
		}
	}
	return lifted
}
