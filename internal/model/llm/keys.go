package llm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/config"
)

// ErrNoKey means that no provider is set up, or that the chosen one has no key.
var ErrNoKey = errors.New("no API key")

// Key names a provider's key that is set. It does not hold the key.
type Key struct {
	Provider, Name string
	File           string // empty for the environment
}

// Keys lists the key of each provider that has one.
func Keys(project *config.Project) ([]Key, error) {
	sources, err := project.Sources()
	return keysIn(sources...), err
}

func keysIn(sources ...config.Source) (keys []Key) {
	for _, p := range providers {
		if key := p.keyIn(sources...); key.Value != "" {
			keys = append(keys, Key{p.name, key.Name, key.File})
		}
	}
	return keys
}

// keyIn returns the first key that the sources have for the provider.
func (p *provider) keyIn(sources ...config.Source) config.Setting {
	for _, source := range sources {
		for _, name := range p.keyVars {
			key, _ := source.Lookup(name) // a key needs no trust
			if key.Value != "" && !isPlaceholder(key.Value) {
				return key
			}
		}
	}
	return config.Setting{}
}

// isPlaceholder holds for what a copied .env.example leaves, such as your_api_key_here.
func isPlaceholder(value string) bool {
	value = strings.ToLower(value)
	return strings.HasPrefix(value, "your_") || strings.HasPrefix(value, "your-") || strings.HasPrefix(value, "<")
}

// sortSources returns the sources whose credentials may go to the client's URL: those that set it, those whose
// folder's other file sets it, and those beside no URL, in that order. One beside another URL is foreign.
func (c *Client) sortSources() (ours, foreign []config.Source) {
	var sameFile, sameFolder, unbound []config.Source
	for _, source := range c.settings.sources {
		candidates := append([]config.Source{source}, c.settings.sources...)
		i := slices.IndexFunc(candidates, func(other config.Source) bool {
			return other.Dir() == source.Dir() && sets(c.provider.baseVars, other)
		})
		setting, _ := candidates[max(i, 0)].Lookup(c.provider.baseVars...)
		switch {
		case i < 0:
			unbound = append(unbound, source)
		case !sameOrigin(setting.Value, c.base):
			foreign = append(foreign, source)
		case i == 0:
			sameFile = append(sameFile, source)
		default:
			sameFolder = append(sameFolder, source)
		}
	}
	return slices.Concat(sameFile, sameFolder, unbound), foreign
}

// chooseCredentials sets the key and the headers that go to the client's URL.
func (c *Client) chooseCredentials() error {
	p := c.provider
	ours, foreign := c.sortSources()
	askedFor := c.options.BaseURL != "" && c.options.Provider != ""
	if c.binding != bareRemote {
		c.key = p.keyIn(ours...)
	}
	if c.key.Value == "" && (askedFor || c.binding == bareLocal) {
		c.key = p.keyIn(foreign...)
		ours = append(ours, foreign...)
	}
	optional := p.name == local || c.binding == bareLocal || p.name == openAI && !p.owns(c.base)
	switch withheld := p.keyIn(foreign...); {
	case strings.ContainsFunc(c.key.Value, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' }):
		return fmt.Errorf("%s holds a space or a character that no key has: paste it again", describe(c.key))
	case c.key.Value != "" || optional:
	case withheld.Value != "":
		return fmt.Errorf("%w for %s: %s goes only to the URL that is set beside it", ErrNoKey, c.Host(), describe(withheld))
	default:
		return fmt.Errorf("%w for %s: %s", ErrNoKey, p.name, c.settings.howToSet(p.keyVars[0]))
	}
	if err := c.checkMayGo(c.key); err != nil {
		return err
	}
	// A header may be a credential too, so it stays with the key that is set beside it.
	return c.chooseHeaders(slices.DeleteFunc(ours, func(source config.Source) bool {
		key := p.keyIn(source).Value
		return c.binding != paired || key != "" && key != c.key.Value
	}))
}

// checkMayGo keeps a credential from a URL that may be a stranger's.
func (c *Client) checkMayGo(credential config.Setting) error {
	if c.provider.owns(c.base) {
		return nil
	}
	return c.settings.CheckKeyMayGo(credential, c.url)
}

func describe(setting config.Setting) string {
	return setting.Name + " in " + cmp.Or(setting.File, "the environment")
}
