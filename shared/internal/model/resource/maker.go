package resource

import "strings"

// Maker is who makes a type's processor.
type Maker string

// The makers of EC2's processors.
const (
	Intel    Maker = "Intel"
	AMD      Maker = "AMD"
	Graviton Maker = "AWS Graviton"
)

// MakerOf reads the maker from the letter after a family's generation, as in m6a and c7gn. The name has to do, since
// a record keeps only that. It does not tell for families with accelerators, such as g5.
func MakerOf(family string) Maker {
	options := trimRange(trimRange(family, 'a', 'z'), '0', '9')
	switch {
	case strings.HasPrefix(options, "a"):
		return AMD
	case strings.HasPrefix(options, "g"), family == "a1":
		return Graviton
	}
	return Intel
}

// trimRange is strings.TrimLeft for a range of characters. The planner asks about every type, and that is far slower.
func trimRange(text string, first, last byte) string {
	for text != "" && text[0] >= first && text[0] <= last {
		text = text[1:]
	}
	return text
}

// Maker is the maker of the type's processor.
func (n TypeName) Maker() Maker { return MakerOf(n.Family()) }

// ChangesMaker reports whether a move to another type changes the maker of the processor.
func (t *InstanceType) ChangesMaker(to *InstanceType) bool {
	return !t.Accelerated && !to.Accelerated && t.Name.Maker() != to.Name.Maker()
}

// LeavesXen reports whether a move to another type is one from Xen to Nitro.
func (t *InstanceType) LeavesXen(to *InstanceType) bool { return t.Xen() && !to.Xen() }
