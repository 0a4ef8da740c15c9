package llm

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
)

// extraHeaders are those of the provider's variables and, over them, the caller's.
func (c *Client) extraHeaders() (http.Header, error) {
	var configured []string
	for _, variable := range c.provider.headerVars {
		value, err := c.headerValue(variable.name)
		if err != nil {
			return nil, err
		}
		if value != "" {
			configured = append(configured, strings.Split(variable.prefix+value, "\n")...)
		}
	}
	header, err := parseHeaders(configured)
	if err != nil {
		return nil, err
	}
	given, err := parseHeaders(c.options.Headers)
	if err != nil {
		return nil, err
	}
	maps.Copy(header, given)
	return header, nil
}

// headerValue passes over a source that is meant for another server, since a header may be a credential too.
func (c *Client) headerValue(name string) (string, error) {
	for _, source := range c.settings.sources {
		if !c.isMeantBy(source) {
			continue
		}
		setting, err := source.Lookup(name)
		if err != nil || setting.Value != "" {
			return setting.Value, err
		}
	}
	return "", nil
}

// isMeantBy holds for a source that has the client's key or its URL, or has neither a key nor a URL.
func (c *Client) isMeantBy(source config.Source) bool {
	key := c.provider.keyIn(source).Value
	withURL, bound := c.settings.urlSource(c.provider, source)
	switch {
	case c.binding != paired:
		return false
	case key != "" && key == c.key.Value:
		return true
	case bound:
		return c.provider.pointsAt(withURL, c.base)
	}
	return key == ""
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// The line is not quoted, since it may hold a key.
			return nil, fault.Usage("a header must look like 'Name: value', on one line")
		}
		header.Add(name, value)
	}
	return header, nil
}

// sentSecrets lists what a server could repeat in an error: the key, and the long words of the extra headers.
func (c *Client) sentSecrets() []config.Setting {
	const shortestToken = 12
	var secrets []config.Setting
	if len(c.key.Value) > len("none") {
		secrets = append(secrets, c.key)
	}
	for name, values := range c.transport.header {
		for word := range strings.FieldsSeq(strings.Join(values, " ")) {
			if len(word) >= shortestToken {
				secrets = append(secrets, config.Setting{Name: name, Value: word})
			}
		}
	}
	return slices.Concat(secrets, c.redactor.secrets)
}
