package read

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	format "github.com/xitongsys/parquet-go/parquet"

	"github.com/lakeferry/lakeferry/internal/schema"
)

const (
	// step is how many entries are decoded at once: few enough for the scratch to stay in cache.
	step = 2048
	// maxRowEntries bounds a row's lists, which run-length encoding lets a tiny file make endless.
	maxRowEntries = schema.MaxRowBytes / 4
)

// A chunkReader decodes one leaf of one row group, a batch at a time. An entry is a value, a
// NULL or an empty list.
type chunkReader struct {
	*leaf
	pages      pageReader
	dictionary values
	// unpaged counts the entries in the pages to come, and left those in the present page.
	unpaged int64
	left    int

	repRuns, defRuns runs
	// ahead holds repetition levels that were decoded to find the end of a row.
	ahead []uint32
	// The page's values are indices into the dictionary if indexed is set, else plain.
	indexed           bool
	indexRuns         runs
	plain, transcoded []byte
	indices           []uint32

	// These are the batch. defs stops short where all the remaining entries are values.
	entries, rowEntries int
	reps, defs          []uint32
	values              values
}

func (c *chunkReader) start(f *File, rowGroup int, l *leaf) error {
	c.leaf, c.left, c.ahead = l, 0, c.ahead[:0]
	c.unpaged = f.footer.RowGroups[rowGroup].Columns[l.index].MetaData.NumValues
	c.dictionary.reset()
	if l.physical == parquet.Types.Boolean {
		c.dictionary.data = append(c.dictionary.data, 0, 1) // so that bits decode as indices
	}
	return c.pages.start(f, rowGroup, l.index)
}

func (c *chunkReader) exhausted() bool { return c.left == 0 && c.unpaged <= 0 }

// readRows decodes the next batch.
func (c *chunkReader) readRows(rows int) error {
	c.entries, c.reps, c.defs = 0, c.reps[:0], c.defs[:0]
	c.values.reset()
	// A row with lists ends only where the next begins, which may be in another page.
	for (rows > 0 || c.rep > 0) && !c.exhausted() {
		if c.left == 0 {
			if err := c.nextPage(); err != nil {
				return err
			}
			continue
		}
		entries := min(c.left, step, rows)
		begun := entries
		if c.rep > 0 {
			if entries, begun = c.readReps(rows); entries == 0 {
				break
			}
			if c.rowEntries > maxRowEntries {
				return refuse("has a row with more than %d values in column %q; split that row", maxRowEntries, c.path)
			}
		}
		if err := c.readValues(c.readDefs(entries)); err != nil {
			return err
		}
		rows -= begun
		c.left -= entries
		c.entries += entries
	}
	if rows > 0 {
		return errors.New("it has fewer rows than the footer counts")
	}
	return nil
}

// readReps takes repetition levels up to the end of the given number of further rows.
func (c *chunkReader) readReps(rows int) (entries, begun int) {
	if len(c.ahead) == 0 {
		c.ahead = extend(c.ahead, min(c.left, step))
		c.repRuns.read(c.ahead)
	}
	for ; entries < len(c.ahead); entries++ {
		if c.ahead[entries] == 0 {
			if begun == rows {
				break
			}
			begun, c.rowEntries = begun+1, 0
		}
		c.rowEntries++
	}
	c.reps = append(c.reps, c.ahead[:entries]...)
	c.ahead = slices.Delete(c.ahead, 0, entries)
	return entries, begun
}

// readDefs takes the definition levels of n entries and returns how many are values.
func (c *chunkReader) readDefs(n int) (count int) {
	if c.defined == 0 || c.defRuns.skip(c.defined, n) {
		return n
	}
	c.defs = extend(c.allDefs(), n)
	defs := c.defs[c.entries:]
	c.defRuns.read(defs)
	for _, def := range defs {
		if def >= c.defined {
			count++
		}
	}
	return count
}

// allDefs returns a definition level for every entry so far.
func (c *chunkReader) allDefs() []uint32 {
	known := len(c.defs)
	c.defs = extend(c.defs, c.entries-known)
	fill(c.defs[known:], c.defined)
	return c.defs
}

func (c *chunkReader) readValues(n int) (err error) {
	if !c.indexed {
		c.plain, err = c.values.appendPlain(c.leaf, c.plain, n)
		return err
	}
	c.indices = extend(c.indices[:0], n)
	c.indexRuns.read(c.indices)
	return c.values.appendEntries(&c.dictionary, c.indices, c.width)
}

func (c *chunkReader) nextPage() error {
	header, body, err := c.pages.page()
	if err != nil {
		return err
	}
	var encoding format.Encoding
	switch header.Type {
	case format.PageType_DICTIONARY_PAGE:
		c.dictionary.reset()
		_, err := c.dictionary.appendPlain(c.leaf, body, int(header.DictionaryPageHeader.NumValues))
		c.dictionary.data = slices.Grow(c.dictionary.data, slack)
		return err
	case format.PageType_DATA_PAGE:
		page := header.DataPageHeader
		c.left, encoding = int(page.NumValues), page.Encoding
		if c.rep > 0 && page.RepetitionLevelEncoding != format.Encoding_RLE ||
			c.defined > 0 && page.DefinitionLevelEncoding != format.Encoding_RLE {
			return refusal("stores its levels in an obsolete encoding; rewrite it with a current tool")
		}
		c.repRuns, body = sizedRuns(body, c.rep)
		c.defRuns, body = sizedRuns(body, c.defined)
	case format.PageType_DATA_PAGE_V2:
		page := header.DataPageHeaderV2
		c.left, encoding = int(page.NumValues), page.Encoding
		c.repRuns, body = cutRuns(body, int(page.RepetitionLevelsByteLength), c.rep)
		c.defRuns, body = cutRuns(body, int(page.DefinitionLevelsByteLength), c.defined)
	default:
		return nil // The format lets readers pass over other pages.
	}
	if c.unpaged -= int64(c.left); c.left < 0 || c.unpaged < 0 {
		return fmt.Errorf("a page of %d values does not fit the footer's count", c.left)
	}
	return c.startValues(encoding, body)
}

func (c *chunkReader) startValues(encoding format.Encoding, body []byte) (err error) {
	c.indexed = true
	switch boolean := c.physical == parquet.Types.Boolean; {
	case len(body) == 0: // Every entry is NULL.
		c.indexRuns = runs{}
	case encoding == format.Encoding_RLE_DICTIONARY || encoding == format.Encoding_PLAIN_DICTIONARY:
		c.indexRuns = runs{data: body[1:], width: uint(body[0])}
	case boolean && encoding == format.Encoding_RLE:
		c.indexRuns, _ = sizedRuns(body, 1)
	case boolean:
		c.indexRuns = packedRun(body, 1)
	case encoding == format.Encoding_PLAIN:
		c.indexed, c.plain = false, body
	default:
		c.transcoded, err = c.appendAsPlain(c.transcoded[:0], body, encoding, c.left)
		c.indexed, c.plain = false, slices.Clip(c.transcoded)
	}
	return err
}

// sizedRuns takes runs that begin with their length. They are absent if the largest value is 0.
func sizedRuns(body []byte, largest uint32) (runs, []byte) {
	if largest == 0 {
		return runs{}, body
	}
	return cutRuns(body[4:], int(binary.LittleEndian.Uint32(body)), largest)
}

func cutRuns(body []byte, length int, largest uint32) (runs, []byte) {
	data, rest := cut(body, length)
	return runs{data: data, width: uint(bits.Len32(largest))}, rest
}
