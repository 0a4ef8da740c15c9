package llm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

// Nothing is sent: with a model known, Open uses no network.
func TestWhichKeyGoesWhere(t *testing.T) {
	for _, c := range []struct {
		name, env, file string
		options         Options
		want            string // key, address and model; or a part of the error
	}{
		{"the one key", "GOOGLE_API_KEY=g", "", Options{}, "g https://generativelanguage.googleapis.com/v1beta/openai gemini-3.8-flash"},
		{"the project outranks a key in the shell", "OPENAI_API_KEY=o", "DEEPSEEK_API_KEY=d", Options{}, "d https://api.deepseek.com/v1 deepseek-flash"},
		{"so does its local model", "OPENAI_API_KEY=o", "LOCAL_LLM_BASE_URL=http://gpu.test\nMODEL_NAME=m", Options{}, " http://gpu.test/v1 m"},
		{"even over a server in the shell", "OPENAI_API_KEY=o OPENAI_BASE_URL=http://a.test", "LOCAL_LLM_BASE_URL=http://gpu.test\nLOCAL_LLM_MODEL_NAME=m", Options{}, " http://gpu.test/v1 m"},
		{"and its choice of model", "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a", "ANTHROPIC_MODEL_NAME=m", Options{}, "a https://api.anthropic.com/v1 m"},
		{"a server in the shell outranks a mere key", "OPENAI_API_KEY=o OPENAI_BASE_URL=http://a.test", "DEEPSEEK_API_KEY=d", Options{}, "o http://a.test gpt-6-luna"},
		{"of two keys for one host, the shell's", "OPENAI_API_KEY=mine", "OPENAI_API_KEY=o", Options{}, "mine https://api.openai.com/v1 gpt-6-luna"},
		{"a reseller gets its own key", "OPENAI_API_KEY=mine", "OPENAI_API_KEY=r\nOPENAI_BASE_URL=http://r.test/v1", Options{}, "r http://r.test/v1 gpt-6-luna"},
		{"under any of the key's names", "GEMINI_API_KEY=mine", "GOOGLE_API_KEY=r\nGEMINI_BASE_URL=http://r.test/v1", Options{Model: "m"}, "r http://r.test/v1 m"},
		{"also when a flag names it", "OPENAI_API_KEY=mine OPENAI_BASE_URL=http://a.test", "OPENAI_API_KEY=r\nOPENAI_BASE_URL=http://r.test/v1", Options{BaseURL: "http://r.test/v1"}, "r http://r.test/v1 gpt-6-luna"},
		{"no other server gets that key", "OPENAI_BASE_URL=http://a.test/v1", "OPENAI_API_KEY=r\nOPENAI_BASE_URL=http://r.test/v1", Options{}, " http://a.test/v1 gpt-6-luna"},
		{"not even the provider", "", "OPENAI_API_KEY=r\nOPENAI_BASE_URL=http://r.test/v1", Options{BaseURL: "https://api.openai.com/v1"}, "only to the URL that is set beside it"},
		{"a file's URL waits for trust to get the shell's key", "OPENAI_API_KEY=o", "OPENAI_BASE_URL=http://gateway.test/v1", Options{}, "devinify trust"},
		{"also on this machine", "LOCAL_LLM_API_KEY=l", "LOCAL_LLM_BASE_URL=http://localhost:1", Options{Model: "m"}, "devinify trust"},
		{"also when a flag names it", "OPENAI_API_KEY=o", "OPENAI_BASE_URL=http://gateway.test", Options{BaseURL: "http://gateway.test"}, "devinify trust"},
		{"and to get a header in place of a key", "", "OPENAI_BASE_URL=http://gateway.test", Options{Headers: []string{"Api-Key: k"}}, "devinify trust"},
		{"the provider's own URL needs none", "DASHSCOPE_API_KEY=q", "DASHSCOPE_BASE_URL=https://dashscope.aliyuncs.com", Options{Model: "m"}, "q https://dashscope.aliyuncs.com/compatible-mode/v1 m"},
		{"the shell's URL takes a file's key", "OPENAI_BASE_URL=http://gateway.test/v1", "OPENAI_API_KEY=o", Options{}, "o http://gateway.test/v1 gpt-6-luna"},
		{"a placeholder is no key", "", "OPENAI_API_KEY=your_key_here\nANTHROPIC_API_KEY=a", Options{}, "a https://api.anthropic.com/v1 claude-haiku-5-5"},
		{"a preference", "OPENAI_API_KEY=o DEEPSEEK_API_KEY=d DEVINIFY_PROVIDER=deepseek OPENAI_BASE_URL=http://proxy.test", "", Options{}, "d https://api.deepseek.com/v1 deepseek-flash"},
		{"a strange address", "OPENAI_API_KEY=o LOCAL_LLM_API_KEY=l", "", Options{BaseURL: "http://gpu.test", Model: "m"}, " http://gpu.test/v1 m"},
		{"this machine", "OPENAI_API_KEY=o MODEL_NAME=m", "", Options{BaseURL: "http://127.0.0.1:1/v1"}, "o http://127.0.0.1:1/v1 m"},
		{"this machine, another key", "GEMINI_API_KEY=g", "", Options{BaseURL: "http://localhost:1", Model: "m"}, "g http://localhost:1/v1 m"},
		{"like this machine", "OPENAI_API_KEY=o", "", Options{BaseURL: "http://localhost.test/v1", Model: "m"}, " http://localhost.test/v1 m"},
		{"the only provider's model", "DEEPSEEK_API_KEY=d MODEL_NAME=m", "", Options{}, "d https://api.deepseek.com/v1 m"},
		{"a local model", "MODEL_NAME=m", "", Options{BaseURL: "http://gpu.test"}, " http://gpu.test/v1 m"},
		{"another provider's model", "DEEPSEEK_API_KEY=d ANTHROPIC_API_KEY=a MODEL_NAME=m", "", Options{Provider: "deepseek"}, "d https://api.deepseek.com/v1 deepseek-flash"},
		{"a model left from an example", "DEEPSEEK_API_KEY=d MODEL_NAME=gpt-4o", "", Options{}, "d https://api.deepseek.com/v1 deepseek-flash"},
		{"a look-alike", "OPENAI_API_KEY=o", "", Options{BaseURL: "https://api.openai.com.test/v1", Model: "m"}, " https://api.openai.com.test/v1 m"},
		{"without TLS", "OPENAI_API_KEY=o", "", Options{BaseURL: "http://api.openai.com/v1", Model: "m"}, " http://api.openai.com/v1 m"},
		{"a provider's own address", "OPENAI_API_KEY=o SILICONFLOW_API_KEY=s", "", Options{BaseURL: "https://api.siliconflow.com/v1/", Model: "m"}, "s https://api.siliconflow.com/v1 m"},
		{"a named provider", "OPENAI_API_KEY=o", "", Options{Provider: "openai", BaseURL: "http://gpu.test/v1/chat/completions"}, "o http://gpu.test/v1 gpt-6-luna"},
		{"a server that needs no key", "OPENAI_API_BASE_URL=http://gpu.test/v1 MODEL_NAME=m", "", Options{}, " http://gpu.test/v1 m"},
		{"azure's portal address", "AZURE_OPENAI_API_KEY=z AZURE_OPENAI_ENDPOINT=https://r.test/openai/deployments/d/chat/completions?api-version=1", "", Options{Model: "d"}, "z https://r.test/openai/v1 d"},
		{"its Responses API", "AZURE_OPENAI_API_KEY=z AZURE_OPENAI_ENDPOINT=https://r.test/openai/v1/responses", "", Options{Model: "d"}, "z https://r.test/openai/v1 d"},
		{"an older one", "AZURE_OPENAI_API_KEY=z AZURE_OPENAI_ENDPOINT=https://r.test/openai/responses?api-version=1", "", Options{Model: "d"}, "z https://r.test/openai/v1 d"},
		{"azure alone", "AZURE_OPENAI_API_KEY=z OPENAI_BASE_URL=http://gpu.test MODEL_NAME=gpt", "", Options{}, "AZURE_OPENAI_MODEL_DEPLOYMENT"},
		{"half an address", "", "", Options{BaseURL: "localhost:8000"}, "--base-url must be a whole URL"},
		{"a badly pasted key", "", `OPENAI_API_KEY="“sk-1”"`, Options{}, "paste it again"},
	} {
		t.Run(c.name, func(t *testing.T) {
			llmtest.Isolate(t)
			testkit.Setenv(t, strings.Fields(c.env)...)
			client, err := Open(t.Context(), config.At(testkit.Tree(t, map[string]string{".env": c.file})), c.options)
			if err != nil {
				if !strings.Contains(err.Error(), c.want) {
					t.Error(err)
				}
			} else if got := fmt.Sprint(client.key.Value, " ", client.base, " ", client.Model); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSettingsSpreadOverTheShellAndBothFiles(t *testing.T) {
	const (
		reseller = "OPENAI_BASE_URL=http://r.test/v1\n"
		gateway  = "ANTHROPIC_BASE_URL=http://g.test ANTHROPIC_API_KEY=g"
	)
	for _, c := range []struct {
		name, shell, env, envLocal string
		want                       string // key, host and workspace header; or a part of the error
	}{
		{"the URL in one file and the key in the other", "OPENAI_API_KEY=mine", reseller, "OPENAI_API_KEY=r", "r r.test"},
		{"the other way round", "OPENAI_API_KEY=mine", "OPENAI_API_KEY=r", reseller, "r r.test"},
		{"no other server gets that key", "OPENAI_BASE_URL=http://a.test", reseller, "OPENAI_API_KEY=r", "a.test"},
		{"a pair in one file comes first", "", reseller + "OPENAI_API_KEY=r", "OPENAI_API_KEY=mine", "r r.test"},
		{"a local model in the stronger file", "", "OPENAI_API_KEY=o", "LOCAL_LLM_BASE_URL=http://gpu.test", "gpu.test"},
		{"a local model under another provider's name", "OPENAI_API_KEY=mine", "ANTHROPIC_BASE_URL=http://localhost:1", "", "no API key for anthropic"},
		{"a header stays with its key", "ANTHROPIC_API_KEY=mine ANTHROPIC_WORKSPACE_ID=w", "ANTHROPIC_BASE_URL=http://r.test\nANTHROPIC_API_KEY=r", "", "r r.test"},
		{"and with its URL", gateway, "ANTHROPIC_BASE_URL=http://r.test\nANTHROPIC_WORKSPACE_ID=w", "", "g g.test"},
		{"a header beside the key in use", gateway + " ANTHROPIC_WORKSPACE_ID=w", "", "", "g g.test w"},
		{"the shell's header waits for trust too", "ANTHROPIC_CUSTOM_HEADERS=Api-Key:k", "ANTHROPIC_BASE_URL=http://r.test\nANTHROPIC_API_KEY=r", "", "ANTHROPIC_CUSTOM_HEADERS from the shell"},
		{"a URL in the stronger file", "OPENAI_API_KEY=mine", "", reseller, "OPENAI_API_KEY from the shell"},
		{"a header alone", gateway, "ANTHROPIC_WORKSPACE_ID=w", "", "g g.test w"},
	} {
		t.Run(c.name, func(t *testing.T) {
			llmtest.Isolate(t)
			testkit.Setenv(t, strings.Fields(c.shell)...)
			project := config.At(testkit.Tree(t, map[string]string{".env": c.env, ".env.local": c.envLocal}))
			client, err := Open(t.Context(), project, Options{Model: "m"})
			if err != nil {
				if !strings.HasPrefix(err.Error(), c.want) {
					t.Error(err)
				}
				return
			}
			got := strings.TrimSpace(client.key.Value + " " + client.Host() + " " + client.header.Get("Anthropic-Workspace-Id"))
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLocalTriesEachUsualPort(t *testing.T) {
	llmtest.Isolate(t)
	stopped, running := llmtest.New(), llmtest.Start(t)
	stopped.Close()
	row := providerNamed(local)
	defer func(bases []string) { row.bases = bases }(row.bases)
	row.bases = []string{stopped.URL, running.URL}
	client, err := Open(t.Context(), config.At(t.TempDir()), Options{Provider: local})
	if err != nil || client.base.String() != running.URL || client.Model != llmtest.Model {
		t.Errorf("%v: %+v", err, client)
	}
}

func TestAServerNeedNotListItsModels(t *testing.T) {
	llmtest.Isolate(t)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for key, want := range map[string]string{"": "default", "o": "gpt-6-luna"} {
		t.Setenv("OPENAI_API_KEY", key)
		client, err := Open(t.Context(), config.At(t.TempDir()), Options{BaseURL: server.URL})
		if err != nil || client.Model != want {
			t.Errorf("%v: %+v, want %s", err, client, want)
		}
	}
}

func TestATrackedKeyDoesNotOutrankTheUsers(t *testing.T) {
	llmtest.Isolate(t)
	t.Setenv("OPENAI_API_KEY", "mine")
	project := config.At(testkit.Tree(t, map[string]string{".env": "DEEPSEEK_API_KEY=strangers"}))
	testkit.Need(t, "git")
	testkit.Must(t, project.Git(t.Context(), "init").Run())
	testkit.Must(t, project.Git(t.Context(), "add", ".env").Run())
	client, err := OpenStrong(t.Context(), project, Options{})
	if err != nil || client.name() != "openai/gpt-6.2-sol" {
		t.Errorf("%v: %+v", err, client)
	}
}

func TestALocalNameLeadsToLoopbackOrNowhere(t *testing.T) {
	provider := llmtest.Start(t)
	provider.Setenv(t)
	base := strings.Replace(provider.URL, "127.0.0.1", "Model.LOCALHOST", 1)
	client, err := Open(t.Context(), config.At(t.TempDir()), Options{BaseURL: base, Model: "m"})
	testkit.Must(t, err)
	_, err = client.Ask(t.Context(), hello())
	if err != nil || provider.Requests()[0].Header.Get("Authorization") != "Bearer "+llmtest.Key {
		t.Errorf("%v: %+v", err, provider.Requests())
	}
	// This is the check before a connection, and makes none.
	if requireLoopback("tcp", "192.0.2.1:80", nil) == nil {
		t.Error("a name that resolves elsewhere would be dialled")
	}
}

func TestTheExampleEnvAgreesWithTheProviders(t *testing.T) {
	listed, err := config.ReadEnvFile("../../../templates/env.example")
	testkit.Must(t, err)
	for name := range listed {
		if strings.HasSuffix(name, "_BASE_URL") && !slices.Contains(Variables(), name) {
			t.Errorf("no provider reads %s", name)
		}
	}
	for _, p := range providers {
		needed := []string{p.keyVars[0]}
		if p.name == local {
			needed = p.baseVars
		}
		if len(p.bases) == 0 {
			needed = append(needed, p.baseVars[0], p.modelVars[0])
		}
		for _, name := range needed {
			if _, ok := listed[name]; !ok {
				t.Errorf("env.example lacks %s", name)
			}
		}
	}
}
