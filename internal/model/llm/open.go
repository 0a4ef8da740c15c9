package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
)

// DefaultTimeout allows for a reasoning model, which can think for minutes before its first byte.
const DefaultTimeout = 5 * time.Minute

// The options that advice names.
const (
	optionProvider  option.Name = "provider"
	optionModel     option.Name = "model"
	optionBaseURL   option.Name = "base-url"
	optionHeader    option.Name = "header"
	optionTimeout   option.Name = "timeout"
	optionMaxTokens option.Name = "max-tokens"
	optionEncoding  option.Name = "encoding"
	optionOffline   option.Name = "offline"
)

// Options are the caller's choices. The zero value takes everything from the settings.
type Options struct {
	Provider, Model, BaseURL string

	Headers []string      // each as "Name: value"
	Timeout time.Duration // how long the provider may stay silent; 0 is DefaultTimeout
	Notify  func(string)  // hears of long waits, and of anything done to a request that its caller did not ask for
}

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	Provider, Model string

	route
	base     *url.URL
	key      config.Setting
	header   http.Header // set on every request
	settings settings
	options  Options

	http     http.Client
	latest   atomic.Pointer[answered] // nil until the server has answered
	library  *openai.Client           // for models, files and batches
	redactor redactor
	quirks   atomic.Uint32
	ollama   ollamaContext
	ledger   ledger
}

// Open returns a client for the provider and model that options and the project's
// settings choose. With no model named, that is the provider's cheap one. It uses
// the network only to ask an unknown server for its model.
func Open(ctx context.Context, project *config.Project, options Options) (*Client, error) {
	return open(ctx, project, options, false)
}

// OpenStrong is Open for planning and for the agent. With no model named, it takes the provider's strong one.
func OpenStrong(ctx context.Context, project *config.Project, options Options) (*Client, error) {
	return open(ctx, project, options, true)
}

func open(ctx context.Context, project *config.Project, options Options, strong bool) (*Client, error) {
	sources, err := project.Sources()
	if err != nil {
		return nil, err
	}
	s := settings{project, sources}
	route, err := s.chooseRoute(ctx, options)
	if err != nil {
		return nil, err
	}
	p := route.provider
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	c := &Client{Provider: p.name, Model: options.Model, route: route, settings: s, options: options}
	c.redactor.secrets = project.Secrets()
	if c.Model == "" {
		c.Model, err = s.namedModel(p)
		if err != nil {
			return nil, err
		}
	}
	usualModel := p.cheap
	if strong {
		usualModel = p.strong
	}
	if err := c.findServer(ctx, usualModel); err != nil {
		return nil, err
	}
	return c, nil
}

// Host is where requests go.
func (c *Client) Host() string { return c.base.Host }

// isOfficial reports whether requests go to the provider's own service, whose ways are known.
func (c *Client) isOfficial() bool {
	return c.provider.owns(c.base) || c.Provider == azure && c.binding == paired
}

func (c *Client) findServer(ctx context.Context, usualModel string) error {
	p := c.provider
	if c.binding == paired {
		c.Model = cmp.Or(c.Model, usualModel)
	}
	switch {
	case p.name == azure && c.binding == paired && c.Model == "":
		return fmt.Errorf("azure needs your deployment's name: %s%s",
			option.Hint(ctx, "pass %s, or ", optionModel), c.settings.howToSet(p.modelVars[0]))
	case c.url.Value != "":
	case p.name == local:
		return c.findLocalServer(ctx)
	case len(p.bases) == 0:
		return fmt.Errorf("%s needs your resource's URL: %s", p.name, c.settings.howToSet(p.baseVars[0]))
	default:
		c.url.Value = p.bases[0]
	}
	if err := c.connect(); err != nil || c.Model != "" {
		return err
	}
	return c.askForModel(ctx, cmp.Or(usualModel, "default"))
}

func (c *Client) connect() (err error) {
	c.base, err = parseURL(c.url)
	if err != nil {
		return err
	}
	c.completeBase()
	if err := c.chooseCredentials(); err != nil {
		return err
	}
	c.setUpTransport()
	c.quirks.Store(0)
	const ollamaPort = "11434"
	if c.base.Port() == ollamaPort {
		c.learn(isOllama)
	}
	return nil
}

func parseURL(setting config.Setting) (*url.URL, error) {
	base, err := url.Parse(setting.Value)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fault.Usage("%s must be a whole URL, such as http://localhost:8000/v1", setting.Name)
	}
	return base, nil
}

// completeBase makes a base of a URL that names only a host, or a whole endpoint.
func (c *Client) completeBase() {
	base := c.base
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), chatPath)
	// Azure's portal shows the URL of one endpoint, often in an older API.
	if i := strings.LastIndex(base.Path+"/", "/openai/"); i >= 0 && c.Provider == azure {
		query := base.Query()
		query.Del("api-version")
		base.Path, base.RawQuery = base.Path[:i]+c.provider.basePath, query.Encode()
	}
	switch {
	case base.Path != "":
	case c.binding != paired:
		base.Path = "/v1"
	case c.provider.basePath != "" || c.provider.owns(base):
		base.Path = cmp.Or(c.provider.basePath, "/v1")
	}
}

func (c *Client) findLocalServer(ctx context.Context) error {
	for _, base := range c.provider.bases {
		c.url.Value = base
		if err := c.connect(); err != nil {
			return err
		}
		err := c.askForModel(ctx, "")
		if err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrNoNetwork) {
			return err
		}
	}
	return fmt.Errorf("no local server offers a model at %s: start Ollama, vLLM or llama.cpp, or set %s",
		strings.Join(c.provider.bases, ", "), c.provider.baseVars[0])
}

// askForModel takes the first chat model that the server lists, unless one is chosen already.
// The usual model, if there is one, is preferred, and does for a server that keeps no list.
func (c *Client) askForModel(ctx context.Context, usual string) error {
	models, err := c.listModels(ctx)
	failure := failureIn(err)
	keepsNoList := failure.isAbsent() ||
		slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden}, failure.status)
	if err != nil && (usual == "" || !keepsNoList) {
		return fmt.Errorf("cannot ask for the server's models%s: %w", option.Hint(ctx, " (%s names one)", optionModel), err)
	}
	var first string
	for _, model := range models {
		if model.ID == usual || first == "" && !strings.Contains(model.ID, "embed") {
			first = model.ID
		}
	}
	c.Model = cmp.Or(c.Model, first, usual)
	if c.Model == "" {
		return fmt.Errorf("%s lists no model: load one, or set %s", c.Host(), c.provider.modelVars[0])
	}
	return nil
}

// listModels waits for a server that is loading, and for nothing else.
func (c *Client) listModels(ctx context.Context) ([]openai.Model, error) {
	const timeout = 10 * time.Second
	retry := retrier{client: c}
	for {
		attempt, cancel := context.WithTimeoutCause(ctx, timeout, errSilent)
		list, err := c.library.ListModels(attempt)
		err = c.explain(attempt, err)
		cancel()
		if KindOf(err) != Loading {
			return list.Models, err
		}
		if err := retry.wait(ctx, err, false); err != nil {
			return nil, err
		}
	}
}
