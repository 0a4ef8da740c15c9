// Package memory keeps a project's lessons and plans in its Markdown files.
//
// The files are the only store, and a hand edit is always right. The package promises that
//
//   - a change touches only the lines it means to, and is atomic;
//   - processes take turns, so none loses another's change;
//   - a file with conflict markers, or one that an editor has just emptied, is never written to;
//   - each version of the files that it sees goes into a bounded local history,
//     from which whatever vanishes can be restored.
//
// All else that it keeps is local and may be deleted: which conversation works
// on which plan, the files as they were when it began, which checks have passed,
// and how often a lesson has fired.
package memory
