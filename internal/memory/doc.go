// Package memory keeps a project's lessons and plan in its Markdown files.
//
// The files are the only store, and people and agents edit them by hand too.
// So the package reads whatever bullets, wrapping, line ends and heading levels
// it meets, and promises that
//
//   - a change touches only the lines it means to, and is atomic;
//   - processes take turns, so none loses another's change;
//   - a file with conflict markers is read, but never written to;
//   - each version of the sections that it sees goes into a bounded local
//     history, from which lessons, steps and notes that vanish can be restored.
package memory
