package dom

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/devinify/devinify/internal/base/testkit"
)

// A selector is compiled at its first use, so a slip in one would otherwise show only on some rare page.
func TestEverySelectorInTheSourceIsCSS(t *testing.T) {
	queries := []string{"Is", "is", "isIn", "anyIs", "Has", "Holds", "IsWithin", "Find", "FindFrom", "Outermost", "Closest", "Matcher"}
	checked := 0
	for _, dir := range []string{".", "..", "../clean", "../content", "../markdown", "../meta", "../survey", "../../../web/search"} {
		paths, err := filepath.Glob(dir + "/*.go")
		testkit.Must(t, err)
		positions := token.NewFileSet()
		var files []*ast.File
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(positions, path, nil, 0)
			testkit.Must(t, err)
			files = append(files, file)
		}
		// With no importer the check fails, but it still works out the package's own constants.
		info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		_, _ = (&types.Config{Error: func(error) {}}).Check(dir, positions, files, &info)
		for _, file := range files {
			for node := range ast.Preorder(file) {
				query, isCall := node.(*ast.CallExpr)
				if !isCall || len(query.Args) == 0 || !slices.Contains(queries, strings.TrimPrefix(filepath.Ext("."+types.ExprString(query.Fun)), ".")) {
					continue
				}
				if value := info.Types[query.Args[len(query.Args)-1]].Value; value != nil && value.Kind() == constant.String {
					checked++
					if _, err := cascadia.ParseGroup(constant.StringVal(value)); err != nil {
						t.Errorf("%s: %v", positions.Position(query.Pos()), err)
					}
				}
			}
		}
	}
	if checked < 150 {
		t.Errorf("only %d selectors were found", checked)
	}
}

func TestASelectorMatchesAsCascadiaDoes(t *testing.T) {
	doc, err := html.Parse(strings.NewReader(`<p class="a b-c"><i class="b">a</i><b class="` + "\ta\nd" + `" id=e></b><u class="a.d">`))
	testkit.Must(t, err)
	for _, css := range []string{".a", ".b-c, i", ".a.d", `.a\.d`, ".a .b", ".a > *", ".a#e", ".b, .d:not(b)", ".a[id]", ".a+.d, .b~u"} {
		for n := range doc.Descendants() {
			if got, want := Is(n, css), cascadia.MustCompile(css)(n); got != want {
				t.Errorf("%s on <%s>: got %v", css, n.Data, got)
			}
		}
	}
}
