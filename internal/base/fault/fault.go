// Package fault sorts errors into the kinds that a caller can act on, and
// gives each kind its exit code. A kind survives wrapping with %w.
package fault

import (
	"errors"
	"fmt"
)

// The exit codes that every command shares.
const (
	CodeFailed  = 1 // failed, wholly or in part
	CodeUsage   = 2 // wrong usage
	CodeRefused = 3 // the other side refused us
)

type coded struct {
	error
	code int
}

func (c coded) Unwrap() error { return c.error }

// Usage is an error in how a command was called.
func Usage(format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), CodeUsage}
}

// Refused is an error for a CAPTCHA, a block or a spent quota.
func Refused(format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), CodeRefused}
}

// Exit ends a command with this code and no message, because the cause has
// been printed already or belongs to a child process.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Code is the exit code for err: 0 for nil, CodeFailed for an error of no kind.
func Code(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[Exit](err); ok {
		return int(exit)
	}
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	return CodeFailed
}
