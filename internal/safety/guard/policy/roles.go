package policy

// A Param says what a program does with one of its arguments.
type Param struct {
	Role   Role
	Detail string // what follows the colon in ROLE:DETAIL
}

// A Role is a kind of argument.
type Role uint8

// The roles. roleNames has their spelling in the policy.
const (
	None Role = iota

	// Harmless, or judged together with another argument.

	Any         // harmless
	Text        // harmless, unless it starts with an unknown value, which could be a flag
	Dir         // the folder to work in
	Pattern     // what a search looks for
	Include     // the names that a search is limited to
	Exclude     // the names that it leaves out
	Placeholder // what xargs replaces
	Delimiter   // what xargs splits at
	Assigned    // a variable that is set
	Destination // where a copy, a move or a link goes
	Archive     // tar's archive
	Member      // a file in it

	// Words.

	Arg        // of unknown meaning, so any path in it may be written
	Task       // likewise, and also judged by its name
	Subcommand // one that no clause lists
	If         // asks if it is in the list that Detail names
	Unless     // asks unless it is
	Refuse     // always asks, for the reason that Detail names
	EnvName    // a variable that is printed
	SearchPath // a value for PATH

	// Files that are read.

	Read     // a file
	Mention  // perhaps a file
	Revision // REV:FILE
	Tree     // a folder that is read whole
	Search   // a folder that is searched for a Pattern
	Browse   // likewise, without its hidden files
	Listed   // a list of files to search

	// Files that are changed.

	Write     // written afresh
	Touch     // made if it is missing
	Edit      // read and written
	Pack      // replaced with its compressed form, or the reverse
	Tee       // given the input
	Download  // given a download
	Empty     // emptied
	Folder    // a folder that is made
	Fill      // a folder that is written into
	Delete    // deleted
	Own       // given another mode or owner
	Copy      // a source, as in cp
	Move      // as in mv
	Link      // as in ln
	DD        // an operand of dd
	Revert    // replaced with git's version
	Branch    // a branch, or else a file to revert
	Patch     // a diff to apply
	PatchFile // a file that holds one

	// The network.

	URL    // fetched
	Upload // data that is sent to it
	Header // a header that is sent to it
	Remote // a git remote

	// Code. Detail names the language where there is a choice.

	Shell    // a shell command line
	Code     // a program
	CodeFile // a file that is run
	Preload  // a module that node loads first
	SQL      // statements
	SQLFile  // a file of them

	// These take all the arguments that follow, flags too.

	Command     // a command that is run
	Builtin     // one that is run in this shell
	Environment // one that follows NAME=value pairs
	Joined      // words that are joined for a shell
	Xargs       // a command that is given the input's items
	Package     // what npx runs
	Module      // what python -m runs
	Bin         // what pnpm NAME runs
	Script      // a file that is run
	Source      // one that is run in this shell
)

// TakesRest reports whether the role takes all the arguments that follow.
func (r Role) TakesRest() bool { return r >= Command }

var roleNames = [...]string{
	Any: "any", Text: "text", Dir: "dir", Pattern: "pattern", Include: "include", Exclude: "exclude",
	Placeholder: "placeholder", Delimiter: "delimiter", Assigned: "variable", Destination: "destination", Archive: "archive", Member: "member",
	Arg: "arg", Task: "task", Subcommand: "subcommand", If: "if", Unless: "unless", Refuse: "refuse",
	EnvName: "envname", SearchPath: "searchpath",
	Read: "read", Mention: "mention", Revision: "revision", Tree: "tree", Search: "search", Browse: "browse",
	Listed: "listed",
	Write:  "write", Touch: "touch", Edit: "edit", Pack: "pack", Tee: "tee", Download: "download", Empty: "empty",
	Folder: "folder", Fill: "fill", Delete: "delete", Own: "own", Copy: "copy", Move: "move",
	Link: "link", DD: "dd", Revert: "revert", Branch: "branch", Patch: "patch", PatchFile: "patchfile",
	URL: "url", Upload: "upload", Header: "header", Remote: "remote",
	Shell: "shell", Code: "code", CodeFile: "codefile", Preload: "preload", SQL: "sql", SQLFile: "sqlfile",
	Command: "command", Builtin: "builtin", Environment: "environment", Joined: "joined", Xargs: "xargs", Package: "package",
	Module: "module", Bin: "bin", Script: "script", Source: "source",
}

// An Output is what a command prints, for the command that takes it in.
type Output uint8

// The kinds of output.
const (
	PrintsUnknown Output = iota
	PrintsCut            // parts of its input
	PrintsNothing
	PrintsWord     // a number, a hash or a name
	PrintsDownload // what it fetched
	PrintsEcho     // as echo does
	PrintsPrintf   // as printf does
	PrintsFiles    // its files, or else its input
	PrintsLines    // some lines of its input
	PrintsNames    // the names of files
	PrintsFolder   // the current folder
	PrintsGitRoot  // the top of the work tree
	PrintsGoPath   // Go's folder in the home
	PrintsTemp     // as mktemp does
	PrintsBasename // as basename does
	PrintsDirname  // as dirname does
	PrintsRealpath // as realpath does
	PrintsWhich    // a program's path
	PrintsDate     // as date does
	PrintsCount    // as seq does
)

var outputNames = [...]string{
	PrintsCut: "cut", PrintsNothing: "nothing", PrintsWord: "word", PrintsDownload: "download",
	PrintsEcho: "echo", PrintsPrintf: "printf", PrintsFiles: "files", PrintsLines: "lines",
	PrintsNames: "names", PrintsFolder: "folder", PrintsGitRoot: "gitroot", PrintsGoPath: "gopath",
	PrintsTemp: "temp", PrintsBasename: "basename", PrintsDirname: "dirname", PrintsRealpath: "realpath",
	PrintsWhich: "which", PrintsDate: "date", PrintsCount: "count",
}

// A Trait is a way in which a program differs from most.
type Trait uint32

// The traits, in the order of traitNames.
const (
	LongFlags     Trait = 1 << iota // flags have long names after one dash
	LeadingFlags                    // its flags count only ahead of the subcommand
	NoFlags                         // nothing is a flag
	StrictFlags                     // an unlisted flag asks
	SlashFlags                      // flags start with a slash, as on Windows
	Local                           // a project's own file of this name is this program
	OurTool                         // it is one of our tools, so variables that are passed to it ask
	Saves                           // it saves what it fetches
	SlashContents                   // DIR/ means what is in the folder
	Lasting                         // the variable matters only if it outlasts the command
	Direct                          // the command that it wraps runs at once, in this folder, on this machine
	Globs                           // it expands wildcards in paths by itself
	SkipsHidden                     // it leaves out files whose names start with a dot
	Stashes                         // it puts changes aside
	Confines                        // the command that it wraps runs in the sandbox
	Unstashes                       // it brings back files that exist nowhere else
	Cloud                           // its outcome does not apply when its verb only reads
)

var traitNames = [...]string{
	"long", "leading", "noflags", "strict", "switches", "local", "settings",
	"saves", "slash", "lasting", "direct", "globs", "nohidden", "stashes", "confines", "unstashes", "cloud",
}
