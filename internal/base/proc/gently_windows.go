package proc

import "os/exec"

// Gently does nothing, since Windows has no way to ask a console program to end.
func Gently(*exec.Cmd) {}
