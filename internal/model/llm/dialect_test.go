package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

// serve opens a client on a server that the test writes itself.
func serve(t *testing.T, options Options, handle http.HandlerFunc) *Client {
	t.Helper()
	llmtest.Isolate(t)
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	options.BaseURL, options.Model = server.URL, "m"
	client, err := Open(t.Context(), config.At(t.TempDir()), options)
	testkit.Must(t, err)
	return client
}

func TestARefusedChoiceIsMadeDifferently(t *testing.T) {
	for _, c := range []struct {
		provider  string
		refusal   llmtest.Reply
		gone, now string
	}{
		{openAI, llmtest.Error(422, "", "max_completion_tokens: Extra inputs are not permitted"), `"max_completion_tokens"`, `"max_tokens":50`},
		{local, llmtest.BadRequest("Unsupported parameter: max_tokens"), `"max_tokens"`, `"max_completion_tokens":50`},
		{local, llmtest.BadRequest("Unknown field stream_options"), `"stream_options"`, `"stream":true`},
		{local, llmtest.BadRequest("You must be verified to stream this model"), `"stream":true`, `"messages"`},
		{local, llmtest.Error(404, "", "This model is only supported in v1/responses"), `"messages"`, `"input"`},
		{"anthropic", llmtest.Error(404, "", "Not Found"), `"cache_control"`, `"content":"Hello"`},
		{"anthropic", llmtest.BadRequest("cache_control is not permitted"), `"cache_control"`, `"type":"text"`},
	} {
		client, provider := start(t, c.provider, Options{Model: "m"}, c.refusal)
		request := hello()
		request.MaxTokens, request.Conversation, request.OnText = 50, true, func(string) {}
		reply, err := client.Ask(t.Context(), request)
		sent := provider.Requests()
		first, last := string(sent[0].Body), string(sent[len(sent)-1].Body)
		if reply.Text != "echo: Hello" || !strings.Contains(first, c.gone) || strings.Contains(last, c.gone) || !strings.Contains(last, c.now) {
			t.Errorf("%s: %v after %s, then %s", c.refusal.Body, err, first, last)
		}
	}
}

func TestAnArraySchemaIsEnforced(t *testing.T) {
	schema, err := ParseSchema([]byte(`{"type":"array","items":{"$ref":"#/$defs/tag"},"$defs":{"tag":{"type":"string"}}}`))
	testkit.Must(t, err)
	client, provider := start(t, local, Options{},
		llmtest.Text(`["a"]`), llmtest.Text(`{"answer":["a"]}`),
		llmtest.Error(500, "", "Failed to parse input at pos 22"), llmtest.Text(`["a"]`))
	for range 3 {
		reply, err := client.Ask(t.Context(), Request{Messages: hello().Messages, Schema: schema})
		if string(reply.JSON) != `["a"]` {
			t.Errorf("%s: %v", reply.JSON, err)
		}
	}
	sent := provider.Requests()
	if !strings.Contains(string(sent[0].Body), `"schema":{"type":"object"`) || sent[3].Format != "" {
		t.Errorf("sent %s, then %s", sent[0].Body, sent[3].Body)
	}
	wrapped, err := ParseSchema(schema.enforced)
	testkit.Must(t, err)
	if _, err := wrapped.extract(`{"answer":[1]}`); err == nil {
		t.Errorf("the wrapped schema lost its definitions: %s", schema.enforced)
	}
}

func TestAnthropicCachesAndGetsItsHeaders(t *testing.T) {
	provider := llmtest.Start(t)
	provider.Setenv(t, "anthropic")
	t.Setenv(workspaceVar, "wrkspc_1")
	client, err := Open(t.Context(), config.At(t.TempDir()), Options{Headers: []string{"X-Team: a"}})
	testkit.Must(t, err)
	conversation := []Message{User("one"), {Role: RoleAssistant, Text: "two"}, User("three")}
	reply, err := client.Ask(t.Context(), Request{System: "rules", Messages: conversation, Conversation: true})
	testkit.Must(t, err)
	if want := (Usage{InputTokens: llmtest.InputTokens, OutputTokens: llmtest.OutputTokens, CachedTokens: llmtest.CachedTokens}); reply.Usage != want {
		t.Errorf("usage %+v", reply.Usage)
	}
	rubric := strings.Repeat("A rule. ", 600)
	for _, request := range []Request{{Messages: []Message{User(rubric + "row")}, Shared: User(rubric)}, {Messages: []Message{User(rubric)}}} {
		_, err = client.Ask(t.Context(), request)
		testkit.Must(t, err)
	}
	sent := provider.Requests()
	for i, want := range [][]string{{"rules", "one", "three"}, {rubric}, nil} {
		if !slices.Equal(sent[i].Cached, want) {
			t.Errorf("request %d marks %.40q", i, sent[i].Cached)
		}
	}
	if !sent[0].Stream {
		t.Error("a long answer could outlast an idle connection")
	}
	header := sent[0].Header
	if sent[1].Last() != rubric+"row" || header.Get("Anthropic-Workspace-Id") != "wrkspc_1" || header.Get("X-Team") != "a" || header.Get("Anthropic-Version") == "" {
		t.Errorf("headers %v", header)
	}
}

func TestKeepAlivesAreSilence(t *testing.T) {
	for _, filler := range []string{" ", "\n", ": wait\n\n", "data: {\"choices\":[{\"delta\":{}}]}\n\n"} {
		client := serve(t, Options{Timeout: 100 * time.Millisecond}, func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
				fmt.Fprint(w, filler)
				w.(http.Flusher).Flush()
			}
		})
		_, _, err := client.attempt(t.Context(), hello(), dialect{})
		if err == nil || !strings.Contains(err.Error(), "stayed silent") {
			t.Errorf("%q: %v", filler, err)
		}
	}
}

func TestALoadingServerIsWaitedFor(t *testing.T) {
	client, _ := start(t, local, Options{}, slices.Repeat([]llmtest.Reply{llmtest.Error(503, "", "Loading model")}, maxRetries+1)...)
	_, err := client.Ask(t.Context(), hello())
	testkit.Must(t, err)
}

func TestReasoningWithNoOpeningTagIsLeftOut(t *testing.T) {
	for _, c := range []struct{ prompt, text, want string }{
		{"Judge", "They sound pleased.\n</think>\n\ngood", "good"},
		{"Judge", "It ends with `</think>`.", "It ends with `</think>`."},
		{"Judge", `{"tag":"</think>"}`, `{"tag":"</think>"}`},
		{"Repeat: a</think>b", "a</think>b", "a</think>b"},
	} {
		for _, onText := range []func(string){nil, func(string) {}} {
			client, _ := start(t, local, Options{}, llmtest.Text(c.text))
			if reply, err := client.Ask(t.Context(), Request{Messages: []Message{User(c.prompt)}, OnText: onText}); reply.Text != c.want {
				t.Errorf("%q gave %q: %v", c.text, reply.Text, err)
			}
		}
	}
}

func TestKeysAreTakenOutOfEveryText(t *testing.T) {
	client, provider := start(t, openAI, Options{})
	_, err := client.Ask(t.Context(), Request{System: llmtest.Key, Messages: []Message{User("log: " + llmtest.Key)}})
	testkit.Must(t, err)
	line, err := client.BatchLine(t.Context(), "1", Request{Messages: []Message{User(llmtest.Key)}})
	sent := provider.Requests()[0]
	if err != nil || strings.Contains(string(sent.Body)+string(line), llmtest.Key) || sent.Last() != "log: [OPENAI_API_KEY]" {
		t.Errorf("%v: %s and %s", err, sent.Body, line)
	}
}

// ollama counts a word as a token, and cuts or refuses as the real server does. Its model reads 16,384.
func ollama(hasOwnAPI bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Messages []struct{ Content string }
			Options  struct {
				Context int `json:"num_ctx"`
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&body)
		tokens := 0
		for _, message := range body.Messages {
			tokens += len(strings.Fields(message.Content))
		}
		switch {
		case r.URL.Path == "/v1/chat/completions":
			fmt.Fprintf(w, `{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"read %[1]d"}}],"usage":{"prompt_tokens":%[1]d}}`, min(tokens, 4096))
		case !hasOwnAPI:
			http.NotFound(w, r)
		case r.URL.Path == "/api/show":
			fmt.Fprint(w, `{"model_info":{"general.architecture":"llama","llama.context_length":16384}}`)
		case tokens > min(max(body.Options.Context, 4096), 16384):
			http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
		default:
			fmt.Fprintf(w, `{"message":{"content":"read %[1]d"},"done":true,"done_reason":"stop","prompt_eval_count":%[1]d}`, tokens)
		}
	}
}

func TestOllamaReadsAllOrFails(t *testing.T) {
	for _, c := range []struct {
		hasOwnAPI bool
		words     int
		fits      bool
	}{{true, 10, true}, {true, 15_000, true}, {true, 20_000, false}, {false, 3000, true}, {false, 6000, false}} {
		client := serve(t, Options{}, ollama(c.hasOwnAPI))
		reply, err := client.Ask(t.Context(), Request{Messages: []Message{User(strings.Repeat("a ", c.words))}})
		if c.fits && (err != nil || reply.Text != fmt.Sprint("read ", c.words)) || !c.fits && KindOf(err) != TooLong {
			t.Errorf("%+v: %q, %v", c, reply.Text, err)
		}
	}
}
