package llm

import (
	"net/url"
	"slices"
	"strings"
)

// provider is a row of the one table that tells providers apart.
type provider struct {
	name          string
	bases         []string // the default first; the rest are other URLs of the same provider
	basePath      string   // completes a URL that names only a host
	keyVars       []string
	baseVars      []string
	modelVars     []string
	headerVars    []headerVar
	cheap, strong string
	free          string   // a model with a free tier, where the others have none
	textOnly      []string // models that take no image

	api           api
	openAIModels  bool // go-openai's rules for reasoning models apply, and there is a Responses API
	noSchema      bool // it has a JSON mode, but enforces no schema
	strictOnly    bool // it enforces a strict schema, and has no other JSON mode
	noTemperature bool // today's models refuse or deprecate it
	noBatchAPI    bool // none that speaks OpenAI's protocol from upload to download
}

// headerVar is a variable whose value, after a prefix, is header lines.
type headerVar struct{ name, prefix string }

const workspaceVar = "ANTHROPIC_WORKSPACE_ID"

const (
	openAI   = "openai"
	azure    = "azure"
	deepSeek = "deepseek"
	qwen     = "qwen"
	local    = "local"

	openRouter = "openrouter"
)

// Among keys of equal rank, the earlier row wins.
var providers = []*provider{
	{
		name: openAI, bases: []string{"https://api.openai.com/v1"},
		keyVars:   []string{"OPENAI_API_KEY"},
		baseVars:  []string{"OPENAI_BASE_URL", "OPENAI_API_BASE_URL"},
		modelVars: []string{"OPENAI_MODEL_DEPLOYMENT", "OPENAI_MODEL_NAME"},
		cheap:     "gpt-6-luna", strong: "gpt-6.2-sol", openAIModels: true,
	},
	{
		name: azure, basePath: "/openai/v1",
		keyVars:      []string{"AZURE_OPENAI_API_KEY"},
		baseVars:     []string{"AZURE_OPENAI_ENDPOINT"},
		modelVars:    []string{"AZURE_OPENAI_MODEL_DEPLOYMENT"},
		openAIModels: true,
	},
	{
		name: "anthropic", bases: []string{"https://api.anthropic.com/v1"}, basePath: "/v1",
		keyVars:    []string{"ANTHROPIC_API_KEY"},
		baseVars:   []string{"ANTHROPIC_BASE_URL"},
		modelVars:  []string{"ANTHROPIC_MODEL_NAME"},
		headerVars: []headerVar{{workspaceVar, "Anthropic-Workspace-Id: "}, {"ANTHROPIC_CUSTOM_HEADERS", ""}},
		cheap:      "claude-haiku-5-5", strong: "claude-sonnet-5-5",
		api: messagesAPI, strictOnly: true, noTemperature: true, noBatchAPI: true,
	},
	{
		name: "gemini", bases: []string{"https://generativelanguage.googleapis.com/v1beta/openai"}, basePath: "/v1beta/openai",
		keyVars:   []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		baseVars:  []string{"GEMINI_BASE_URL"},
		modelVars: []string{"GEMINI_MODEL_NAME"},
		cheap:     "gemini-3.8-flash", strong: "gemini-4-argon", free: "gemini-3.8-flash",
		noTemperature: true, noBatchAPI: true,
	},
	{
		name: deepSeek, bases: []string{"https://api.deepseek.com/v1"},
		keyVars:   []string{"DEEPSEEK_API_KEY"},
		baseVars:  []string{"DEEPSEEK_BASE_URL"},
		modelVars: []string{"DEEPSEEK_MODEL_NAME"},
		cheap:     "deepseek-flash", strong: "deepseek-v4-pro", textOnly: []string{"deepseek-v4-pro"},
		noSchema: true, noBatchAPI: true,
	},
	{
		name: "siliconflow", bases: []string{"https://api.siliconflow.cn/v1", "https://api.siliconflow.com/v1"}, basePath: "/v1",
		keyVars:   []string{"SILICONFLOW_API_KEY"},
		baseVars:  []string{"SILICONFLOW_BASE_URL"},
		modelVars: []string{"SILICONFLOW_MODEL_NAME"},
		cheap:     "deepseek-ai/DeepSeek-V4-Flash", strong: "deepseek-ai/DeepSeek-V4-Flash", noSchema: true,
	},
	{
		name: qwen, basePath: "/compatible-mode/v1",
		bases:     []string{"https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "https://dashscope.aliyuncs.com/compatible-mode/v1"},
		keyVars:   []string{"DASHSCOPE_API_KEY"},
		baseVars:  []string{"DASHSCOPE_BASE_URL"},
		modelVars: []string{"DASHSCOPE_MODEL_NAME"},
		cheap:     "qwen3.8-flash", strong: "qwen3.8-max", noSchema: true,
	},
	{
		name: openRouter, bases: []string{"https://openrouter.ai/api/v1"}, basePath: "/api/v1",
		keyVars:   []string{"OPENROUTER_API_KEY"},
		baseVars:  []string{"OPENROUTER_BASE_URL"},
		modelVars: []string{"OPENROUTER_MODEL_NAME"},
		cheap:     "openai/gpt-6-luna", strong: "anthropic/claude-sonnet-5.5", noBatchAPI: true,
	},
	{
		// Ollama, vLLM and llama.cpp, tried in turn.
		name: local, bases: []string{"http://localhost:11434/v1", "http://localhost:8000/v1", "http://localhost:8080/v1"}, basePath: "/v1",
		keyVars:   []string{"LOCAL_LLM_API_KEY"},
		baseVars:  []string{"LOCAL_LLM_BASE_URL"},
		modelVars: []string{"LOCAL_LLM_MODEL_NAME"},
	},
}

// ProviderNames lists what Options.Provider accepts.
func ProviderNames() (names []string) {
	for _, p := range providers {
		names = append(names, p.name)
	}
	return names
}

// Variables lists every variable that sets up a provider.
func Variables() []string {
	names := []string{providerVar}
	for _, p := range providers {
		names = slices.Concat(names, p.keyVars, p.baseVars, p.modelVars)
		for _, header := range p.headerVars {
			names = append(names, header.name)
		}
	}
	return names
}

func providerNamed(name string) *provider {
	for _, p := range providers {
		if strings.EqualFold(p.name, name) {
			return p
		}
	}
	return nil
}

// modelVariable is the one to advise. MODEL_NAME outranks OpenAI's own.
func (p *provider) modelVariable() string {
	if p.name == openAI {
		return modelVar
	}
	return p.modelVars[0]
}

// owns reports whether target is on one of the provider's own hosts.
func (p *provider) owns(target *url.URL) bool {
	return p.name != local && slices.ContainsFunc(p.bases, func(base string) bool { return sameOrigin(base, target) })
}

func sameOrigin(base string, target *url.URL) bool {
	parsed, err := url.Parse(base)
	return err == nil && parsed.Scheme == target.Scheme && strings.EqualFold(parsed.Host, target.Host)
}
