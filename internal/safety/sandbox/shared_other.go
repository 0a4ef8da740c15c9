//go:build !linux

package sandbox

import "context"

// Share does nothing here, so each command has a sandbox of its own.
func (*Sandbox) Share(context.Context) (stop func() error, err error) {
	return func() error { return nil }, nil
}
