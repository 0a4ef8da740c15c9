package scrape

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/browser"
)

// These match a name that wordsOf has split. Many sites act on a plain GET.
var (
	// order matches one such as "delete" or "removeItem". A longer name is a title.
	order = plain.Pattern(`^(delete|del|destroy|remove|purge|trash|(un)?(subscribe|follow|like|ban|publish|lock)|unwatch` +
		`|revoke|(de)?activate|disable|enable|cancel|approve|reject|accept|decline|(up|down)?vote|reset|clear|toggle` +
		`|restart|shutdown|reboot|kill|close|reopen)( \pL+)?$|^\pL+ (delete|destroy|remove)$|` + signOutPattern)
	signOut = plain.Pattern(signOutPattern)
)

const signOutPattern = `^(\pL+ ){0,2}((log|sign)o(ut|ff)|abmelden|déconnexion)$|^(\pL+ )?(log|sign) o(ut|ff)$`

// acts reports whether following a link may change something. Without credentials the URL must
// name both an action and its object, since a manual has pages such as /reference/delete.
func acts(link extract.Link, target *url.URL, hasCredentials bool) bool {
	if link.Acts {
		return true
	}
	for name, values := range target.Query() {
		isNonce := plain.IsOneOf(strings.ToLower(name), "_wpnonce sesskey csrf csrf_token _token authenticity_token")
		namesAction := plain.IsOneOf(strings.ToLower(name), "action act do op cmd mode task _method") && isAction(values[0])
		if isNonce || namesAction || hasCredentials && isAction(name) {
			return true
		}
	}
	segments := strings.Split(strings.Trim(target.Path, "/"), "/")
	isStatic := plain.IsOneOf(path.Ext(target.Path), ".html .htm .md .txt .pdf")
	for i, segment := range segments {
		name := strings.TrimSuffix(segment, path.Ext(segment))
		// What follows an action is its object. Anything else makes it a topic, as in /delete/how-it-works.
		isLast := !slices.ContainsFunc(segments[i+1:], func(later string) bool { return !isID(later) })
		hasObject := i > 0 && isID(segments[i-1]) && !isDate(segments[:i]) || i+1 < len(segments) || target.Query().Has("id")
		isOrder := hasCredentials && isAction(name) || isLast && hasObject && isVerb(name)
		if isOrder && !isStatic || hasCredentials && isSignOut(name) {
			return true
		}
	}
	return hasCredentials && (isSignOut(link.Text) || !isStatic && isVerb(link.Text))
}

func isAction(name string) bool  { return order().MatchString(wordsOf(name)) }
func isSignOut(name string) bool { return signOut().MatchString(wordsOf(name)) }

var word = plain.Pattern(`\p{Lu}*[\p{Ll}\p{Lo}]+|\p{Lu}+`)

// wordsOf splits a name at punctuation and capitals, into lower-case words with a space between them.
func wordsOf(name string) string {
	return strings.ToLower(strings.Join(word().FindAllString(name, -1), " "))
}

// isVerb reports whether a name is an action, and no more.
func isVerb(name string) bool { return isAction(name) && !strings.Contains(wordsOf(name), " ") }

// isID reports whether a path segment is a number, a hash or a UUID.
func isID(segment string) bool {
	return strings.ContainsAny(segment, "0123456789") && strings.Trim(strings.ToLower(segment), "0123456789abcdef-") == ""
}

func isDate(segments []string) bool {
	return slices.ContainsFunc(segments, isYear) && len(segments[len(segments)-1]) == 2
}

// hasCredentials reports whether a request to this start carries a header of the user's, or a saved login.
func (v visit) hasCredentials() bool {
	for name := range v.scoped.Header {
		if !strings.HasPrefix(http.CanonicalHeaderKey(name), "Accept") && name != "User-Agent" {
			return true
		}
	}
	return hasLogin(v.url)
}

func hasLogin(target *url.URL) bool {
	login, _ := browser.LoginFor(target) // loading the page reports a damaged one
	return login != nil
}
