package write

import (
	"slices"
	"sync"
)

// pageBytes is the size of a full page of buffered values. Full pages are recycled, so a buffer
// grows without copying and a long load allocates next to nothing.
const pageBytes = 256 << 10

// slack lets a fixed-size store or load overshoot the last value of a page.
const slack = 16

var freePages = sync.Pool{New: func() any { return new([pageBytes]byte) }}

// A page holds whole rows of one leaf.
type page struct {
	// values are PLAIN encoded, but with a byte for each boolean.
	values []byte
	// count is the number of values; levels also counts NULLs and empty lists.
	count, levels int
	// definitions is empty while count equals levels.
	definitions, repetitions []uint8
}

// A leafBuffer holds the rows of one future chunk.
type leafBuffer struct {
	*leaf
	pages []page
}

// reserve returns the page for the next rows, with room for this many bytes of values.
func (b *leafBuffer) reserve(size int) *page {
	size += slack
	if n := len(b.pages); n == 0 {
		b.pages = append(b.pages, page{})
	} else if last := &b.pages[n-1]; last.levels > 0 && len(last.values)+size > pageBytes || last.levels >= pageBytes {
		b.pages = append(b.pages, page{})
	}
	p := &b.pages[len(b.pages)-1]
	switch needed := len(p.values) + size; {
	case needed <= cap(p.values):
	case needed <= pageBytes && (needed > pageBytes/8 || len(b.pages) > 1 && size > slack):
		p.values = append(freePages.Get().(*[pageBytes]byte)[:0], p.values...)
	default:
		p.values = slices.Grow(p.values, max(size, len(p.values)))
	}
	return p
}

// define adds n levels that each have a value.
func (p *page) define(n int, maxDefinition uint8) {
	if p.count != p.levels {
		p.definitions = appendRepeated(p.definitions, maxDefinition, n)
	}
	p.count += n
	p.levels += n
}

// leaveOut adds a level that has no value.
func (p *page) leaveOut(definition, maxDefinition uint8) {
	p.spellOutDefinitions(maxDefinition)
	p.definitions = append(p.definitions, definition)
	p.levels++
}

func (p *page) spellOutDefinitions(maxDefinition uint8) {
	p.definitions = appendRepeated(p.definitions, maxDefinition, p.levels-len(p.definitions))
}

func appendRepeated(levels []uint8, level uint8, n int) []uint8 {
	for range n {
		levels = append(levels, level)
	}
	return levels
}

func (b *leafBuffer) reset() {
	for _, p := range b.pages {
		if cap(p.values) == pageBytes {
			freePages.Put((*[pageBytes]byte)(p.values[:pageBytes]))
		}
	}
	b.pages = nil
}
