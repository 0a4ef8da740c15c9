package llmtest

import (
	"os"
	"strings"
	"testing"
)

// Isolate hides the developer's keys, hosts and models from this process for
// the length of a test, and gives it an empty home.
func Isolate(t testing.TB) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, mark := range []string{"_API_KEY", "_BASE_URL", "MODEL_NAME", "OPENAI_", "ANTHROPIC_", "DEVINIFY_PROVIDER"} {
			if strings.Contains(name, mark) {
				t.Setenv(name, "")
			}
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("APPDATA", home)
	t.Setenv("XDG_CONFIG_HOME", "")
}
