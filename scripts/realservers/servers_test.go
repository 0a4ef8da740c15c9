// Package realservers runs llm_api and the agent against real model servers, with a
// tiny model that always says the same. That proves the protocols, not any answer's worth.
// scripts/real-servers installs the servers and runs these tests with no network.
package realservers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/testkit"
)

const (
	answer     = "Hello world."
	llamaURL   = "http://localhost:8080"
	litellmURL = "http://localhost:4000"
)

type user struct {
	*testkit.User
	t *testing.T
}

func installed(t *testing.T, path string) string {
	dir := os.Getenv("DEVINIFY_SERVERS_DIR")
	if dir == "" {
		t.Skip("scripts/real-servers runs this")
	}
	return filepath.Join(dir, path)
}

// words is text of about 2.6 tokens a word, in paragraphs.
func words(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "word%d ", i)
		if i%100 == 99 {
			text.WriteString("\n\n")
		}
	}
	return text.String()
}

func newUser(t *testing.T) user {
	var long, short strings.Builder
	for i := range 40 {
		row, _ := json.Marshal(fmt.Sprint(i, words(1100)))
		fmt.Fprintf(&long, "%s\n", row)
	}
	for i := range 90 {
		fmt.Fprintln(&short, "row", i)
	}
	files := map[string]string{"medium.txt": words(3000), "long.txt": words(14_000), "long.jsonl": long.String(), "short.txt": short.String()}
	return user{testkit.NewUser(t, files), t}
}

// serve runs a server until the test ends, and waits until a URL of its answers at all.
func (u user) serve(url, program string, args ...string) (stop func()) {
	ctx, cancel := context.WithCancel(u.t.Context())
	server := proc.Command(ctx, installed(u.t, program), args...)
	server.Env = u.Env
	var log strings.Builder
	server.Stdout, server.Stderr = &log, &log
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = proc.Run(server) // it is always killed
	}()
	stop = func() {
		cancel()
		<-ended
	}
	u.t.Cleanup(func() {
		stop()
		if u.t.Failed() {
			u.t.Logf("%s said:\n%s", program, log.String()[max(0, log.Len()-3000):])
		}
	})
	testkit.Eventually(u.t, program+" to listen", func() bool {
		response, err := http.Get(url)
		return err == nil && response.Body.Close() == nil
	})
	return stop
}

// llama returns while the model may still be loading.
func (u user) llama(args ...string) (stop func()) {
	return u.serve(llamaURL, "llama/bin/llama-server", append(args, "-m", installed(u.t, "tiny.gguf"), "-t", "1", "--jinja")...)
}

// want runs a command, and requires each part in what it prints.
func (u user) want(parts []string, name string, args ...string) string {
	u.t.Helper()
	result := u.Run(name, args...)
	printed := result.Stdout + result.Stderr
	u.t.Logf("%s %s\n%.200s\n%s", name, strings.Join(args, " "), result.Stdout, result.Stderr)
	for _, part := range parts {
		if result.Code != 0 || !strings.Contains(printed, part) {
			u.t.Errorf("exit %d; want %q", result.Code, part)
		}
	}
	return printed
}

func (u user) checkBasics() {
	u.want([]string{answer}, "llm_api", "--prompt", "Hi")
	u.want([]string{"["}, "llm_api", "--prompt", "Hi", "--schema", `{"type":"array","items":{"type":"string"}}`)
	u.checkAgent()
}

func (u user) checkAgent() {
	u.want([]string{"list_directory", answer}, "devinify", "agent", "--no-sandbox", "List the files")
}

func TestLlamaServer(t *testing.T) {
	u := newUser(t)
	u.llama("-c", "32768", "-np", "2")
	u.Env = append(u.Env, "DEVINIFY_PROVIDER=local")
	u.checkBasics()
	u.want([]string{"90 answered"}, "llm_api", "batch", "short.txt", "--prompt", "{{text}}", "--output", "out.jsonl")

	// It cannot enforce \d, and answers 500. The weaker forms are then sent, to which this model says its one thing.
	const digits = `{"type":"object","properties":{"a":{"type":"string","pattern":"^\\d+$"}}}`
	if result := u.Run("llm_api", "--prompt", "Hi", "--schema", digits); strings.Contains(result.Stderr, "500") {
		t.Error(result.Stderr)
	}

	u.Env = append(u.Env, "DEVINIFY_PROVIDER=anthropic", "ANTHROPIC_API_KEY=none", "ANTHROPIC_BASE_URL="+llamaURL)
	u.checkAgent()
	u.want([]string{"3 answered", "read from the provider's cache"},
		"llm_api", "batch", "short.txt", "--prompt", "{{text}}", "--file", "medium.txt", "--limit", "3", "--max-concurrent", "1")
}

func TestLlamaServerWithOneSmallContext(t *testing.T) {
	u := newUser(t)
	u.llama("-c", "4096")
	u.Env = append(u.Env, "DEVINIFY_PROVIDER=local")
	u.want([]string{answer, "parts"}, "llm_api", "--prompt", "Sum up", "--file", "medium.txt")
	u.want([]string{"40 answered"}, "llm_api", "batch", "long.jsonl", "--prompt", "{{text}}", "--output", "out.jsonl")
}

func TestLlamaServerRestartedDuringABatch(t *testing.T) {
	u := newUser(t)
	stop := u.llama("-c", "4096", "-np", "1")
	job := u.Command("llm_api", "batch", "long.jsonl", "--prompt", "{{text}}", "--output", "out.jsonl", "--provider", "local")
	var said strings.Builder
	job.Stderr = &said
	testkit.Must(t, job.Start())
	testkit.Eventually(t, "the first answer", func() bool {
		info, err := os.Stat(u.Path("out.jsonl"))
		return err == nil && info.Size() > 0
	})
	stop()
	time.Sleep(10 * time.Second) // longer than any row's own retries
	u.llama("-c", "4096", "-np", "1")
	err := job.Wait()
	t.Log(said.String())
	if err != nil || !strings.Contains(said.String(), "40 answered") {
		t.Error(err)
	}
}

func TestOllama(t *testing.T) {
	// On its own port it is known at once, and on another by its first answer.
	for _, host := range []string{"localhost:11434", "localhost:9000"} {
		t.Run(host, func(t *testing.T) {
			u := newUser(t)
			u.Env = append(u.Env, "OLLAMA_HOST="+host, "LOCAL_LLM_BASE_URL=http://"+host)
			u.serve("http://"+host, "ollama/bin/ollama", "serve")
			testkit.Write(t, u.Path("Modelfile"), "FROM "+installed(t, "tiny.gguf")+"\n"+testkit.Read(t, "testdata/Modelfile"))
			u.OK(installed(t, "ollama/bin/ollama"), "create", "tiny")
			u.checkBasics()

			printed := u.want([]string{answer}, "llm_api", "--prompt", "Sum up", "--file", "medium.txt", "--json")
			var reply struct {
				Usage struct {
					Input int `json:"input_tokens"`
				}
			}
			if json.Unmarshal([]byte(printed), &reply) != nil || reply.Usage.Input < 7000 {
				t.Errorf("the file was cut: %s", printed)
			}
			if host == "localhost:11434" {
				// This is more than the model's own 32,768 tokens.
				u.want([]string{answer, "parts"}, "llm_api", "--prompt", "Sum up", "--file", "long.txt")
			}
		})
	}
}

func TestLiteLLM(t *testing.T) {
	u := newUser(t)
	u.llama("-c", "16384", "-np", "1")
	// The proxy imports a sign-in library that conda-forge lacks, and that these tests do not reach.
	standIn := testkit.Tree(t, map[string]string{
		"fastapi_sso/__init__.py": "", "fastapi_sso/sso/__init__.py": "",
		"fastapi_sso/sso/base.py":      "class OpenID: pass\nDiscoveryDocument = dict\n",
		"fastapi_sso/sso/microsoft.py": "MicrosoftSSO = object\n",
	})
	u.Env = append(u.Env, "LITELLM_LOCAL_MODEL_COST_MAP=True", "PYTHONPATH="+standIn, "LOCAL_LLM_BASE_URL="+litellmURL, "LOCAL_LLM_MODEL_NAME=tiny")
	u.serve(litellmURL+"/health/liveliness", "litellm/bin/litellm", "--config", "testdata/litellm.yaml", "--host", "127.0.0.1")
	u.checkBasics()
	u.want([]string{"90 answered"}, "llm_api", "batch", "short.txt", "--prompt", "{{text}}", "--model", "sixty-a-minute", "--output", "out.jsonl")

	u.Env = append(u.Env, "DEVINIFY_PROVIDER=anthropic", "ANTHROPIC_API_KEY=none", "ANTHROPIC_BASE_URL="+litellmURL, "ANTHROPIC_MODEL_NAME=tiny")
	u.want([]string{answer}, "llm_api", "--prompt", "Hi")
	u.checkAgent()
}
