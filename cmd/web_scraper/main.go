// Command web_scraper reads web pages as Markdown, and drives a browser.
package main

import (
	"github.com/devinify/devinify/internal/browser/warm"
	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/cli/webscraper"
)

func main() {
	warm.ServeIfAsked()
	console.Main(webscraper.NewRoot)
}
