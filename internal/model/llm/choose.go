package llm

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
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

func loadSettings(project *config.Project) (settings, error) {
	sources, err := project.Sources()
	return settings{project, sources}, err
}

func (s settings) howToSet(name string) string {
	return fmt.Sprintf("put %s=... in %s, or in the environment", name, filepath.Join(s.Root, ".env"))
}

func (s settings) chooseProvider(options Options) (*provider, binding, error) {
	if options.Provider != "" || options.BaseURL == "" {
		p, err := s.preferredProvider(options.Provider)
		return p, paired, err
	}
	base, err := url.Parse(options.BaseURL)
	if err != nil {
		return providerNamed(local), bareRemote, nil // parseBaseURL explains
	}
	for i := range providers {
		p := &providers[i]
		configuredThere := slices.ContainsFunc(s.sources, func(source config.Source) bool { return p.pointsAt(source, base) })
		if p.owns(base) || configuredThere {
			return p, paired, nil
		}
	}
	if !netx.IsLocal(base.Hostname()) {
		return providerNamed(local), bareRemote, nil
	}
	p, err := s.preferredProvider("")
	if errors.Is(err, ErrNoKey) {
		return providerNamed(local), bareLocal, nil
	}
	return p, bareLocal, err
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

// configuredProvider takes what the project's files set up before what the
// environment does, where a key may be meant for other work.
func (s settings) configuredProvider() (*provider, error) {
	environment, files := s.sources[:1], s.sources[1:]
	personal, _ := s.setUpIn(environment)
	project, source := s.setUpIn(files)
	switch {
	case personal == nil && project == nil:
		return nil, s.errNoProvider()
	case project == nil:
		return personal, nil
	case personal == nil, personal == project, project.name == local, setsAny(files, project.baseVars):
		return project, nil
	case setsAny(environment, personal.baseVars), source.Tracked():
		// The project has only a key. A server that the user set up outranks that, and a tracked key may be a stranger's.
		return personal, nil
	}
	return project, nil
}

// setUpIn returns the provider of the strongest source that sets one up.
func (s settings) setUpIn(sources []config.Source) (*provider, config.Source) {
	for _, source := range sources {
		if p := s.providerOf(source); p != nil {
			return p, source
		}
	}
	return nil, config.Source{}
}

// providerOf returns the provider whose key the source has, or else one whose server or model it names.
func (s settings) providerOf(source config.Source) *provider {
	here := []config.Source{source}
	for i := range providers {
		if providers[i].keyIn(source).Value != "" {
			return &providers[i]
		}
	}
	for _, keyless := range []*provider{providerNamed(local), providerNamed(openAI)} {
		if setsAny(here, keyless.baseVars) {
			return keyless
		}
	}
	for i := range providers {
		p := &providers[i]
		usable := p.name == local || s.hasKey(p)
		// A project that names a server on this machine is told that its key is missing, and its data stays here.
		isProjectsOwn := source.Dir() != "" && p.isLocalIn(source)
		if isProjectsOwn || usable && setsAny(here, slices.Concat(p.baseVars, p.modelVars)) {
			return p
		}
	}
	return nil
}

// isLocalIn reports whether source gives the provider a URL on this machine.
func (p *provider) isLocalIn(source config.Source) bool {
	setting, _ := source.Lookup(p.baseVars...)
	base, err := url.Parse(setting.Value)
	return err == nil && base.Host != "" && netx.IsLocal(base.Hostname())
}

// setsAny also holds for a value that awaits the user's trust, so that it is asked for and not passed over.
func setsAny(sources []config.Source, names []string) bool {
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
	if p.name == openAI {
		return s.Get(append([]string{modelVar}, p.modelVars...)...)
	}
	model, err := s.Get(p.modelVars...)
	if model != "" || err != nil {
		return model, err
	}
	// MODEL_NAME names no provider. It is meant for this one only if it can be meant for no other.
	general, err := s.Lookup(modelVar)
	if err != nil || p.cheap != "" && strings.HasPrefix(general.Value, "gpt-") {
		return "", err
	}
	rivals := s.sources
	if general.File != "" && setsAny(s.sources[1:], slices.Concat(p.keyVars, p.baseVars)) {
		rivals = s.sources[1:] // the project speaks of its own provider, whatever keys the user has
	}
	hasRival := slices.ContainsFunc(keysIn(rivals), func(key Key) bool { return key.Provider != p.name })
	if hasRival || setsAny(rivals, providerNamed(openAI).baseVars) {
		return "", nil
	}
	return general.Value, nil
}
