package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
)

// What ordinary build tools need on macOS. All else is denied, and with it the
// services that would start a program outside, or open the keychain.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read file-read* file-map-executable)
(allow signal process-info* (target same-sandbox))
(allow file-write* file-ioctl (literal "/dev/null") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write-data file-ioctl (regex #"^/dev/tty"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.FSEvents") (global-name "com.apple.PowerManagement.control"))
`

// macOS has no private loopback, so a test's own server can be had only together with the machine's.
const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd") (global-name "com.apple.ocspd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltArguments turns a jail into the arguments of sandbox-exec. The last
// rule that matches wins. Paths are passed as parameters, so none needs quoting.
func seatbeltArguments(j *jail, userTemp string) []string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	mktemp := filepath.Join(userTemp, "tmp.")
	args := []string{"-D", "TEMP=" + j.state("tmp")}
	for i, r := range j.ordered() {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.path))
		below, itself := fmt.Sprintf(`(subpath (param "P%d"))`, i), fmt.Sprintf(`(literal (param "P%d"))`, i)
		reads, writes := "deny", "deny"
		// A file cannot be shown with other content, so it is shown only if nothing was taken out.
		if j.visible(r.path) || r.access == rewritten && r.showsWhole() {
			reads = "allow"
		}
		if r.access == writable {
			writes = "allow"
		}
		fmt.Fprintf(&profile, "(%s file-read-data %s)\n(%s file-write* %[2]s)\n", reads, below, writes)
		if r.access == writable {
			fmt.Fprintf(&profile, "(deny file-write-unlink %s)\n", itself)
		}
	}
	profile.WriteString(`(allow file-read-data file-write* network-bind network-inbound network-outbound (subpath (param "TEMP")))` + "\n")
	if !strings.HasPrefix(j.Root, mktemp) { // else this would undo the project's own rules
		args = append(args, allowMktemp(&profile, mktemp)...)
	}
	profile.WriteString(seatbeltLoopback)
	if j.Network {
		profile.WriteString(seatbeltNetwork)
	}
	return append(args, "-p", profile.String())
}

// allowMktemp serves the system's mktemp, which ignores TMPDIR. What it made earlier stays out of reach.
func allowMktemp(profile *strings.Builder, prefix string) (args []string) {
	profile.WriteString(`(allow file-read-data file-write* (prefix (param "MKTEMP")))` + "\n")
	earlier, _ := filepath.Glob(prefix + "*")
	for i, path := range earlier {
		args = append(args, "-D", fmt.Sprintf("T%d=%s", i, path))
		fmt.Fprintf(profile, `(deny file-read-data file-write* (subpath (param "T%d")))`+"\n", i)
	}
	return append(args, "-D", "MKTEMP="+prefix)
}

// showsWhole also holds for .git/config, without which git cannot work.
func (r rule) showsWhole() bool {
	content, err := readSettings(r.path)
	isWhole := err == nil && string(content) == string(r.content)
	return isWhole || strings.HasSuffix(r.path, "/.git/config") || strings.HasSuffix(r.path, "/.gitconfig")
}
