package scrape

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/browser"
)

// actionWords name what a request does. Many sites act on a plain GET.
const actionWords = `delete del destroy remove purge trash unsubscribe subscribe unfollow follow unwatch
	revoke deactivate activate disable enable cancel approve reject accept decline ban unban
	vote upvote downvote like unlike logout logoff signout signoff
	reset clear toggle restart shutdown reboot kill publish unpublish close reopen lock unlock`

// acts reports whether following a link may change something. Without credentials the URL must
// name both an action and its object, since a manual has pages such as /reference/delete.
func acts(link extract.Link, target *url.URL, hasCredentials bool) bool {
	if link.Acts {
		return true
	}
	for name, values := range target.Query() {
		isNonce := isOneOf(strings.ToLower(name), "_wpnonce sesskey csrf csrf_token _token authenticity_token")
		namesAction := isOneOf(strings.ToLower(name), "action act do op cmd mode task _method") && isAction(values[0])
		if isNonce || namesAction || hasCredentials && isAction(name) {
			return true
		}
	}
	segments := strings.Split(strings.Trim(target.Path, "/"), "/")
	isStatic := isOneOf(path.Ext(target.Path), ".html .htm .md .txt .pdf")
	for i, segment := range segments {
		name := strings.TrimSuffix(segment, path.Ext(segment))
		// What follows an action is its object. Anything else makes it a topic, as in /delete/how-it-works.
		isLast := !slices.ContainsFunc(segments[i+1:], func(later string) bool { return !isID(later) })
		hasObject := i > 0 && isID(segments[i-1]) && !isDate(segments[:i]) || i+1 < len(segments) || target.Query().Has("id")
		switch {
		case hasCredentials && isSignOut(name):
			return true
		case isStatic || !isAction(name):
		case hasCredentials, isLast && hasObject && len(wordsOf(name)) == 1:
			return true
		}
	}
	readsAsOrder := !isStatic && len(wordsOf(link.Text)) == 1 && isAction(link.Text)
	return hasCredentials && (isSignOut(link.Text) || readsAsOrder)
}

// isAction reports whether a name such as "delete" or "removeItem" is an order. A longer one is a title.
func isAction(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || len(words) > 2 {
		return isSignOut(name)
	}
	return isSignOut(name) || isOneOf(words[0], actionWords) || isOneOf(words[len(words)-1], "delete destroy remove")
}

// isSignOut reports whether a name such as "log-out" or "user_sign_out" ends a session.
func isSignOut(name string) bool {
	words := wordsOf(name)
	for i := range words {
		if isOneOf(strings.Join(words[i:], ""), "logout logoff signout signoff abmelden déconnexion") {
			return len(words) <= 3
		}
	}
	return false
}

// wordsOf splits a name at punctuation and capitals, into lower-case words.
func wordsOf(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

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
