package extract

import (
	"strings"
	"testing"
)

const (
	bundle = `<script type="module" crossorigin src="/assets/index-Bx1.js"></script>`
	menus  = `<header><nav><a href="/">Home</a> <a href="/docs">Docs</a></nav></header><footer>© Example Ltd, all rights reserved</footer>`
	signIn = `<form><label>Email <input type="email"></label><label>Password <input type="password"></label><button>Log in</button></form>`
)

var paragraph = "<p>" + strings.Repeat("This sentence is a part of what the page has to say. ", 8) + "</p>"

func TestNeedsBrowser(t *testing.T) {
	for want, pages := range map[bool][]string{
		true: {
			bundle + `<div id="root"></div>`,
			bundle + `<noscript>You need to enable JavaScript to run this app.</noscript><div id="app"></div>`,
			bundle + `<app-root></app-root>`,
			bundle + `<div class="top"><a href="/">Home</a> <a href="/docs">Docs</a></div><div id="view"></div>`,
			menus + `<iframe src="/doc"></iframe>`,
			`<frameset><frame src="list.html"><frame src="doc.html"></frameset>`,
			`<div id="app">Hang tight</div><script>setTimeout(() => { app.innerHTML = page }, 2000)</script>`,
			`<h1>Hi</h1><script>document.body.append(line)</script>`,
			bundle + `<div id="widget"></div>`,
			bundle + menus + `<main></main>`,
			bundle + menus + `<div id="content"></div>`,
			bundle + menus + `<main><h1>Orders</h1><p>Loading orders…</p></main>`,
			bundle + menus + `<main><h1>Orders</h1><div class="skeleton-row"></div></main>`,
			bundle + menus + `<main><h1>Orders</h1><div id="orders"></div></main>`,
			bundle + `<div id="root"><img class="spinner" src="s.gif"></div>`,
			bundle + `<div id="app"><h1>{{ title }}</h1><p>{{ text }}</p></div>`,
			`<h1>Prices</h1><p>Today:</p><ul id="list"></ul><script>document.getElementById("list").innerHTML = rows</script>`,
			`<h1>Quotes</h1><script>for (q of quotes) document.write(q)</script>`,
		},
		false: {
			``,
			`<div id="root"></div>`,
			`<script type="application/ld+json">{}</script><div id="root"></div>`,
			bundle + `<p>OK</p>`,
			bundle + `<div id="app"><p>From the server.</p></div>`,
			`<h1>Video</h1><iframe src="https://player.test/1"></iframe>`,
			paragraph + `<iframe src="/demo"></iframe>`,
			bundle + `<h1>It works</h1>`,
			bundle + `<img src="comic.png">`,
			bundle + `<div id="root"><h1>Hello</h1><p>From the server.</p></div><div id="modal-root"></div>`,
			bundle + menus + `<noscript>Please enable JavaScript.</noscript><main><p>Back on Monday.</p></main>`,
			bundle + menus + `<main><h1>Index</h1><a href="/a">A</a></main>`,
			bundle + `<h1>Loading</h1><p>It prints:</p><pre>Loading...</pre>`,
			bundle + `<p>Saved.</p><div class="spinner" hidden>Loading…</div>`,
			bundle + `<article>` + paragraph + `</article><div id="comments">Loading comments…</div>`,
			bundle + paragraph + paragraph + `<div id="app"></div>`,
			`<h1>Search</h1><p>Type a word.</p><input><div id="search-results"></div><script>$("#search-results").append(row)</script>`,
			`<p>Thanks for writing.</p><footer><span id="y"></span></footer><script>y.textContent = 2025</script>`,
		},
	} {
		for _, source := range pages {
			if got := read(t, source, Options{}).NeedsBrowser; got != want {
				t.Errorf("NeedsBrowser = %v for %s", got, source)
			}
		}
	}
}

func TestWall(t *testing.T) {
	const widget = `<div class="g-recaptcha" data-sitekey="k"></div>`
	for want, pages := range map[Wall][]string{
		Challenge: {
			`<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript><script>window._cf_chl_opt={}</script>`,
			`<h1>Making sure you’re not a bot!</h1><script src="/.within.website/x/main.mjs"></script>`,
			`<p>Checking your browser before accessing the site.</p><script>solve()</script>`,
		},
		Captcha: {
			`<h1>Please verify you are human</h1><form>` + widget + `</form>`,
			`<p>Our systems have detected unusual traffic from your network.</p><form>` + widget + `<textarea name="g-recaptcha-response"></textarea></form>`,
			`<h4>Enter the characters you see below</h4><form action="/validateCaptcha"><img src="c.jpg"><input name="answer"></form>`,
			`<p>Please enable JS</p><script src="https://ct.captcha-delivery.com/c.js"></script>`,
			`<div class="cf-turnstile"></div>`,
			`<h1>Are you a robot?</h1><form><img src="/captcha.png"><input name="answer"></form>`,
			`<p>Please solve this CAPTCHA to continue.</p>`,
		},
		SignIn: {
			`<h1>Private</h1><p>You need to sign in to access this page.</p><a href="/login">Sign in</a>`,
			`<title>Sign in · Tracker</title>` + menus + signIn,
			`<h1>Members</h1><p>You must be logged in to view this page.</p>` + signIn,
			`<title>Sign in - Accounts</title><form><input type="email"><button>Next</button></form>`,
			`<h1>Sign in to continue</h1><a href="/sso">Use your company account</a>`,
		},
		NoWall: {
			`<title>News</title><aside><h3>Log in</h3>` + signIn + `</aside><h1>News</h1><p>We moved.</p>`,
			`<title>News</title><div><h3>Log in</h3>` + signIn + `</div><h1>News</h1><p>We have moved to a new house.</p>`,
			`<h1>Hello</h1><p>A short post.</p><form><textarea name="comment"></textarea><p>Prove that you are human</p>` + widget + `</form>`,
			`<h1>Contact</h1><form><input type="email">` + widget + `</form>`,
			`<title>How to log in</title><h1>How to log in</h1>` + paragraph + signIn,
			`<title>CAPTCHA</title><h1>CAPTCHA</h1><p>It asks you to prove that you are human.</p>`,
			`<p>Hello.</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>`,
			`<h1>Release notes</h1><p>Fixed a crash.</p><p>Log in to see comments.</p>`,
			bundle + `<div id="root"></div><div class="grecaptcha-badge"></div>`,
		},
	} {
		for _, source := range pages {
			if got := read(t, source, Options{}).Wall; got != want {
				t.Errorf("Wall = %q, want %q for %s", got, want, source)
			}
		}
	}
}
