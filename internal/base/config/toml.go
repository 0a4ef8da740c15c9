package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// ProjectConfig is .devinify/config.toml, which is committed. `devinify init` writes its choices there.
type ProjectConfig struct {
	Hosts        []string `toml:"hosts"`
	LessonsFile  string   `toml:"lessons_file"`
	PlanFile     string   `toml:"plan_file"`
	LocalPlan    bool     `toml:"local_plan"`
	NoHooks      bool     `toml:"no_hooks"`
	MCP          bool     `toml:"mcp"`
	GuardHook    bool     `toml:"guard_hook"`
	AutoApprove  bool     `toml:"auto_approve"` // the guard's allow skips the host's prompt; implies GuardHook
	Skills       bool     `toml:"skills"`
	Devcontainer bool     `toml:"devcontainer"`
	Planner      bool     `toml:"planner"`

	// Guard is as written. Project.GuardRules gives the rules that count.
	Guard GuardRules `toml:"guard"`
}

// UserConfig is config.toml in the user's own configuration folder.
type UserConfig struct {
	Guard  GuardRules       `toml:"guard"`
	Prices map[string]Price `toml:"prices"` // by model name
}

// GuardRules is the [guard] table.
type GuardRules struct {
	Allow []string `toml:"allow"`
	Deny  []string `toml:"deny"`
	Judge bool     `toml:"judge"` // a model judges what no rule covers
}

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64  `toml:"input"`
	Output float64  `toml:"output"`
	Cached *float64 `toml:"cached"` // input read from the provider's cache; nil is the same as Input
}

// ConfigPath is where the project's config.toml lives.
func (p *Project) ConfigPath() string { return p.StatePath("config.toml") }

// Config reads the project's config.toml. A missing file is an empty one.
func (p *Project) Config() (ProjectConfig, error) { return readTOML[ProjectConfig](p.ConfigPath()) }

// User reads the user's config.toml. A missing file, or a missing home, is an empty one.
func User() (UserConfig, error) {
	path, err := UserPath("config.toml")
	if err != nil {
		return UserConfig{}, nil
	}
	return readTOML[UserConfig](path)
}

// GuardRules merges the user's rules with the project's. What would loosen the
// guard is held back from the project until it is trusted, and returned as withheld.
func (p *Project) GuardRules() (rules, withheld GuardRules, err error) {
	user, err := User()
	if err != nil {
		return rules, withheld, err
	}
	project, err := p.Config()
	if err != nil {
		return rules, withheld, err
	}
	rules = user.Guard
	rules.Deny = append(rules.Deny, project.Guard.Deny...)
	if !project.Guard.grant(p.ConfigPath()).given() {
		return rules, GuardRules{Allow: project.Guard.Allow, Judge: project.Guard.Judge}, nil
	}
	rules.Allow = append(rules.Allow, project.Guard.Allow...)
	rules.Judge = rules.Judge || project.Guard.Judge
	return rules, withheld, nil
}

func (r GuardRules) grant(path string) Grant {
	grant := Grant{File: path}
	for _, rule := range r.Allow {
		grant.Settings = append(grant.Settings, fmt.Sprintf("guard.allow = %q", rule))
	}
	if r.Judge {
		grant.Settings = append(grant.Settings, "guard.judge = true")
	}
	slices.Sort(grant.Settings)
	return grant
}

// readTOML refuses unknown names, since a misspelt deny rule would otherwise be dropped in silence.
func readTOML[T any](path string) (T, error) {
	var parsed T
	text, err := readSettings(path)
	if err != nil || len(text) == 0 {
		return parsed, err
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&parsed)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return parsed, fmt.Errorf("%s, line %d: unknown setting %q: fix its name, or upgrade devinify",
			path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		return parsed, fmt.Errorf("%s, line %d: %w", path, line, err)
	}
	if err != nil {
		return parsed, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}
