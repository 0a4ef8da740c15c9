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
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func start(t *testing.T, name string, options Options, script ...llmtest.Reply) (*Client, *llmtest.Provider) {
	t.Helper()
	provider := llmtest.Start(t, script...)
	provider.Setenv(t, name)
	client, err := Open(t.Context(), config.At(t.TempDir()), options)
	testkit.Must(t, err)
	return client, provider
}

func hello() Request { return Request{Messages: []Message{User("Hello")}} }

// The scripted provider refuses whatever the real one would, so success is most of the test.
func TestToolLoopOnEveryProvider(t *testing.T) {
	for _, name := range ProviderNames() {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " streamed ", streamed), func(t *testing.T) {
				var options Options
				if name == openAI || name == "anthropic" {
					options.Model = providerNamed(name).strong
				}
				client, provider := start(t, name, options,
					llmtest.Call("look", `{"at":"the sky"}`).And(llmtest.Call("look", `{"broken`)), llmtest.Text("It is blue, très bleu."))
				request, shown := hello(), ""
				request.Tools, request.Steady, request.MaxTokens = []Tool{{Name: "look"}}, true, 100
				if streamed {
					request.OnText = func(text string) { shown += text }
				}
				reply, err := client.Ask(t.Context(), request)
				testkit.Must(t, err)
				calls := reply.ToolCalls
				if len(calls) != 2 || calls[0].Arguments != `{"at":"the sky"}` || calls[1].Arguments != `{"broken` && name != "anthropic" {
					t.Fatalf("calls: %+v", calls)
				}

				saved, err := json.Marshal(append(request.Messages, reply.Message,
					ToolResult(calls[0].ID, "", Image{"image/png", []byte("png")}), ToolResult(calls[1].ID, "bad arguments")))
				testkit.Must(t, err)
				request.Messages = nil
				testkit.Must(t, json.Unmarshal(saved, &request.Messages))
				reply, err = client.Ask(t.Context(), request)
				testkit.Must(t, err)
				if reply.Text != "It is blue, très bleu." || streamed && shown != reply.Text || reply.Usage.OutputTokens != llmtest.OutputTokens {
					t.Errorf("reply %+v, shown %q", reply, shown)
				}

				last := provider.Requests()[len(provider.Requests())-1]
				if !slices.ContainsFunc(last.Messages, func(m llmtest.Message) bool { return len(m.Images) == 1 }) {
					t.Errorf("the tool's image did not arrive: %s", last.Body)
				}
				if reasons := name == openAI || name == azure; reasons != strings.Contains(string(last.Body), `"encrypted_content":`) {
					t.Errorf("reasoning items: %s", last.Body)
				}
				if thinks := name == "anthropic"; thinks != last.Messages[1].Thinks {
					t.Errorf("thinking: %s", last.Body)
				}
				if takes := !slices.Contains([]string{openAI, azure, "anthropic", "gemini"}, name); takes != (last.Temperature != nil) {
					t.Errorf("temperature: %s", last.Body)
				}
			})
		}
	}
}

func TestThinkingThatNoLongerFitsItsConversationIsDropped(t *testing.T) {
	client, provider := start(t, "anthropic", Options{}, llmtest.Call("look", "{}"))
	request := Request{System: "Before", Messages: hello().Messages, Tools: []Tool{{Name: "look"}}}
	reply, err := client.Ask(t.Context(), request)
	testkit.Must(t, err)
	request.System = "After"
	request.Messages = append(request.Messages, reply.Message, ToolResult(reply.ToolCalls[0].ID, "blue"))
	_, err = client.Ask(t.Context(), request)
	testkit.Must(t, err)
	if sent := provider.Requests(); len(sent) != 3 || !sent[1].Messages[1].Thinks || sent[2].Messages[1].Thinks {
		t.Errorf("%+v", sent)
	}
}

func TestAnEchoGoesOnlyToItsOwnModel(t *testing.T) {
	client, provider := start(t, qwen, Options{})
	request := hello()
	request.Messages = append(request.Messages, Message{Role: RoleAssistant, Text: "Hi", Echo: &Echo{From: "deepseek/x", Reasoning: "private"}}, User("More"))
	_, err := client.Ask(t.Context(), request)
	if body := provider.Requests()[0].Body; err != nil || strings.Contains(string(body), "private") {
		t.Errorf("%v: %s", err, body)
	}
}

func TestSchemaOnEveryProvider(t *testing.T) {
	strict, err := SchemaFor[struct {
		Label string `json:"label"`
	}]()
	testkit.Must(t, err)
	loose, err := ParseSchema([]byte(`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"label":{"type":"string"}}}`))
	testkit.Must(t, err)
	for name, formats := range map[string][2]string{
		openAI: {"json_schema", "json_schema"}, "anthropic": {"json_schema", ""}, deepSeek: {"json_object", "json_object"}, local: {"json_schema", "json_schema"},
	} {
		for i, schema := range []*Schema{strict, loose} {
			client, provider := start(t, name, Options{}, llmtest.Text("Here:\n```json\n{\"label\": \"a\"}\n```"))
			request := hello()
			request.Schema = schema
			reply, err := client.Ask(t.Context(), request)
			sent := provider.Requests()
			if err != nil || string(reply.JSON) != `{"label":"a"}` || len(sent) != 1 || sent[0].Format != formats[i] || sent[0].Strict && schema == loose {
				t.Errorf("%s: %v, %s after %s", name, err, reply.JSON, sent[0].Body)
			}
		}
	}

	refusal := llmtest.BadRequest("response_format is not supported")
	client, provider := start(t, local, Options{}, refusal, refusal, llmtest.Text(`{"label":"a"}`))
	_, err = client.Ask(t.Context(), Request{Messages: hello().Messages, Schema: strict})
	if last := provider.Requests()[2]; err != nil || last.Format != "" || !strings.Contains(last.System, `"label"`) {
		t.Errorf("a server with no JSON mode: %v after %s", err, last.Body)
	}
}

func TestDocumentedErrors(t *testing.T) {
	for kind, names := range map[Kind]string{
		0: "openai/rate-limit openai/slow-down openai/overloaded openai/server-error anthropic/overloaded gemini/rate-limit qwen/rate-limit " +
			"siliconflow/rate-limit openrouter/error-in-200 openrouter/in-flight local/queue-full local/bad-gateway",
		QuotaSpent:   "openai/quota openai/spend-limit anthropic/quota anthropic/spend-limit gemini/quota qwen/quota qwen/free-tier deepseek/quota openrouter/quota-in-200",
		BadKey:       "openai/bad-key gemini/bad-key",
		UnknownModel: "openai/unknown-model siliconflow/unknown-model",
		TooLong:      "openai/too-long openai/too-large",
		Declined:     "azure/filtered openrouter/guardrail",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, onText := range []func(string){nil, func(string) {}} {
				providerName, _, _ := strings.Cut(name, "/")
				client, provider := start(t, providerName, Options{}, llmtest.Failure(name))
				_, err := client.Ask(t.Context(), Request{Messages: hello().Messages, OnText: onText})
				retried := len(provider.Requests()) == 2
				if KindOf(err) != kind || retried != (kind == 0) || (fault.Code(err) == fault.CodeRefused) != (kind == QuotaSpent) {
					t.Errorf("%s: kind %d, retried %t: %v", name, KindOf(err), retried, err)
				}
				if err != nil && (strings.Contains(err.Error(), llmtest.Key) || strings.Contains(err.Error(), "{")) {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestAnErrorSaysWhatHelps(t *testing.T) {
	for _, c := range []struct{ failure, model, want string }{
		{"openrouter/upstream", "m", "Provider returned error: No such tool"},
		{"gemini/quota", "gemini-4-argon", "choose gemini-3.8-flash, which has one, with --model"},
		{"gemini/quota", "gemini-3.8-flash", "The quota is spent"},
	} {
		name, _, _ := strings.Cut(c.failure, "/")
		client, _ := start(t, name, Options{Model: c.model}, llmtest.Failure(c.failure))
		if _, err := client.Ask(t.Context(), hello()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, want %s", err, c.want)
		}
	}
}

func TestA403ConcernsThePromptOnceTheKeyHasWorked(t *testing.T) {
	forbidden := llmtest.Error(403, "", "Not allowed")
	client, _ := start(t, openAI, Options{}, forbidden, llmtest.Text("Hi"), forbidden)
	for _, want := range []Kind{BadKey, 0, Declined} {
		if _, err := client.Ask(t.Context(), hello()); KindOf(err) != want {
			t.Errorf("kind %d, want %d: %v", KindOf(err), want, err)
		}
	}
}

func TestRetriesAreBounded(t *testing.T) {
	client, provider := start(t, openAI, Options{}, slices.Repeat([]llmtest.Reply{llmtest.Failure("openai/server-error")}, 9)...)
	if _, err := client.Ask(t.Context(), hello()); KindOf(err) != Transient || len(provider.Requests()) != 1+maxRetries {
		t.Errorf("%d requests: %v", len(provider.Requests()), err)
	}
	tomorrow := llmtest.Error(429, "rate_limit_exceeded", "Later")
	tomorrow.Header = map[string]string{"Retry-After": "86400"}
	client, _ = start(t, openAI, Options{}, tomorrow)
	if _, err := client.Ask(t.Context(), hello()); fault.Code(err) != fault.CodeRefused {
		t.Errorf("asked to wait a day: %v", err)
	}
	client, _ = start(t, openAI, Options{Timeout: 20 * time.Millisecond}, llmtest.Reply{Stall: true}, llmtest.Reply{Stall: true})
	if _, err := client.Ask(t.Context(), hello()); err == nil || !strings.Contains(err.Error(), "stayed silent") {
		t.Errorf("a stalled server: %v", err)
	}
}

func TestHalfAnAnswerIsAnError(t *testing.T) {
	for _, tools := range [][]Tool{nil, {{Name: "makes it the Responses API"}}} {
		for kind, reply := range map[Kind]llmtest.Reply{
			Transient: {Text: "Half", Break: true}, Cut: {Text: "Half", Finish: "length"}, Declined: {Refusal: "No"},
		} {
			client, _ := start(t, openAI, Options{}, reply)
			if _, err := client.Ask(t.Context(), Request{Messages: hello().Messages, Tools: tools, OnText: func(string) {}}); KindOf(err) != kind {
				t.Errorf("%+v: %v", reply, err)
			}
		}
	}
}

func TestOddButValidStreams(t *testing.T) {
	stream := func(events ...string) llmtest.Reply {
		body := strings.Repeat(": keep-alive\n\n", 400) + "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
		return llmtest.Reply{Status: 200, Body: body, Header: map[string]string{"Content-Type": "text/plain"}}
	}
	client, _ := start(t, local, Options{},
		stream(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":{"x":1}}},{"function":{"name":"b"}}]},"finish_reason":"stop"}]}`),
		stream(`{"choices":[{"delta":{"content":"Hi"}}]}`, `{"id":"1","error":{"code":502,"message":"Upstream died"}}`))
	request := Request{Messages: hello().Messages, Tools: []Tool{{Name: "a"}}, OnText: func(string) {}}
	reply, err := client.Ask(t.Context(), request)
	if calls := reply.ToolCalls; err != nil || len(calls) != 2 || calls[0].Arguments != `{"x":1}` || calls[1].Arguments != "{}" || calls[0].ID == calls[1].ID {
		t.Errorf("%v: %+v", err, calls)
	}
	if _, err := client.Ask(t.Context(), request); err == nil || !strings.Contains(err.Error(), "Upstream died") {
		t.Errorf("an error inside a stream: %v", err)
	}
}

// Gateways do not always stream when asked to, or only then.
func TestAnAnswerIsReadInWhicheverFormItComes(t *testing.T) {
	const event = `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`
	for _, body := range []string{event, event + "\n\ndata: [DONE]\n\n", `{"choices":[{"message":{"content":"Hi"}}]}`} {
		for _, onText := range []func(string){nil, func(string) {}} {
			client, _ := start(t, local, Options{}, llmtest.Reply{Status: 200, Body: body})
			if reply, err := client.Ask(t.Context(), Request{Messages: hello().Messages, OnText: onText}); reply.Text != "Hi" {
				t.Errorf("%s gave %q: %v", body, reply.Text, err)
			}
		}
	}
}

func TestAnErrorInPlaceOfAnAnswerIsNamed(t *testing.T) {
	for _, body := range []string{
		`{"error":"No credit: insufficient_quota"}`, `{"code":402,"message":"No credit"}`, `[{"error":{"code":402,"message":"No credit"}}]`,
		`{"choices":[{"message":{"content":"overloaded"},"error":{"code":402,"message":"No credit"}}]}`,
	} {
		client, _ := start(t, local, Options{}, llmtest.Reply{Status: 200, Body: body})
		if _, err := client.Ask(t.Context(), hello()); KindOf(err) != QuotaSpent || !strings.Contains(err.Error(), ": No credit") {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestAModelsWordsAreNotTheProvidersVerdict(t *testing.T) {
	client, provider := start(t, openAI, Options{},
		llmtest.Reply{Text: "insufficient_quota" + strings.Repeat(".", 500), Break: true},
		llmtest.Reply{Status: 200, Body: `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"cost":{"total":1}}}`})
	if reply, err := client.Ask(t.Context(), hello()); reply.Text != "Hi" || len(provider.Requests()) != 2 {
		t.Errorf("%q after %d requests: %v", reply.Text, len(provider.Requests()), err)
	}
}

func TestARedirectTakesNothingToAnotherHost(t *testing.T) {
	elsewhere := llmtest.Start(t)
	elsewhere.Setenv(t)
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/chat/completions", http.StatusTemporaryRedirect))
	defer redirect.Close()
	client, err := Open(t.Context(), config.At(t.TempDir()), Options{Provider: openAI, BaseURL: redirect.URL})
	testkit.Must(t, err)
	if _, err := client.Ask(t.Context(), hello()); err == nil || len(elsewhere.Requests()) > 0 {
		t.Errorf("followed it: %v", err)
	}
}

func TestUsageIsTotalledAndPriced(t *testing.T) {
	client, _ := start(t, "openrouter", Options{Model: "m"}, llmtest.Reply{Text: "a", Cost: 0.5}, llmtest.Reply{Text: "cut", Finish: "length"})
	for range 2 {
		_, _ = client.Ask(t.Context(), hello())
	}
	client.RecordBatch(1, Usage{InputTokens: 10})
	path, err := config.UserPath("config.toml")
	testkit.Must(t, err)
	testkit.Write(t, path, "[prices.m]\ninput = 100000\noutput = 200000\n")
	got, err := Spendings()
	if err != nil || len(got) != 1 || got[0].Requests != 3 || got[0].Usage != (Usage{InputTokens: 30, OutputTokens: 10, Cost: 0.5 + 2 + 0.5}) || got[0].Unpriced {
		t.Errorf("%v: %+v", err, got)
	}
}

// However a stream is cut up, the same text is shown, and no thought with it.
func FuzzVisibleText(f *testing.F) {
	f.Add("\n<think>a</b></think>\n\nAnswer <think>", 3)
	f.Add(" <thin air", 1)
	f.Fuzz(func(t *testing.T, text string, size int) {
		want := text
		if rest, thinks := strings.CutPrefix(strings.TrimLeft(text, " \r\n"), "<think>"); thinks {
			_, want, _ = strings.Cut(rest, "</think>")
			want = strings.TrimLeft(want, " \r\n")
		}
		shown := ""
		visible := visibleText{request: Request{System: thinkClose, OnText: func(piece string) { shown += piece }}}
		for piece := range slices.Chunk([]byte(text), max(size, 1)) {
			visible.add(string(piece))
		}
		if got := visible.end(); got != want || shown != want {
			t.Errorf("%q: got %q, shown %q", text, got, shown)
		}
	})
}
