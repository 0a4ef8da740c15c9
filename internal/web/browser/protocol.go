package browser

import (
	"encoding/json"
	"errors"

	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
)

// This file is what the client and package warm say to each other. A connection
// carries two JSON values: a Request and its Reply. Hanging up cancels the request.
// Both ends are of one version, since each version has a Home of its own.

// The arguments with which a binary runs itself as a helper.
const (
	ServeArgument   = "__browser-serve"
	InstallArgument = "__browser-install"
)

// HelperVariable holds a helper's HelperConfig, as JSON. It is not an argument, so
// that a command line which a guard has allowed cannot name a program to run.
const HelperVariable = "DEVINIFY_BROWSER_HELPER"

// HelperConfig is what a helper needs to know. To the installer, Setup.Driver is the folder to fill.
type HelperConfig struct {
	Home  Home
	Setup Setup
}

func (h HelperConfig) variable() string {
	encoded, _ := json.Marshal(h)
	return HelperVariable + "=" + string(encoded)
}

// Job is the kind of a Request.
type Job string

// The jobs.
const (
	JobRender     Job = "render"
	JobScreenshot Job = "screenshot"
	JobBrowse     Job = "browse"
	JobStop       Job = "stop"   // only if nobody but the Owner is using the browser
	JobForget     Job = "forget" // close the pages that were given the Login of a site
)

// Request is one job, with all that depends on the caller's environment.
type Request struct {
	Job       Job
	Owner     string // see Client.Owner
	Browser   string // the program's path
	Proxy     httpproxy.Config
	Arguments map[option.Name]string // how the caller's tool spells options; nil for the command line
	Login     *Login

	Visit   Visit
	Action  Action // of which JobScreenshot has only the View
	Session string // identifies a lasting page
	Files   []File
	Flow    string // the absolute path of the flow that the action is a step of, if any
}

// Reply is a job's outcome.
type Reply struct {
	Page     Page
	Answer   Answer
	Problems []string // of a screenshot, or of a flow's step
	Download []byte
	Steps    []Action // for Save

	Error string
	Code  int  // Error's exit code
	Died  bool // the process, the browser or the page is at its end; another try may do better
}

func (r Reply) err() error {
	switch r.Code {
	case 0:
		return nil
	case fault.CodeUsage:
		return fault.Usage("%s", r.Error)
	case fault.CodeRefused:
		return fault.Refused("%s", r.Error)
	}
	if r.Error == ErrDownload.Error() {
		return ErrDownload
	}
	return errors.New(r.Error)
}

// ErrNoPage answers an action that needs a page when there is none.
var ErrNoPage = errors.New("no page is open. Start with `browse open URL`. " +
	"Each conversation has its own page, which closes when the browser is stopped or has been idle for some minutes")

// NothingToClose answers Close when there is no page.
const NothingToClose = "No page was open."
