package llm

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format
)

// The limits are Anthropic's, which are the strictest.
const (
	maxPixels     = 100_000_000
	maxSide       = 8000
	maxImageBytes = 5 << 20 * 3 / 4 // before base64
	// In a request with more than crowd images, none may have a longer side than crowdSide.
	crowd, crowdSide = 20, 2000
	// Providers shrink a picture to about this height, so a taller one loses its small print.
	tileHeight, tileOverlap = 1200, 60
)

// Image is a picture in a message.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

func (i Image) url() string {
	return "data:" + i.MIME + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// size is zero for a picture that we cannot decode. That is left to the provider to judge.
func (i Image) size() image.Point {
	header, _, _ := image.DecodeConfig(bytes.NewReader(i.Data))
	return image.Pt(header.Width, header.Height)
}

// Tiles returns the picture as providers can read it: in overlapping slices if it is tall,
// smaller if it is past their limits, and otherwise as it is.
func (i Image) Tiles() []Image {
	size := i.size()
	isTall := size.Y > crowdSide && size.Y > size.X*3/2
	// A photo says in its metadata which way is up, and would lose that if it were saved again.
	isPhoto := i.MIME == "image/jpeg" && max(size.X, size.Y) <= min(maxSide, 5*min(size.X, size.Y)/2)
	isTooLarge := max(size.X, size.Y) > maxSide || len(i.Data) > maxImageBytes
	if isPhoto || !isTall && !isTooLarge {
		return []Image{i}
	}
	count := 1
	if isTall {
		step := max(tileHeight, size.X*3/4) - tileOverlap
		count = (size.Y - tileOverlap + step - 1) / step
	}
	return i.slice(count)
}

// slice cuts the picture into so many tiles of equal height, each within every limit.
func (i Image) slice(count int) (tiles []Image) {
	picture, _, err := image.Decode(bytes.NewReader(i.Data))
	if err != nil {
		return []Image{i}
	}
	whole := picture.Bounds()
	height := (whole.Dy() + (count-1)*tileOverlap + count - 1) / count
	for n := range count {
		top := whole.Min.Y + n*(height-tileOverlap)
		area := image.Rect(whole.Min.X, top, whole.Max.X, top+height)
		tiles = append(tiles, encodeArea(picture, area.Intersect(whole)))
	}
	return tiles
}

// encodeArea makes an image of part of a picture, within every limit.
func encodeArea(picture image.Image, area image.Rectangle) Image {
	size := area.Size()
	if longest := max(size.X, size.Y); longest > crowdSide {
		size = image.Pt(max(1, size.X*crowdSide/longest), max(1, size.Y*crowdSide/longest))
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	if size == area.Size() {
		draw.Draw(canvas, canvas.Rect, picture, area.Min, draw.Src)
	} else {
		draw.BiLinear.Scale(canvas, canvas.Rect, picture, area, draw.Src, nil)
	}
	// Neither encoder can fail on a buffer and a canvas that is not empty.
	var encoded bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	_ = encoder.Encode(&encoded, canvas)
	const photographBytes = 1 << 20
	if encoded.Len() <= photographBytes {
		return Image{"image/png", encoded.Bytes()}
	}
	encoded.Reset()
	_ = jpeg.Encode(&encoded, canvas, &jpeg.Options{Quality: 85})
	return Image{"image/jpeg", encoded.Bytes()}
}

func withinCrowdLimit(images []Image) []Image {
	if len(images) <= crowd {
		return images
	}
	for n, picture := range images {
		if size := picture.size(); max(size.X, size.Y) > crowdSide {
			images[n] = picture.slice(1)[0]
		}
	}
	return images
}
