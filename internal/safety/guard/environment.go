package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/devinify/devinify/internal/base/config"
)

// Get is for package expand. A variable that the line did not set is unknown, but for a few that every shell agrees on.
func (x *expander) Get(name string) expand.Variable {
	if value, ok := x.scope.vars[name]; ok {
		return value
	}
	arguments, known := x.scope.vars["@"]
	known = known && arguments.Kind == expand.Indexed
	switch name {
	case "IFS":
		return expand.Variable{}
	case "PWD":
		return text(x.scope.dirs[0])
	case "HOME":
		return text(cmp.Or(x.paths.Home, unknown))
	case "TMPDIR":
		return text(os.TempDir())
	case "PATH", "USER", "SHELL":
		return text(cmp.Or(os.Getenv(name), unknown))
	case "?", "$", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "PIPESTATUS":
		return text(someWord)
	case "!":
		return text(ownJob)
	case "*":
		return x.Get("@")
	}
	if n, err := strconv.Atoi(name); err == nil && known && n > 0 && !slices.ContainsFunc(arguments.List, isUnknown) {
		if n > len(arguments.List) {
			return expand.Variable{}
		}
		return text(arguments.List[n-1])
	}
	if user, ok := strings.CutPrefix(name, "HOME "); ok {
		return text(homeOf(user, x.paths.Home))
	}
	if isSecretVariable(name) {
		return text(secret)
	}
	return text(unknown)
}

func homeOf(user, ownHome string) string {
	switch {
	case user == "root":
		return "/root"
	case user == filepath.Base(ownHome):
		return ownHome
	case strings.ContainsAny(user, "+-") || isNumber(user):
		return unknown
	}
	return "/home/" + user
}

func isSecretVariable(name string) bool {
	return config.IsSecretName(name) && name == strings.ToUpper(name) || name == "DATABASE_URL"
}

// Set is for package expand.
func (x *expander) Set(name string, value expand.Variable) error {
	x.scope = x.assign(x.scope, name, value, false)
	return nil
}

// Each is for package expand, which needs it only for expansions that the guard refuses.
func (*expander) Each(func(string, expand.Variable) bool) {}
