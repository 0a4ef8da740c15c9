package llm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/sashabaranov/go-openai"
)

// dialect is how one request is put to this model.
type dialect struct {
	api         api
	json        jsonMode
	temperature *float64
	effort      string
	stream      bool
	context     int   // tokens, for Ollama; 0 leaves it to the server
	quirks      quirk // as they stood
}

// quirk is something that a server's answers have taught. A name cannot tell
// it all: an Azure deployment or a gateway's model may be called anything.
type quirk uint32

const (
	onlyResponses quirk = 1 << iota
	toolsNeedResponses
	noResponses
	noMessagesAPI
	isOllama
	noOllamaAPI

	noTemperature
	noEffort
	noStream
	noStreamOptions
	noCacheControl
	noReasoningEcho
	otherTokenLimit // max_tokens in place of max_completion_tokens, or the reverse
	lowTokenLimit   // the model writes less than we would allow it

	noBareSchema // only an object may stand at a schema's top
	noSchema
	noJSONMode
)

type quirks struct{ known atomic.Uint32 }

func (q *quirks) load() quirk          { return quirk(q.known.Load()) }
func (q *quirks) has(other quirk) bool { return q.load().has(other) }
func (q *quirks) learn(other quirk)    { q.known.Or(uint32(other)) }
func (q *quirks) forget()              { q.known.Store(0) }

func (q quirk) has(other quirk) bool { return q&other != 0 }

func (c *Client) dialectFor(ctx context.Context, request Request) dialect {
	known := c.quirks.load()
	d := dialect{quirks: known, temperature: request.Temperature, stream: request.OnText != nil && !known.has(noStream)}
	d.api = c.apiFor(request, known)
	d.json = c.jsonModeFor(request.Schema, d)
	if d.api == ollamaAPI {
		d.context = c.ollamaContextFor(ctx, request)
	}

	// Some of OpenAI's models take tools or a temperature only while they do not reason.
	const none = openai.ReasoningEffortNone
	withTemperature := openai.ChatCompletionRequest{Temperature: 0.5}
	forTools := len(request.Tools) > 0 && d.api == chatAPI && !c.accepts(withTools(), "") && c.accepts(withTools(), none)
	forTemperature := d.temperature != nil && !c.accepts(withTemperature, "") && c.accepts(withTemperature, none)
	if (forTools || forTemperature) && !known.has(noEffort) {
		d.effort = none
	}
	takesTemperature := !c.provider.noTemperature && !known.has(noTemperature) && c.accepts(withTemperature, d.effort)
	if d.temperature == nil && request.Steady && takesTemperature {
		d.temperature = new(0.0)
	}
	return d
}

func (c *Client) apiFor(request Request, known quirk) api {
	forTools := len(request.Tools) > 0 && (known.has(toolsNeedResponses) || !c.accepts(withTools(), ""))
	switch {
	case known.has(isOllama) && !known.has(noOllamaAPI):
		return ollamaAPI
	case c.provider.api == messagesAPI && c.binding == paired && !known.has(noMessagesAPI):
		return messagesAPI
	case (forTools || known.has(onlyResponses)) && !known.has(noResponses):
		return responsesAPI
	}
	return chatAPI
}

func withTools() openai.ChatCompletionRequest {
	return openai.ChatCompletionRequest{Tools: []openai.Tool{{}}}
}

// accepts asks go-openai's table of OpenAI's models whether Chat Completions would take such a request.
func (c *Client) accepts(request openai.ChatCompletionRequest, effort string) bool {
	request.Model, request.ReasoningEffort = c.Model, effort
	return !c.provider.openAIModels || openai.NewReasoningValidator().Validate(request) == nil
}

// jsonMode is how a model is made to answer in JSON.
type jsonMode int

const (
	jsonByPrompt        jsonMode = iota // words alone
	jsonByObject                        // the provider sees to it that the answer is some object
	jsonBySchema                        // it enforces the schema
	jsonByWrappedSchema                 // the same, with the answer as the one property of an object
)

// jsonModeFor returns the strongest mode that is left to try.
func (c *Client) jsonModeFor(schema *Schema, d dialect) jsonMode {
	if schema == nil {
		return jsonByPrompt
	}
	p := c.provider
	takesSchema := !p.noSchema && !d.quirks.has(noSchema) && (schema.strict || !p.strictOnly)
	takesBareSchema := !c.isOfficial() && !d.quirks.has(noBareSchema)
	switch {
	case takesSchema && (schema.object || takesBareSchema):
		return jsonBySchema
	case takesSchema && schema.wrapped != nil:
		return jsonByWrappedSchema
	case schema.object && !p.strictOnly && !d.quirks.has(noJSONMode):
		return jsonByObject
	}
	return jsonByPrompt
}

// adapt reports whether err refuses a choice of ours, which later attempts will make differently.
func (c *Client) adapt(ctx context.Context, err error, request Request, used dialect) bool {
	if errors.Is(err, errOllama) {
		c.quirks.learn(isOllama)
		return true
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	if used.api == ollamaAPI && c.resizeOllamaContext(ctx, failure, request, used.context) {
		return true
	}
	for _, taught := range []quirk{apiQuirk(failure, request, used), jsonQuirk(failure, request, used), parameterQuirk(failure, request, used)} {
		// Each is learned once, so the attempts come to an end.
		if taught != 0 && !used.quirks.has(taught) {
			c.quirks.learn(taught)
			return true
		}
	}
	return false
}

func apiQuirk(failure *Error, request Request, used dialect) quirk {
	absent := failure.Kind != UnknownModel &&
		slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failure.status)
	namesResponses := failure.says("/responses", "responses api", "not a chat model", "unsupported_api_for_model", "chatcompletion operation")
	switch {
	case used.api == responsesAPI && absent:
		return noResponses
	case used.api == messagesAPI && absent:
		return noMessagesAPI
	case used.api == ollamaAPI && (absent || failure.Kind == BadKey): // a proxy may pass on /v1 alone
		return noOllamaAPI
	case used.api != chatAPI || !namesResponses || used.quirks.has(noResponses):
		return 0
	case len(request.Tools) > 0:
		return toolsNeedResponses
	}
	return onlyResponses
}

func jsonQuirk(failure *Error, request Request, used dialect) quirk {
	// Local servers answer 500 to a schema that their grammar cannot express.
	aboutSchema := (failure.Kind == Rejected || failure.Kind == Transient) && failure.says(
		"response_format", "text.format", "output_config", "schema", "json_object", "json mode", "grammar", "failed to parse input")
	switch {
	case !aboutSchema || used.json == jsonByPrompt:
		return 0
	case used.json == jsonByObject:
		return noJSONMode
	case used.json == jsonBySchema && !request.Schema.object:
		return noBareSchema
	}
	return noSchema
}

func parameterQuirk(failure *Error, request Request, used dialect) quirk {
	unknown := failure.says("support", "unknown", "unrecognized", "unexpected", "extra", "not permitted", "not allowed")
	ownTokenLimit := used.api == messagesAPI && request.MaxTokens == 0
	for _, parameter := range []struct {
		name    string
		refused bool // if the server names it
		quirk   quirk
	}{
		{"temperature", request.Temperature == nil && used.temperature != nil, noTemperature},
		{"reasoning_effort", used.effort != "", noEffort},
		{"reasoning_content", unknown, noReasoningEcho},
		{"cache_control", used.api == messagesAPI, noCacheControl},
		{"max_tokens", ownTokenLimit, lowTokenLimit},
		{"max_tokens", request.MaxTokens > 0 && unknown, otherTokenLimit},
		{"max_completion_tokens", request.MaxTokens > 0 && unknown, otherTokenLimit},
		{"stream_options", used.stream, noStreamOptions},
		{"stream", used.stream && !failure.says("upstream"), noStream},
	} {
		if failure.Kind == Rejected && parameter.refused && failure.says(parameter.name) && !used.quirks.has(parameter.quirk) {
			return parameter.quirk
		}
	}
	return 0
}

// system is the system prompt, with the schema spelt out unless the provider is known to show it to the model.
func (c *Client) system(request Request, d dialect) string {
	shown := d.json >= jsonBySchema && c.provider.openAIModels && c.provider.owns(c.base)
	if request.Schema == nil || shown {
		return request.System
	}
	demand := "Answer with only a JSON value that fits this JSON Schema:\n" + string(request.Schema.sent(d.json))
	if request.System == "" {
		return demand
	}
	return request.System + "\n\n" + demand
}

// echoOf returns what this model asked to see again with a message.
func (c *Client) echoOf(message Message) Echo {
	if message.Echo == nil || message.Echo.From != c.name() {
		return Echo{}
	}
	return *message.Echo
}

func (c *Client) name() string { return c.Provider + "/" + c.Model }
