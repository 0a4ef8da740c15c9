package fetch_test

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/fetch/fetchtest"
)

// serve returns a function that sends requests to handler, over a network in memory.
func serve(t *testing.T, handler http.HandlerFunc) func(path string, request fetch.Request) (*fetch.Response, error) {
	client := &fetch.Client{Dialer: fetchtest.New(t, handler).Dialer()}
	return func(path string, request fetch.Request) (*fetch.Response, error) {
		request.URL = address(t, "http://"+publicAddr+path)
		return client.Do(t.Context(), request)
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	const hangUp = -1
	for _, c := range []struct {
		answers      []int
		asked, final int
	}{
		{[]int{503, 502, 200}, 3, 200},
		{[]int{hangUp, 429, 200}, 3, 200},
		{[]int{500, 500, 500, 200}, 3, 500},
		{[]int{404, 200}, 1, 404},
		{[]int{403, 200}, 1, 403},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asked atomic.Int32
			response, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				status := c.answers[asked.Add(1)-1]
				if status == hangUp {
					w.Header().Set("Content-Length", "100")
					status = http.StatusOK
				}
				w.WriteHeader(status)
			})("/", fetch.Request{Retries: 2})
			testkit.Must(t, err)
			if int(asked.Load()) != c.asked || response.Status != c.final {
				t.Errorf("%v: asked %d times, and ended with %d", c.answers, asked.Load(), response.Status)
			}
		})
	}
}

// The clock in these tests is synctest's, so the times are exact and cost nothing.
func TestRetryAfterHoldsBackTheWholeHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reopens := time.Now().Add(20 * time.Second)
		var early atomic.Int32
		get := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if time.Now().Before(reopens) {
				early.Add(1)
				w.Header().Set("Retry-After", reopens.UTC().Format(http.TimeFormat))
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		hasty := fetch.Request{Retries: 2, MaxWait: time.Second}
		response, err := get("/a", hasty)
		testkit.Must(t, err)
		_, err = get("/b", hasty)
		for _, err := range []error{response.Err(), err} {
			if fault.Code(err) != fault.CodeRefused || !strings.Contains(err.Error(), "try again in 20s") {
				t.Error(err)
			}
		}
		response, err = get("/c", fetch.Request{Retries: 2})
		if err != nil || response.Err() != nil || early.Load() != 1 {
			t.Errorf("%v, %v, after %d early requests", err, response.Err(), early.Load())
		}
	})
}

func TestStalledBodyTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})("/", fetch.Request{Retries: 2})
		if err == nil || err.Error() != "timed out after 30s waiting for "+publicAddr {
			t.Error(err)
		}
	})
}

func TestSizeIsLimitedAfterDecompression(t *testing.T) {
	get := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/announced" {
			w.Header().Set("Content-Length", fmt.Sprint(fetch.MaxBodyBytes+1))
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		for zeros, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = packer.Write(zeros)
		}
	})
	for _, path := range []string{"/announced", "/endless"} {
		if _, err := get(path, fetch.Request{Timeout: time.Hour}); !errors.Is(err, fetch.ErrTooLarge) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestRedirects(t *testing.T) {
	get := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, err := r.Cookie("seen"); {
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.URL.Path == "/file":
			http.Redirect(w, r, "file:///notes.txt", http.StatusFound)
		case err != nil:
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			http.Redirect(w, r, "/end?q=a b", http.StatusSeeOther)
		default:
			w.Header().Set("Content-Encoding", "deflate")
			packer := zlib.NewWriter(w)
			_, _ = io.WriteString(packer, r.Method+" "+r.URL.Query().Get("q"))
			_ = packer.Close()
		}
	})
	response, err := get("/start#part", fetch.Request{Body: []byte("form")})
	testkit.Must(t, err)
	if string(response.Body) != "GET a b" || response.URL.Path != "/end" || response.URL.Fragment != "part" {
		t.Errorf("%s gave %q", response.URL, response.Body)
	}
	for path, want := range map[string]string{"/loop": "gave up after 20 redirects", "/file": "only http and https"} {
		if _, err := get(path, fetch.Request{Reach: fetch.Anywhere}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestImpliedScheme(t *testing.T) {
	for typed, want := range map[string]string{
		"localhost:3000/a": "http", "127.0.0.1": "http", "[::1]:80": "http", "app.localhost": "http",
		"example.com/a?b#c": "https", "www.example.de": "https",
		"notes.md": "", "setup.py": "", "docs/index.html": "", "./example.com": "", "a b": "",
	} {
		if got := fetch.ImpliedScheme(typed); got != want {
			t.Errorf("%q implies %q, want %q", typed, got, want)
		}
	}
}
