package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/text/extract"
)

// extractScorer scores a folder of ID.md against the corpus. It lies beside the checkout, as the corpus does.
const extractScorer = "../shared/scripts/score-extraction"

// The speed of extraction is timed in the scrape area.
func init() { areas["extract"] = area{peers: []peer{debian("python3")}, run: benchExtract} }

// extractScore is the scorer's line for one page.
type extractScore struct {
	ID, Type string
	F1       float64
	Blocks   [][2]any // lines, and whether the block came out exactly
}

// isHeldBack picks the fifth of the pages that the weights were not fitted to.
func (s extractScore) isHeldBack() bool { return crc32.ChecksumIEEE([]byte(s.ID))%5 == 0 }

func benchExtract(b *bench) {
	paths := must(filepath.Glob(filepath.Join(scrapeCorpus, "*.html.gz")))
	if len(paths) == 0 {
		figure("WCXB", "not found at "+scrapeCorpus, "")
		return
	}
	folder := filepath.Join(b.cache, "extracted")
	extractAll(paths, folder)
	figure("Markdown to score", folder, "")

	scores := extractLines[extractScore](must(exec.Command(extractScorer, scrapeCorpus, folder, "--pages").Output()))
	for _, kind := range []struct {
		name string
		goal float64
	}{{"", .865}, {"documentation", .955}, {"forum", .83}, {"article", .94}, {"service", 0}, {"listing", 0}, {"collection", 0}, {"product", 0}} {
		var all, heldBack []float64
		for _, score := range scores {
			if kind.name == "" || kind.name == score.Type {
				all = append(all, score.F1)
				if score.isHeldBack() {
					heldBack = append(heldBack, score.F1)
				}
			}
		}
		aim := ""
		if kind.goal > 0 {
			aim = goal(fmt.Sprintf("≥ %.3f", kind.goal), extractMean(all) >= kind.goal)
		}
		if kind.name == "" {
			aim += "; " + goal("≥ 0.880 held back", extractMean(heldBack) >= .88)
		}
		figure("Word F1, "+cmp.Or(kind.name, "overall"),
			fmt.Sprintf("%.3f of %d pages; %.3f of the %d held back", extractMean(all), len(all), extractMean(heldBack), len(heldBack)), aim)
	}
	extractCodeBlocks(scores)
	extractJudgments(scores)
}

// extractAll writes what the real binary makes of each page.
func extractAll(paths []string, folder string) {
	check(os.RemoveAll(folder))
	check(os.MkdirAll(folder, 0o777))
	// Some pages are empty shells, so the exit code is 1.
	output, _ := exec.Command("web_scraper", append([]string{"--json", "--render", "never"}, paths...)...).Output()
	pages := extractLines[struct{ URL, Markdown string }](output)
	if len(pages) != len(paths) {
		panic(fmt.Sprintf("web_scraper answered for %d of %d pages", len(pages), len(paths)))
	}
	for _, page := range pages {
		id := strings.TrimSuffix(filepath.Base(page.URL), ".html.gz")
		check(os.WriteFile(filepath.Join(folder, id+".md"), []byte(page.Markdown), 0o666))
	}
}

func extractCodeBlocks(scores []extractScore) {
	var exact, all float64
	for _, score := range scores {
		for _, block := range score.Blocks {
			all++
			if block[1] == true {
				exact++
			}
		}
	}
	figure("Code blocks kept exactly", fmt.Sprintf("%.3f of %.0f", exact/all, all), goal("≥ 0.985", exact/all >= .985))
}

// extractJudgments counts false alarms, taking every page to have its text already.
func extractJudgments(scores []extractScore) {
	var toBrowser, walls int
	for _, source := range scrapeLoad(filepath.Join(scrapeCorpus, "*.html.gz")) {
		page := must(extract.HTML(source, extract.Options{}))
		if page.NeedsBrowser || page.Incomplete {
			toBrowser++
		}
		if page.Wall != extract.NoWall {
			walls++
		}
	}
	figure("Pages sent to the browser", fmt.Sprintf("%d of %d", toBrowser, len(scores)), goal("≤ 3%", toBrowser*100 <= 3*len(scores)))
	figure("Pages taken for a wall", fmt.Sprintf("%d of %d", walls, len(scores)), "")
}

func extractLines[T any](jsonLines []byte) (rows []T) {
	for decoder := json.NewDecoder(bytes.NewReader(jsonLines)); decoder.More(); {
		var row T
		check(decoder.Decode(&row))
		rows = append(rows, row)
	}
	return rows
}

func extractMean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}
