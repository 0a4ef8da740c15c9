package llm

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	needsResponses quirk = 1 << iota
	isOllama
	onlyChat // it lacks the other API that we would use

	noSchema
	noJSONMode

	noTemperature
	noStream
	noStreamOptions
	noCacheControl
	noReasoningEcho
	otherTokenLimit // under its other name, or a lower one where we must choose it
)

func (c *Client) knownQuirks() quirk { return quirk(c.quirks.Load()) }
func (c *Client) learn(other quirk)  { c.quirks.Or(uint32(other)) }

func (q quirk) has(other quirk) bool { return q&other != 0 }

func (c *Client) dialectFor(ctx context.Context, request Request) dialect {
	known := c.knownQuirks()
	d := dialect{quirks: known, temperature: request.Temperature}
	d.api = c.apiFor(request, known)
	d.json = c.jsonModeFor(request.Schema, known)
	// Anthropic may drop a connection that stays idle for the whole of a long answer.
	d.stream = (request.OnText != nil || d.api == messagesAPI) && !known.has(noStream)
	if d.api == ollamaAPI {
		d.context = c.ollamaContextFor(ctx, request)
	}

	// Some of OpenAI's models take tools or a temperature only while they do not reason.
	const none = openai.ReasoningEffortNone
	withTemperature := openai.ChatCompletionRequest{Temperature: 0.5}
	var wanted openai.ChatCompletionRequest
	if d.temperature != nil {
		wanted = withTemperature
	}
	if d.api == chatAPI {
		wanted.Tools = chatTools(request.Tools)
	}
	if !c.accepts(wanted, "") && c.accepts(wanted, none) {
		d.effort = none
	}
	takesTemperature := !c.provider.noTemperature && !known.has(noTemperature) && c.accepts(withTemperature, d.effort)
	if d.temperature == nil && request.Steady && takesTemperature {
		d.temperature = new(0.0)
	}
	return d
}

func (c *Client) apiFor(request Request, known quirk) api {
	switch {
	case known.has(onlyChat):
	case known.has(isOllama):
		return ollamaAPI
	case c.provider.api == messagesAPI && c.binding == paired:
		return messagesAPI
	case known.has(needsResponses), !c.accepts(openai.ChatCompletionRequest{Tools: chatTools(request.Tools)}, ""):
		return responsesAPI
	}
	return chatAPI
}

// accepts asks go-openai's table of OpenAI's models whether Chat Completions would take such a request.
func (c *Client) accepts(request openai.ChatCompletionRequest, effort string) bool {
	request.Model, request.ReasoningEffort = c.Model, effort
	return !c.provider.openAIModels || openai.NewReasoningValidator().Validate(request) == nil
}

// jsonMode is how a model is made to answer in JSON.
type jsonMode int

const (
	jsonByPrompt jsonMode = iota // words alone
	jsonByObject                 // the provider sees to it that the answer is some object
	jsonBySchema                 // it enforces the schema
)

// jsonModeFor returns the strongest mode that is left to try.
func (c *Client) jsonModeFor(schema *Schema, known quirk) jsonMode {
	switch p := c.provider; {
	case schema == nil:
	case schema.enforced != nil && !p.noSchema && !known.has(noSchema) && (schema.strict || !p.strictOnly):
		return jsonBySchema
	case schema.object && !p.strictOnly && !known.has(noJSONMode):
		return jsonByObject
	}
	return jsonByPrompt
}

// adapt reports whether err refuses a choice of ours, which later attempts will make differently.
func (c *Client) adapt(ctx context.Context, err error, request *Request, used dialect) bool {
	failure := failureIn(err)
	switch {
	case errors.Is(err, errOllama):
		c.learn(isOllama)
		return true
	case failure.says("signature") && failure.says("thinking") && slices.ContainsFunc(request.Messages, Message.holdsThinking):
		request.Messages = WithoutThinking(request.Messages)
		return true
	case used.api == ollamaAPI && c.resizeOllamaContext(ctx, failure, *request, used.context):
		return true
	}
	// Each is learned once, so the attempts come to an end.
	taught := cmp.Or(apiQuirk(failure, used)&^used.quirks, jsonQuirk(failure, used), parameterQuirk(failure, *request, used))
	c.learn(taught)
	return taught != 0
}

func apiQuirk(failure *Error, used dialect) quirk {
	switch {
	case used.api == chatAPI:
		if failure.says("/responses", "responses api", "not a chat model", "unsupported_api_for_model", "chatcompletion operation") {
			return needsResponses
		}
	case failure.isAbsent() && failure.Kind != UnknownModel,
		used.api == ollamaAPI && failure.Kind == BadKey: // a proxy may pass on /v1 alone
		return onlyChat
	}
	return 0
}

func jsonQuirk(failure *Error, used dialect) quirk {
	// Local servers answer 500 to a schema that their grammar cannot express.
	aboutSchema := (failure.Kind == Rejected || failure.Kind == Transient) && failure.says(
		"response_format", "text.format", "output_config", "schema", "json_object", "json mode", "grammar", "failed to parse input")
	switch {
	case !aboutSchema || used.json == jsonByPrompt:
		return 0
	case used.json == jsonByObject:
		return noJSONMode
	}
	return noSchema
}

func parameterQuirk(failure *Error, request Request, used dialect) quirk {
	unknown := failure.says("support", "unknown", "unrecognized", "unexpected", "extra", "not permitted", "not allowed")
	tokenLimit := request.MaxTokens > 0 && unknown || request.MaxTokens == 0 && used.api == messagesAPI
	for _, parameter := range []struct {
		name    string
		refused bool // if the server names it
		quirk   quirk
	}{
		{"temperature", request.Temperature == nil && used.temperature != nil, noTemperature},
		{"reasoning_content", unknown, noReasoningEcho},
		{"cache_control", used.api == messagesAPI, noCacheControl},
		{"max_tokens", tokenLimit, otherTokenLimit},
		{"max_completion_tokens", tokenLimit, otherTokenLimit},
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
	shown := d.json == jsonBySchema && c.provider.openAIModels && c.provider.owns(c.base)
	if request.Schema == nil || shown {
		return request.System
	}
	schema := request.Schema.raw
	if d.json == jsonBySchema {
		schema = request.Schema.enforced
	}
	demand := "Answer with only a JSON value that fits this JSON Schema:\n" + string(schema)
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
