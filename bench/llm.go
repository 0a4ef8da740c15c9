package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func init() {
	areas["llm"] = area{peers: []peer{debian("curl"), conda("aichat=0.30.0"), conda("llm=0.28")}, run: benchLLM}
}

// llmBench is the scripted provider, with every program pointed at it.
type llmBench struct {
	*llmtest.Provider
	dir string
	env []string
}

func benchLLM(b *bench) {
	l := llmBench{Provider: llmtest.New(), dir: b.tempDir()}
	b.later(l.Close)
	l.Forget()
	l.env = append(l.Env(), "AICHAT_CONFIG_DIR="+l.dir, "LLM_USER_PATH="+l.dir)
	l.write("config.yaml", fmt.Sprintf("model: mock:m\nstream: false\nclients:\n- {type: openai-compatible, name: mock, api_base: %q, api_key: %s, models: [{name: m}]}\n", l.URL, llmtest.Key))
	l.write("extra-openai-models.yaml", fmt.Sprintf("- {model_id: m, model_name: m, api_base: %q, headers: {Authorization: Bearer %s}}\n", l.URL, llmtest.Key))

	l.onePrompt()
	l.pacing("5 a second", llmtest.Capacity{PerSecond: 5, Latency: 200 * time.Millisecond})
	l.pacing("60 a second at 0.5 s", llmtest.Capacity{PerSecond: 60, Latency: 500 * time.Millisecond, RetryAfter: true})
	l.pacing("500 a second", llmtest.Capacity{PerSecond: 500, Latency: 100 * time.Millisecond, RateHeaders: true})
	l.pacing("4 at a time", llmtest.Capacity{AtOnce: 4, Latency: 200 * time.Millisecond})
	l.pacing("20 a second with no burst", llmtest.Capacity{PerSecond: 20, Burst: 1, Latency: 100 * time.Millisecond})
	l.duplicates()
	l.millionRows()
}

func (l llmBench) write(name, content string) {
	check(os.WriteFile(filepath.Join(l.dir, name), []byte(content), 0o666))
}

func (l llmBench) writeRows(n int) {
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, "Review %d: it arrived on time and works as described\n", i+1)
	}
	l.write("rows.txt", rows.String())
}

func (l llmBench) command(want string, argv ...string) command {
	return command{argv: argv, dir: l.dir, env: l.env, want: want}
}

func (l llmBench) onePrompt() {
	const answer = "echo: Hello"
	ours := l.command(answer, "llm_api", "--prompt", "Hello")
	curl := l.command(answer, "curl", "-s", l.URL+"/chat/completions", "--json", `{"model":"m","messages":[{"role":"user","content":"Hello"}]}`)
	race("One prompt", 100, ours, rival{curl, 2}, rival{l.command(answer, "aichat", "Hello"), 0})
	race("One prompt", 5, ours, rival{l.command(answer, "llm", "--no-log", "-m", "m", "Hello"), 0})
}

// pacing gives each program 20 seconds' worth of rows. The peers get 20 seconds for as many as they can do.
func (l llmBench) pacing(name string, capacity llmtest.Capacity) {
	const seconds = 20
	perSecond := capacity.PerSecond
	if capacity.AtOnce > 0 {
		perSecond = float64(capacity.AtOnce) / capacity.Latency.Seconds()
	}
	rows := int(perSecond * seconds)
	l.writeRows(rows)
	measure := func(argv ...string) (outcome, int) {
		l.SetCapacity(capacity)
		result := l.command("", argv...).run()
		return result, strings.Count(result.stdout, "echo: ")
	}

	result, answered := measure("llm_api", "batch", "rows.txt", "--prompt", "{{text}}")
	used, lost, stats := float64(answered)/result.wall.Seconds()/perSecond, rows-answered, l.Stats()
	refused := float64(stats.Refused) / float64(stats.Served+stats.Refused)
	figure("Batch, "+name, fmt.Sprintf("%.0f%% of capacity, %.1f%% refused, %d rows lost", 100*used, 100*refused, lost),
		goal("≥ 90%, < 10%, none", used >= 0.9 && refused < 0.1 && lost == 0))

	for _, peer := range [][2]string{{"-P8 aichat", "aichat"}, {"-P64 aichat", "aichat"}, {"-P8 llm", "llm --no-log -m m"}} {
		// Only a row that fails counts as lost, not one that the time limit cuts off.
		result, answered := measure("sh", "-c", fmt.Sprintf(`timeout %d xargs -a rows.txt -d '\n' -n1 %s sh -c '%s "$0" || echo LOST'; true`,
			seconds, strings.Fields(peer[0])[0], peer[1]))
		figure("`xargs "+peer[0]+"`, "+name,
			fmt.Sprintf("%d of %d rows answered in %.0f s, %d lost", answered, rows, result.wall.Seconds(), strings.Count(result.stdout, "LOST")), "")
	}
}

func (l llmBench) duplicates() {
	const rows, distinct = 100_000, 100
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "Review %d\n", i%distinct)
	}
	l.write("rows.txt", text.String())
	l.SetCapacity(llmtest.Capacity{})
	result := l.command("echo: ", "llm_api", "batch", "rows.txt", "--prompt", "{{text}}").run()
	served := l.Stats().Served
	figure("100,000 rows with 100 different prompts", fmt.Sprintf("%d requests, %.1f s", served, result.wall.Seconds()), goal("100", served == distinct))
}

func (l llmBench) millionRows() {
	const rows, limitMB = 1_000_000, 100
	l.SetCapacity(llmtest.Capacity{})
	l.writeRows(rows)
	job := l.command("", "llm_api", "batch", "rows.txt", "--prompt", "{{text}}", "--output", "out.jsonl")
	for _, what := range []string{"One million rows, instant provider", "The same again, all answered"} {
		start := time.Now()
		peak := job.peakMB()
		took := time.Since(start)
		if served := l.Stats().Served; served != rows {
			check(fmt.Errorf("%d requests for %d rows", served, rows))
		}
		figure(what, fmt.Sprintf("%.0f MB, %.0f rows a second", peak, rows/took.Seconds()), goal(fmt.Sprintf("< %d MB", limitMB), peak < limitMB))
	}
}
