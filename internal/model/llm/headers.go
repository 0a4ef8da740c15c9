package llm

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
)

// chooseHeaders sets those of the provider's variables in the sources and, over them, the caller's.
func (c *Client) chooseHeaders(sources []config.Source) error {
	var lines []string
	for _, variable := range c.provider.headerVars {
		for _, source := range sources {
			setting, err := source.Lookup(variable.name)
			if err := cmp.Or(err, c.checkMayGo(setting)); err != nil {
				return err
			}
			if setting.Value != "" {
				lines = append(lines, strings.Split(variable.prefix+setting.Value, "\n")...)
				break
			}
		}
	}
	c.header = http.Header{}
	if err := cmp.Or(setHeaders(c.header, lines), setHeaders(c.header, c.options.Headers)); err != nil {
		return err
	}
	// Where no key goes, the caller's header is likely to be one.
	if c.key.Value == "" {
		return c.checkMayGo(config.Setting{Name: "a header", Value: strings.Join(c.options.Headers, "")})
	}
	return nil
}

func setHeaders(header http.Header, lines []string) error {
	given := http.Header{}
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// The line is not quoted, since it may hold a key.
			return fault.Usage("a header must look like 'Name: value', on one line")
		}
		given.Add(name, value)
	}
	maps.Copy(header, given)
	return nil
}

// sentSecrets lists what a server could repeat in an error: the key, and the long words of the extra headers.
func (c *Client) sentSecrets() []config.Setting {
	const shortestToken = 12
	var secrets []config.Setting
	if len(c.key.Value) > len("none") {
		secrets = append(secrets, c.key)
	}
	for name, values := range c.header {
		for word := range strings.FieldsSeq(strings.Join(values, " ")) {
			if len(word) >= shortestToken {
				secrets = append(secrets, config.Setting{Name: name, Value: word})
			}
		}
	}
	return slices.Concat(secrets, c.redactor.secrets)
}
