package warm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

// Describes a select element, a listbox or a combobox, which may be inside what looks like the control.
const listScript = `(element, focus) => {
	const control = element.control ?? element.querySelector('[role=combobox]') ?? element;
	if (focus) control.focus();
	return {
		native: control.matches('select'), suggests: control.matches('input[list]'), listbox: control.role === 'listbox',
		opens: control.matches(':is([role=combobox], [aria-haspopup], [aria-autocomplete], [aria-expanded]):not(:disabled, [aria-disabled=true])'),
		list: control.getAttribute('aria-controls') ?? control.getAttribute('aria-owns'),
		open: control.ariaExpanded === 'true', several: control.ariaMultiSelectable === 'true', searches: control.matches('input:read-write'),
	};
}`

// listState is what listScript reports.
type listState struct {
	Native, Suggests, Listbox, Opens bool // what it is
	Open, Several, Searches          bool
	List                             string // its id
}

func (j *job) listState(focus bool) (state listState, err error) {
	err = j.evaluateOn(j.on.selector, listScript, focus, &state)
	return state, err
}

// choose makes the action's options the only ones chosen in a select element, or in an ARIA combobox or listbox.
func (j *job) choose() (string, error) {
	wanted := strings.Split(j.Action.Text, "\n")
	did := fmt.Sprintf("Selected %q in %s.", strings.Join(wanted, ", "), j.on.label)
	state, err := j.listState(false)
	if state.Suggests {
		return j.fill()
	}
	if state.Native {
		_, err = j.on.SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &wanted})
		if err != nil && strings.Contains(err.Error(), "did not find some options") {
			err = j.noSuchOption(j.on.Locator.Locator("option"))
		}
		return did, err
	}
	for _, label := range wanted {
		if err == nil {
			state, err = j.pick(label, state)
		}
	}
	// A list stays open only where several can be chosen.
	if err == nil && (state.Open || state.Several) {
		chosen := j.options(state, playwright.LocatorGetByRoleOptions{Selected: new(true)})
		for i, label := range slices.Backward(labelsOf(chosen)) {
			if err == nil && !slices.Contains(wanted, label) {
				state, err = j.after(j.clickOption(chosen.Nth(i)))
			}
		}
	}
	if state.Open {
		_ = j.page.Keyboard().Press("Escape")
	}
	return did, err
}

// openList does so as a person can: with the down arrow, as ARIA has it, or else with a click.
func (j *job) openList() (listState, error) {
	state, err := j.listState(true)
	if !state.Opens {
		return state, cmp.Or(err, fmt.Errorf("cannot select in %s: it is disabled, or is no select, combobox or listbox", j.on.label))
	}
	state, err = j.after(j.page.Keyboard().Press("ArrowDown"))
	if err != nil || state.Open || !absent(j.options(state, playwright.LocatorGetByRoleOptions{})) {
		return state, err
	}
	_, err = j.click()
	return j.after(err)
}

// pick chooses one option, and types its label if the list must be searched for it.
func (j *job) pick(label string, state listState) (_ listState, err error) {
	if !state.Listbox && !state.Open {
		state, err = j.openList()
	}
	named := playwright.LocatorGetByRoleOptions{Name: label, Exact: new(true)}
	if err == nil && absent(j.options(state, named)) {
		missing := j.noSuchOption(j.options(state, playwright.LocatorGetByRoleOptions{}))
		if state.Searches {
			_ = j.page.Keyboard().Press("ControlOrMeta+a")
			state, err = j.after(j.page.Keyboard().Type(label))
		}
		if absent(j.options(state, named)) {
			err = missing
		}
	}
	if err != nil {
		return state, err
	}
	option := j.options(state, named).First()
	was, _ := option.GetAttribute("aria-selected")
	state, err = j.after(j.clickOption(option))
	// Where several can be chosen, a click on a chosen one has undone the choice.
	named.Selected = new(false)
	if was == "true" && (state.Open || state.Several) && !absent(j.options(state, named)) {
		return j.after(j.clickOption(option))
	}
	return state, err
}

// clickOption allows for a list that is slow to slide into place.
func (j *job) clickOption(option playwright.Locator) error {
	return option.Click(playwright.LocatorClickOptions{Timeout: j.longTimeout()})
}

// after waits for the effects of a step that did not fail. A choice may take the control off the page.
func (j *job) after(err error) (listState, error) {
	if err == nil {
		err = j.settle(expectation{since: j.began})
	}
	state, _ := j.listState(false)
	return state, err
}

// options finds those on show in the control's list, which may be anywhere in its document.
func (j *job) options(state listState, filter playwright.LocatorGetByRoleOptions) playwright.Locator {
	list := j.on.Locator
	if !state.Listbox {
		list = list.Locator("xpath=ancestor::*[last()]")
	}
	if state.List != "" && !state.Listbox {
		list = list.Locator("[id=" + strconv.Quote(state.List) + "]")
	}
	return list.GetByRole(*playwright.AriaRoleOption, filter).Locator(":scope:visible:not(option)")
}

func (j *job) noSuchOption(options playwright.Locator) error {
	only := plain.Shorten(fmt.Sprintf("%q", labelsOf(options)), entryLength)
	return fmt.Errorf("cannot select in %s: it has no such option, only %s", j.on.label, only)
}

// labelsOf reads the first options one by one, since Locator.AllInnerTexts finds nothing below a REF.
func labelsOf(options playwright.Locator) (labels []string) {
	all, _ := options.All()
	for _, option := range all[:min(len(all), 50)] {
		label, _ := option.InnerText()
		labels = append(labels, plain.OneLine(label))
	}
	return labels
}
