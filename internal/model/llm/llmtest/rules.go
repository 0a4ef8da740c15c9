package llmtest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// check refuses a request that the real provider would refuse.
func (r Request) check() error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("a request needs a model and a message")
	}
	if err := r.checkToolResults(); err != nil {
		return err
	}
	if r.Format == "json_object" && !bytes.Contains(bytes.ToLower([]byte(r.System+r.Messages[0].Text)), []byte("json")) {
		return errors.New("messages must contain the word 'json' to use json_object")
	}
	for _, message := range r.Messages {
		if echoed, wanted := message.echoed[r.provider]; wanted && !echoed {
			return errors.New("the reasoning or the thought signature of a tool call was not passed back")
		}
	}
	switch r.provider {
	case "openai":
		return r.checkReasoningModel(r.Model)
	case "azure":
		// A deployment's name says nothing of its model.
		return r.checkReasoningModel("gpt-6.2-sol")
	case "anthropic":
		if r.Format == "json_object" || r.Format == "json_schema" && !r.Strict {
			return errors.New("response_format.json_schema.strict: Input should be True")
		}
		if r.Temperature != nil && strings.Contains(r.Model, "sonnet-5") {
			return errors.New("`temperature` is deprecated for this model")
		}
	case "deepseek", "qwen", "siliconflow":
		if r.Format == "json_schema" {
			return errors.New("this response_format type is unavailable now")
		}
	}
	return nil
}

func (r Request) checkReasoningModel(model string) error {
	if !strings.HasPrefix(model, "gpt-6") {
		return nil
	}
	reasoning := r.Effort != "none"
	switch {
	case !reasoning && strings.HasPrefix(model, "gpt-6.2"):
		return errors.New("unsupported value: 'reasoning_effort' does not support 'none' with this model")
	case reasoning && r.Temperature != nil:
		return errors.New("unsupported parameter: 'temperature' is not supported with this model")
	case reasoning && len(r.Tools) > 0 && r.API != "responses":
		return errors.New("function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead")
	case bytes.Contains(r.Body, []byte(`"max_tokens":`)):
		return errors.New("unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead")
	}
	return nil
}

// checkToolResults holds for every provider: each call has its result, straight after it.
func (r Request) checkToolResults() error {
	open := map[string]bool{}
	for _, message := range r.Messages {
		switch {
		case message.Role == "tool" && !open[message.CallID]:
			return fmt.Errorf("the tool result %q follows no such call", message.CallID)
		case message.Role == "tool":
			delete(open, message.CallID)
		case len(open) > 0:
			return errors.New("a message comes between a tool call and its result")
		}
		for _, call := range message.Calls {
			open[call.ID] = true
		}
	}
	if len(open) > 0 {
		return errors.New("a tool call has no result")
	}
	return nil
}
