package guard

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
)

// An expander turns the words of one command into arguments, and judges the commands inside them.
type expander struct {
	*evaluation
	scope   *scope // changes with ${x:=y} and $((x++))
	input   string
	outputs map[syntax.Node]string // of each substitution
}

func (e *evaluation) expander(s *scope, input string) *expander {
	return &expander{evaluation: e, scope: s, input: input}
}

func (x *expander) config() *expand.Config {
	return &expand.Config{
		Env: x, ExtGlob: true, GlobStar: true,
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			_, err := io.WriteString(w, x.outputs[node])
			return err
		},
		ProcSubst: func(node *syntax.ProcSubst) (string, error) {
			pipe := "/dev/fd/" + strconv.Itoa(100+len(x.files))
			x.files[pipe] = x.outputs[node]
			return pipe, nil
		},
	}
}

// fields expands arguments. A glob yields its pattern, which shows the intent, and then what it matches today.
func (x *expander) fields(words []*syntax.Word) []string {
	var all []string
	for _, word := range words {
		if literal := word.Lit(); literal != "" && !strings.ContainsAny(literal, `*?[{~\`) {
			all = append(all, literal)
			continue
		}
		if isWindowsPath(word.Lit()) {
			x.report(alwaysAsk, word.Lit(), "looks like a Windows path, but bash would drop its backslashes. Quote it, or use /")
		}
		lost := x.prepare(word)
		cfg := x.config()
		fields := x.limited(cfg, word)
		if slices.ContainsFunc(fields, func(f string) bool { return strings.ContainsAny(f, "*?[(") && !marked(f) }) {
			cfg.ReadDir2 = x.readDir
			if matches := x.limited(cfg, word); !slices.Equal(matches, fields) {
				fields = append(slices.DeleteFunc(fields, func(f string) bool { return !strings.HasSuffix(f, "*") }), matches...)
			}
		}
		if lost != "" && !slices.ContainsFunc(fields, marked) {
			fields = append(fields, lost)
		}
		all = append(all, fields...)
	}
	return all
}

func isWindowsPath(unquoted string) bool {
	if hasDrive(unquoted) {
		return strings.Contains(unquoted, `\`)
	}
	return strings.HasPrefix(unquoted, `..\`) || runtime.GOOS == "windows" && strings.Contains(unquoted, `\.`)
}

func (x *expander) limited(cfg *expand.Config, word *syntax.Word) []string {
	var fields []string
	for field, err := range expand.FieldsSeq(cfg, word) {
		if err != nil || !x.spend(1+len(field)/1024) {
			return append(fields, unknown)
		}
		fields = append(fields, field)
	}
	return fields
}

func (x *expander) readDir(dir string) ([]fs.DirEntry, error) {
	if marked(dir) || !x.spend(1) {
		return nil, fs.ErrNotExist
	}
	entries, err := os.ReadDir(dir)
	x.spend(len(entries) / 8)
	return entries, err
}

// single expands a word that is never split, with one of expand's functions for that.
func (x *expander) single(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	lost := x.prepare(word)
	value, err := how(x.config(), word)
	if err != nil || !x.spend(len(value)/1024) {
		return unknown
	}
	if lost != "" && !marked(value) {
		return lost
	}
	return value
}

// evaluate judges a node whose value is of no interest, such as a test or a sum.
func (e *evaluation) evaluate(node syntax.Node, s *scope) *scope {
	x := e.expander(s, "")
	x.prepare(node)
	return x.scope
}

// prepare judges every command inside node, also those that an expansion might
// skip. If an operator could cut the marker out of a value, it returns that marker.
func (x *expander) prepare(node syntax.Node) (lost string) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			x.substitute(node, node.Stmts, x.input)
			return false
		case *syntax.ProcSubst:
			input := x.input
			if node.Op == syntax.CmdOut {
				input = x.anyOutput()
			}
			x.substitute(node, node.Stmts, input)
			return false
		case *syntax.ParamExp:
			lost = cmp.Or(x.parameter(node), lost)
		case *syntax.ArithmExp:
			x.guessed = true
		case *syntax.BinaryArithm:
			if target, ok := node.X.(*syntax.Word); ok && node.Op == syntax.Assgn && target.Lit() != "" {
				x.scope = x.assign(x.scope, target.Lit(), text(someWord), false)
			}
		case *syntax.ExtGlob:
			// In zsh, *(e:CODE:) runs CODE.
			x.hiddenCommand(node.Pattern.Value, "$(", "`", ":", "'", `"`, "+", "{")
		case *syntax.SglQuoted:
			// Bash runs this wherever it takes the text for an array's element.
			x.hiddenCommand(node.Value, "[$(", "[`")
		case *syntax.Lit:
		}
		return true
	})
	return lost
}

// anyOutput is what >(command) may be fed. Its writer has yet to be judged, so the whole line is the evidence.
func (x *expander) anyOutput() string {
	if plain.ContainsAny(x.line, "curl ", "wget ") {
		return fetched
	}
	return taint(x.input)
}

func (x *expander) substitute(node syntax.Node, stmts []*syntax.Stmt, input string) {
	if x.outputs == nil {
		x.outputs = map[syntax.Node]string{}
	}
	x.outputs[node] = x.list(stmts, x.scope, input).output
	x.guessed = x.guessed || x.standIns > 0
}

func (x *expander) hiddenCommand(value string, signs ...string) {
	if len(value) < 200 && !strings.Contains(value, "\n") && plain.ContainsAny(value, signs...) {
		x.report(alwaysAsk, value, "may hide a command")
	}
}

func (x *expander) parameter(node *syntax.ParamExp) (lost string) {
	isIndirect := node.Excl && node.Index == nil
	isTransformed := node.Exp != nil && node.Exp.Op == syntax.OtherParamOps
	if node.Param == nil || isIndirect || isTransformed {
		x.report(alwaysAsk, source(node), "is known only at run time")
		return unknown
	}
	variable := x.Get(node.Param.Value)
	value := variable.Str + strings.Join(variable.List, " ")
	// Counters and process IDs are not followed exactly. An exit code is never part of a name.
	if node.Length || isNumber(value) && node.Param.Value != "?" {
		x.guessed = true
	}
	switch {
	case !marked(value) || node.Length:
		return ""
	case node.Exp != nil && (node.Exp.Op == syntax.AlternateUnset || node.Exp.Op == syntax.AlternateUnsetOrNull):
		return unknown
	default:
		return taint(value)
	}
}
