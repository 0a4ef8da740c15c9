//go:build unix

package devinify_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestWithServerStartsWaitsAndStops(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	// As esbuild does, it stops at the end of its input.
	user := testkit.NewUser(t, map[string]string{"server.js": `process.stdin.on('end', process.exit).resume()
setTimeout(() => require('http').createServer((_, reply) => reply.end('fresh')).listen(process.argv[2], '127.0.0.1'), 100)
console.log('Starting')`})
	stale := httptest.NewServer(http.NotFoundHandler())
	defer stale.Close()
	server := "node server.js " + stale.URL[strings.LastIndex(stale.URL, ":")+1:] + " | cat"
	expect := func(code int, want, server string, command ...string) {
		t.Helper()
		got := user.Pipe("piped", "devinify", append([]string{"with-server", server, "--url", stale.URL, "--"}, command...)...)
		if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, want) {
			t.Errorf("want %d and %q: %+v", code, want, got)
		}
	}
	expect(1, "already, and may have older code", server, "true")
	stale.Close()

	// Each start also shows that the server before it was stopped.
	expect(0, "fresh", server, "node", "-e", "fetch(process.argv[1]).then(r => r.text()).then(console.log)", stale.URL)
	expect(0, "piped", server, "cat")
	expect(7, "The server printed:\nStarting", server, "sh", "-c", "exit 7")
	expect(1, "ended before it answered", "exit 3", "true")
	expect(2, "the command after --", server)
}
