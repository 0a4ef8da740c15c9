package warm

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mxschmitt/playwright-go"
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

// fieldState is what those scripts report.
type fieldState struct{ Password, Done bool }

func (o *operation) fill(ctx context.Context) (string, error) {
	var field fieldState
	if err := o.on.evaluate(ctx, fillScript, o.Text, &field); err != nil {
		return "", err
	}
	o.notePassword(field)
	did := "Filled " + o.on.label + "."
	if field.Done {
		return did, nil
	}
	return did, o.on.Fill(o.Text, playwright.LocatorFillOptions{Timeout: o.wait})
}

func (o *operation) typeKeys(ctx context.Context) (string, error) {
	var field fieldState
	if err := o.on.evaluate(ctx, focusScript, nil, &field); err != nil {
		return "", err
	}
	if !field.Done {
		return "", fmt.Errorf("cannot type into %s: it is disabled, read-only or not a field", o.on.label)
	}
	o.notePassword(field)
	return "Typed into " + o.on.label + ".", o.page.Keyboard().Type(o.Text)
}

func (o *operation) notePassword(field fieldState) {
	if field.Password {
		o.password = true
		o.secrets.add(o.Text)
	}
}

func (o *operation) press(context.Context) (string, error) {
	if o.on.Locator != nil {
		if err := o.on.Focus(playwright.LocatorFocusOptions{Timeout: o.wait}); err != nil {
			return "", err
		}
	}
	key := keyName(o.Text)
	return "Pressed " + key + ".", o.page.Keyboard().Press(key)
}

// typesCharacter reports whether pressing a key adds to a field's text.
func typesCharacter(typed string) bool {
	key := strings.TrimPrefix(keyName(typed), "Shift+")
	key = strings.TrimPrefix(strings.TrimPrefix(key, "Key"), "Digit")
	return utf8.RuneCountInString(key) == 1
}

// keyName accepts the spellings that people use, such as ctrl+a and esc.
func keyName(typed string) string {
	keys := strings.Split(typed, "+")
	for i, key := range keys {
		switch lower := strings.ToLower(key); lower {
		case "ctrl":
			keys[i] = "Control"
		case "cmd":
			keys[i] = "Meta"
		case "esc":
			keys[i] = "Escape"
		case "return":
			keys[i] = "Enter"
		case "up", "down", "left", "right":
			keys[i] = "Arrow" + strings.ToUpper(lower[:1]) + lower[1:]
		default:
			if len(key) > 1 && key == lower {
				keys[i] = strings.ToUpper(key[:1]) + key[1:]
			}
		}
	}
	return strings.Join(keys, "+")
}
