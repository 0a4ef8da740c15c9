package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// A person deletes a committed lesson or two on purpose. So many at once is more likely a rewrite.
	manyLessons = 3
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
	Lessons  []lostLesson `json:"lessons"`
	Alarming bool         `json:"alarming"`
	Told     time.Time    `json:"told,omitzero"` // when a brief reported it
}

type lostLesson struct {
	Text string `json:"text"`
	User bool   `json:"user,omitempty"`
	File string `json:"file"`
}

func (l loss) untold() bool { return l.Alarming && l.Told.IsZero() }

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
	content, err := json.Marshal(losses{1, all[max(0, len(all)-maxLosses):]})
	if err != nil {
		return err
	}
	return st.local().Write(lossesFile, content)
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
	gone := withoutReworded(st.absentOf(before), before, st.copies())
	if len(gone) == 0 {
		return st.writeLosses(earlier)
	}
	fates := askGit(ctx, st, gone)
	if err := ctx.Err(); err != nil {
		return err
	}
	var lost loss
	for _, lesson := range gone {
		if fates[lesson.key] != movedByGit {
			lost.Lessons = append(lost.Lessons, lostLesson{lesson.Text, lesson.User, lesson.File})
			lost.Alarming = lost.Alarming || fates[lesson.key] == uncommitted
		}
	}
	if len(lost.Lessons) == 0 {
		return st.writeLosses(earlier)
	}
	wiped := len(lost.Lessons) > 1 && len(lost.Lessons) == len(distinct(before))
	lost.Alarming = lost.Alarming || wiped || len(lost.Lessons) >= manyLessons
	earlier = slices.DeleteFunc(earlier, func(l loss) bool { return !l.untold() && time.Since(l.Told) > lossMemory })
	return st.writeLosses(append(earlier, lost))
}

// withoutReworded drops those of gone that were edited and not lost. A formatter
// may change the punctuation of any number. Other rewording is believed only
// of one or two: more is a rewrite's paraphrase.
func withoutReworded(gone, before, now []Lesson) []Lesson {
	if len(gone) == 0 {
		return nil
	}
	old := keysOf(before)
	fresh := slices.DeleteFunc(now, func(l Lesson) bool { return old[l.key] })
	reformatted := map[string]bool{}
	for _, lesson := range fresh {
		reformatted[lettersOf(lesson.key)] = true
	}
	if gone = slices.DeleteFunc(gone, func(l Lesson) bool { return reformatted[lettersOf(l.key)] }); len(gone) >= manyLessons {
		return gone
	}
	return slices.DeleteFunc(gone, func(l Lesson) bool {
		successor, found := mostSimilar(l.key, fresh)
		fresh = slices.DeleteFunc(fresh, successor.sameAs)
		return found
	})
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number) {
			return r
		}
		return -1
	}, text)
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

// alarm returns the warning about lost lessons, if there are any that no brief has reported.
func (st *state) alarm(ctx context.Context) string {
	if !slices.ContainsFunc(st.readLosses(), loss.untold) {
		return ""
	}
	unlock, lockErr := st.local().Lock(ctx, readerPatience)
	if lockErr == nil {
		defer unlock()
	}
	all := st.readLosses()
	var lost []Lesson
	for i := range all {
		if all[i].untold() {
			lost, all[i].Told = append(lost, all[i].lessons()...), time.Now()
		}
	}
	// Where this cannot be written down, it is said again.
	if lockErr == nil {
		_ = st.writeLosses(all)
	}
	if lost = st.absentOf(lost); len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("%s vanished from %s, such as %q. Unless that was meant, run `devinify lesson restore`: it brings back what is missing and keeps what is new.",
		count(len(lost), "lesson"), lost[0].File, gist(lost[0].Text))
}
