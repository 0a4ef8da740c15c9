// Command search_engine searches the web.
package main

import (
	"github.com/devinify/devinify/internal/browser/warm"
	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/cli/searchengine"
)

func main() {
	warm.ServeIfAsked()
	console.Main(searchengine.NewRoot)
}
