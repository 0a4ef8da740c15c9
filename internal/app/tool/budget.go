package tool

import (
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/text/passage"
)

// Budget is the most characters that a result has by default. Every host shows that much uncut.
const Budget = passage.DefaultBudget

const (
	outputDir  = "output"
	keepOutput = 7 * 24 * time.Hour
)

// fit returns text within the budget. What is cut may have cost money or may
// not come again, so the whole is saved where read_page can page through it.
func (b *Box) fit(text string, err error) (Result, error) {
	window := passage.Page(text, 0, Budget-300)
	if len(text) <= Budget || !window.More() {
		return Text(text, err)
	}
	rest := "The rest could not be saved: "
	if name, saveErr := b.save(text); saveErr != nil {
		rest += saveErr.Error()
	} else {
		rest = fmt.Sprintf("For the rest, call read_page with urls=%q and offset=%d", name, window.End)
	}
	return Text(fmt.Sprintf("%s\n[Cut at character %d of %d. %s.]", window.Text, window.End, window.Total, rest), err)
}

func (b *Box) save(text string) (string, error) {
	file, name, err := b.CreateOutput(".txt")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		return "", err
	}
	return name, file.Close()
}

// CreateOutput makes a file for output that is too long for a result, and
// returns it with its name in the project. Git ignores it, and it is kept for a week.
func (b *Box) CreateOutput(extension string) (*os.File, string, error) {
	if err := b.checkProject(); err != nil {
		return nil, "", err
	}
	dir, err := b.project.Local(outputDir).Make()
	if err != nil {
		return nil, "", err
	}
	folder := path.Join(config.HistoryDir, outputDir)
	old, _ := os.ReadDir(dir)
	for _, entry := range old {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepOutput {
			_ = b.files.root.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	name := path.Join(folder, rand.Text()[:8]+extension)
	file, err := b.files.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	return file, name, err
}
