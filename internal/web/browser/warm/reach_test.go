package warm

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/fetch/fetchtest"
)

// The browser is real, but its gates lead into a network in memory, so nothing is resolved or dialled.
func TestAPublicPageCannotLeadToPrivateAddresses(t *testing.T) {
	const public, own, secret = "http://public.test", "http://own.test", "http://inner.test/secret"
	var leaks atomic.Int32
	network := fetchtest.New(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "inner.test" {
			leaks.Add(1)
		}
		if to := map[string]string{"/redirect": secret, "/out": public + "/calls"}[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, map[string]string{
			"/":       `<a href="` + public + `/calls">Out</a> <a href="` + public + `/calls" target="_blank">Tab</a>`,
			"/secret": "<p>Private words.</p>",
			"/script": `<script>location = '` + secret + `'</script>`,
			"/popup":  `<button onclick="window.open('` + secret + `')">Open</button>`,
			"/calls": `<iframe src="` + secret + `"></iframe><img src="` + secret + `"><script>new WebSocket('ws://inner.test/secret');
				fetch('` + secret + `', {mode: 'no-cors'}).catch(() => document.body.append('Kept', ' out.'))</script>`,
		}[r.URL.Path])
	})
	network.Host("public.test", "203.0.113.7")
	network.Host("own.test", "10.0.0.1")
	network.Host("inner.test", "10.0.0.2")

	setup := browsertest.Installed(t)
	s := &server{retire: func() {}, driver: sync.OnceValues(func() (*playwright.Playwright, error) { return startDriver(setup, "") })}
	selfSigned := httptest.NewUnstartedServer(nil)
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	client := &fetch.Client{Dialer: network.Dialer()}
	inMemory := client.Connect
	client.Connect = func(ctx context.Context, to string, judge func(netip.Addr) error) (net.Conn, error) {
		if strings.HasSuffix(to, ":443") {
			return net.Dial("tcp", selfSigned.Listener.Addr().String())
		}
		return inMemory(ctx, to, judge)
	}
	s.clients.Store(httpproxy.Config{}, client)
	defer s.shutDown()
	expect := func(want string, job browser.Job, address string, action browser.Action) {
		t.Helper()
		reply, tidy := s.answer(t.Context(), browser.Request{
			Job: job, Browser: setup.Browser, Visit: browser.Visit{URL: address, Timeout: time.Minute, Reach: fetch.Anywhere}, Action: action,
		})
		tidy()
		if got := fmt.Sprint(reply.Page.HTML, reply.Problems, reply.Answer.Text, reply.Error); !strings.Contains(got, want) {
			t.Errorf("%s %s %s: no %q in:\n%s", job, action.Verb, address, want, got)
		}
	}

	const refused = "private address"
	for address, want := range map[string]string{public + "/calls": "Kept out.", own + "/out": "Kept out.", public + "/script": refused, public + "/redirect": refused} {
		expect(want, browser.JobRender, address, browser.Action{})
	}
	expect(refused, browser.JobScreenshot, public+"/calls", browser.Action{})

	expect("does not trust the certificate", browser.JobRender, "https://public.test", browser.Action{})

	open := browser.Action{Verb: browser.Open}
	expect(`link "Out"`, browser.JobBrowse, own, open)
	for _, link := range []string{"a", "a[target]"} {
		expect("Kept out.", browser.JobBrowse, "", browser.Action{Verb: browser.Click, Ref: link})
		expect(`link "Out"`, browser.JobBrowse, "", browser.Action{Verb: browser.Back})
	}
	expect(`button "Open"`, browser.JobBrowse, public+"/popup", open)
	expect("Clicked", browser.JobBrowse, "", browser.Action{Verb: browser.Click, Ref: "button"})
	if leaks.Load() > 0 {
		t.Errorf("the private server got %d requests", leaks.Load())
	}
	expect("Private words.", browser.JobBrowse, own+"/redirect", open)
	expect("Private words.", browser.JobBrowse, secret, open)
}
