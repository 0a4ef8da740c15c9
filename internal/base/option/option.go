// Package option lets a message name an option as its reader would write it.
//
// One capability is called through several doors. On the command line an
// option is a flag, such as --max-chars; in a tool it is an argument, such as
// max_chars, or the tool may lack it. The door travels in the context, so a
// message is right when it is made and is never edited afterwards.
package option

import (
	"context"
	"fmt"
)

// Name is an option, named as its flag is, without the leading dashes.
type Name string

type argumentsKey struct{}

// WithArguments returns the context for a call to a tool, given the argument that stands for each of its options.
func WithArguments(ctx context.Context, arguments map[Name]string) context.Context {
	return context.WithValue(ctx, argumentsKey{}, arguments)
}

// Arguments returns what WithArguments was given, or nil on the command line.
func Arguments(ctx context.Context) map[Name]string {
	arguments, _ := ctx.Value(argumentsKey{}).(map[Name]string)
	return arguments
}

// InTool reports whether the caller used a tool, and so cannot follow advice to run a command.
func InTool(ctx context.Context) bool { return Arguments(ctx) != nil }

// Spell returns the option as the caller writes it. One that the caller's tool lacks is spelled as a flag.
func Spell(ctx context.Context, name Name) string {
	spelled, _ := lookup(ctx, name)
	return spelled
}

// Hint formats advice, in which each Name among args is spelled for the caller.
// It returns nothing if the caller's tool lacks one of them.
func Hint(ctx context.Context, format string, args ...any) string {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
		name, isName := arg.(Name)
		if !isName {
			continue
		}
		spelled, offered := lookup(ctx, name)
		if !offered {
			return ""
		}
		values[i] = spelled
	}
	return fmt.Sprintf(format, values...)
}

func lookup(ctx context.Context, name Name) (spelled string, offered bool) {
	if argument, ok := Arguments(ctx)[name]; ok {
		return argument, true
	}
	return "--" + string(name), !InTool(ctx)
}
