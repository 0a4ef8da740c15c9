// Command web_scraper reads web pages as Markdown, and drives a browser.
package main

import (
	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/cli/webscraper"
	"github.com/devinify/devinify/internal/base/helper"
	_ "github.com/devinify/devinify/internal/web/browser/warm" // registers the browser's helper
)

func main() {
	helper.ServeIfAsked()
	console.Main(webscraper.NewRoot)
}
