package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/safety/sandbox"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
	"github.com/devinify/devinify/internal/web/browser"
)

func (c *checkup) tools(ctx context.Context) {
	c.topic = "Tools"
	for _, name := range binaries.Names {
		path, err := exec.LookPath(name)
		switch {
		case err != nil:
			c.found(Problem, name+" is not on PATH", missingToolFix(name))
		case !binaries.Ours(path):
			c.found(Problem, fmt.Sprintf("%s is another program, %s", name, path),
				"Remove it, or run `devinify init --bin-dir DIR` with a folder that is earlier on PATH")
		default:
			c.toolVersion(ctx, name, path)
		}
	}
	c.shell()
}

func (c *checkup) shell() {
	shell := proc.FindShell()
	path, err := exec.LookPath(shell.Path)
	switch {
	case err != nil:
		c.found(Problem, "no shell can run a plan's checks: "+shell.Path+" is not on PATH",
			"Install bash; on Windows, Git for Windows has it")
	case shell.PowerShell:
		c.found(Warning, "checks run in PowerShell, "+path, "Install Git for Windows, so that checks written for bash run too")
	default:
		c.okf("checks run in %s", path)
	}
}

func missingToolFix(name string) string {
	if dir, err := binaries.HomeDir(); err == nil {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && binaries.Ours(path) {
			return binaries.PathFix(dir)
		}
	}
	return "Run `devinify init`"
}

func (c *checkup) toolVersion(ctx context.Context, name, path string) {
	switch version := binaries.Version(ctx, path); version {
	case c.options.Version:
		c.okf("%s %s, %s", name, version, path)
	case "":
		c.found(Problem, path+" does not run", "Delete it, and run `devinify init`")
	default:
		c.found(Warning, fmt.Sprintf("%s is version %s, and this devinify is %s", path, version, c.options.Version),
			fmt.Sprintf("Run the newer devinify's `init --bin-dir %q`", filepath.Dir(path)))
	}
}

func (c *checkup) browser(context.Context) {
	c.topic = "Browser"
	setup, err := browser.Find(c.project)
	if !c.failed(Problem, err) && !c.failed(Warning, setup.Missing()) {
		c.okf("%s, driven through %s", setup.Browser, setup.Node)
	}
}

func (c *checkup) sandbox(ctx context.Context) {
	c.topic = "Sandbox"
	if _, err := sandbox.Open(ctx, c.project); !c.failed(Warning, err) {
		c.okf("`devinify sandbox` can confine a command")
	}
}

func (c *checkup) keys(ctx context.Context) {
	c.topic = "Keys"
	keys, err := llm.Keys(c.project)
	if c.failed(Problem, err) {
		return
	}
	for _, key := range keys {
		c.okf("%s is set in %s", key.Name, cmp.Or(key.File, "the environment"))
	}
	if len(keys) == 0 {
		c.found(Warning, "no provider's key is set, so llm_api can reach only a local model",
			"Copy .env.example to .env, and fill in one key")
	} else {
		c.failed(Warning, c.providerSettings(ctx))
	}
	grants, _ := c.project.Untrusted()
	for _, grant := range grants {
		c.found(Warning, grant.File+" has settings that do not count until you trust them",
			"Read them, then run `devinify trust` in a terminal")
	}
	if _, inGit := c.project.GitRoot(); inGit {
		c.ignored(ctx, ".env", true)
		c.ignored(ctx, ".env.local", false)
	}
}

// providerSettings says what keeps the chosen provider from being asked, such as a URL that waits for trust.
func (c *checkup) providerSettings(ctx context.Context) error {
	// With a context that has ended, Open reads the settings and asks no server.
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := llm.Open(ctx, c.project, llm.Options{}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// ignored checks that git leaves a file of keys alone. One that does not exist yet is checked only if always is set.
func (c *checkup) ignored(ctx context.Context, name string, always bool) {
	info, err := os.Stat(filepath.Join(c.project.Root, name))
	status := Problem
	if err != nil || info.IsDir() {
		if !always {
			return
		}
		status = Warning
	}
	git := func(args ...string) error { return c.project.Git(ctx, args...).Run() }
	err = git("check-ignore", "--quiet", "--", name)
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		c.okf("git ignores %s", name)
	case !ran || exit.ExitCode() != 1:
		c.found(Warning, fmt.Sprintf("git cannot say whether it ignores %s: %v", name, err), "Run `git status` to see why")
	case git("ls-files", "--error-unmatch", "--", name) == nil:
		c.trackedSettings(name)
	default:
		c.found(status, "git does not ignore "+name+", so keys there could be committed",
			"Run `devinify init`, or add the line `"+name+"` to .gitignore")
	}
}

// trackedSettings allows for projects that commit harmless defaults.
func (c *checkup) trackedSettings(name string) {
	for _, secret := range c.project.Secrets() {
		if secret.File == filepath.Join(c.project.Root, name) {
			c.found(Problem, fmt.Sprintf("git tracks %s, which holds %s", name, secret.Name),
				fmt.Sprintf("Run `git rm --cached %s`, add it to .gitignore, and replace any key that was pushed", name))
			return
		}
	}
	c.found(Warning, "git tracks "+name, "Keep keys out of it: put them in the environment, or in an ignored .env.local")
}
