//go:build !linux

package sandbox

import "context"

// Elsewhere each command has a sandbox of its own.
func (*Sandbox) startShared(context.Context, Spec) (end func(), err error) { return func() {}, nil }
