package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/plain"
)

const (
	// A person deletes a committed line or two on purpose. So many at once is more likely a rewrite.
	manyAtOnce = 3
	// A loss that was reported and left for this long was meant, so a later restore leaves it out.
	lossMemory = 24 * time.Hour
	maxLosses  = 20
	lossesFile = "missing.json"
)

// losses is the file of lessons that vanished other than by a command or through git.
type losses struct {
	Version int    `json:"version"`
	Losses  []loss `json:"losses"` // oldest first
}

type loss struct {
	Lessons []lostLesson `json:"lessons"`
	notice
}

// notice is whether a loss is to be reported, and whether it has been.
type notice struct {
	Alarming bool      `json:"alarming"`
	Told     time.Time `json:"told,omitzero"` // when a brief reported it
}

func (n notice) untold() bool { return n.Alarming && n.Told.IsZero() }

// pending holds for a loss that a later one must not displace.
func (n notice) pending() bool { return n.untold() || time.Since(n.Told) <= lossMemory }

type lostLesson struct {
	Text string `json:"text"`
	User bool   `json:"user,omitempty"`
	File string `json:"file"`
}

// readLosses takes a damaged file as empty. The lessons are still in history.
func (st *state) readLosses() []loss {
	var file losses
	if json.Unmarshal(st.local().Read(lossesFile), &file) != nil {
		return nil
	}
	return file.Losses
}

func (st *state) writeLosses(all []loss) error {
	if len(all) == 0 {
		_ = os.Remove(st.local().Path(lossesFile))
		return nil
	}
	return st.local().WriteJSON(lossesFile, losses{1, all[max(0, len(all)-maxLosses):]})
}

// absentOf returns those of lessons that are in no file now, the archive included.
func (st *state) absentOf(lessons []Lesson) []Lesson {
	present := keysOf(st.copies())
	lessons = slices.DeleteFunc(distinct(lessons), func(l Lesson) bool { return present[l.key] })
	if len(lessons) == 0 {
		return nil
	}
	archived, _ := st.archived()
	present = keysOf(archived)
	return slices.DeleteFunc(lessons, func(l Lesson) bool { return present[l.key] })
}

// noteLoss compares the lessons last seen with those of now, and keeps what has been lost.
func (st *state) noteLoss(ctx context.Context, before []Lesson) error {
	earlier := st.stillMissing(st.readLosses())
	absent := st.absentOf(before)
	var files []string
	for _, lesson := range absent {
		files = append(files, lesson.File)
	}
	gone := notReworded(keyList(absent), keyList(before), keyList(st.copies()))
	fates := st.askGit(ctx, slices.Compact(files), gone, keyList(before), func(d *Document) []string { return keyList(d.entries) })
	if err := ctx.Err(); err != nil {
		return err
	}
	var lost loss
	for _, lesson := range absent {
		if fate, isGone := fates[lesson.key]; isGone && fate != movedByGit {
			lost.Lessons = append(lost.Lessons, lostLesson{lesson.Text, lesson.User, lesson.File})
			lost.Alarming = lost.Alarming || fate == uncommitted
		}
	}
	if len(lost.Lessons) == 0 {
		return st.writeLosses(earlier)
	}
	wiped := len(lost.Lessons) > 1 && len(lost.Lessons) == len(distinct(before))
	lost.Alarming = lost.Alarming || wiped || len(lost.Lessons) >= manyAtOnce
	earlier = slices.DeleteFunc(earlier, func(l loss) bool { return !l.pending() })
	return st.writeLosses(append(earlier, lost))
}

// notReworded returns those keys of gone that were lost and not just edited. A
// formatter may change the punctuation of any number. Other rewording is believed
// only of one or two: more is a rewrite's paraphrase.
func notReworded(gone, before, now []string) []string {
	if len(gone) == 0 {
		return nil
	}
	old := setOf(before)
	fresh := slices.DeleteFunc(slices.Clone(now), func(key string) bool { return old[key] })
	reformatted := map[string]bool{}
	for _, key := range fresh {
		reformatted[lettersOf(key)] = true
	}
	if gone = slices.DeleteFunc(slices.Clone(gone), func(key string) bool { return reformatted[lettersOf(key)] }); len(gone) >= manyAtOnce {
		return gone
	}
	return slices.DeleteFunc(gone, func(key string) bool {
		successor := mostSimilar(key, fresh)
		if successor >= 0 {
			fresh = slices.Delete(fresh, successor, successor+1)
		}
		return successor >= 0
	})
}

func lettersOf(text string) string { return strings.ReplaceAll(wordsOf(text), " ", "") }

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func (l loss) lessons() []Lesson {
	lessons := make([]Lesson, len(l.Lessons))
	for i, lost := range l.Lessons {
		lessons[i] = Lesson{Text: lost.Text, User: lost.User, File: lost.File, key: unwrap(lost.Text)}
	}
	return lessons
}

// stillMissing forgets the lessons that have come back, so that removing one later is final.
func (st *state) stillMissing(all []loss) []loss {
	for i := range all {
		missing := keysOf(st.absentOf(all[i].lessons()))
		all[i].Lessons = slices.DeleteFunc(all[i].Lessons, func(l lostLesson) bool { return !missing[unwrap(l.Text)] })
	}
	return slices.DeleteFunc(all, func(l loss) bool { return len(l.Lessons) == 0 })
}

// alarms returns the warnings about losses that no brief has reported.
func (st *state) alarms(ctx context.Context) []string {
	if !slices.ContainsFunc(st.readLosses(), loss.untold) && !st.readPlanLoss().untold() {
		return nil
	}
	// Where it cannot be written down that they were given, they are given again.
	unlock, err := st.local().Lock(ctx, readerPatience)
	if err == nil {
		defer unlock()
	}
	return []string{st.lessonsAlarm(err == nil), st.planAlarm(err == nil)}
}

// lessonsAlarm marks the losses as reported if it may write, and returns the warning.
func (st *state) lessonsAlarm(write bool) string {
	all := st.readLosses()
	var lost []Lesson
	for i := range all {
		if all[i].untold() {
			lost, all[i].Told = append(lost, all[i].lessons()...), time.Now()
		}
	}
	if write {
		_ = st.writeLosses(all)
	}
	if lost = st.absentOf(lost); len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("%s vanished from %s, such as %q. Unless that was meant, run `devinify lesson restore`: it brings back what is missing and keeps what is new.",
		plain.Count(len(lost), "lesson"), lost[0].File, gist(lost[0].Text))
}
