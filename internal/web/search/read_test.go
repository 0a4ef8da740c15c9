package search

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
)

// The backends here are only names: none is asked anything.
func TestOnlyALoopbackBackendLeadsToLoopback(t *testing.T) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "text") }))
	defer page.Close()
	engine := Engine{Project: config.At(t.TempDir())}
	for host, allowed := range map[string]bool{"search.example": false, "localhost.example": false, "localhost:8080": true, "[::1]": true} {
		from := backend{base: &url.URL{Host: host}}
		answer := Answer{Results: []Result{{URL: page.URL}}, reach: from.reach()}
		engine.read(t.Context(), &answer, 1)
		if got := answer.Results[0]; (got.page == "text") != allowed || strings.Contains(got.Error, "loopback") == allowed {
			t.Errorf("from %s: %+v", host, got)
		}
	}
}

func TestPageQuery(t *testing.T) {
	if got := pageQuery(`intitle:rm -rf site:a.example --force OR std::move`); got != "rm -rf --force std::move" {
		t.Errorf("got %q", got)
	}
}
