package memory

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// An item is a lesson, or a plan's goal, step or paragraph: what can vanish and be brought back.
type item struct {
	group string // the lesson's file, or the plan's name
	text  string
	live  bool // it would be missed; a step that is done would not
}

// words is the same however the item is formatted.
func (it item) words() string { return document.WordsOf(it.text) }

// key names the item among all that have gone. A lesson is the same in any file, and with any clauses.
func (it item) key(series string) string {
	if series == lessonsSeries {
		statement, _, _ := document.SplitClauses(it.text)
		return plain.Digest(document.WordsOf(statement))
	}
	return plain.Digest(it.group + "\n" + it.words())
}

func lessonItems(files []*File) []item {
	var items []item
	for _, file := range files {
		for _, lesson := range file.ReadLessons() {
			items = append(items, item{file.Name, lesson.Text, true})
		}
	}
	return items
}

func planItems(files []*File) []item {
	var items []item
	for _, file := range files {
		for _, plan := range file.Plans() {
			items = append(items, itemsOf(plan)...)
		}
	}
	return items
}

func itemsOf(plan document.Plan) []item {
	var items []item
	unfinished := !plan.Finished()
	if plan.Goal != "" {
		items = append(items, item{plan.Name, plan.Goal, unfinished})
	}
	for _, step := range plan.Steps {
		items = append(items, item{plan.Name, step.Text, !step.Done})
	}
	prose, _ := plan.Prose()
	for _, text := range prose {
		items = append(items, item{plan.Name, text, unfinished})
	}
	return items
}

// without returns those of items that say what none of others says.
func without(items, others []item) []item {
	// Most are unchanged to the byte, and only the rest are worth a closer look.
	for _, form := range []func(item) string{func(it item) string { return it.text }, item.words} {
		if len(items) == 0 {
			return nil
		}
		present := make(map[string]bool, len(others))
		for _, it := range others {
			present[form(it)] = true
		}
		items = slices.DeleteFunc(slices.Clone(items), func(it item) bool { return present[form(it)] })
	}
	return items
}

// noteGone compares the last stored version of a subject with the files of now. There is
// one rule for a warning: most of a group went at once, by hand, on one branch.
func (h *history) noteGone(about subject, number int, version string, by author, switched bool) error {
	st := h.st
	before := about.items(filesIn(version))
	now := about.items(st.holding(about))
	gone := without(before, now)
	if len(gone) == 0 {
		return nil
	}
	meant := gone
	if by == byHand {
		meant = reworded(gone, without(now, before))
	}
	lost := without(gone, meant)
	if err := noteDepartures(st.project, about.series, meant, lost); err != nil {
		return err
	}
	example, isMost := mostOfAGroup(lost, before)
	if !isMost || switched {
		return nil
	}
	h.alarms.Alarms = append(h.alarms.Alarms, alarm{
		Series: about.series, Version: number, Raised: time.Now(),
		Warning: fmt.Sprintf(about.warning, example.group, gist(example.text)),
	})
	return h.alarms.write(st.project)
}

// holding returns the files in which a subject's items may be now.
func (st *state) holding(about subject) []*File {
	if about.series == planSeries {
		return []*File{st.planDocument()}
	}
	files := slices.Concat(st.files, st.inherited)
	if archive, err := readFile(st.project, ArchiveFile); err == nil {
		files = append(files, archive)
	}
	return files
}

// reworded returns those of gone that have a successor among the new items.
// That is believed only of a few at once: more is a rewrite's paraphrase.
func reworded(gone, fresh []item) []item {
	const few = 5
	if len(gone) > few {
		return nil
	}
	texts := make([]string, len(fresh))
	for i, it := range fresh {
		texts[i] = it.text
	}
	var found []item
	for _, it := range gone {
		successor := mostSimilar(it.text, texts)
		if successor < 0 {
			successor = slices.IndexFunc(texts, func(text string) bool { return strings.Contains(text, it.text) })
		}
		if successor >= 0 {
			texts = slices.Delete(texts, successor, successor+1)
			found = append(found, it)
		}
	}
	return found
}

// mostOfAGroup returns a lost item of a group that has lost most of its own, and more than one.
func mostOfAGroup(lost, before []item) (example item, found bool) {
	count := func(items []item) map[string]int {
		live := map[string]int{}
		for _, it := range items {
			if it.live {
				live[it.group]++
			}
		}
		return live
	}
	had, gone := count(before), count(lost)
	for _, it := range lost {
		if it.live && gone[it.group] > 1 && 2*gone[it.group] > had[it.group] {
			return it, true
		}
	}
	return item{}, false
}

const departuresFile = "gone.json"

// departures remembers what has left the files, for longer than their versions are kept.
type departures struct {
	Version int         `json:"version"`
	Gone    []departure `json:"gone"` // oldest first
}

type departure struct {
	Key   string `json:"key"`
	Day   string `json:"day"`
	Meant bool   `json:"meant,omitempty"` // a command took it out, or it was reworded
}

func readDepartures(project *config.Project) departures {
	var all departures
	_ = json.Unmarshal(project.Local("").Read(departuresFile), &all)
	return all
}

// latest returns the last departure of each item.
func (d departures) latest() map[string]departure {
	latest := make(map[string]departure, len(d.Gone))
	for _, gone := range d.Gone {
		latest[gone.Key] = gone
	}
	return latest
}

func noteDepartures(project *config.Project, series string, meant, lost []item) error {
	all := readDepartures(project)
	for i, it := range slices.Concat(meant, lost) {
		all.Gone = append(all.Gone, departure{it.key(series), time.Now().Format(time.DateOnly), i < len(meant)})
	}
	return project.Local("").WriteJSON(departuresFile, departures{1, newest(all.Gone, 3000)})
}
