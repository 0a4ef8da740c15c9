package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/devinify/devinify/internal/memory/document"
)

const (
	lessonsSeries = "lessons"
	planSeries    = "plan"
)

// A subject is what one series of versions is about: the lessons, or the plans.
type subject struct {
	series   string
	excerpts func(*state) []excerpt // the files as they are now
	items    func([]*File) []item   // what can vanish from them
	warning  string                 // for a loss, with a place for the group and one for an example
}

var subjects = []subject{
	{lessonsSeries, (*state).lessonFiles, lessonItems, "Most lessons in %s vanished at once, such as %q. " +
		"Ask the user whether that was meant. If not, `devinify lesson restore` brings them back and keeps what is new."},
	{planSeries, (*state).planFiles, planItems, "Most of the plan %s vanished at once, such as %q. " +
		"Ask the user whether that was meant. If not, `devinify plan restore` brings it back and keeps what is new."},
}

func (st *state) lessonFiles() []excerpt {
	var excerpts []excerpt
	for _, file := range st.files {
		if earlier := st.emptied(file); earlier != "" {
			excerpts = append(excerpts, excerpt{file.Name, earlier})
		} else if len(file.Lessons) > 0 || len(file.ReadLessons()) > 0 || !file.Block.Empty() {
			excerpts = append(excerpts, excerpt{file.Name, file.Text})
		}
	}
	slices.SortFunc(excerpts, func(a, b excerpt) int { return cmp.Compare(a.file, b.file) })
	return excerpts
}

func (st *state) planFiles() []excerpt {
	file := st.find(st.planFile)
	if file == nil || len(file.PlanSections()) == 0 {
		return nil
	}
	return []excerpt{{file.Name, file.Text}}
}

// filesIn reads a stored version, which may hold a file in several excerpts.
func filesIn(version string) []*File {
	var names []string
	texts := map[string]string{}
	for _, e := range unpackVersion(version) {
		if _, seen := texts[e.file]; !seen {
			names = append(names, e.file)
		}
		texts[e.file] += e.text
	}
	files := make([]*File, len(names))
	for i, name := range names {
		files[i] = &File{Name: name, Document: kindOf(name).ParseText(texts[name])}
	}
	return files
}

// plansIn returns the plans of a stored version.
func plansIn(version string) []document.Plan {
	var plans []document.Plan
	for _, file := range filesIn(version) {
		plans = append(plans, file.Plans()...)
	}
	return plans
}

// author is who changed the files since they were last recorded.
type author bool

const (
	byHand    author = false // a person, an agent's editor or git
	byCommand author = true
)

// history is all that is kept beside a state's files. Recording needs the lock.
type history struct {
	st     *state
	series []*series // one for each subject
	latest []string
	alarms *alarms
	saved  string // the ledger as it is on disk
}

func openHistory(st *state) *history {
	h := &history{st: st, alarms: readAlarms(st.project)}
	for _, about := range subjects {
		s := openSeries(st.project, about.series)
		h.series = append(h.series, s)
		h.latest = append(h.latest, s.latest())
	}
	st.ledger = readLedger(st.project)
	h.saved = st.ledger.encode()
	st.ledger.follow(st, "")
	return h
}

// current reports whether there is nothing to record.
func (h *history) current() bool {
	for i, about := range subjects {
		if h.latest[i] != packVersion(about.excerpts(h.st)) {
			return false
		}
	}
	h.st.version = h.series[0].last()
	return h.alarms.Branch == currentBranch(h.st.project) && h.saved == h.st.ledger.encode()
}

// record stores the files where they differ from the newest versions, and notes what has gone from them.
func (h *history) record(ctx context.Context, by author) error {
	st := h.st
	branch := currentBranch(st.project)
	switched := branch != h.alarms.Branch
	for i, about := range subjects {
		version := packVersion(about.excerpts(st))
		if version == h.latest[i] {
			continue
		}
		if err := h.noteGone(about, h.series[i].last(), h.latest[i], by, switched); err != nil {
			return err
		}
		if _, err := h.series[i].add(version); err != nil {
			return err
		}
		h.latest[i] = version
	}
	st.version = h.series[0].last()
	if switched {
		h.alarms.Branch = branch
		if err := h.alarms.write(st.project); err != nil {
			return err
		}
	}
	if by == byCommand {
		st.ledger.follow(st, st.author())
	}
	if err := st.adoptPlans(ctx); err != nil {
		return err
	}
	if encoded := st.ledger.encode(); encoded != h.saved {
		h.saved = encoded
		return st.project.Local("").Write(ledgerFile, []byte(encoded))
	}
	return nil
}
