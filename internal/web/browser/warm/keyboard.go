package warm

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

const isPasswordScript = `(field) => window[Symbol.for('devinify')]?.isPassword(field.control ?? field) ?? field.type === 'password'`

// Replaces the text of a plain field as a paste would, between the key events
// that autocompletion and validation listen for. Other fields are left to Playwright.
const fillScript = `(field, text) => {
	const password = (` + isPasswordScript + `)(field);
	const isPlain = field.matches('textarea, input') && /^(textarea|text|search|email|password|url|tel)$/.test(field.type);
	if (!isPlain || !field.matches(':read-write') || !field.checkVisibility({visibilityProperty: true})) return {password};
	field.focus();
	if (field.getRootNode().activeElement !== field) return {password};
	field.select();
	const key = [...text].at(-1)?.replace(/[\n\r\t]/, 'Unidentified') ?? 'Backspace';
	const keyCode = /^[a-z0-9 ]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : text ? 0 : 8;
	const send = (type) => field.dispatchEvent(new KeyboardEvent(type, {key, keyCode, which: keyCode, bubbles: true, cancelable: true, composed: true}));
	send('keydown');
	const done = field.getRootNode().activeElement === field && (text ? document.execCommand('insertText', false, text) : !field.value || document.execCommand('delete'));
	send('keyup');
	return {password, done};
}`

// Puts the caret at the end of a field.
const focusScript = `(field) => {
	field = field.control ?? field;
	field.focus();
	const done = field.matches(':focus-within') && !field.readOnly;
	if (done) getSelection().modify('move', 'forward', 'documentboundary');
	return {password: (` + isPasswordScript + `)(field), done};
}`

// enter runs one of those scripts on the action's field, and returns the text to enter and whether the script did its part.
func (j *job) enter(script string) (text string, done bool, err error) {
	text = j.Action.Text
	if j.Action.Variable != "" && text == "" {
		if text, err = j.rememberedPassword(); err != nil {
			return "", false, err
		}
	}
	var field struct{ Password, Done bool }
	err = j.evaluateOn(j.on.selector, script, text, &field)
	if field.Password {
		j.inPassword = true
		j.secrets.add(text)
	}
	return text, field.Done, err
}

func (j *job) fill() (string, error) {
	text, done, err := j.enter(fillScript)
	if err == nil && !done {
		err = j.on.Fill(text)
	}
	return "Filled " + j.on.label + ".", err
}

func (j *job) typeKeys() (string, error) {
	text, done, err := j.enter(focusScript)
	if err == nil && !done {
		err = fmt.Errorf("cannot type into %s: it is disabled, read-only or not a field", j.on.label)
	}
	// The focus may move on between keys, as it does in the boxes of a one-time code.
	for _, key := range text {
		if err = cmp.Or(err, j.ctx.Err()); err == nil {
			err = j.page.Keyboard().Type(string(key))
		}
	}
	return "Typed into " + j.on.label + ".", err
}

func (j *job) press() (string, error) {
	if j.on.Locator != nil {
		if err := j.on.Focus(); err != nil {
			return "", err
		}
	}
	key := keyName(j.Action.Text)
	return "Pressed " + key + ".", j.page.Keyboard().Press(key)
}

// characterKey matches the keys that add to a field's text.
var characterKey = plain.Pattern(`^(Shift\+)?(Key|Digit)?.$`)

var keyAliases = map[string]string{
	"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter",
	"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
}

// keyName accepts the spellings that people use, such as ctrl+a and esc.
func keyName(typed string) string {
	keys := strings.Split(typed, "+")
	for i, key := range keys {
		if len(key) > 1 {
			keys[i] = cmp.Or(keyAliases[strings.ToLower(key)], strings.ToUpper(key[:1])+key[1:])
		}
	}
	return strings.Join(keys, "+")
}
