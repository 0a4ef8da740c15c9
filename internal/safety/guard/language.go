package guard

import (
	"errors"
	"slices"
	"strings"
)

// Shell is the language of a command line. A pointer to one can be a flag's value.
type Shell int

// The zero Shell is Bash, which also stands for sh and zsh.
const (
	Bash Shell = iota
	PowerShell
	Cmd
)

var shellNames = [...]string{Bash: "bash", PowerShell: "powershell", Cmd: "cmd"}

func (s Shell) String() string { return shellNames[s] }

// Set reads a shell's name.
func (s *Shell) Set(name string) error {
	i := slices.Index(shellNames[:], strings.ToLower(name))
	if i < 0 {
		return errors.New("it must be one of " + strings.Join(shellNames[:], ", "))
	}
	*s = Shell(i)
	return nil
}

// Type names the value in a flag's help.
func (*Shell) Type() string { return "name" }

// Line makes a command line of arguments. One argument is a line already; several are the words of one command.
// What a shell would not have passed on bare, such as | or *, was quoted in order to be judged as syntax.
func Line(args []string, shell Shell) string {
	if len(args) == 1 {
		return args[0]
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"#") || shell == Bash && strings.Contains(arg, `\`) {
			words[i] = shell.quote(arg)
		}
	}
	return strings.Join(words, " ")
}

func (s Shell) quote(word string) string {
	switch s {
	case PowerShell:
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	case Cmd:
		return `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
	default:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
}
