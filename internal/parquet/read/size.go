package read

// A RowGroup is a run of rows that can be read on its own.
type RowGroup struct {
	Rows int64
	// Bytes is the size in the file.
	Bytes int64
	// DecodedBytes estimates the size as Arrow arrays.
	DecodedBytes int64
}

// RowGroups describes the row groups, in order.
func (f *File) RowGroups() []RowGroup {
	groups := make([]RowGroup, len(f.footer.RowGroups))
	for i, group := range f.footer.RowGroups {
		groups[i].Rows = group.NumRows
		for _, chunk := range group.Columns {
			groups[i].Bytes += chunk.MetaData.TotalCompressedSize
		}
		for _, size := range f.decodedBytes()[i] {
			groups[i].DecodedBytes += size
		}
	}
	return groups
}

// defaultBatchRows returns how many rows of these columns make a batch that stays in a core's cache.
func (f *File) defaultBatchRows(rowGroup int, columns []int) int {
	const maxRows = 1 << 15
	// With thousands of columns, a smaller batch would cost more in arrays than in values.
	batchBytes := max(2<<20, int64(len(columns))<<12)
	var size int64
	for _, column := range columns {
		size += f.decodedBytes()[rowGroup][column]
	}
	rowBytes := size / max(f.footer.RowGroups[rowGroup].NumRows, 1)
	return int(min(max(batchBytes/max(rowBytes, 1), 1), maxRows))
}

func (f *File) estimateSizes() [][]int64 {
	sizes := make([][]int64, len(f.footer.RowGroups))
	var pages pageReader
	for rowGroup := range sizes {
		sizes[rowGroup] = make([]int64, len(f.columns))
		for i, column := range f.columns {
			for _, leaf := range column.leaves {
				sizes[rowGroup][i] += f.estimateChunk(rowGroup, leaf, &pages)
			}
		}
	}
	return sizes
}

func (f *File) estimateChunk(rowGroup int, leaf *leaf, pages *pageReader) int64 {
	const offsetBytes = 4
	chunk := f.footer.RowGroups[rowGroup].Columns[leaf.index].MetaData
	if leaf.width > 0 {
		return chunk.NumValues * int64(leaf.width)
	}
	offsets := chunk.NumValues * offsetBytes
	if sizes := chunk.SizeStatistics; sizes != nil && sizes.IsSetUnencodedByteArrayDataBytes() {
		return offsets + sizes.GetUnencodedByteArrayDataBytes()
	}
	// Older writers do not say how long the values are, so take the dictionary's mean.
	// If its header cannot be read, the estimate does without, and Read reports why.
	var expanded int64
	_ = recovered(func() error {
		if err := pages.start(f, rowGroup, leaf.index); err != nil {
			return err
		}
		header, err := pages.header()
		if err != nil || header.DictionaryPageHeader == nil {
			return err
		}
		values := chunk.NumValues
		if chunk.Statistics != nil {
			values -= chunk.Statistics.GetNullCount()
		}
		mean := header.UncompressedPageSize/max(header.DictionaryPageHeader.NumValues, 1) - offsetBytes
		expanded = values * int64(mean)
		return nil
	})
	return max(offsets+expanded, chunk.TotalUncompressedSize)
}
