package policy

// A Param says what a program does with one of its arguments.
type Param struct {
	Role   Role
	Detail string // what follows the colon in ROLE:DETAIL
}

// A Role is a kind of argument.
type Role string

// Roles that are harmless, or are judged together with another argument.
const (
	Any         Role = "any"         // harmless
	Text        Role = "text"        // harmless, unless it starts with an unknown value, which could be a flag
	Dir         Role = "dir"         // the folder to work in
	Pattern     Role = "pattern"     // what a search looks for
	Include     Role = "include"     // the names that a search is limited to
	Exclude     Role = "exclude"     // the names that it leaves out
	Placeholder Role = "placeholder" // what xargs replaces
	Variable    Role = "variable"    // a variable that is set
	Destination Role = "destination" // where a copy, a move, a link or an archive's files go
)

// Roles of words.
const (
	Loose      Role = "arg"        // of unknown meaning, so any path in it may be written
	Task       Role = "task"       // likewise, and also judged by its name
	Target     Role = "target"     // an environment, a host or a database, which may be a production one
	Subcommand Role = "subcommand" // one that no clause lists
	If         Role = "if"         // asks if it is in the list that Detail names
	Unless     Role = "unless"     // asks unless it is
	Refuse     Role = "refuse"     // always asks, for the reason that Detail names
	EnvName    Role = "envname"    // a variable that is printed
	SearchPath Role = "searchpath" // a value for PATH
	Switch     Role = "switch"     // the branch that is checked out
)

// Roles of files that are read.
const (
	Read     Role = "read"     // a file
	Mention  Role = "mention"  // perhaps a file
	Revision Role = "revision" // REV:FILE
	Tree     Role = "tree"     // a folder that is read whole
	Member   Role = "member"   // likewise, below the Destination
	Search   Role = "search"   // a folder that is searched for a Pattern
	Browse   Role = "browse"   // likewise, without its hidden files
	Listed   Role = "listed"   // a list of files to search
)

// Roles of files that are changed.
const (
	Write     Role = "write"     // written afresh
	Touch     Role = "touch"     // made if it is missing
	Edit      Role = "edit"      // read and written
	Pack      Role = "pack"      // replaced with its compressed form, or the reverse
	Archive   Role = "archive"   // read, or written if there is a Member
	Unpack    Role = "unpack"    // taken out of an archive, over what is there unless Detail is "new"
	Tee       Role = "tee"       // given the input
	Download  Role = "download"  // given a download
	Empty     Role = "empty"     // emptied
	Folder    Role = "folder"    // a folder that is made
	Fill      Role = "fill"      // a folder that is written into
	Delete    Role = "delete"    // deleted
	Own       Role = "own"       // given another mode or owner
	Copy      Role = "copy"      // a source, as in cp
	Move      Role = "move"      // as in mv
	Link      Role = "link"      // as in ln
	DD        Role = "dd"        // an operand of dd
	Revert    Role = "revert"    // replaced with git's version
	Branch    Role = "branch"    // a branch to check out, or else a file to revert
	Patch     Role = "patch"     // a diff to apply
	PatchFile Role = "patchfile" // a file that holds one
)

// Roles on the network.
const (
	URL    Role = "url"    // fetched
	Upload Role = "upload" // data that is sent to it
	Header Role = "header" // a header that is sent to it
)

// Roles of code. Detail names the language where there is a choice.
const (
	Shell    Role = "shell"    // a shell command line
	Code     Role = "code"     // a program
	CodeFile Role = "codefile" // a file that is run
	Preload  Role = "preload"  // a module that node loads first
	SQL      Role = "sql"      // statements
	SQLFile  Role = "sqlfile"  // a file of them
)

// Roles that take all the arguments that follow, flags too.
const (
	Command     Role = "command"     // a command that is run
	Builtin     Role = "builtin"     // one that is run in this shell
	Environment Role = "environment" // one that follows NAME=value pairs
	Joined      Role = "joined"      // words that are joined for a shell
	Xargs       Role = "xargs"       // a command that is given the input's items
	Package     Role = "package"     // what npx runs
	Module      Role = "module"      // what python -m runs
	Bin         Role = "bin"         // what pnpm NAME runs
	Script      Role = "script"      // a file that is run
	Source      Role = "source"      // one that is run in this shell
)

// TakesRest reports whether the role takes all the arguments that follow.
func (r Role) TakesRest() bool {
	switch r {
	case Command, Builtin, Environment, Joined, Xargs, Package, Module, Bin, Script, Source:
		return true
	}
	return false
}

// An Output is what a command prints, for the command that takes it in.
type Output string

// The kinds of output. A command with none prints what it wraps, or something unknown.
const (
	PrintsCut      Output = "cut" // parts of its input
	PrintsNothing  Output = "nothing"
	PrintsWord     Output = "word"     // a number, a date, a hash or a name
	PrintsDownload Output = "download" // what it fetched
	PrintsEcho     Output = "echo"     // as echo does
	PrintsPrintf   Output = "printf"   // as printf does
	PrintsFiles    Output = "files"    // its files, or else its input
	PrintsLines    Output = "lines"    // some lines of its input
	PrintsNames    Output = "names"    // the names of files
	PrintsPath     Output = "path"     // its operand as an absolute path, or else the current folder
	PrintsGitRoot  Output = "gitroot"  // the top of the work tree
	PrintsGoPath   Output = "gopath"   // Go's folder in the home
	PrintsTemp     Output = "temp"     // as mktemp does
	PrintsBasename Output = "basename" // as basename does
	PrintsDirname  Output = "dirname"  // as dirname does
	PrintsWhich    Output = "which"    // a program's path
)

// A Trait is a way in which a program differs from most.
type Trait string

// The traits.
const (
	LongFlags     Trait = "long"      // flags have long names after one dash
	LeadingFlags  Trait = "leading"   // its flags count only ahead of the subcommand
	NoFlags       Trait = "noflags"   // nothing is a flag
	StrictFlags   Trait = "strict"    // an unlisted flag asks
	SlashFlags    Trait = "switches"  // flags start with a slash, as on Windows
	PlusFlags     Trait = "plus"      // +x turns -x off, and is harmless
	DashlessFlags Trait = "dashless"  // the first argument is flags even with no dash
	Local         Trait = "local"     // a project's own file of this name is this program
	OurTool       Trait = "settings"  // it is one of our tools, so variables that are passed to it ask
	Saves         Trait = "saves"     // it saves what it fetches
	SlashContents Trait = "slash"     // DIR/ means what is in the folder
	Lasting       Trait = "lasting"   // the variable matters only if it outlasts the command
	Direct        Trait = "direct"    // the command that it wraps runs at once, in this folder, on this machine
	Globs         Trait = "globs"     // it expands wildcards in paths by itself
	SkipsHidden   Trait = "nohidden"  // it leaves out files whose names start with a dot
	Confines      Trait = "confines"  // the command that it wraps runs in the sandbox
	Unstashes     Trait = "unstashes" // it brings back files that exist nowhere else
	Cloud         Trait = "cloud"     // its outcome does not apply when its verb only reads
)
