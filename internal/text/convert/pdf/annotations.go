package pdf

import (
	"cmp"
	"math"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/devinify/devinify/internal/base/plain"
)

// annotation is what was typed or ticked on top of a page: a form's field, or a comment.
type annotation struct {
	text string
	box
}

// openForm lets PDFium resolve a form's fields. It wants callbacks for a viewer, which have nothing to do here.
func (d *document) openForm() {
	d.form = orZero(d.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: d.handle,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() (none structs.FPDF_SYSTEMTIME) { return none },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})).FormHandle
}

func (d *document) annotations(number int) (all []annotation) {
	page := d.page(number)
	for i := range orZero(d.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})).Count {
		a := orZero(d.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})).Annotation
		var text string
		switch orZero(d.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype {
		case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP:
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			text = d.field(a)
		default:
			text = labelled("Comment", d.entry(a, "Contents"))
		}
		if text != "" {
			all = append(all, annotation{text, box(orZero(d.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})).Rect)})
		}
	}
	return all
}

// field is a tick, or a value under its field's name. It is empty for a field that was not filled in.
func (d *document) field(a references.FPDF_ANNOTATION) string {
	if d.form == "" {
		d.openForm()
	}
	// All these requests have the same two fields.
	asked := requests.FPDFAnnot_GetFormFieldType{FormHandle: d.form, Annotation: a}
	name := orZero(d.FPDFAnnot_GetFormFieldName((*requests.FPDFAnnot_GetFormFieldName)(&asked))).FormFieldName
	typed := orZero(d.FPDFAnnot_GetFormFieldValue((*requests.FPDFAnnot_GetFormFieldValue)(&asked))).FormFieldValue
	switch orZero(d.FPDFAnnot_GetFormFieldType(&asked)).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		if state := cmp.Or(d.entry(a, "AS"), typed); state == "" || state == "Off" {
			return "☐"
		}
		return "☒" + labelled(name, typed)
	}
	var chosen []string
	for i := range orZero(d.FPDFAnnot_GetOptionCount((*requests.FPDFAnnot_GetOptionCount)(&asked))).OptionCount {
		option := requests.FPDFAnnot_GetOptionLabel{FormHandle: d.form, Annotation: a, Index: i}
		if orZero(d.FPDFAnnot_IsOptionSelected((*requests.FPDFAnnot_IsOptionSelected)(&option))).IsOptionSelected {
			chosen = append(chosen, orZero(d.FPDFAnnot_GetOptionLabel(&option)).OptionLabel)
		}
	}
	return labelled(name, cmp.Or(strings.Join(chosen, ", "), typed))
}

func (d *document) entry(a references.FPDF_ANNOTATION, key string) string {
	return orZero(d.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

func labelled(label, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return "[" + plain.OneLine(label+": "+text) + "]"
}

// attach puts an annotation beside the words that are nearest to its top left corner, which are most often its label.
// A field's own name may say nothing, as "f1_01" does.
func (p *textPage) attach(a annotation) {
	const otherLineCost = 3
	isWide := a.Right-a.Left > 2*a.height()
	nearest, least := 0, float32(math.MaxFloat32)
	for i, c := range p.chars {
		across, middle := max(c.Left-a.Right, a.Left-c.Right, 0), (c.Top+c.Bottom)/2
		// Words below a field are the next field's label.
		down := max(middle-a.Top, otherLineCost*(a.Bottom-middle), 0)
		if isWide && c.Left > a.Left {
			across = c.Left - a.Left // only a box to tick stands before its label
		}
		if distance := across + otherLineCost*down; c.height() > 0 && !c.endsLine() && distance < least {
			nearest, least = i, distance
		}
	}
	last := &p.chars[nearest]
	if last.Left >= a.Right {
		last.before += a.text + " "
		return
	}
	// The label ends with its line, or at a gap.
	for i := nearest + 1; i < len(p.chars) && !p.chars[i].endsLine(); i++ {
		if p.chars[i].Left-last.Right > last.height()/2 {
			break
		}
		if !unicode.IsSpace(p.chars[i].rune) {
			last = &p.chars[i]
		}
	}
	last.after += " " + a.text
}
