package sandbox

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// syscallFilter shuts the ways out that namespaces leave open: the kernel's
// keyrings, sockets to a virtual machine's host, and io_uring, which could make
// those. It returns nothing on a processor whose calls it does not know.
func syscallFilter(noUnixSockets bool) []byte {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil
	}
	// Offsets in the kernel's seccomp_data, and the bit that marks the x32 calls.
	const number, architecture, firstArgument, x32 = 0, 4, 16, 0x40000000
	var program []unix.SockFilter
	load := func(offset uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	answer := func(action uint32) { program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: action}) }
	answerIf := func(test uint16, value, action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: 1})
		answer(action)
	}
	answerUnless := func(value, action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: 1})
		answer(action)
	}
	const missing, refused = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS), unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)

	load(architecture)
	answerUnless(arch, missing)
	load(number)
	answerIf(unix.BPF_JGE, x32, missing)
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		answerIf(unix.BPF_JEQ, call, missing)
	}
	answerUnless(unix.SYS_SOCKET, unix.SECCOMP_RET_ALLOW)
	load(firstArgument)
	answerIf(unix.BPF_JEQ, unix.AF_VSOCK, refused)
	if noUnixSockets {
		answerIf(unix.BPF_JEQ, unix.AF_UNIX, refused)
	}
	answer(unix.SECCOMP_RET_ALLOW)
	encoded, _ := binary.Append(nil, binary.NativeEndian, program)
	return encoded
}
