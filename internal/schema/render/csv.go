package render

import "github.com/apache/arrow-go/v18/arrow"

// encoding/csv cannot write NULL and the empty string differently, and needs a string for each cell.

func appendCSVHeader(dst []byte, columns []arrow.Field) []byte {
	for i, column := range columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = quoteFrom(append(dst, column.Name...), len(dst))
	}
	return dst
}

func appendCSVRow(dst []byte, rows arrow.RecordBatch, row int) []byte {
	for i, column := range rows.Columns() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if column.IsValid(row) {
			dst = quoteFrom(AppendText(dst, column, row), len(dst))
		}
	}
	return dst
}

// quoteFrom quotes the cell line[start:] in place, if it is empty or holds what RFC 4180 reserves.
func quoteFrom(line []byte, start int) []byte {
	end := len(line)
	needed, quotes := start == end, 0
	for _, b := range line[start:] {
		switch b {
		case '"':
			needed = true
			quotes++
		case ',', '\r', '\n':
			needed = true
		}
	}
	if !needed {
		return line
	}
	// The cell moves right from its end, each byte past the quotes that come before it.
	line = appendRepeated(line, '"', quotes+2)
	for from := end - 1; from >= start; from-- {
		b := line[from]
		line[from+1+quotes] = b
		if b == '"' {
			quotes--
			line[from+1+quotes] = b
		}
	}
	line[start] = '"'
	return line
}
