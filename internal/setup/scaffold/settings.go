package scaffold

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/devinify/devinify/internal/base/config"
)

const (
	configFile   = config.StateDirName + "/config.toml"
	configHeader = "# The choices of `devinify init`. Commit this file; a bare `devinify init` applies it.\n"
)

// setting is a top-level line of config.toml. An empty value is the default, and needs no line.
type setting struct{ key, value string }

// switches are the choices that are on or off, by their names in config.toml.
func switches(c *config.ProjectConfig) map[string]*bool {
	return map[string]*bool{
		"local_plan": &c.LocalPlan, "no_hooks": &c.NoHooks, "mcp": &c.MCP, "guard_hook": &c.GuardHook,
		"auto_approve": &c.AutoApprove, "skills": &c.Skills, "devcontainer": &c.Devcontainer, "planner": &c.Planner,
	}
}

func settingsOf(c config.ProjectConfig) []setting {
	var settings []setting
	add := func(key string, isSet bool, value string) {
		if !isSet {
			value = ""
		}
		settings = append(settings, setting{key, value})
	}
	add("hosts", len(c.Hosts) > 0, `["`+strings.Join(c.Hosts, `", "`)+`"]`)
	add("lessons_file", c.LessonsFile != "", strconv.Quote(c.LessonsFile))
	add("plan_file", c.PlanFile != "", strconv.Quote(c.PlanFile))
	for _, key := range slices.Sorted(maps.Keys(switches(&c))) {
		add(key, *switches(&c)[key], "true")
	}
	return settings
}

// writeSettings edits config.toml as text, so that the user's comments and tables stay.
func (d *draft) writeSettings() {
	f := d.need(configFile)
	old, wanted := settingsOf(d.stored), settingsOf(d.ProjectConfig)
	if slices.Equal(old, wanted) {
		return
	}
	body := strings.TrimPrefix(f.text, byteOrderMark)
	mark := strings.TrimSuffix(f.text, body)
	if !f.exists {
		body = configHeader
	}
	for i, s := range wanted {
		if s != old[i] {
			body = setTopLevel(body, s)
		}
	}
	if start, end, found := findLines(body, configHeader); found && len(d.Hosts) == 0 {
		body = cutPart(body, start, end)
	}
	f.shrink(mark + body)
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
