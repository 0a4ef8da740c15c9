//go:build !linux

package warm

import "net"

func fromAnotherUser(net.Conn, int) bool { return false }
