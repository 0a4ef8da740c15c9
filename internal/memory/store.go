package memory

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
)

// Store is a project's lessons and plans, as one caller sees them. It keeps nothing
// between calls, so it is safe for concurrent use and always sees edits by hand.
// The methods that change something return a report that is ready to show.
type Store struct {
	// PlanName chooses a plan. Without it a command takes its conversation's, or else the one last started or resumed.
	PlanName string
	// Conversation is the caller's ID for its conversation, or empty.
	Conversation string
	// Proxy is set by a server that acts for conversations which it cannot tell apart.
	Proxy bool

	project *config.Project
}

// Open returns a project's store, for the conversation that the environment names. It reads nothing yet.
func Open(project *config.Project) *Store {
	return &Store{project: project, Conversation: host.Conversation()}
}

// Project is the project that the store belongs to.
func (s *Store) Project() *config.Project { return s.project }

// state is the project's files as read at one moment.
type state struct {
	*Store
	cfg                   config.ProjectConfig
	cfgErr                error
	files                 []*File
	inherited             []*File // the user's personal lessons, and those of the projects around this one
	lessonsFile, planFile string
	warnings              []string // what may make the lessons or the plans incomplete

	version int     // of the lessons in history, once they have been recorded
	ledger  *ledger // likewise, and nil until then
}

func (s *Store) load() *state {
	// A fault in the settings must switch no lesson off, so as much of them counts as could be read.
	cfg, cfgErr := s.project.Config()
	files, unread := ReadFiles(s.project, cfg)
	st := &state{Store: s, cfg: cfg, cfgErr: cfgErr, files: files, lessonsFile: LessonsFile(cfg, files), planFile: PlanFile(cfg, files)}
	// A CLAUDE.md that links to the user's dotfiles is no cause for a warning; the lessons file doing so is.
	unread = slices.DeleteFunc(unread, func(err error) bool { return errors.As(err, new(offLimits)) })
	for _, name := range slices.Compact([]string{st.lessonsFile, st.planFile}) {
		if st.find(name) != nil {
			continue
		}
		if _, err := locate(s.project, name); err != nil {
			unread = append(unread, err)
		}
	}
	for _, err := range append(unread, st.inherit()...) {
		st.warnings = append(st.warnings, "not read: "+err.Error())
	}
	if cfgErr != nil {
		st.warnings = append(st.warnings, cfgErr.Error())
	}
	for _, file := range files {
		if file.Flaw != nil {
			st.warnings = append(st.warnings, file.flaw().Error())
		}
	}
	return st
}

func (f *File) flaw() error { return fmt.Errorf("%s, %w", f.Name, f.Flaw) }

func (st *state) find(name string) *File {
	for _, file := range slices.Concat(st.files, st.inherited) {
		if file.Is(name) {
			return file
		}
	}
	return nil
}

// change runs edit under the lock, with history brought up to date before and after.
// If an editor saves meanwhile, edit runs again on the new text.
func (s *Store) change(ctx context.Context, edit func(*state) (string, error)) (string, error) {
	unlock, err := s.project.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	return s.retry(ctx, func(st *state) (string, error) {
		history := openHistory(st)
		if err := history.record(ctx, byHand); err != nil {
			return "", err
		}
		report, err := edit(st)
		// Whatever was changed is in the files. Should this fail, the next command records it.
		_ = history.record(ctx, byCommand)
		return report, err
	})
}

// retry runs edit on the files as they are, and again if an editor was saving one of them.
func (s *Store) retry(ctx context.Context, edit func(*state) (string, error)) (string, error) {
	const pause = 20 * time.Millisecond
	for start := time.Now(); ; time.Sleep(pause) {
		report, err := edit(s.load())
		if !errors.Is(err, errChanged) || time.Since(start) > 2*saveTime || ctx.Err() != nil {
			return report, err
		}
	}
}

// changeExisting is change for an edit that needs lessons, plans or history. In a folder that
// has never had any, it does not make .devinify, which would mark a project's root.
func (s *Store) changeExisting(ctx context.Context, edit func(*state) (string, error)) (string, error) {
	if s.load().isProject() {
		return s.change(ctx, edit)
	}
	return s.retry(ctx, func(st *state) (string, error) {
		st.ledger = &ledger{}
		return edit(st)
	})
}

// inUse reports whether the project has been set up, by `devinify init` or by hand.
func (st *state) inUse() bool {
	hasSections := func(f *File) bool { return len(f.Lessons) > 0 || len(f.PlanSections()) > 0 }
	return len(st.cfg.Hosts) > 0 || slices.ContainsFunc(st.files, hasSections)
}

func (st *state) isProject() bool { return config.IsMarked(st.project.Root) || st.inUse() }

// A reader gives up on history rather than keep a host waiting.
const readerTimeout = 2 * time.Second

// view reads the files, and records them if they have changed. It works without
// history too, as it must in a read-only sandbox.
func (s *Store) view(ctx context.Context) (*state, error) {
	st := s.load()
	if openHistory(st).current() || !st.isProject() {
		return st, nil
	}
	unlock, err := s.project.Local("").Lock(ctx, readerTimeout)
	if err != nil {
		return st, ctx.Err()
	}
	defer unlock()
	st = s.load()
	_ = openHistory(st).record(ctx, byHand)
	return st, nil
}

// View is the lessons and plans as read at one moment, for a caller with several questions.
type View struct{ st *state }

// Read returns a view of the files as they are now, and puts them into history.
func (s *Store) Read(ctx context.Context) (View, error) {
	st, err := s.view(ctx)
	return View{st}, err
}

// Record puts the files, as they are now, into history.
func (s *Store) Record(ctx context.Context) error {
	_, err := s.view(ctx)
	return err
}

// InUse reports whether the project has been set up, by `devinify init` or by hand.
func (v View) InUse() bool { return v.st.inUse() }

// Version is a number that grows when the lessons change, or 0 where history cannot be kept.
func (v View) Version() int { return v.st.version }

func (st *state) pathOf(name string) string { return filepath.Join(st.project.Root, name) }
