package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/secret"
)

// These name sockets and helpers outside, which programs would wait on or complain about.
const leadsOut = `SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS GIT_ASKPASS GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS DISPLAY
	WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR DOCKER_HOST TMUX STY WSL_INTEROP VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE`

// confinedVariable is set for a confined command. Anyone can set it, so isConfined wants more.
const confinedVariable = "DEVINIFY_CONFINED"

func (j *jail) setGit(key, value string) {
	j.gitSettings = append(j.gitSettings, [2]string{key, value})
}

// environment is this process's, less its credentials.
func (j *jail) environment() []string {
	dropped := strings.Fields(leadsOut)
	var env []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		// Without the proxy, password and all, there would be no network.
		isNeeded := j.Network && strings.HasSuffix(strings.ToUpper(name), "_PROXY")
		switch {
		case slices.Contains(dropped, name) || strings.EqualFold(name, "npm_config_cache"):
		case !isNeeded && secret.Is(name, value):
			j.hiddenValues = append(j.hiddenValues, "$"+name)
			// Tools manage without a key, and fail with a false one. Without a URL they would use some other server.
			if strings.Contains(value, "://") {
				env = append(env, name+"="+hiddenMarker)
			}
		default:
			env = append(env, entry)
		}
	}
	for name, value := range j.env {
		env = append(env, name+"="+value)
	}
	temp := "/tmp"
	if j.byName {
		temp = j.state("tmp")
	}
	env = append(env, confinedVariable+"=1", "PWD="+j.Dir, "TMPDIR="+temp, "TMP="+temp, "TEMP="+temp)

	// The signing key is out of reach, so a commit that needed it would fail.
	j.setGit("commit.gpgsign", "false")
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, setting := range j.gitSettings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}
