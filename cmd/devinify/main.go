// Command devinify sets a project up for an IDE agent, and keeps its plan and lessons.
// Called by the name of one of the three tools, it is that tool, so one binary is a whole installation.
package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/cli/devinify"
	"github.com/devinify/devinify/internal/app/cli/llmapi"
	"github.com/devinify/devinify/internal/app/cli/searchengine"
	"github.com/devinify/devinify/internal/app/cli/webscraper"
	"github.com/devinify/devinify/internal/base/helper"
	_ "github.com/devinify/devinify/internal/web/browser/warm" // registers the browser's helper
)

func main() {
	helper.ServeIfAsked()
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(os.Args[0])), ".exe") {
	case "web_scraper":
		console.Main(webscraper.NewRoot)
	case "search_engine":
		console.Main(searchengine.NewRoot)
	case "llm_api":
		console.Main(llmapi.NewRoot)
	default:
		console.Main(devinify.NewRoot)
	}
}
