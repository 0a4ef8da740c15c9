package netx

import "testing"

func TestIsLocal(t *testing.T) {
	hosts := map[string]bool{
		"localhost": true, "LOCALHOST": true, "App.Localhost.": true, "127.8.0.1": true,
		"::1": true, "[::1]": true, "::ffff:127.0.0.1": true, "0.0.0.0": true, "::": true,
		"": false, "notlocalhost": false, "localhost.example.com": false, "127.0.0.1.example.com": false, "192.0.2.1": false,
	}
	for host, want := range hosts {
		if got := IsLocal(host); got != want {
			t.Errorf("IsLocal(%q) = %v, want %v", host, got, want)
		}
	}
}
