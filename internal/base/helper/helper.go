// Package helper lets a binary be its own child process. Some work needs one:
// the browser and the sandbox's supervisor outlive a command, and only a
// process that reads a PDF can be stopped in time.
//
// A package with such work registers it, so a binary links only the helpers that it can start.
package helper

var jobs []func()

// Register is called from init, with a function that does its work and exits if this process was started for it.
func Register(serveIfAsked func()) { jobs = append(jobs, serveIfAsked) }

// ServeIfAsked must be the first call in every main function. It does not return in a helper process.
func ServeIfAsked() {
	for _, serveIfAsked := range jobs {
		serveIfAsked()
	}
}
