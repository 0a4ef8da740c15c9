package main

func init() { areas["startup"] = area{peers: []peer{debian("curl")}, run: benchStartup} }

func benchStartup(*bench) {
	curl := command{label: "curl --version", argv: []string{"curl", "--version"}, want: "curl"}
	for _, name := range []string{"web_scraper", "search_engine", "llm_api", "devinify"} {
		race("`"+name+" --version`", 200, command{argv: []string{name, "--version"}, want: name}, rival{curl, 1})
	}
}
