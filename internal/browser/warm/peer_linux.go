package warm

import (
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"
)

// socketID is the kernel's inet_diag_sockid: see sock_diag(7).
type socketID struct {
	SourcePort, DestinationPort [2]byte
	Source, Destination         [16]byte
	Interface                   uint32
	Cookie                      uint64
}

type socketQuery struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                uint16
	States           uint32
	ID               socketID
}

type socketAnswer struct {
	Header unix.NlMsghdr
	_      [4]byte
	ID     socketID
	_      [3]uint32
	User   uint32
}

// fromAnotherUser asks the kernel who owns the far end of an IPv4 loopback
// connection. It is false if the kernel does not say, as some sandboxes' do not.
func fromAnotherUser(conn net.Conn, user int) bool {
	far, near := conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr)
	query := socketQuery{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: ^uint32(0), ID: socketID{Cookie: ^uint64(0)}}
	query.Header = unix.NlMsghdr{Len: uint32(binary.Size(query)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	binary.BigEndian.PutUint16(query.ID.SourcePort[:], uint16(far.Port))
	binary.BigEndian.PutUint16(query.ID.DestinationPort[:], uint16(near.Port))
	copy(query.ID.Source[:], far.IP.To4())
	copy(query.ID.Destination[:], near.IP.To4())

	kernel, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(kernel) }()
	request, _ := binary.Append(nil, binary.NativeEndian, query)
	_, _ = unix.Write(kernel, request)
	reply := make([]byte, 1024)
	_, _ = unix.Read(kernel, reply)
	var answer socketAnswer
	_, _ = binary.Decode(reply, binary.NativeEndian, &answer)
	return answer.Header.Type == unix.SOCK_DIAG_BY_FAMILY && int(answer.User) != user
}
