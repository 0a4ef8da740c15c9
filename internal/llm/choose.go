package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
)

const providerVar, modelVar = "DEVINIFY_PROVIDER", "MODEL_NAME"

// ErrNoKey means that no provider is set up, or that the chosen one has no key.
var ErrNoKey = errors.New("no API key")

// Key names a provider's key that is set. It does not hold the key.
type Key struct {
	Provider, Name string
	File           string // empty for the environment
}

// Keys lists the keys that are set, in the order in which Open prefers them.
func Keys(project *config.Project) ([]Key, error) {
	var keys []Key
	ranks := map[string]int{}
	for i := range providers {
		key, err := providers[i].lookupKey(project)
		if err != nil {
			return nil, err
		}
		if key.Value != "" {
			keys = append(keys, Key{providers[i].name, key.Name, key.File})
			ranks[key.Name] = key.Rank
		}
	}
	slices.SortStableFunc(keys, func(a, b Key) int { return ranks[a.Name] - ranks[b.Name] })
	return keys, nil
}

func (p *provider) lookupKey(project *config.Project) (config.Setting, error) {
	var best config.Setting
	for _, name := range p.keyVars {
		key, err := project.Lookup(name)
		if err != nil {
			return key, err
		}
		// A copied .env.example leaves values such as your_api_key_here.
		value := strings.ToLower(key.Value)
		placeholder := strings.HasPrefix(value, "your_") || strings.HasPrefix(value, "your-") || strings.HasPrefix(value, "<")
		if value != "" && !placeholder && (best.Value == "" || key.Rank < best.Rank) {
			best = key
		}
	}
	return best, nil
}

// route is how the provider and the address came together.
type route int

const (
	paired route = iota // the address is the provider's own, or the user named it for that provider
	nearby              // a bare --base-url on this machine: it gets the key that is set, if any
	remote              // a bare --base-url elsewhere: a key that merely happens to be set is not sent there
)

func chooseProvider(project *config.Project, options Options) (*provider, route, error) {
	if options.Provider != "" || options.BaseURL == "" {
		p, err := preferredProvider(project, options.Provider)
		return p, paired, err
	}
	address, err := url.Parse(options.BaseURL)
	if err != nil {
		return providerNamed(local), remote, nil // connect explains
	}
	for i := range providers {
		if p := &providers[i]; p.owns(address) || p.configuredAt(project, address) {
			return p, paired, nil
		}
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); address.Hostname() != "localhost" && !ip.IsLoopback() {
		return providerNamed(local), remote, nil
	}
	p, err := preferredProvider(project, "")
	if errors.Is(err, ErrNoKey) {
		return providerNamed(local), nearby, nil
	}
	return p, nearby, err
}

func preferredProvider(project *config.Project, name string) (_ *provider, err error) {
	if name == "" {
		if name, err = project.Get(providerVar); err != nil {
			return nil, err
		}
	}
	if name == "" {
		return providerSetUp(project)
	}
	if p := providerNamed(name); p != nil {
		return p, nil
	}
	return nil, fault.Usage("unknown provider %q: choose one of %s", name, strings.Join(ProviderNames(), ", "))
}

func (p *provider) configuredAt(project *config.Project, address *url.URL) bool {
	base, err := project.Get(p.baseVars...)
	return err == nil && base != "" && sameOrigin(base, address)
}

// providerSetUp takes the strongest key, or else a server that needs none.
func providerSetUp(project *config.Project) (*provider, error) {
	keys, err := Keys(project)
	if err != nil {
		return nil, err
	}
	if len(keys) > 0 {
		return providerNamed(keys[0].Provider), nil
	}
	for _, name := range []string{local, openAI} {
		p := providerNamed(name)
		if base, err := project.Get(p.baseVars...); err != nil || base != "" {
			return p, err
		}
	}
	var others []string
	for _, p := range providers[1 : len(providers)-1] {
		others = append(others, p.keyVars[0])
	}
	return nil, fmt.Errorf("%w: %s\nAlso read: %s. For Ollama, vLLM or llama.cpp, pass --provider local",
		ErrNoKey, howToSet(project, providers[0].keyVars[0]), strings.Join(others, ", "))
}

func howToSet(project *config.Project, name string) string {
	return fmt.Sprintf("put %s=... in %s, or in the environment", name, filepath.Join(project.Root, ".env"))
}

func (c *Client) chooseKey(address string) (err error) {
	if c.route == remote {
		return nil
	}
	p := c.provider
	if c.key, err = p.lookupKey(c.project); err != nil {
		return err
	}
	if strings.ContainsFunc(c.key.Value, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' }) {
		return fmt.Errorf("%s holds a space or a character that no key has: paste it again", c.keySource())
	}
	parsed, malformed := url.Parse(address)
	elsewhere := address != "" && (malformed != nil || !p.owns(parsed))
	if keyless := p.name == local || c.route == nearby || p.name == openAI && elsewhere; c.key.Value == "" && !keyless {
		return fmt.Errorf("%w for %s: %s", ErrNoKey, p.name, howToSet(c.project, p.keyVars[0]))
	}
	return nil
}

func (c *Client) keySource() string {
	return c.key.Name + " in " + cmp.Or(c.key.File, "the environment")
}

// namedModel is the model that a flag or a setting names, if any.
func (c *Client) namedModel() (string, error) {
	if c.options.Model != "" {
		return c.options.Model, nil
	}
	p := c.provider
	if model, err := c.project.Get(p.modelVars...); model != "" || err != nil {
		return model, err
	}
	// MODEL_NAME names no provider. It is meant for this one only if it can be meant for no other.
	model, err := c.project.Get(modelVar)
	if model == "" || err != nil || p.cheap != "" && strings.HasPrefix(model, "gpt-") {
		return "", err
	}
	keys, err := Keys(c.project)
	if err != nil || slices.ContainsFunc(keys, func(key Key) bool { return key.Provider != p.name }) {
		return "", err
	}
	if base, err := c.project.Get(providerNamed(openAI).baseVars...); base != "" || err != nil {
		return "", nil //nolint:nilerr // an address that is not trusted is still OpenAI's
	}
	return model, nil
}

func (c *Client) defaultModel() string {
	if c.options.Strong {
		return c.provider.strong
	}
	return c.provider.cheap
}
