package warm

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
)

func TestAProxyServesOnlyThoseWhoKnowItsPassword(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "" {
			t.Error("the site was sent the proxy's password")
		}
		w.WriteHeader(http.StatusTeapot)
	}))
	defer site.Close()
	p, err := newProxy("right")
	testkit.Must(t, err)
	defer p.server.Close()
	p.open(new(fetch.Client), parseLoosely(site.URL), fetch.Loopback)

	for user, want := range map[*url.Userinfo]int{
		nil: http.StatusProxyAuthRequired, url.UserPassword(proxyUser, "wrong"): http.StatusProxyAuthRequired, url.UserPassword(proxyUser, "right"): http.StatusTeapot,
	} {
		transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: p.listener.Addr().String(), User: user})}
		response, err := (&http.Client{Transport: transport}).Get(site.URL)
		testkit.Must(t, err)
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%v got HTTP %d, want %d", user, response.StatusCode, want)
		}
	}
}
