// Package version holds the version of this build.
package version

// Number is stamped into release builds with -ldflags -X.
var Number = "0.3.0-dev"
