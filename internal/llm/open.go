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
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
)

// DefaultTimeout allows for a reasoning model, which can think for minutes before its first byte.
const DefaultTimeout = 5 * time.Minute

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
	route    route
	base     *url.URL
	key      config.Setting
	project  *config.Project
	options  Options
	api      *openai.Client
	learned  learned
	ledger   ledger
}

// Open returns a client for the provider and model that options and the
// project's settings choose. It uses the network only to ask an unknown server for its model.
func Open(ctx context.Context, project *config.Project, options Options) (*Client, error) {
	p, route, err := chooseProvider(project, options)
	if err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	c := &Client{Provider: p.name, provider: p, route: route, project: project, options: options}
	address := config.Setting{Name: "--base-url", Value: options.BaseURL}
	if address.Value == "" {
		if address, err = project.Lookup(p.baseVars...); err != nil {
			return nil, err
		}
	}
	if err := c.chooseKey(address.Value); err != nil {
		return nil, err
	}
	if c.Model, err = c.namedModel(); err != nil {
		return nil, err
	}
	if route == paired {
		c.Model = cmp.Or(c.Model, c.defaultModel())
	}
	switch {
	case p.name == azure && route == paired && c.Model == "":
		err = fmt.Errorf("azure needs your deployment's name: pass --model, or %s", howToSet(project, p.modelVars[0]))
	case address.Value != "":
		if err = c.connect(address); err == nil && c.Model == "" {
			err = c.askForModel(ctx, cmp.Or(c.defaultModel(), "default"))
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
	switch {
	case base.Path != "":
	case c.route != paired:
		base.Path = "/v1"
	case c.provider.basePath != "" || c.provider.owns(base):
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
		if err := c.askForModel(ctx, ""); err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrNoNetwork) {
			return err
		}
	}
	return fmt.Errorf("no local server offers a model at %s: start Ollama, vLLM or llama.cpp, or pass --base-url",
		strings.Join(c.provider.bases, ", "))
}

// askForModel takes the first chat model that the server lists, unless one is chosen already.
// The usual model, if there is one, is preferred, and does for a server that keeps no list.
func (c *Client) askForModel(ctx context.Context, usual string) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	var x exchange
	list, err := c.api.ListModels(x.in(ctx))
	noList := []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	if err != nil && (usual == "" || !slices.Contains(noList, x.status)) {
		return fmt.Errorf("cannot ask for the server's models (--model names one): %w", c.failure(ctx, &x, err))
	}
	if slices.ContainsFunc(list.Models, func(model openai.Model) bool { return model.ID == usual }) {
		c.Model = cmp.Or(c.Model, usual)
	}
	for _, model := range list.Models {
		if !strings.Contains(model.ID, "embed") {
			c.Model = cmp.Or(c.Model, model.ID)
		}
	}
	if c.Model = cmp.Or(c.Model, usual); c.Model == "" {
		return fmt.Errorf("%s lists no model: load one, or pass --model", c.Host())
	}
	return nil
}
