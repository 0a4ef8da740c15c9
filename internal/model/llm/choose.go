package llm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/option"
)

const providerVar, modelVar = "DEVINIFY_PROVIDER", "MODEL_NAME"

// binding is how the provider and the URL came together.
type binding int

const (
	paired     binding = iota // the URL is the provider's own, or the user named it for that provider
	bareLocal                 // a base URL alone, on this machine: it gets the key that is set, if any
	bareRemote                // a base URL alone, elsewhere: a key that merely happens to be set is not sent there
)

// settings are a project's sources, strongest first: the environment, then its .env files.
type settings struct {
	*config.Project
	sources []config.Source
}

func (s settings) howToSet(name string) string {
	return fmt.Sprintf("put %s=... in %s, or in the environment", name, filepath.Join(s.Root, ".env"))
}

// route is where requests go.
type route struct {
	provider *provider
	binding  binding
	url      config.Setting // with no value if it is left to the provider
}

func (s settings) chooseRoute(ctx context.Context, options Options) (route, error) {
	given := config.Setting{Name: option.Spell(ctx, optionBaseURL), Value: options.BaseURL}
	if options.Provider == "" && given.Value != "" {
		return s.routeTo(given)
	}
	p, err := s.preferredProvider(options.Provider)
	if err == nil && given.Value == "" {
		given, err = s.Lookup(p.baseVars...)
	}
	return route{p, paired, given}, err
}

// routeTo finds the provider for a URL that was given alone.
func (s settings) routeTo(given config.Setting) (route, error) {
	base, err := parseURL(given)
	if err != nil {
		return route{}, err
	}
	isLocal := netx.IsLocal(base.Hostname())
	for _, p := range providers {
		if p.owns(base) {
			return route{p, paired, given}, nil
		}
		for _, source := range s.sources {
			setting, _ := source.Lookup(p.baseVars...)
			if !sameOrigin(setting.Value, base) {
				continue
			}
			// Another machine gets a key only on the word of this setting.
			if !isLocal {
				given.Name, given.File = setting.Name, setting.File
			}
			return route{p, paired, given}, nil
		}
	}
	if !isLocal {
		return route{providerNamed(local), bareRemote, given}, nil
	}
	p, err := s.preferredProvider("")
	if errors.Is(err, ErrNoKey) {
		p, err = providerNamed(local), nil
	}
	return route{p, bareLocal, given}, err
}

func (s settings) preferredProvider(name string) (_ *provider, err error) {
	if name == "" {
		name, err = s.Get(providerVar)
		if err != nil {
			return nil, err
		}
	}
	if name == "" {
		return s.configuredProvider()
	}
	if p := providerNamed(name); p != nil {
		return p, nil
	}
	return nil, fault.Usage("unknown provider %q: choose one of %s", name, strings.Join(ProviderNames(), ", "))
}

// configuredProvider takes the project's provider, unless the environment makes a firmer choice.
func (s settings) configuredProvider() (*provider, error) {
	chosen, firmness := s.choiceOf(s.sources[1:])
	if personal, other := s.choiceOf(s.sources[:1]); other > firmness {
		chosen = personal
	}
	if chosen == nil {
		return nil, s.errNoProvider()
	}
	return chosen, nil
}

// How firmly settings choose a provider.
const (
	byNothing    = iota
	byTrackedKey // it may be a stranger's
	byKey
	byServer
)

// choiceOf returns the provider of the strongest source that sets one up.
func (s settings) choiceOf(sources []config.Source) (_ *provider, firmness int) {
	for _, source := range sources {
		switch p := s.providerOf(source); {
		case p == nil:
		case p.name == local, sets(p.baseVars, sources...):
			return p, byServer
		case source.Tracked():
			return p, byTrackedKey
		default:
			return p, byKey
		}
	}
	return nil, byNothing
}

// providerOf returns the provider whose key the source has, or else one whose server or model it names.
func (s settings) providerOf(source config.Source) *provider {
	if keys := keysIn(source); len(keys) > 0 {
		return providerNamed(keys[0].Provider)
	}
	for _, keyless := range []*provider{providerNamed(local), providerNamed(openAI)} {
		if sets(keyless.baseVars, source) {
			return keyless
		}
	}
	for _, p := range providers {
		usable := p.name == local || p.keyIn(s.sources...).Value != ""
		// A project that names a server on this machine is told that its key is missing, and its data stays here.
		setting, _ := source.Lookup(p.baseVars...)
		base, err := parseURL(setting)
		isProjectsOwn := err == nil && setting.File != "" && netx.IsLocal(base.Hostname())
		if isProjectsOwn || usable && sets(slices.Concat(p.baseVars, p.modelVars), source) {
			return p
		}
	}
	return nil
}

// sets also holds for a value that awaits the user's trust, so that it is asked for and not passed over.
func sets(names []string, sources ...config.Source) bool {
	return slices.ContainsFunc(sources, func(source config.Source) bool {
		setting, err := source.Lookup(names...)
		return err != nil || setting.Value != ""
	})
}

func (s settings) errNoProvider() error {
	var others []string
	for _, p := range providers[1:] {
		if p.name != local {
			others = append(others, p.keyVars[0])
		}
	}
	return fmt.Errorf("%w: %s\nAlso read: %s. For Ollama, vLLM or llama.cpp, set %s",
		ErrNoKey, s.howToSet(providers[0].keyVars[0]), strings.Join(others, ", "), providerNamed(local).baseVars[0])
}

// namedModel is the model that a setting names for a provider, if any.
func (s settings) namedModel(p *provider) (string, error) {
	model, err := s.Get(append([]string{p.modelVariable()}, p.modelVars...)...)
	if model != "" || err != nil {
		return model, err
	}
	// MODEL_NAME is OpenAI's. It is meant for another provider only if it can be meant for no other.
	general, err := s.Lookup(modelVar)
	rivals := s.sources
	if general.File != "" && sets(slices.Concat(p.keyVars, p.baseVars), s.sources[1:]...) {
		rivals = s.sources[1:] // the project speaks of its own provider, whatever keys the user has
	}
	hasRival := slices.ContainsFunc(keysIn(rivals...), func(key Key) bool { return key.Provider != p.name })
	isOpenAIs := sets(providerNamed(openAI).baseVars, rivals...) || p.cheap != "" && strings.HasPrefix(general.Value, "gpt-")
	if hasRival || isOpenAIs {
		return "", err
	}
	return general.Value, err
}
