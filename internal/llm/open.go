package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sashabaranov/go-openai"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
)

// DefaultTimeout allows for a reasoning model, which can think for minutes before its first byte.
const DefaultTimeout = 5 * time.Minute

const providerVar = "DEVINIFY_PROVIDER"

// ErrNoKey means that no provider is set up, or that the chosen one has no key.
var ErrNoKey = errors.New("no API key")

// Options are the caller's choices. The zero value takes everything from the settings.
type Options struct {
	Provider, Model, BaseURL string

	Strong  bool          // with no model set, take the provider's strong one and not its cheap one
	Timeout time.Duration // how long the provider may stay silent; 0 is DefaultTimeout
	Notify  func(string)  // hears of long waits, and of usage that could not be recorded
}

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	Provider, Model string

	provider *provider
	base     *url.URL
	key      config.Setting
	project  *config.Project
	options  Options
	api      *openai.Client
	learned  learned
	ledger   ledger
}

// Open returns a client for the provider and model that options and the
// project's settings choose. It uses the network only to ask a local server for its model.
func Open(ctx context.Context, project *config.Project, options Options) (*Client, error) {
	p, err := chooseProvider(project, options)
	if err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	c := &Client{Provider: p.name, provider: p, project: project, options: options}
	address := config.Setting{Name: "--base-url", Value: options.BaseURL}
	if address.Value == "" {
		if address, err = project.Lookup(p.baseVars...); err != nil {
			return nil, err
		}
	}
	if err := c.chooseKey(address.Value); err != nil {
		return nil, err
	}
	if err := c.chooseModel(); err != nil {
		return nil, err
	}
	switch {
	case address.Value != "":
		if err = c.connect(address); err == nil && c.Model == "" {
			err = c.askForModel(ctx)
		}
	case p.name == local:
		err = c.findLocalServer(ctx)
	case p.name == azure:
		err = fmt.Errorf("azure needs your resource's address: %s", howToSet(project, p.baseVars[0]))
	default:
		err = c.connect(config.Setting{Value: p.bases[0]})
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Host is where requests go.
func (c *Client) Host() string { return c.base.Host }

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

func chooseProvider(project *config.Project, options Options) (*provider, error) {
	name := options.Provider
	if name == "" && options.BaseURL != "" {
		return providerAt(project, options.BaseURL), nil
	}
	if name == "" {
		var err error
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

// providerAt goes by the address alone, so that a key which merely happens to be set is not sent there.
func providerAt(project *config.Project, address string) *provider {
	if parsed, err := url.Parse(address); err == nil {
		for i := range providers {
			if p := &providers[i]; p.owns(parsed) || p.configuredAt(project, parsed) {
				return p
			}
		}
	}
	return providerNamed(local)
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
	p := c.provider
	parsed, malformed := url.Parse(address)
	elsewhere := address != "" && (malformed != nil || !p.owns(parsed))
	if c.options.Provider == "" && c.options.BaseURL != "" && elsewhere && (malformed != nil || !p.configuredAt(c.project, parsed)) {
		return nil
	}
	if c.key, err = p.lookupKey(c.project); err != nil {
		return err
	}
	if strings.ContainsFunc(c.key.Value, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' }) {
		return fmt.Errorf("%s holds a space or a character that no key has: paste it again", c.keySource())
	}
	if keyless := p.name == local || p.name == openAI && elsewhere; c.key.Value == "" && !keyless {
		return fmt.Errorf("%w for %s: %s", ErrNoKey, p.name, howToSet(c.project, p.keyVars[0]))
	}
	return nil
}

func (c *Client) keySource() string {
	return c.key.Name + " in " + cmp.Or(c.key.File, "the environment")
}

func (c *Client) chooseModel() (err error) {
	p := c.provider
	if c.Model = c.options.Model; c.Model == "" {
		if c.Model, err = c.project.Get(p.modelVars...); err != nil {
			return err
		}
	}
	if c.options.Strong {
		c.Model = cmp.Or(c.Model, p.strong)
	}
	if c.Model = cmp.Or(c.Model, p.cheap); c.Model == "" && p.name == azure {
		return fmt.Errorf("azure needs your deployment's name: pass --model, or %s", howToSet(c.project, p.modelVars[0]))
	}
	return nil
}

func (c *Client) connect(address config.Setting) error {
	base, err := url.Parse(address.Value)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return fault.Usage("%s must be a whole address, such as http://localhost:8000/v1", address.Name)
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	// Azure's portal shows the address of one deployment, in an older API.
	if before, _, ok := strings.Cut(base.Path+"/", "/openai/deployments/"); ok && c.Provider == azure {
		base.Path, base.RawQuery = before+c.provider.basePath, ""
	}
	if base.Path == "" && (c.provider.basePath != "" || c.provider.owns(base)) {
		base.Path = cmp.Or(c.provider.basePath, "/v1")
	}
	c.base = base
	c.api = newAPI(base, c.key.Value, c.options.Timeout)
	return nil
}

func (c *Client) findLocalServer(ctx context.Context) error {
	for _, base := range c.provider.bases {
		if err := c.connect(config.Setting{Value: base}); err != nil {
			return err
		}
		if err := c.askForModel(ctx); err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrNoNetwork) {
			return err
		}
	}
	return fmt.Errorf("no local server offers a model at %s: start Ollama, vLLM or llama.cpp, or pass --base-url",
		strings.Join(c.provider.bases, ", "))
}

// askForModel takes the first chat model that the server lists, unless one is chosen already.
func (c *Client) askForModel(ctx context.Context) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	var x exchange
	list, err := c.api.ListModels(x.in(ctx))
	if err != nil {
		return fmt.Errorf("cannot ask for the server's models (--model names one): %w", c.failure(ctx, &x, err))
	}
	for _, model := range list.Models {
		if !strings.Contains(model.ID, "embed") {
			c.Model = cmp.Or(c.Model, model.ID)
		}
	}
	if c.Model == "" {
		return fmt.Errorf("%s lists no model: load one, or pass --model", c.Host())
	}
	return nil
}
