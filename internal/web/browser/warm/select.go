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
	const id = control.getAttribute('aria-controls') ?? control.getAttribute('aria-owns');
	return {
		native: control.matches('select'), suggests: control.matches('input[list]'), listbox: control.role === 'listbox',
		opens: control.matches(':is([role=combobox], [aria-haspopup], [aria-autocomplete], [aria-expanded]):not(:disabled, [aria-disabled=true])'),
		id, open: control.ariaExpanded === 'true', searches: control.matches('input:read-write'),
		multiple: [control, control.getRootNode().getElementById(id)].some((each) => each?.ariaMultiSelectable === 'true'),
	};
}`

// list is the control that a select action names.
type list struct {
	*job
	state   listState
	several bool // more than one option can be chosen: it has said so, or has stayed open after a choice
}

// listState is what listScript reports.
type listState struct {
	Native, Suggests, Listbox, Opens bool // what it is
	Open, Multiple, Searches         bool
	ID                               string // of the element that holds its options
}

type optionFilter = playwright.LocatorGetByRoleOptions

func (l *list) read(focus bool) error {
	l.state = listState{}
	err := l.evaluateOn(l.on.selector, listScript, focus, &l.state)
	l.several = l.several || l.state.Multiple
	return err
}

// choose makes the action's options the only ones chosen in a select element, or in an ARIA combobox or listbox.
func (j *job) choose() (string, error) {
	wanted := strings.Split(j.Action.Text, "\n")
	did := fmt.Sprintf("Selected %q in %s.", strings.Join(wanted, ", "), j.on.label)
	l := &list{job: j}
	err := l.read(false)
	switch {
	case err != nil:
	case l.state.Suggests:
		return j.fill()
	case l.state.Native:
		_, err = j.on.SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &wanted})
		switch log := fmt.Sprint(err); {
		case strings.Contains(log, "did not find some options"):
			err = j.noSuchOption(j.on.Locator.Locator("option"))
		case strings.Contains(log, "option being selected is not enabled"):
			err = j.disabledOption(j.Action.Text)
		}
	default:
		err = l.chooseOnly(wanted)
		if l.state.Open {
			_ = l.after(j.page.Keyboard().Press("Escape"))
		}
	}
	return did, err
}

func (l *list) chooseOnly(wanted []string) error {
	for _, label := range wanted {
		if err := l.pick(label); err != nil {
			return err
		}
	}
	if !l.several {
		return nil
	}
	if err := l.unfold(); err != nil {
		return err
	}
	chosen := l.options(optionFilter{Selected: new(true)})
	for i, label := range slices.Backward(labelsOf(chosen)) {
		if slices.Contains(wanted, label) {
			continue
		}
		// Some lists close after each choice.
		if err := l.unfold(); err != nil {
			return err
		}
		if err := l.toggle(chosen.Nth(i)); err != nil {
			return err
		}
	}
	return nil
}

// unfold opens the list as a person can: with the down arrow, as ARIA has it, or else with a click.
func (l *list) unfold() error {
	if l.state.Listbox || l.state.Open {
		return nil
	}
	if err := l.read(true); !l.state.Opens {
		return cmp.Or(err, fmt.Errorf("cannot select in %s: it is disabled, or is no select, combobox or listbox", l.on.label))
	}
	err := l.after(l.page.Keyboard().Press("ArrowDown"))
	if err != nil || l.state.Open || !absent(l.options(optionFilter{})) {
		return err
	}
	_, err = l.click()
	return l.after(err)
}

// pick chooses one option, and types its label if the list must be searched for it.
func (l *list) pick(label string) error {
	if err := l.unfold(); err != nil {
		return err
	}
	named := optionFilter{Name: label, Exact: new(true)}
	if absent(l.options(named)) {
		missing := l.noSuchOption(l.options(optionFilter{}))
		if !l.state.Searches || l.search(label, named) != nil {
			return missing
		}
	}
	option := l.options(named).First()
	selected, _ := option.GetAttribute("aria-selected")
	if selected == "true" && l.state.Multiple {
		return nil
	}
	if disabled, _ := option.IsDisabled(); disabled {
		return l.disabledOption(label)
	}
	err := l.toggle(option)
	// In a list that does not say that it takes several, the click may have undone the choice.
	named.Selected = new(false)
	if selected == "true" && l.state.Open && !absent(l.options(named)) {
		return l.toggle(option)
	}
	return err
}

// search types a label, and waits for its option, which may come from a server after a pause.
func (l *list) search(label string, named optionFilter) error {
	_ = l.page.Keyboard().Press("ControlOrMeta+a")
	if err := l.after(l.page.Keyboard().Type(label)); err != nil {
		return err
	}
	return l.after(l.options(named).First().WaitFor())
}

// toggle clicks an option, and allows for a list that is slow to slide into place.
func (l *list) toggle(option playwright.Locator) error {
	err := l.after(option.Click(playwright.LocatorClickOptions{Timeout: l.longTimeout()}))
	l.several = l.several || l.state.Open
	return err
}

// after waits for the effects of a step that did not fail. A choice may take the control off the page.
func (l *list) after(err error) error {
	if err == nil {
		err = l.settle(expectation{since: l.began})
	}
	_ = l.read(false)
	return err
}

// options finds those on show in the control's list, which may be anywhere in its document.
func (l *list) options(filter optionFilter) playwright.Locator {
	within := l.on.Locator
	if !l.state.Listbox {
		within = within.Locator("xpath=ancestor::*[last()]")
	}
	if l.state.ID != "" && !l.state.Listbox {
		within = within.Locator("[id=" + strconv.Quote(l.state.ID) + "]")
	}
	return within.GetByRole(*playwright.AriaRoleOption, filter).Locator(":scope:visible:not(option)")
}

func (j *job) disabledOption(label string) error {
	return fmt.Errorf("cannot select in %s: the option %q is disabled", j.on.label, label)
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
