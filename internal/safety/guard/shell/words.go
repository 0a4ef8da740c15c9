package shell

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
)

// An expander turns the words of one command into arguments, and follows the commands inside them.
type expander struct {
	*Walker
	scope   *Scope // changes with ${x:=y}
	input   string
	outputs map[syntax.Node]string // of each substitution
}

func (x *expander) config() *expand.Config {
	return &expand.Config{
		Env: x, GlobStar: true, ExtGlob: true, DotGlob: x.LooseGlobs, NoCaseGlob: x.LooseGlobs,
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			_, err := io.WriteString(w, x.outputs[node])
			return err
		},
		ProcSubst: func(node *syntax.ProcSubst) (string, error) {
			pipe := "/dev/fd/" + strconv.Itoa(100+len(x.Files))
			x.Files[pipe] = x.outputs[node]
			return pipe, nil
		},
	}
}

// fields expands arguments. A glob yields what it matches today. One that ends in * yields itself
// first, since DIR/* shows that the whole folder is meant.
func (x *expander) fields(words ...*syntax.Word) []string {
	var all []string
	for _, word := range words {
		literal := word.Lit()
		if literal != "" && !strings.ContainsAny(literal, `*?[{~\`) {
			all = append(all, literal)
			continue
		}
		if isWindowsPath(literal) {
			x.Handler.Ask(literal, "looks like a Windows path, but bash would drop its backslashes. Quote it, or use /")
		}
		lost := x.substitute(word)
		cfg := x.config()
		fields := x.expand(cfg, word)
		if slices.ContainsFunc(fields, func(f string) bool { return strings.ContainsAny(f, "*?[") && !Marked(f) }) {
			cfg.ReadDir2 = x.readDir
			if matches := x.expand(cfg, word); !slices.Equal(matches, fields) {
				fields = slices.DeleteFunc(fields, func(f string) bool { return !strings.HasSuffix(f, "*") })
				fields = append(fields, matches...)
			}
		}
		if lost != "" && !slices.ContainsFunc(fields, Marked) {
			fields = append(fields, lost)
		}
		all = append(all, fields...)
	}
	return all
}

func isWindowsPath(unquoted string) bool {
	startsLikeOne := strings.Index(unquoted, `:\`) == 1 || strings.HasPrefix(unquoted, `..\`)
	return startsLikeOne || runtime.GOOS == "windows" && strings.Contains(unquoted, `\.`)
}

func (x *expander) expand(cfg *expand.Config, word *syntax.Word) []string {
	var fields []string
	for field, err := range expand.FieldsSeq(cfg, word) {
		if err != nil {
			return append(fields, Unknown)
		}
		x.Spend(1 + len(field)/1024)
		fields = append(fields, field)
	}
	return fields
}

func (x *expander) readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	x.Spend(1 + len(entries)/8)
	return entries, err
}

// single expands a word that is never split, with one of expand's functions for that.
func (x *expander) single(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	lost := x.substitute(word)
	value, err := how(x.config(), word)
	x.Spend(len(value) / 1024)
	if err != nil || lost != "" && !Marked(value) {
		return Taint(lost)
	}
	return value
}

// evaluate follows a node whose value is of no interest, such as a test or a sum.
func (w *Walker) evaluate(node syntax.Node, s *Scope) *Scope {
	x := &expander{Walker: w, scope: s}
	x.substitute(node)
	return x.scope
}

// substitute follows every command inside node, also those that an expansion might skip.
// If an operator such as ${x:0:4} could cut the marker out of a value, it returns that marker.
func (x *expander) substitute(node syntax.Node) (lost string) {
	if x.outputs == nil {
		x.outputs = map[syntax.Node]string{}
	}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			x.outputs[node] = x.list(node.Stmts, x.scope, x.input).Output
			return false
		case *syntax.ProcSubst:
			input := x.input
			if node.Op == syntax.CmdOut {
				input = Unknown
			}
			x.outputs[node] = x.list(node.Stmts, x.scope, input).Output
			return false
		case *syntax.ParamExp:
			lost = cmp.Or(x.parameter(node), lost)
		case *syntax.ExtGlob:
			lost = Unknown
		case *syntax.ArithmExp:
			// Sums are not worked out.
			x.substitute(node.X)
			node.X = &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: SomeNumber}}}
		}
		return true
	})
	return lost
}

func (x *expander) parameter(node *syntax.ParamExp) (lost string) {
	var operator syntax.ParExpOperator
	if node.Exp != nil {
		operator = node.Exp.Op
	}
	if node.Param == nil || node.Excl && node.Index == nil || operator == syntax.OtherParamOps {
		x.Handler.Ask(source(node), "is known only at run time")
		return Unknown
	}
	variable := x.Get(node.Param.Value)
	value := variable.Str + strings.Join(variable.List, " ")
	switch {
	case !Marked(value) || node.Length:
		return ""
	case operator == syntax.AlternateUnset || operator == syntax.AlternateUnsetOrNull:
		return Unknown // ${KEY:+set} shows nothing of the key
	}
	return Taint(value)
}
