package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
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

// Keys lists the key of each provider that has one. That of the provider which Open prefers is first.
func Keys(project *config.Project) ([]Key, error) {
	s, err := loadSettings(project)
	if err != nil {
		return nil, err
	}
	keys := keysIn(s.sources)
	preferred, _ := s.preferredProvider("")
	for i, key := range keys {
		if preferred != nil && key.Provider == preferred.name {
			return slices.Concat(keys[i:i+1], keys[:i], keys[i+1:]), nil
		}
	}
	return keys, nil
}

func keysIn(sources []config.Source) []Key {
	var keys []Key
	for _, p := range providers {
		for _, source := range sources {
			if key := p.keyIn(source); key.Value != "" {
				keys = append(keys, Key{p.name, key.Name, key.File})
				break
			}
		}
	}
	return keys
}

func (s settings) hasKey(p *provider) bool {
	return slices.ContainsFunc(s.sources, func(source config.Source) bool { return p.keyIn(source).Value != "" })
}

func (p *provider) keyIn(source config.Source) config.Setting {
	for _, name := range p.keyVars {
		key, _ := source.Lookup(name) // a key needs no trust
		if key.Value != "" && !isPlaceholder(key.Value) {
			return key
		}
	}
	return config.Setting{}
}

// isPlaceholder holds for what a copied .env.example leaves, such as your_api_key_here.
func isPlaceholder(value string) bool {
	value = strings.ToLower(value)
	return strings.HasPrefix(value, "your_") || strings.HasPrefix(value, "your-") || strings.HasPrefix(value, "<")
}

// pointsAt reports whether source gives the provider a URL on the same server as base.
func (p *provider) pointsAt(source config.Source, base *url.URL) bool {
	configured, err := source.Lookup(p.baseVars...)
	return err == nil && sameOrigin(configured.Value, base)
}

// urlSource returns the source whose URL the credentials in source are meant for: itself, or
// else the other .env file of its folder, since projects often keep the URL in one and the key in the other.
func (s settings) urlSource(p *provider, source config.Source) (config.Source, bool) {
	for _, other := range slices.Concat([]config.Source{source}, s.sources) {
		if other.Dir() == source.Dir() && setsAny([]config.Source{other}, p.baseVars) {
			return other, true
		}
	}
	return config.Source{}, false
}

// keysFor returns the key for a server: the one set beside its URL, else one set
// beside no URL. A key set beside another URL belongs to that one, and is foreign.
func (s settings) keysFor(p *provider, base *url.URL) (key, foreign config.Setting) {
	var sameSource, sameFolder, unbound config.Setting
	for _, source := range s.sources {
		found := p.keyIn(source)
		withURL, bound := s.urlSource(p, source)
		switch {
		case !bound:
			unbound = cmp.Or(unbound, found)
		case !p.pointsAt(withURL, base):
			foreign = cmp.Or(foreign, found)
		case withURL == source:
			sameSource = cmp.Or(sameSource, found)
		default:
			sameFolder = cmp.Or(sameFolder, found)
		}
	}
	return cmp.Or(sameSource, sameFolder, unbound), foreign
}

// chooseKey returns the key that goes to the client's URL, if any does.
func (c *Client) chooseKey() (config.Setting, error) {
	if c.binding == bareRemote {
		return config.Setting{}, nil
	}
	p := c.provider
	key, foreign := c.settings.keysFor(p, c.base)
	askedFor := c.options.BaseURL != "" && c.options.Provider != ""
	if askedFor || c.binding == bareLocal {
		key = cmp.Or(key, foreign)
	}
	optional := p.name == local || c.binding == bareLocal || p.name == openAI && !p.owns(c.base)
	switch {
	case strings.ContainsFunc(key.Value, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' }):
		return key, fmt.Errorf("%s holds a space or a character that no key has: paste it again", describe(key))
	case key.Value != "" || optional:
		return key, nil
	case foreign.Value != "":
		return key, fmt.Errorf("%w for %s: %s goes only to the URL that is set beside it", ErrNoKey, c.Host(), describe(foreign))
	}
	return key, fmt.Errorf("%w for %s: %s", ErrNoKey, p.name, c.settings.howToSet(p.keyVars[0]))
}

func describe(setting config.Setting) string {
	return setting.Name + " in " + cmp.Or(setting.File, "the environment")
}
