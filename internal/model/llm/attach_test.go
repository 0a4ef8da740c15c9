package llm

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func TestFilesInOtherEncodings(t *testing.T) {
	const shiftJIS = "\x93\xfa\x96\x7b\x8c\xea\x82\xcc\x83\x65\x83\x4c\x83\x58\x83\x67"
	for _, c := range []struct{ encoding, content, want string }{
		{"", "3 May \x96 caf\xe9", "a.ipynb is not UTF-8 text"},
		{"latin1", "3 May \x96 caf\xe9", "3 May – café"},
		{"", "\ufeffHi", "Hi"},
		{"", "\xff\xfeH\x00i\x00", "Hi"},
		{"", shiftJIS, "a.ipynb is not UTF-8 text: name its encoding, as in --encoding"},
		{"Shift-JIS", shiftJIS, "日本語のテキスト"},
		{"cp932", "日本語", "日本語"},
		{"", "\x7fELF\x00\x00", "a.ipynb is neither text"},
		{"", `{"cells":[{"cell_type":"markdown","source":["# Notes"]}],"nbformat":4}`, "# Notes"},
	} {
		encoding, err := ParseEncoding(c.encoding)
		testkit.Must(t, err)
		file, err := ReadFile(t.Context(), "a.ipynb", strings.NewReader(c.content), encoding)
		if strings.TrimSpace(file.Text) != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%q: %q, %v", c.content, file.Text, err)
		}
	}
}

func TestAnEnvFileFromAnywhereLosesItsSecrets(t *testing.T) {
	file, err := ReadFile(t.Context(), "../other/.env", strings.NewReader("PORT=3000\nDB_PASSWORD=correct-horse-9\n"), Encoding{})
	if want := "PORT=3000\nDB_PASSWORD=[DB_PASSWORD]\n"; err != nil || file.Text != want {
		t.Errorf("got %q, %v", file.Text, err)
	}
}

func TestATallPictureGoesAsTilesThatMissNoRow(t *testing.T) {
	for height, want := range map[int]int{900: 1, 2001: 2, 10_608: 10} {
		picture := image.NewRGBA(image.Rect(0, 0, 8, height))
		for y := range height {
			picture.Set(0, y, color.RGBA{uint8(y >> 8), uint8(y), 0, 255})
		}
		var saved bytes.Buffer
		testkit.Must(t, png.Encode(&saved, picture))
		tiles := UserWithFiles("Look", File{Image: &Image{"image/png", saved.Bytes()}}).Images
		covered := 0
		for _, tile := range tiles {
			decoded, err := png.Decode(bytes.NewReader(tile.Data))
			testkit.Must(t, err)
			mark := color.RGBAModel.Convert(decoded.At(0, 0)).(color.RGBA)
			top := int(mark.R)<<8 | int(mark.G)
			if top > covered || decoded.Bounds().Dx() != 8 || decoded.Bounds().Dy() > tileHeight {
				t.Errorf("%d: a tile of %v starts at %d, after %d", height, decoded.Bounds(), top, covered)
			}
			covered = top + decoded.Bounds().Dy()
		}
		if len(tiles) != want || covered != height {
			t.Errorf("%d: %d tiles cover %d", height, len(tiles), covered)
		}
	}
}

func TestALongFileIsReadInParts(t *testing.T) {
	var book strings.Builder
	for i := range 60 {
		fmt.Fprintf(&book, "## Chapter %d\n\n%s\n\n%[2]s\n\n", i, strings.Repeat("Some words. ", 30))
	}
	files := []File{{Name: "rubric", Text: "Be fair."}, {Name: "book", Text: book.String()}}
	for _, refusal := range []string{"This model's maximum context length is 1000 tokens", "prompt is too long"} {
		for _, verbose := range []bool{false, true} {
			var notes []string
			client, provider := start(t, local, Options{Notify: func(note string) { notes = append(notes, note) }})
			chapters := 0
			provider.Respond(func(request llmtest.Request) llmtest.Reply {
				text := request.Last()
				switch {
				case len(text) > 4000:
					return llmtest.BadRequest(refusal)
				case strings.Contains(text, "Combine"):
					return llmtest.Text("combined")
				case !strings.Contains(text, "Be fair.") || !strings.Contains(text, "<file name=\"book\">\n## Chapter"):
					t.Errorf("a part lacks the rubric, or does not start at a heading: %s", text)
				}
				chapters += strings.Count(text, "## Chapter")
				if verbose {
					return llmtest.Text(text)
				}
				return llmtest.Text("noted")
			})
			reply, err := client.AskAbout(t.Context(), Request{}, "Sum up", files)
			testkit.Must(t, err)
			whole := reply.Text == "combined" && !verbose || strings.Count(reply.Text, "## Chapter") == 60 && verbose
			if !whole || chapters != 60 || !strings.HasSuffix(notes[len(notes)-1], fmt.Sprintf("took %d requests", len(provider.Requests()))) {
				t.Errorf("%d chapters in %d requests gave %.40q, with %q", chapters, len(provider.Requests()), reply.Text, notes)
			}
		}
	}
}

func TestAPromptThatNeverFitsIsAnError(t *testing.T) {
	client, provider := start(t, local, Options{})
	provider.Respond(func(llmtest.Request) llmtest.Reply { return llmtest.BadRequest("prompt is too long") })
	_, err := client.AskAbout(t.Context(), Request{}, "Sum up", []File{{Text: strings.Repeat("word ", 100_000)}})
	if KindOf(err) != TooLong || len(provider.Requests()) > 20 {
		t.Errorf("after %d requests: %v", len(provider.Requests()), err)
	}
}

func TestPartsHoldAllOfTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"# H\n", "\n", "word ", "日本語", "```\n", "x"}), 0, 900).Draw(t, "text"), "")
		limit := rapid.IntRange(smallestPart/2, 600).Draw(t, "limit")
		parts := splitFiles([]File{{Text: text}, {Text: text}}, limit)
		joined := ""
		for _, piece := range slices.Concat(parts...) {
			joined += piece.Text
			if !utf8.ValidString(piece.Text) {
				t.Fatalf("a character was cut: %q", piece.Text)
			}
		}
		if joined != text+text || slices.ContainsFunc(parts, func(part []File) bool { return textBytes(part) > limit }) {
			t.Fatalf("%v", parts)
		}
	})
}
