package memory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
)

var errChanged = errors.New("another program keeps changing the file: try again")

// An editor that saves in place empties the file, and fills it within this time.
const saveTime = time.Second

// writable returns a file that is about to be changed. It need not exist.
func (st *state) writable(name string) (*File, error) {
	file := st.find(name)
	if file == nil {
		var err error
		file, err = readFile(st.project, name)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case st.cfgErr != nil:
		return nil, fmt.Errorf("%w. Nothing was changed", st.cfgErr)
	case file.origin == outerProject:
		return nil, fmt.Errorf("%s belongs to the project at %s: run the command there", name, file.root)
	case file.Flaw != nil:
		return nil, fmt.Errorf("%w. Nothing was changed", file.flaw())
	case file.Exists && file.Text == "" && time.Since(file.modified).Abs() < saveTime:
		return nil, fmt.Errorf("%s: %w", name, errChanged)
	case st.emptied(file) != "":
		return nil, errors.New(emptiedWarning(file) + " Nothing was changed")
	}
	return file, nil
}

// emptied returns what a file of rules or lessons held before it became empty.
// Nobody means that, so it never counts as the file's new state.
func (st *state) emptied(file *File) string {
	if !file.Exists || !file.Blank() || file.Kind == document.PlansOnly {
		return ""
	}
	for _, e := range unpackVersion(openSeries(st.project, lessonsSeries).latest()) {
		if e.file == file.Name {
			return e.text
		}
	}
	return ""
}

func emptiedWarning(file *File) string {
	return file.Name + " is suddenly empty. Ask the user whether that was meant: " +
		"`devinify lesson restore` brings back all of it, and deleting the file starts afresh."
}

// rewrite applies an edit to a file and saves it.
func (st *state) rewrite(ctx context.Context, name string, edit func(*document.Document) (*document.Document, error)) error {
	file, err := st.writable(name)
	if err != nil {
		return err
	}
	edited, err := edit(file.Document)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return st.save(ctx, file, edited)
}

func (st *state) save(ctx context.Context, file *File, edited *document.Document) error {
	content := edited.Bytes()
	if err := checkSize(content); err != nil {
		return fmt.Errorf("%s would be too large: %w", file.Name, err)
	}
	if file.origin == personal {
		unlock, err := lockPersonal(ctx, file)
		if err != nil {
			return err
		}
		defer unlock()
	}
	staged, err := safefile.Stage(file.path, 0o666, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	if err != nil {
		return err
	}
	defer staged.Discard()
	// Editors do not take our lock, so look once more, after the slow part of the write.
	if now, _ := os.ReadFile(file.path); !bytes.Equal(now, file.Bytes()) {
		return fmt.Errorf("%s: %w", file.Name, errChanged)
	}
	if err := staged.Commit(); err != nil {
		return err
	}
	if st.find(file.Name) == nil && file.Name != ArchiveFile {
		st.files = append(st.files, file)
	}
	file.Document, file.Exists, file.modified = edited, true, time.Now()
	return nil
}
