package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser"
)

const (
	captchaPage = `<title>Are you a robot?</title><h1>Please verify you are human</h1><form><div class="g-recaptcha" data-sitekey="x"></div></form>`
	signInPage  = `<title>Sign in</title><h1>Sign in to continue</h1><form method="post"><input name="user"><input type="password"><button>Sign in</button></form>`
)

// guarded serves an article to a request that has the cookie, and otherwise a refusal.
func guarded(cookie string, status int, refusal string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if _, err := r.Cookie(cookie); err != nil {
			w.WriteHeader(status)
			fmt.Fprint(w, refusal)
			return
		}
		fmt.Fprint(w, "<title>Harbour</title><p>"+prose+"</p>")
	}
}

func TestRefusalsAndWalls(t *testing.T) {
	t.Parallel()
	const challenge = `<title>Just a moment...</title><h1>Checking your browser before accessing the site.</h1>
		<noscript>Enable JavaScript and cookies to continue</noscript>
		<script>setTimeout(() => { document.cookie = 'passed=1'; location.reload() }, 1000)</script>`
	s := newSite(t, map[string]string{
		"/captcha": captchaPage, "/sign-in": signInPage,
		"/late-captcha": shell("root.innerHTML = `" + captchaPage + "`"),
	})
	s.Handle("/challenge", guarded("passed", http.StatusOK, challenge))
	s.Handle("/challenge-403", guarded("passed", http.StatusForbidden, challenge))
	s.Handle("/forbidden", guarded("never", http.StatusForbidden, "<h1>Forbidden</h1>"))
	s.Handle("/blank-403", guarded("never", http.StatusForbidden, ""))
	s.Handle("/members", http.RedirectHandler("/sign-in", http.StatusFound))
	s.HandleFunc("/browsers-only", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if !strings.Contains(r.UserAgent(), "Chrome") {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"tide": "high"}`)
	})
	user := newUser(t)

	contains(t, user.OK("web_scraper", s.URL+"/challenge"), "stone mole")
	contains(t, user.OK("web_scraper", s.URL+"/challenge-403"), "stone mole")
	contains(t, user.OK("web_scraper", s.URL+"/browsers-only"), `{"tide": "high"}`)
	for path, cause := range map[string]string{"/captcha": "CAPTCHA", "/late-captcha": "CAPTCHA", "/members": "sign-in", "/forbidden": "403", "/blank-403": "403"} {
		fails(t, user.Run("web_scraper", s.URL+path), 3, cause, "web_scraper login "+s.URL)
	}
	if tries := len(s.got("/forbidden")); tries != 2 {
		t.Errorf("a 403 was requested %d times, want once over HTTP and once in the browser", tries)
	}
	fails(t, user.Run("web_scraper", s.URL+"/challenge", "--render", "never"), 3, "challenge")
	fails(t, user.Run("web_scraper", s.URL+"/captcha", "--render", "always"), 3, "CAPTCHA")
	if shot := user.Run("web_scraper", "screenshot", s.URL+"/captcha", "-o", "wall.png"); shot.Code != 3 {
		t.Errorf("a picture of a CAPTCHA gave exit %d", shot.Code)
	}
	user.OK("web_scraper", "screenshot", s.URL+"/sign-in", "-o", "form.png")
	contains(t, user.OK("web_scraper", "browse", "open", s.URL+"/sign-in"), `button "Sign in"`)
	fails(t, user.Run("web_scraper", "browse", "open", s.URL+"/captcha"), 3, "CAPTCHA")
	fails(t, user.Run("web_scraper", "browse", "read"), 3, "CAPTCHA")
}

func TestLogin(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it would open a window on the desktop")
	}
	testkit.Need(t, "xvfb-run")
	testkit.Need(t, "chromium", "google-chrome")
	other := newSite(t, map[string]string{"/": "<p>" + prose + "</p>"})
	// The page plays the person's part in the window.
	s := newSite(t, map[string]string{
		"/sign-in": shell(`localStorage.token = 'stored'; fetch('/session').then(() => fetch('/signed-in'))`),
		"/app":     shell(`root.append('The token is ' + localStorage.token)`),
	})
	s.HandleFunc("/session", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "sesame", HttpOnly: true})
	})
	s.Handle("/members", guarded("session", http.StatusOK, signInPage))
	user, settings := newUser(t), t.TempDir()
	user.Env = append(user.Env, "XDG_CONFIG_HOME="+settings)
	members, host := s.URL+"/members", strings.TrimPrefix(s.URL, "http://")

	fails(t, user.Run("web_scraper", members), 3, "web_scraper login")
	fails(t, user.Run("web_scraper", "login", s.URL), 1, "no display")
	login := user.Command("xvfb-run", "--auto-servernum", "web_scraper", "login", s.URL+"/sign-in", "--timeout", "1m")
	terminal, err := pty.Start(login)
	testkit.Must(t, err)
	defer terminal.Close()
	testkit.Eventually(t, "the sign-in", func() bool { return len(s.got("/signed-in")) > 0 })
	fmt.Fprintln(terminal)
	said, _ := io.ReadAll(terminal)
	contains(t, string(said), "press Enter", "Saved the login for "+host)
	testkit.Must(t, login.Wait())
	saved, err := os.Stat(filepath.Join(settings, "devinify", "logins", url.QueryEscape(host)+".json"))
	testkit.Must(t, err)
	if saved.Mode().Perm() != 0o600 {
		t.Errorf("the cookies' file has mode %v", saved.Mode())
	}

	contains(t, user.OK("web_scraper", "login", "--list"), host)
	contains(t, user.OK("web_scraper", members), "stone mole")
	contains(t, user.OK("web_scraper", members, "--render", "always"), "stone mole")
	contains(t, user.OK("web_scraper", "browse", "open", members), "stone mole")
	contains(t, user.OK("web_scraper", s.URL+"/app"), "The token is stored")
	contains(t, user.OK("web_scraper", "browse", "open", s.URL+"/app"), "The token is stored")
	user.OK("web_scraper", "browse", "eval", "localStorage.clear()")
	contains(t, user.OK("web_scraper", "browse", "reload"), "The token is undefined")
	user.OK("web_scraper", "browse", "open", other.URL, "--name", "other")
	user.OK("web_scraper", other.URL)
	user.OK("web_scraper", other.URL, "--render", "always")
	for _, request := range other.got("/") {
		lacks(t, request.Header.Get("Cookie"), "sesame")
	}

	user.OK("web_scraper", "login", "--forget", host)
	fails(t, user.Run("web_scraper", members), 3, "sign-in")
	fails(t, user.Run("web_scraper", "browse", "read"), 1, "no page is open")
	contains(t, user.OK("web_scraper", "browse", "read", "--name", "other"), "stone mole")
	user.OK("web_scraper", "browse", "close", "--name", "other")
	fails(t, user.Run("web_scraper", "login", "--forget", host), 1, "no login is saved")
}

func TestALoginKeepsOnlyItsOwnSitesCookies(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "APPDATA"} {
		t.Setenv(variable, t.TempDir())
	}
	address := func(text string) *url.URL {
		parsed, err := browser.ParseSite(text)
		testkit.Must(t, err)
		return parsed
	}
	login := &browser.Login{Cookies: []browser.Cookie{
		{Name: "wide", Value: "1", Domain: ".example.co.uk", Path: "/", Expires: -1},
		{Name: "narrow", Value: "2", Domain: "wiki.example.co.uk", Path: "/", Expires: -1, Secure: true},
		{Name: "expired", Value: "3", Domain: ".example.co.uk", Path: "/", Expires: 1},
		{Name: "provider", Value: "4", Domain: ".other.co.uk", Path: "/", Expires: -1},
	}}
	testkit.Must(t, login.Save(address("wiki.example.co.uk")))
	for target, want := range map[string]string{
		"https://wiki.example.co.uk": "[wide=1 narrow=2]", "http://wiki.example.co.uk": "[wide=1]", "https://WWW.Example.co.uk": "[wide=1]",
		"https://other.co.uk": "", "https://notexample.co.uk": "",
	} {
		found, err := browser.LoginFor(address(target))
		testkit.Must(t, err)
		got := ""
		if found != nil {
			got = fmt.Sprint(found.Jar().Cookies(address(target)))
		}
		if got != want {
			t.Errorf("%s is sent %q, want %q", target, got, want)
		}
	}
}
