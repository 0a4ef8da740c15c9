package scrape_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
)

// impersonate returns a scraper to which every name leads to one loopback server. Its pages are keyed by host and path.
func impersonate(t *testing.T, pages map[string]string) *scrape.Scraper {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is read only on Linux")
	}
	public, private, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"github.com", "raw.githubusercontent.com", "stackoverflow.com", "api.stackexchange.com"}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testkit.Must(t, err)
	trusted := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	t.Setenv("SSL_CERT_FILE", filepath.Join(testkit.Tree(t, map[string]string{"ca.pem": trusted}), "ca.pem"))

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := pages[r.Host+r.URL.Path]
		if !found || r.Host == "api.stackexchange.com" && r.URL.Query().Get("site") != "stackoverflow.com" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, page)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return &scrape.Scraper{HTTP: fetch.Client{Dialer: fetch.Dialer{
		Proxy: http.ProxyURL(nil),
		Connect: func(context.Context, string, func(netip.Addr) error) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}}}
}

func TestSitesAreReadThroughTheirWayIn(t *testing.T) {
	const api = "api.stackexchange.com/2.3/"
	scraper := impersonate(t, map[string]string{
		"raw.githubusercontent.com/o/r/main/a.py": "one\n  two\nthree\n",
		"github.com/o/r/pull/4.diff":              "-a\n+b\n",
		"github.com/o/private/blob/main/a.py":     "<html><p>The page.",
		"stackoverflow.com/questions/9/gone":      "<html><p>The page.",
		api + "questions/7":                       `{"items":[{"question_id":7,"title":"Why &lt;b&gt;?","body":"<p>Asked.</p>","score":2,"creation_date":86400,"owner":{"display_name":"q"}}]}`,
		api + "questions/7/answers":               `{"items":[{"question_id":7,"answer_id":8,"body":"<pre><code>if x:\n  y()</code></pre>","score":5,"is_accepted":true,"owner":{"display_name":"a"}}]}`,
		api + "answers/8":                         `{"items":[{"question_id":7,"answer_id":8}]}`,
		api + "answers/6":                         `{"items":[{"question_id":7,"answer_id":6}],"backoff":1}`,
		api + "posts/7;8/comments":                `{"items":[{"post_id":8,"body":"Not on 3.9.","score":1,"owner":{"display_name":"c"}},{"post_id":8,"body":"Thanks"}]}`,
	})
	answer := "## Answer by a\n\n**a** 1970-01-01 (5 votes, accepted)\n\n```\nif x:\n  y()\n```\n\n> Not on 3.9. (c)"
	thread := "# Why \\<b>?\n\n**q** 1970-01-02 (2 votes)\n\nAsked.\n\n" + answer
	for source, want := range map[string]string{
		"github.com/o/r/blob/main/a.py#L2-L3":   "  two\nthree\n",
		"github.com/o/r/pull/4/files":           "-a\n+b\n",
		"github.com/o/private/blob/main/a.py":   "The page.",
		"stackoverflow.com/questions/7/why":     thread,
		"stackoverflow.com/a/8":                 thread,
		"stackoverflow.com/questions/7/why/8#8": answer,
		"stackoverflow.com/questions/9/gone":    "The page.",
	} {
		page := scraper.Read(t.Context(), source, scrape.Options{Reach: fetch.Anywhere, Render: scrape.RenderNever})
		if page.Markdown != want {
			t.Errorf("%s: %v\n%s", source, page.Err, page.Markdown)
		}
	}
	start := time.Now()
	scraper.Read(t.Context(), "stackoverflow.com/a/6", scrape.Options{Reach: fetch.Anywhere, Render: scrape.RenderNever})
	if waited := time.Since(start); waited < time.Second {
		t.Errorf("the API asked for a backoff of 1 s, and was called again within %s", waited)
	}
	if agent := fetch.UserAgent(); !strings.Contains(agent, "devinify/0.") || !strings.Contains(agent, "+https://") {
		t.Errorf("User-Agent: %s", agent)
	}
}
