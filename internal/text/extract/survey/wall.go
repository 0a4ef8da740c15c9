package survey

import (
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Wall is something that a site shows in place of a page. Its value reads well in a sentence.
type Wall string

// The kinds of wall.
const (
	NoWall    Wall = ""
	Captcha   Wall = "a CAPTCHA"
	Challenge Wall = "a script challenge" // a real browser may pass it unaided
	SignIn    Wall = "a sign-in wall"
)

// challengeScripts are the marks that protection services leave in their own pages, and not in the pages they protect.
var challengeScripts = []string{
	"_cf_chl_opt", "/orchestrate/chl_", "/.within.website/", "gokuProps", "/.well-known/ddos-guard/", "/_fs-ch-",
	"sucuri_cloudproxy_js", "/vercel/security/",
}

const (
	captchas = "[class*=captcha i], [id*=captcha i], [name*=captcha i], [action*=captcha i], [src*=captcha i]:not(script), " +
		"script[src*='captcha-delivery.com'], .cf-turnstile, [id*=arkose i], [src*=arkose], [class*=anomaly-modal]"
	// personalFields tell a comment, contact or account form from one that only holds a CAPTCHA.
	personalFields = "textarea:not([name*=captcha i], [name*=turnstile]), [type=email], [type=password], [name*=email], " +
		"[name*=password], [name*=username], [autocomplete*=email], [autocomplete*=username]"
)

// What walls say, in lower case.
var (
	challengePhrases = []string{
		"checking your browser", "checking if the site connection is secure", "enable javascript and cookies to continue",
		"verifying your browser", "making sure you're not a bot", "performing security verification", "incapsula incident id",
	}
	captchaPhrases = []string{
		"you are human", "you are a human", "you're human", "you're a human", "not a robot", "are you a robot", "are you human",
		"unusual traffic", "security check", "characters you see", "press & hold", "press and hold", "human verification",
		"complete the captcha", "solve the captcha", "made by a human", "人机验证", "安全验证", "ロボットではありません",
	}
	signInTitles  = []string{"sign in", "sign-in", "signin", "log in", "login", "log on", "authentication required", "登录", "ログイン", "anmelden", "connexion", "iniciar sesión"}
	signInDemands = []string{
		"sign in to continue", "log in to continue", "login to continue", "sign in to view", "log in to view", "log in to see",
		"sign in to read", "log in to read", "must be logged in to view", "must be signed in to view", "must log in to",
		"must sign in to", "need to sign in to", "need to log in to", "sign in to access", "log in to access", "login required", "sign in required",
	}
)

// How much prose a wall may have. A page with more is there to be read, whatever forms it holds.
const (
	proseOnWall = 700
	proseOnForm = 250
)

// Wall recognises a page that has little to say but a demand.
func (s *Survey) Wall(title string) Wall {
	if s.isAmple() || s.prose > proseOnWall {
		return NoWall
	}
	title = strings.ToLower(title)
	said := strings.ReplaceAll(title+" "+s.said.String()+s.notice.String(), "’", "'")
	switch {
	case s.isChallenge(title, said):
		return Challenge
	case s.isCaptcha(title, said):
		return Captcha
	case s.prose <= proseOnForm && s.isSignIn(title, said):
		return SignIn
	}
	return NoWall
}

// isWordless reports whether the page has next to nothing to read or follow.
func (s *Survey) isWordless() bool { return s.prose < 20 && s.listed < 100 }

func (s *Survey) isChallenge(title, said string) bool {
	isBrief := s.prose < proseOnForm
	saysSo := plain.ContainsAny(said, challengePhrases...) || title == "just a moment..."
	if s.runsAny(challengeScripts...) {
		return isBrief || saysSo
	}
	return len(s.scripts) > 0 && isBrief && saysSo
}

func (s *Survey) isCaptcha(title, said string) bool {
	if s.prose < dom.MinProse && plain.ContainsAny(said, "captcha to continue", "captcha to proceed") {
		return true
	}
	if !dom.Has(s.doc, captchas) || anyIs(s.fields, personalFields) {
		return false
	}
	return plain.ContainsAny(said, captchaPhrases...) || strings.Contains(title+s.headline, "captcha") ||
		s.isWordless() && !anyIs(s.blanks, mounts)
}

func (s *Survey) isSignIn(title, said string) bool {
	demands := plain.ContainsAny(said, signInDemands...) && !strings.Contains(said, "comment")
	if anyIs(s.fields, "[type=password]") {
		return demands || plain.ContainsAny(title+" "+s.headline, signInTitles...) || s.isWordless() && s.headline == ""
	}
	// Some sites ask for the name first, and some only link to where one signs in.
	asksName := anyIs(s.fields, personalFields) && dom.HasAnyPrefix(title, signInTitles...)
	onlyDemands := demands && (s.prose < proseOnForm/2 || plain.ContainsAny(s.headline, signInDemands...))
	return s.listed < proseOnForm && (asksName || onlyDemands)
}
