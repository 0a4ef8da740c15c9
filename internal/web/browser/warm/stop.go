package warm

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// activeJob is a request that is being answered.
type activeJob struct {
	project string
	cancel  func()
}

const stoppedByCommand = "`web_scraper stop` closed it"

// stop ends the process. Given a project, it ends only that project's work for as long as another is using the browser.
func (s *server) stop(conn net.Conn, project string) {
	isOwn := func(owner string) bool { return owner == project }
	otherPages := len(s.slots.occupied(func(owner string) bool { return !isOwn(owner) }))
	for key := range s.active.Range {
		if running := key.(*activeJob); isOwn(running.project) {
			running.cancel()
		} else {
			otherPages = max(otherPages, 1)
		}
	}
	if project == "" || otherPages == 0 {
		s.stoppers.Store(conn, nil)
		s.exitReason.Store(stoppedByCommand)
		s.abort()
		return
	}
	defer conn.Close()
	own := s.slots.occupied(isOwn)
	for _, held := range own {
		s.slots.closeIf(held, stoppedByCommand, anySession)
	}
	text := fmt.Sprintf("Closed %s of this project. The browser keeps running for %s of other projects; --all stops it all the same.",
		plain.Count(len(own), "page"), plain.Count(otherPages, "page"))
	_ = json.NewEncoder(conn).Encode(browser.Reply{Answer: browser.Answer{Text: text}})
}

// forget closes the pages that were given a site's saved login.
func (s *server) forget(site string) {
	for _, held := range s.slots.occupied(anyProject) {
		s.slots.closeIf(held, "it was closed with the login that it used", func(open *session) bool { return slices.Contains(open.logins, site) })
	}
}
