package guard

const (
	MaxSourceFiles  = maxSourceFiles
	MaxListedCopies = maxListedCopies
)

// Written returns what a line is seen to put in the project's files.
func (g *Guard) Written(line string) map[string]string {
	e := newEvaluation(g, line)
	_ = e.follow(Request{Line: line})
	files := map[string]string{}
	for path, content := range e.files {
		if e.inProject(path) && !marked(path) {
			files[path] = content
		}
	}
	return files
}
