package guard

import (
	"cmp"
	"context"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// A push is a `git push`, whose arguments may leave the remote and the branch to git's settings.
type push struct {
	*policy.Args
	dir    string
	branch string // the one that the line has checked out, if any
}

// git returns the words that a command of git's prints, which are none if it fails.
func (p push) git(args ...string) []string {
	output, _ := config.At(p.dir).Git(context.Background(), args...).Output()
	return strings.Fields(string(output))
}

// destinations returns `push REMOTE BRANCH` for each branch that the push would change.
func (p push) destinations() (all [][]string) {
	settings := map[string]string{}
	pairs := p.git("config", "--get-regexp", `^(push\.default|remote\..*(push|pushdefault)|branch\..*\.(remote|pushremote|merge))$`)
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		settings[pairs[0]] = pairs[1]
	}
	current := p.branch
	switch current {
	case "":
		current = strings.Join(p.git("branch", "--show-current"), "")
	case "-":
		current = strings.Join(p.git("rev-parse", "--abbrev-ref", "@{-1}"), "")
	}
	remote := cmp.Or(settings["branch."+current+".pushremote"], settings["remote.pushdefault"],
		settings["branch."+current+".remote"], "origin")
	refspecs := p.Words()
	if len(refspecs) > 0 {
		remote, refspecs = refspecs[0], refspecs[1:]
	}
	mode := settings["push.default"]
	switch {
	case len(refspecs) > 0:
	case p.HasFlag("--all") || p.HasFlag("--branches") || p.HasFlag("--mirror") || mode == "matching":
		refspecs = p.git("branch", "--format=%(refname:short)")
	case !p.HasFlag("--tags"):
		refspecs = []string{cmp.Or(settings["remote."+remote+".push"], current)}
	}
	for _, refspec := range refspecs {
		source, branch, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		switch {
		case branch != "":
		case source == "HEAD" || source == "@" || source == shell.SomeNumber: // the last is $(git branch --show-current)
			branch = current
		case mode == "upstream" || mode == "tracking":
			branch = cmp.Or(settings["branch."+source+".merge"], source)
		default:
			branch = source
		}
		all = append(all, []string{"push", remote, strings.TrimPrefix(branch, "refs/heads/")})
	}
	return all
}
