package warm

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
)

func TestAGateServesOnlyItsOwnUser(t *testing.T) {
	for owner, want := range map[int]bool{os.Geteuid(): true, os.Geteuid() + 1: false} {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.Listener = ownListener{server.Listener, owner}
		server.Start()
		response, err := server.Client().Get(server.URL)
		if err == nil {
			_ = response.Body.Close()
		}
		if served := err == nil; served != want {
			t.Errorf("user %d, at a gate of user %d: served = %v (%v)", os.Geteuid(), owner, served, err)
		}
		server.Close()
	}
}
