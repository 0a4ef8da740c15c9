package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const (
	messagesPath     = "/messages"
	anthropicVersion = "2023-06-01"

	// This API demands a limit on the answer. Older models, and other servers, take only the lower one.
	messagesMaxTokens, messagesLowMaxTokens = 32_000, 4096
	// A shorter prefix is not cached.
	leastCachedTokens = 1000
)

type messagesRequest struct {
	Model       string         `json:"model"`
	MaxTokens   int            `json:"max_tokens"`
	Tools       []messagesTool `json:"tools,omitempty"`
	System      []block        `json:"system,omitempty"`
	Messages    []messagesTurn `json:"messages"`
	Temperature *float64       `json:"temperature,omitempty"`
	Stream      bool           `json:"stream,omitempty"`
	Output      outputConfig   `json:"output_config,omitzero"`
}

type outputConfig struct {
	Format struct {
		Type   string          `json:"type"`
		Schema json.RawMessage `json:"schema"`
	} `json:"format"`
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type messagesTurn struct {
	Role    Role    `json:"role"`
	Content []block `json:"content"`
}

// block is a part of a turn. Its type says which other fields it has.
type block struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source imageSource `json:"source,omitzero"`

	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content []block         `json:"content,omitempty"`

	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	Cache cacheControl `json:"cache_control,omitzero"`
}

type imageSource struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

type cacheControl struct {
	Type string `json:"type"`
}

// CachesShared reports whether what the request shares with others is cached for them once it has been answered.
func (c *Client) CachesShared(request Request) bool {
	shared := EstimateTokens(request.System) + request.Shared.EstimateTokens()
	return c.apiFor(request, c.knownQuirks()) == messagesAPI && request.Shared.Role != "" && shared >= leastCachedTokens
}

func (c *Client) messagesRequest(request Request, d dialect) messagesRequest {
	body := messagesRequest{
		Model: c.Model, MaxTokens: cmp.Or(request.MaxTokens, messagesMaxTokens), Temperature: d.temperature, Stream: d.stream,
		System: textBlocks(c.system(request, d)),
	}
	if request.MaxTokens == 0 && d.quirks.has(otherTokenLimit) {
		body.MaxTokens = messagesLowMaxTokens
	}
	if d.json == jsonBySchema {
		body.Output.Format.Type, body.Output.Format.Schema = "json_schema", request.Schema.enforced
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, messagesTool{tool.Name, tool.Description, tool.parameters()})
	}

	caches := !d.quirks.has(noCacheControl)
	for i, message := range request.Messages {
		if i == 0 && caches && c.CachesShared(request) {
			body.addWithSharedStart(message, request.Shared)
		} else {
			body.add(message.Role, c.blocksOf(message))
		}
	}
	if caches && request.Conversation {
		body.markConversation()
	}
	return body
}

// add appends to the last turn if that has the same role, since roles must alternate.
func (body *messagesRequest) add(role Role, blocks []block) {
	if role == RoleTool {
		role = RoleUser
	}
	last := len(body.Messages) - 1
	switch {
	case len(blocks) == 0:
	case last >= 0 && body.Messages[last].Role == role:
		body.Messages[last].Content = append(body.Messages[last].Content, blocks...)
	default:
		body.Messages = append(body.Messages, messagesTurn{role, blocks})
	}
}

// addWithSharedStart puts what every request of a batch has first, and marks its end for the cache.
func (body *messagesRequest) addWithSharedStart(message, shared Message) {
	ownText, startsAlike := strings.CutPrefix(message.Text, shared.Text)
	if !startsAlike {
		shared.Text = ""
	}
	start := slices.Concat(imageBlocks(shared.Images), textBlocks(shared.Text))
	if len(start) == 0 {
		markCacheEnd(body.System)
	}
	markCacheEnd(start)
	body.add(message.Role, slices.Concat(start, textBlocks(ownText), imageBlocks(message.Images[len(shared.Images):])))
}

// markConversation caches the system prompt, which outlasts a history, and the history. The previous
// request's end is marked too, since the provider looks back only a few blocks for what it has cached.
func (body *messagesRequest) markConversation() {
	markCacheEnd(body.System)
	for _, back := range []int{1, 3} {
		if i := len(body.Messages) - back; i >= 0 && body.Messages[i].Role == RoleUser {
			markCacheEnd(body.Messages[i].Content)
		}
	}
}

func markCacheEnd(blocks []block) {
	if len(blocks) > 0 {
		blocks[len(blocks)-1].Cache.Type = "ephemeral"
	}
}

func (c *Client) blocksOf(message Message) []block {
	// Reasoning must go back as it came, in its place among the other blocks.
	if echoed := c.echoOf(message).Blocks; echoed != nil {
		return echoed
	}
	blocks := slices.Concat(imageBlocks(message.Images), textBlocks(message.Text))
	if message.Role == RoleTool {
		return []block{{Type: "tool_result", CallID: plainCallID(message.ToolCallID), Content: blocks}}
	}
	for _, call := range message.ToolCalls {
		blocks = append(blocks, block{Type: "tool_use", ID: plainCallID(call.ID), Name: call.Name, Input: call.argumentsObject()})
	}
	return blocks
}

// plainCallID makes the id from another provider's model fit this API.
func plainCallID(id string) string {
	return strings.NewReplacer(".", "_", ":", "_", "|", "_").Replace(id)
}

// textBlocks leaves out blank text, which the API refuses.
func textBlocks(text string) []block {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []block{{Type: "text", Text: text}}
}

func imageBlocks(images []Image) (blocks []block) {
	for _, image := range images {
		blocks = append(blocks, block{Type: "image", Source: imageSource{"base64", image.MIME, image.Data}})
	}
	return blocks
}
