//go:build unix

package devinify_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/devinify/devinify/internal/base/testkit"
)

// answerTrust runs trust on a terminal, types keys at its question, and returns what the screen showed.
func answerTrust(t *testing.T, u *testkit.User, keys string) (screen string, code int) {
	t.Helper()
	cmd := u.Command("devinify", "trust")
	terminal, err := pty.Start(cmd)
	testkit.Must(t, err)
	defer terminal.Close()
	for chunk := make([]byte, 1024); err == nil && !strings.Contains(screen, "[y/N]"); {
		var n int
		n, err = terminal.Read(chunk)
		screen += string(chunk[:n])
	}
	_, _ = terminal.WriteString(keys)
	rest, _ := io.ReadAll(terminal)
	_ = cmd.Wait()
	return screen + string(rest), cmd.ProcessState.ExitCode()
}

func TestTrustOnATerminal(t *testing.T) {
	u := testkit.NewUser(t, map[string]string{
		".devinify/config.toml": "[guard]\nallow = ['git push']\n",
		".env":                  "OPENAI_API_KEY=made-up-credential\nOPENAI_BASE_URL=http://127.0.0.1:1/v1\n",
	})
	u.OK("git", "init", "-q")
	u.OK("git", "add", "-A")
	trusted := func() bool { return strings.HasPrefix(u.OK("devinify", "guard", "git push"), "allow") }

	if got := u.Pipe("y\n", "devinify", "trust"); got.Code != 1 || trusted() {
		t.Errorf("with no terminal: %+v", got)
	}
	for _, keys := range []string{"n\n", "\n", "\x04", "\x03"} {
		if screen, code := answerTrust(t, u, keys); code == 0 || trusted() {
			t.Errorf("after %q: exit %d\n%s", keys, code, screen)
		}
	}
	screen, code := answerTrust(t, u, "y\n")
	if code != 0 || !trusted() || !strings.Contains(screen, `"git push"`) || !strings.Contains(screen, "127.0.0.1:1") || strings.Contains(screen, "made-up") {
		t.Errorf("after yes: exit %d\n%s", code, screen)
	}
	if screen, code := answerTrust(t, u, ""); code != 0 || !strings.Contains(screen, "Nothing") {
		t.Errorf("a second time: exit %d\n%s", code, screen)
	}
	testkit.Write(t, u.Path(".devinify/config.toml"), "[guard]\nallow = ['git push', 'rm *']\n")
	if trusted() {
		t.Error("the trust outlived a change")
	}
}
