package warm

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/web/browser"
)

func TestMaskData(t *testing.T) {
	var typed secrets
	typed.add("admin")
	typed.add("it's (me)@1")
	typed.add("p&ss word")
	for text, want := range map[string]string{
		`{"refreshToken": "a\"b", "tokens": "3", "author": "Ada"}`:       `{"refreshToken": "*", "tokens": "3", "author": "Ada"}`,
		`{"w":"admin","note":"the admin page"}`:                          `{"w":"*","note":"the admin page"}`,
		`{"query":"mutation { login(password: \"abc\") }"}`:              `{"query":"mutation { login(password: \"*\") }"}`,
		"user%5Bpassword%5D=abc&next=p%26ss+word&page=2":                 "user%5Bpassword%5D=*&next=*&page=2",
		"http://ada:abc@host/a?access_token=abc#id_token=abc":            "http://ada:*@host/a?access_token=*#id_token=*",
		"form-data; name=\"pwd\"\r\n\r\nabc\r\n--":                       "form-data; name=\"pwd\"\r\n\r\n*\r\n--",
		`<input name="csrfmiddlewaretoken" value="abc">`:                 `<input name="csrfmiddlewaretoken" value="*">`,
		`{"variables":"{\"password\":\"abc\"}"}`:                         `{"variables":"{\"password\":\"*\"}"}`,
		"/login?input=%7B%22password%22%3A%22a%2Bc%22%7D":                "/login?input=%7B%22password%22%3A%22*%22%7D",
		`[{"id":1,"admin":true},"ada","admin"]`:                          `[{"id":1,"admin":true},"ada","*"]`,
		`{'user': 'ada', 'password': 'abc'}; field.value = 'admin'`:      `{'user': 'ada', 'password': '*'}; field.value = '*'`,
		`<user>ada</user><wsse:Password Type="text">abc</wsse:Password>`: `<user>ada</user><wsse:Password Type="text">*</wsse:Password>`,
		"w=p%26ss%20w%6Frd":                      "w=*",
		"admin":                                  "*",
		"/login/it's%20(me)%401?token=undefined": "/login/*?token=undefined",
		"sent eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ.c2ln twice": "sent * twice",
	} {
		if got := strings.ReplaceAll(typed.maskData(text), mask, "*"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEveryVerbIsHandled(t *testing.T) {
	for _, syntax := range browser.Verbs {
		needsNoPage := syntax.Verb == browser.Run || syntax.Verb == browser.Close
		if handled := handlerOf(syntax.Verb) != nil; handled == needsNoPage {
			t.Errorf("%s: handled = %v", syntax.Verb, handled)
		}
	}
}
