//go:build realhosts

package realhosts

import "encoding/binary"

// proto is an encoded Protocol Buffers message. Messages are joined by putting one after the other.
type proto []byte

const (
	varintWire  = 0
	fixed64Wire = 1
	bytesWire   = 2
	fixed32Wire = 5
)

func numberField(field, value int) proto {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(field<<3|varintWire)), uint64(value))
}

// bytesField holds a string, or a message that is made of the parts.
func bytesField[T string | proto](field int, parts ...T) proto {
	var body []byte
	for _, part := range parts {
		body = append(body, part...)
	}
	encoded := binary.AppendUvarint(nil, uint64(field<<3|bytesWire))
	return append(binary.AppendUvarint(encoded, uint64(len(body))), body...)
}

// all returns each value of a field. A number stays encoded.
func (p proto) all(field int) []proto {
	var values []proto
	for len(p) > 0 {
		tag, tagSize := binary.Uvarint(p)
		p = p[tagSize:]
		number, size := binary.Uvarint(p)
		switch tag & 7 {
		case bytesWire:
			p, size = p[size:], int(number)
		case fixed64Wire:
			size = 8
		case fixed32Wire:
			size = 4
		}
		if int(tag>>3) == field {
			values = append(values, p[:size])
		}
		p = p[size:]
	}
	return values
}

// at follows a path of fields, and returns nil if one is absent.
func (p proto) at(path ...int) proto {
	for _, field := range path {
		values := p.all(field)
		if len(values) == 0 {
			return nil
		}
		p = values[0]
	}
	return p
}

func (p proto) number() int {
	value, _ := binary.Uvarint(p)
	return int(value)
}
