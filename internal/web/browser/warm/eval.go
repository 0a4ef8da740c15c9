package warm

import (
	"cmp"
	"errors"
	"strings"
)

// Turns a script's result into text. With call, a function is called first.
const showResult = `async function (call) {
	'use strict';
	const value = await (call ? this() : this);
	if (typeof value === 'string') return value;
	const plain = (_, v) => v instanceof Node ? v.outerHTML ?? v.textContent : v instanceof Map ? Object.fromEntries(v)
		: v instanceof Set || v instanceof NodeList || v instanceof HTMLCollection ? [...v]
		: typeof v === 'bigint' || v instanceof Error || v instanceof RegExp ? String(v) : v;
	try {
		return value instanceof Node ? plain('', value) : JSON.stringify(value, plain) ?? String(value);
	} catch {
		return String(value);
	}
}`

// eval runs a script as the DevTools console would, and returns its value: text as it is, and all else as JSON.
func (j *job) eval() (string, error) {
	script := j.Action.Text
	run := func(script string) (evaluation, error) {
		return j.runtime(j.ctx, "evaluate", object{"expression": script, "replMode": true, "userGesture": true, "objectGroup": "eval"})
	}
	value, err := run(script)
	if err != nil && strings.Contains(err.Error(), "SyntaxError: Illegal return") {
		value, err = run("(async () => {" + script + "\n})()")
	}
	if err == nil && value.ObjectID != "" {
		arguments := []object{{"value": isFunctionLiteral(script, value)}}
		value, err = j.runtime(j.ctx, "callFunctionOn", object{"objectId": value.ObjectID, "functionDeclaration": showResult, "arguments": arguments})
		j.post("Runtime.releaseObjectGroup", object{"objectGroup": "eval"})
	}
	if _, threw := errors.AsType[thrown](err); threw {
		return "", err
	}
	if err != nil && isNavigation(err) {
		return "The page navigated before the script had a result.", nil
	}
	text := cmp.Or(value.Description, string(value.Value), value.Type)
	if value.Type == "string" {
		err = convert(value.Value, &text)
	}
	if j.secrets.has(text) {
		return mask, err
	}
	return cmp.Or(text, `""`), err
}

// isFunctionLiteral reports whether a script is nothing but a function, which Playwright's users expect to be called.
// One that only assigns a function, or names one, is not.
func isFunctionLiteral(script string, value evaluation) bool {
	before, after, found := strings.Cut(script, value.Description)
	return value.Type == "function" && found && strings.Trim(before+after, "(); \t\r\n") == ""
}
