package cursoragent

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// Events are asked for whatever the caller's format: text mode is mute until the end, and cannot tell failure from success.
func printFlags() []string { return []string{"-p", "--output-format", "stream-json", "--trust"} }

// optionFlags are the flags for the model and force, unless the caller gave its own.
func (c invocation) optionFlags(given []string) []string {
	var flags []string
	if c.model != "" && !hasFlag(given, "--model") {
		flags = append(flags, "--model", c.model)
	}
	if c.force && !hasFlag(given, "-f", "--force", "--yolo") {
		flags = append(flags, "--force")
	}
	return flags
}

// Linux refuses one argument of 128 KiB.
const longestArgument = 100_000

// fitsArgument reports whether a prompt is safe as an argument. On Windows the
// CLI is a batch file, whose arguments a shell would read.
func fitsArgument(prompt string) bool {
	subcommands := []string{"login", "logout", "status", "whoami", "about", "models", "mcp", "update", "upgrade", "ls", "resume", "create-chat", "help"}
	return runtime.GOOS != "windows" && len(prompt) <= longestArgument &&
		!strings.ContainsRune(prompt, 0) && !slices.Contains(subcommands, prompt)
}

// checkExtraArgs refuses the flags that would undo what the call promises.
func checkExtraArgs(args []string, readOnly bool) error {
	// Allowed by name, so that a flag added to the CLI later cannot let a read-only call write.
	valued := []string{"-m", "--model", "--resume", "--workspace", "--add-dir", "--api-key", "-H", "--header"}
	switches := []string{"--continue", "--stream-partial-output", "--trust", "-p", "--print"}
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if name == "--" || name == "--output-format" {
			return fmt.Errorf("extra_args may not hold %s: use output_format, or cursor_agent_raw", name)
		}
		// A word that is no flag's value could be a subcommand, such as logout.
		isValue := i > 0 && slices.Contains(valued, args[i-1]) && !strings.HasPrefix(arg, "-")
		if readOnly && !isValue && !slices.Contains(valued, name) && !slices.Contains(switches, name) {
			return fmt.Errorf("this call is read-only, so extra_args may not hold %s", name)
		}
	}
	return nil
}

// modernFlags respells -m, which the CLI no longer accepts.
func modernFlags(args []string) []string {
	args = slices.Clone(args)
	if i := slices.Index(flagPart(args), "-m"); i >= 0 {
		args[i] = "--model"
	}
	return args
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(flagPart(args), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name) || name == "-m" && slices.Contains(names, "--model")
	})
}

func flagPart(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}
