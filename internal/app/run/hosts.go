package run

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/model/cursoragent"
)

const ownAgent = "devinify"

// A driver says how a host works unattended, with the prompt on stdin and its events on stdout.
type driver struct {
	name string
	args []string
	env  []string

	reportsCost bool
	costFlag    string // with which it stops by itself

	statuses map[int]int // the HTTP status that an exit code stands for

	program string
	unset   string     // a variable
	host    *host.Host // nil if it takes no hooks
}

var drivers = []driver{
	{
		// With these permissions no command runs unless our hook allows it.
		name: "claude", reportsCost: true, costFlag: "--max-budget-usd",
		args: strings.Fields("-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools WebFetch,WebSearch"),
	},
	// Our sandbox does not start inside Codex's, which would show commands the home folder and the keys.
	{name: "codex", args: strings.Fields("exec --json --sandbox danger-full-access --dangerously-bypass-hook-trust -c approval_policy=never")},
	{name: host.Cursor, args: strings.Fields("-p --output-format stream-json --trust --force")},
	{
		name: "gemini", args: strings.Fields("--output-format stream-json --yolo"), env: []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		statuses: map[int]int{41: http.StatusUnauthorized, 145: http.StatusUnauthorized, 173: http.StatusTooManyRequests},
	},
	{
		// Its formatters and language servers are the project's own programs, and would not be confined.
		name: "opencode", reportsCost: true, args: strings.Fields("run --format json"),
		env: []string{`OPENCODE_CONFIG_CONTENT={"formatter":false,"lsp":false,"experimental":{"continue_loop_on_deny":true}}`},
	},
	{name: "copilot", args: strings.Fields("--output-format json --no-ask-user"), env: []string{"COPILOT_ALLOW_ALL=true"}},
	{name: ownAgent, args: []string{"agent", "-"}},
}

// Hosts names those that can do a run.
func Hosts() []string {
	var names []string
	for _, d := range drivers {
		names = append(names, d.name)
	}
	return names
}

// findDriver returns the chosen host. With no choice it is the first of the project's hosts that is installed, or else of all.
func findDriver(project *config.Project, agent Agent) (driver, error) {
	if agent.Command != "" {
		return driver{}, nil
	}
	if agent.Host != "" {
		return installed(project, strings.ToLower(agent.Host))
	}
	cfg, _ := project.Config()
	for _, name := range append(cfg.Hosts, Hosts()...) {
		if d, err := installed(project, name); err == nil && name != ownAgent {
			return d, nil
		}
	}
	return driver{}, fmt.Errorf("no host's command-line program is installed: install one of %s, "+
		"or give --host %s to use an API key", strings.Join(Hosts()[:len(drivers)-1], ", "), ownAgent)
}

func installed(project *config.Project, name string) (d driver, err error) {
	at := slices.IndexFunc(drivers, func(d driver) bool { return d.name == name })
	if at < 0 {
		return d, fault.Usage("%q cannot do a run: choose from %s, or give --command", name, strings.Join(Hosts(), ", "))
	}
	d = drivers[at]
	switch name {
	case ownAgent:
		d.program, err = os.Executable()
		return d, err
	case host.Cursor:
		d.program, err = cursoragent.FindProgram(project)
	default:
		if d.program, err = exec.LookPath(name); err != nil {
			err = fmt.Errorf("%s is not installed, or not on PATH", name)
		}
	}
	if err != nil {
		return d, err
	}
	h, err := host.Named(name)
	d.host = &h
	return d, err
}

// This would have Claude Code bill an API account, and not the subscription.
const claudeKey = "ANTHROPIC_API_KEY"

var codexHooksOff = plain.Pattern(`(?m)^hooks .*false$`)

// inspectHost asks a host about the settings that a run depends on.
func (r *runner) inspectHost(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	switch {
	case r.Host == "claude" && os.Getenv(claudeKey) != "":
		isLoggedIn := proc.Command(ctx, r.driver.program, "auth", "status")
		isLoggedIn.Env = without(claudeKey)
		if proc.Run(isLoggedIn) == nil {
			r.driver.unset = claudeKey
		}
	case r.Host == "codex":
		// It reports a command only once that runs, which is too late to stop it.
		if features, _ := proc.Command(ctx, r.driver.program, "features", "list").Output(); codexHooksOff().Match(features) {
			return r.noHooks()
		}
	}
	return nil
}

// without returns our environment, less some variables.
func without(names ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
