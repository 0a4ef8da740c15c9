// Package markdown writes a tree as Markdown, and lists its sections. It first
// reduces the tree to the elements that Markdown can say, then runs
// html-to-markdown with a plugin for what that library would not write faithfully.
//
// A table cell spans at most 64 columns and 1,000 rows. Lists and quotes past
// 20 levels are written flat.
package markdown

import (
	"bytes"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/collapse"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// codeNewline stands for a newline in code until the end, so that tidying blank lines leaves code alone.
const codeNewline = string(marker.MarkerCodeBlockNewline)

// Render writes root as Markdown.
func Render(root *html.Node, urls *dom.Resolver) (string, []Section, error) {
	shaper{urls: urls}.children(root)
	sections := markSections(root)
	escapeText(root, false)
	markdown, err := converter.NewConverter(converter.WithPlugins(
		plugin{},
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithHorizontalRule("---")),
	)).ConvertNode(root)
	if err != nil {
		return "", nil, err
	}
	text, sections := locateSections(string(markdown), sections)
	return text, sections, nil
}

// plugin takes the place of the library's base plugin, whose removals the shaper has
// already done, and which writes every < and > as an entity. It also writes links
// and images, whose URLs the library would encode anew, and quotes, tables and formulas.
type plugin struct{}

// Name is the one that the commonmark plugin insists on.
func (plugin) Name() string { return "base" }

func (plugin) Init(conv *converter.Converter) error {
	conv.Register.PreRenderer(func(_ converter.Context, root *html.Node) {
		collapse.Collapse(root, &collapse.DomFuncs{IsBlockNode: dom.IsBlock, IsVoidNode: dom.Matcher("img, math")})
	}, converter.PriorityLate)
	conv.Register.Renderer(renderElement, converter.PriorityEarly)
	conv.Register.PostRenderer(func(ctx converter.Context, markdown []byte) []byte {
		return ctx.UnEscapeContent(tidyLines(markdown))
	}, converter.PriorityStandard)
	return nil
}

func renderElement(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	switch n.DataAtom {
	case atom.Div:
		write(w, "\n\n")
		renderChildren(ctx, w, n)
		write(w, "\n\n")
	case atom.A:
		renderBetween(ctx, w, n, "[", "]("+Destination(dom.Attr(n, "href"))+")")
	case atom.Del:
		renderBetween(ctx, w, n, "~~", "~~")
	case atom.Img:
		write(w, "!", link(dom.Attr(n, "alt"), dom.Attr(n, "src")))
	case atom.Math:
		write(w, dom.Attr(n, "alttext"))
	case atom.Blockquote:
		renderQuote(ctx, w, n)
	case atom.Table:
		renderTable(ctx, w, n)
	default:
		return converter.RenderTryNext
	}
	return converter.RenderSuccess
}

// renderChildren spares the library's dispatch, which copies and sorts its
// handlers for each node, wherever this plugin knows the node.
func renderChildren(ctx converter.Context, w converter.Writer, n *html.Node) {
	for c := range n.ChildNodes() {
		if c.Type == html.TextNode {
			write(w, c.Data)
		} else if renderElement(ctx, w, c) == converter.RenderTryNext {
			ctx.RenderNodes(ctx, w, c)
		}
	}
}

func rendered(ctx converter.Context, n *html.Node) string {
	var content strings.Builder
	renderChildren(ctx, &content, n)
	return content.String()
}

// write writes to the converter's buffer, which cannot fail.
func write(w converter.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
}

// renderBetween writes n on one line between two marks, and the spaces at its edges outside them.
func renderBetween(ctx converter.Context, w converter.Writer, n *html.Node, open, shut string) {
	content := rendered(ctx, n)
	core := strings.TrimSpace(content)
	if core == "" {
		write(w, content)
		return
	}
	before, after, _ := strings.Cut(content, core)
	if strings.Contains(core, "\n") {
		core = strings.Join(strings.Fields(core), " ")
	}
	write(w, before, open, core, shut, after)
}

func link(text, target string) string {
	return "[" + escape(dom.OneLine(text), true) + "](" + Destination(target) + ")"
}

// Destination writes a URL so that it cannot end its link early.
func Destination(target string) string {
	if !strings.ContainsAny(target, " ()<>\\`") {
		return target
	}
	return strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C", "`", "%60").Replace(target)
}

// renderQuote differs from commonmark's in that it also quotes the lines of code blocks.
func renderQuote(ctx converter.Context, w converter.Writer, n *html.Node) {
	content := string(tidyLines([]byte(rendered(ctx, n))))
	if content == "" {
		return
	}
	write(w, "\n\n")
	for line := range strings.Lines(content) {
		write(w, "> ", strings.ReplaceAll(line, codeNewline, codeNewline+"> "))
	}
	write(w, "\n\n")
}

// tidyLines leaves one blank line between blocks, and a hard break only between lines of text.
func tidyLines(markdown []byte) []byte {
	tidy := make([]byte, 0, len(markdown))
	var gap string
	for line := range bytes.SplitSeq(bytes.TrimSpace(markdown), []byte("\n")) {
		text := bytes.TrimRight(line, " ")
		if len(text) == 0 {
			gap = "\n\n"
			continue
		}
		tidy = append(append(tidy, gap...), text...)
		gap = "\n"
		if len(line)-len(text) >= 2 {
			gap = "  \n"
		}
	}
	return tidy
}
