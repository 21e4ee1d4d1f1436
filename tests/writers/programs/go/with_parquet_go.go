package main

import (
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
)

var nodes = map[string]parquet.Node{
	"int8":      parquet.Int(8),
	"int32":     parquet.Int(32),
	"int64":     parquet.Int(64),
	"uint32":    parquet.Uint(32),
	"uint64":    parquet.Uint(64),
	"float":     parquet.Leaf(parquet.FloatType),
	"double":    parquet.Leaf(parquet.DoubleType),
	"boolean":   parquet.Leaf(parquet.BooleanType),
	"text":      parquet.String(),
	"category":  parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
	"blob":      parquet.Leaf(parquet.ByteArrayType),
	"uuid":      parquet.UUID(),
	"decimal9":  parquet.Decimal(2, 9, parquet.Int32Type),
	"decimal18": parquet.Decimal(2, 18, parquet.Int64Type),
	"decimal30": parquet.Decimal(2, 30, parquet.FixedLenByteArrayType(13)),
	"date":      parquet.Date(),
	"timestamp": parquet.Timestamp(parquet.Microsecond),
	"time":      parquet.Time(parquet.Microsecond),
}

func main() {
	columns := given(nodes)
	var filters []parquet.BloomFilterColumn
	for _, column := range columns {
		filters = append(filters, parquet.SplitBlockFilter(10, column.name))
	}
	pages := []parquet.WriterOption{
		parquet.MaxRowsPerRowGroup(groupRows), parquet.PageBufferSize(blockRows), parquet.DataPageStatistics(true),
		parquet.Compression(&parquet.Zstd),
	}
	write("defaults", columns)
	write("pages", columns, pages...)
	write("bloom", columns, slices.Concat(pages, []parquet.WriterOption{parquet.BloomFilters(filters...)})...)
}

func write(layout string, columns []column, options ...parquet.WriterOption) {
	group := parquet.Group{}
	for _, column := range columns {
		group[column.name] = parquet.Optional(nodes[column.kind])
	}
	schema := parquet.NewSchema("m", group)
	rows := make([]parquet.Row, len(columns[0].values))
	for at := range rows {
		rows[at] = make(parquet.Row, len(columns))
		for _, column := range columns {
			leaf, _ := schema.Lookup(column.name)
			rows[at][leaf.ColumnIndex] = valueOf(column.values[at], leaf)
		}
	}
	file := must(os.Create(layout + ".parquet"))
	out := parquet.NewWriter(file, append(options, schema)...)
	for block := range slices.Chunk(rows, blockRows) {
		must(out.WriteRows(block))
	}
	check(out.Close())
	check(file.Close())
}

func valueOf(value any, leaf parquet.LeafColumn) parquet.Value {
	switch value := value.(type) {
	case nil:
		return parquet.NullValue().Level(0, 0, leaf.ColumnIndex)
	case string:
		return leaf.Node.Type().Kind().Value([]byte(value)).Level(0, 1, leaf.ColumnIndex)
	}
	return parquet.ValueOf(value).Level(0, 1, leaf.ColumnIndex)
}
