package warm

// On Windows, os/exec hands a child only the handles that it lists.
func closeInherited() {}
