package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/fetch/fetchtest"
)

const publicAddr = "203.0.113.7"

// newWeb is a network in memory whose servers redirect to ?to=, and otherwise echo the headers under test.
func newWeb(t *testing.T) (*fetchtest.Network, *fetch.Client) {
	web := fetchtest.New(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else if r.Method != http.MethodConnect {
			fmt.Fprint(w, r.Host, " ", r.Header.Get("X-Key"), r.Header.Get("Authorization"))
		}
	})
	web.Host("public.test", publicAddr)
	web.Host("other.test", "203.0.113.8")
	web.Host("wiki.test", "10.0.0.5")
	return web, &fetch.Client{Dialer: web.Dialer()}
}

func address(t *testing.T, text string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(text)
	testkit.Must(t, err)
	return parsed
}

// chain is an address that redirects through each of hosts in turn.
func chain(t *testing.T, hosts ...string) *url.URL {
	t.Helper()
	first := "http://" + hosts[0] + "/"
	if len(hosts) > 1 {
		first += "?to=" + url.QueryEscape(chain(t, hosts[1:]...).String())
	}
	return address(t, first)
}

func outOfReach(err error) bool { return errors.As(err, new(*fetch.OutOfReachError)) }

func TestPublicPageCannotLeadInside(t *testing.T) {
	for _, inside := range []string{
		"127.0.0.1", "127.9.9.9", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "169.254.1.1",
		"224.0.0.1", "255.255.255.255", "::1", "::", "fd12::1", "fe80::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1",
	} {
		web, client := newWeb(t)
		web.Host("inside.test", inside)
		for _, host := range []string{"inside.test", net.JoinHostPort(inside, "80"), "localhost", "App.Localhost."} {
			if _, err := client.Do(t.Context(), fetch.Request{URL: chain(t, "public.test", host), Reach: fetch.Anywhere}); !outOfReach(err) {
				t.Errorf("%s (%s): %v", host, inside, err)
			}
		}
		if got := web.Dialled(); !slices.Equal(got, []string{publicAddr}) {
			t.Errorf("%s: dialled %v", inside, got)
		}
	}
}

func TestReachOnlyShrinks(t *testing.T) {
	for _, c := range []struct {
		reach   fetch.Reach
		hosts   string
		allowed bool
	}{
		{fetch.Anywhere, "localhost:3000", true},
		{fetch.Anywhere, "169.254.1.1", true},
		{fetch.Anywhere, "localhost localhost:8080 wiki.test public.test other.test", true},
		{fetch.Anywhere, "wiki.test 10.0.0.6", true},
		{fetch.Anywhere, "wiki.test localhost", false},
		{fetch.Anywhere, "localhost 169.254.1.1", false},
		{fetch.Anywhere, "localhost public.test localhost", false},
		{fetch.Loopback, "localhost 127.0.0.1:81 public.test", true},
		{fetch.Loopback, "localhost wiki.test", false},
		{fetch.Public, "public.test", true},
		{fetch.Public, "localhost", false},
	} {
		_, client := newWeb(t)
		_, err := client.Do(t.Context(), fetch.Request{URL: chain(t, strings.Fields(c.hosts)...), Reach: c.reach})
		if c.allowed && err != nil || !c.allowed && !outOfReach(err) {
			t.Errorf("reach %b through %s: %v", c.reach, c.hosts, err)
		}
	}
}

func TestStrangerCannotRideOnTheUsersConnection(t *testing.T) {
	_, client := newWeb(t)
	_, err := client.Do(t.Context(), fetch.Request{URL: chain(t, "wiki.test"), Reach: fetch.Anywhere})
	testkit.Must(t, err)
	if _, err := client.Do(t.Context(), fetch.Request{URL: chain(t, "wiki.test")}); !outOfReach(err) {
		t.Error(err)
	}
}

func TestOnlyJudgedAddressesAreDialled(t *testing.T) {
	web, client := newWeb(t)
	web.Host("mixed.test", "10.0.0.1", publicAddr)
	conn, left, err := client.Dial(t.Context(), fetch.Public, "mixed.test:443")
	testkit.Must(t, err)
	defer conn.Close()
	web.Host("mixed.test", "10.0.0.1")
	if _, _, err := client.Dial(t.Context(), fetch.Public, "mixed.test:443"); !outOfReach(err) {
		t.Errorf("after the name changed its address: %v", err)
	}
	if got := web.Dialled(); left != fetch.Public || !slices.Equal(got, []string{publicAddr}) {
		t.Errorf("reach %b, dialled %v", left, got)
	}
}

// The other tests here run on a network in memory.
func TestTheSystemsDialerIsJudgedToo(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		connections.Add(1)
		return ctx
	}
	server.Start()
	defer server.Close()
	for _, host := range []string{"127.0.0.1", "localhost", "App.Localhost."} {
		target, before := address(t, strings.Replace(server.URL, "127.0.0.1", host, 1)), connections.Load()
		client := new(fetch.Client)
		if _, err := client.Do(t.Context(), fetch.Request{URL: target}); !outOfReach(err) {
			t.Errorf("%s, for a stranger: %v", host, err)
		}
		response, err := client.Do(t.Context(), fetch.Request{URL: target, Reach: fetch.Loopback})
		testkit.Must(t, err)
		if made := connections.Load() - before; made != 1 || response.Reach != fetch.Loopback {
			t.Errorf("%s: %d connections, and reach %b", host, made, response.Reach)
		}
	}
}

func TestRuleHoldsBehindAProxy(t *testing.T) {
	web, client := newWeb(t)
	client.Proxy = http.ProxyURL(address(t, "http://10.9.9.9:3128"))
	web.Host("mixed.test", publicAddr, "10.0.0.1")
	web.Host("xn--bcher-kva.test", "10.0.0.1")
	for host, allowed := range map[string]bool{
		"other.test": true, "only-the-proxy-knows.example": true,
		"wiki.test": false, "mixed.test": false, "bücher.test": false, "10.0.0.1": false, "localhost": false,
		"intranet": false, "db.internal": false, "printer.local": false, "2130706433": false, "0x7f.1": false,
	} {
		_, err := client.Do(t.Context(), fetch.Request{URL: chain(t, "public.test", host), Reach: fetch.Anywhere})
		conn, _, tunnelErr := client.Dial(t.Context(), fetch.Public, host+":443")
		if conn != nil {
			_ = conn.Close()
		}
		if allowed && errors.Join(err, tunnelErr) != nil || !allowed && (!outOfReach(err) || !outOfReach(tunnelErr)) {
			t.Errorf("%s: %v; tunnel: %v", host, err, tunnelErr)
		}
	}
	_, err := client.Do(t.Context(), fetch.Request{URL: chain(t, "intranet", "wiki.test"), Reach: fetch.Anywhere})
	testkit.Must(t, err)
	if got := web.Dialled(); !slices.Equal(got, []string{"10.9.9.9"}) {
		t.Errorf("dialled %v", got)
	}
}

func TestSilentResolverDelaysOnlyTheFirstRequestBehindAProxy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &fetch.Client{Dialer: fetchtest.New(t, func(http.ResponseWriter, *http.Request) {}).Dialer()}
		client.Proxy = http.ProxyURL(address(t, "http://10.9.9.9:3128"))
		lookups := 0
		client.Resolve = func(ctx context.Context, _, _ string) ([]netip.Addr, error) {
			lookups++
			<-ctx.Done()
			return nil, ctx.Err()
		}
		for range 3 {
			_, err := client.Do(t.Context(), fetch.Request{URL: address(t, "http://site.test/")})
			testkit.Must(t, err)
		}
		if lookups != 1 {
			t.Errorf("waited for %d lookups", lookups)
		}
	})
}

func TestHeadersStayWithTheirServer(t *testing.T) {
	for hosts, want := range map[string]string{
		"public.test public.test":        "public.test secretBasic dTpw",
		"public.test other.test":         "other.test ",
		"public.test public.test:8080":   "public.test:8080 ",
		"public.test static.public.test": "static.public.test ",
	} {
		web, client := newWeb(t)
		web.Host("static.public.test", publicAddr)
		start := chain(t, strings.Fields(hosts)...)
		start.User = url.UserPassword("u", "p")
		start, scoped := fetch.Scope(start, http.Header{"X-Key": {"secret"}})
		response, err := client.Do(t.Context(), fetch.Request{URL: start, Scoped: scoped})
		testkit.Must(t, err)
		if string(response.Body) != want || response.URL.User != nil {
			t.Errorf("%s: %s got %q, want %q", hosts, response.URL, response.Body, want)
		}
	}
	plain, secure := address(t, "http://a.test/"), address(t, "https://A.test:443/")
	header := http.Header{"X-Key": {"secret"}}
	if (fetch.Scoped{Origin: plain, Header: header}).For(secure) == nil || (fetch.Scoped{Origin: secure, Header: header}).For(plain) != nil {
		t.Error("headers must survive an upgrade to https, and never a downgrade")
	}
}
