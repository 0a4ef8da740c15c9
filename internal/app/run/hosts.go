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

	// key is a variable that would have it bill an API account, and not the
	// subscription. It is unset if the host is logged in, as loggedIn tests.
	key      string
	loggedIn []string

	program string
	unset   []string
	host    *host.Host // nil if it takes no hooks
}

var drivers = []driver{
	{
		// With these permissions no command runs unless our hook allows it.
		name: "claude", reportsCost: true, costFlag: "--max-budget-usd",
		args: strings.Fields("-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools WebFetch,WebSearch"),
		key:  "ANTHROPIC_API_KEY", loggedIn: []string{"auth", "status"},
	},
	// Our sandbox does not start inside Codex's, which would show commands the home folder and the keys.
	{name: "codex", args: strings.Fields("exec --json --sandbox danger-full-access --dangerously-bypass-hook-trust")},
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
func findDriver(ctx context.Context, project *config.Project, agent Agent) (driver, error) {
	if agent.Command != "" {
		return driver{}, nil
	}
	if agent.Host != "" {
		return installed(ctx, project, strings.ToLower(agent.Host))
	}
	cfg, _ := project.Config()
	for _, name := range append(cfg.Hosts, Hosts()...) {
		if d, err := installed(ctx, project, name); err == nil && name != ownAgent {
			return d, nil
		}
	}
	return driver{}, fmt.Errorf("no host's command-line program is installed: install one of %s, "+
		"or give --host %s to use an API key", strings.Join(Hosts()[:len(drivers)-1], ", "), ownAgent)
}

func installed(ctx context.Context, project *config.Project, name string) (d driver, err error) {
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
	if os.Getenv(d.key) != "" && d.isLoggedIn(ctx) {
		d.unset = []string{d.key}
	}
	return d, err
}

func (d driver) isLoggedIn(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := proc.Command(ctx, d.program, d.loggedIn...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, d.key+"=") })
	return proc.Run(cmd) == nil
}
