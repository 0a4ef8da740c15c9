package llm

import (
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/config"
)

// redactor keeps the user's credentials out of what a model is sent.
type redactor struct {
	secrets  []config.Setting
	reported sync.Map // by name
}

// redact returns the request with each credential replaced by its variable's name.
func (c *Client) redact(request Request) Request {
	request.System = c.redactText(request.System)
	request.Shared.Text = c.redactText(request.Shared.Text)
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		request.Messages[i].Text = c.redactText(request.Messages[i].Text)
	}
	return request
}

func (c *Client) redactText(text string) string {
	for _, secret := range c.redactor.secrets {
		if !strings.Contains(text, secret.Value) {
			continue
		}
		text = secret.RedactIn(text)
		if _, reported := c.redactor.reported.LoadOrStore(secret.Name, true); !reported {
			c.notify("the value of %s was taken out of the text for the model", secret.Name)
		}
	}
	return text
}
