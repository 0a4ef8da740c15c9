package scaffold

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/devinify/devinify/internal/base/config"
)

const (
	configFile   = config.StateDirName + "/config.toml"
	configHeader = "# The choices of `devinify init`. Commit this file; a bare `devinify init` applies it.\n"
)

// setting is a top-level line of config.toml. An empty value is the default, and needs no line.
type setting struct{ key, value string }

func settingsOf(c config.ProjectConfig) []setting {
	text := func(value string) string {
		if value == "" {
			return ""
		}
		return strconv.Quote(value)
	}
	flag := func(on bool) string {
		if !on {
			return ""
		}
		return "true"
	}
	hosts := ""
	if len(c.Hosts) > 0 {
		hosts = `["` + strings.Join(c.Hosts, `", "`) + `"]`
	}
	return []setting{
		{"hosts", hosts},
		{"lessons_file", text(c.LessonsFile)},
		{"plan_file", text(c.PlanFile)},
		{"local_plan", flag(c.LocalPlan)},
		{"no_hooks", flag(c.NoHooks)},
		{"mcp", flag(c.MCP)},
		{"guard_hook", flag(c.GuardHook)},
		{"auto_approve", flag(c.AutoApprove)},
		{"skills", flag(c.Skills)},
		{"devcontainer", flag(c.Devcontainer)},
		{"planner", flag(c.Planner)},
	}
}

// rememberChoices edits config.toml as text, so that the user's comments and tables stay.
func (d *draft) rememberChoices(choices config.ProjectConfig) error {
	f, err := d.open(configFile)
	if err != nil || f.restored {
		return err
	}
	body := strings.TrimPrefix(f.text, byteOrderMark)
	mark := f.text[:len(f.text)-len(body)]
	var stored config.ProjectConfig
	if err := toml.Unmarshal([]byte(body), &stored); err != nil {
		return fmt.Errorf("%s: %w", configFile, tomlError(err))
	}
	old, wanted := settingsOf(stored), settingsOf(choices)
	if slices.Equal(old, wanted) {
		return nil
	}
	if !f.exists {
		body = configHeader
	}
	for i, s := range wanted {
		if s != old[i] {
			body = setTopLevel(body, s)
		}
	}
	if start, end, found := findLines(body, configHeader); found && len(choices.Hosts) == 0 {
		body = cutPart(body, start, end)
	}
	f.shrink(mark + body)
	return nil
}

// setTopLevel replaces, adds or removes one key ahead of the first table of a valid TOML text.
func setTopLevel(text string, s setting) string {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	line := s.key + " = " + s.value
	at := 0
	if strings.HasPrefix(text, inStyleOf(text, configHeader)) {
		at = endOfLine(text, 0)
	}
	for parser.NextExpression() && parser.Expression().Kind == unstable.KeyValue {
		node := parser.Expression()
		start, end := int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length)
		at = endOfLine(text, end)
		if key := node.Key(); !key.Next() || string(key.Node().Data) != s.key {
			continue
		}
		if s.value != "" {
			return text[:start] + line + text[end:]
		}
		if strings.TrimSpace(text[end:at]) == "" {
			end = at
		}
		return text[:start] + strings.TrimLeft(text[end:], " \t")
	}
	if at > 0 && text[at-1] != '\n' {
		return text + newline(text) + line
	}
	return text[:at] + line + newline(text) + text[at:]
}

func endOfLine(text string, from int) int {
	if i := strings.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(text)
}

func tomlError(err error) error {
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}
