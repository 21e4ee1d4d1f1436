package main

import (
	"os"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

type leaf struct {
	logical  schema.LogicalType
	physical parquet.Type
	size     int
}

var types = parquet.Types
var leaves = map[string]leaf{
	"int8":      {schema.NewIntLogicalType(8, true), types.Int32, -1},
	"int32":     {schema.NoLogicalType{}, types.Int32, -1},
	"int64":     {schema.NoLogicalType{}, types.Int64, -1},
	"uint32":    {schema.NewIntLogicalType(32, false), types.Int32, -1},
	"uint64":    {schema.NewIntLogicalType(64, false), types.Int64, -1},
	"float":     {schema.NoLogicalType{}, types.Float, -1},
	"double":    {schema.NoLogicalType{}, types.Double, -1},
	"boolean":   {schema.NoLogicalType{}, types.Boolean, -1},
	"text":      {schema.StringLogicalType{}, types.ByteArray, -1},
	"category":  {schema.EnumLogicalType{}, types.ByteArray, -1},
	"blob":      {schema.NoLogicalType{}, types.ByteArray, -1},
	"uuid":      {schema.UUIDLogicalType{}, types.FixedLenByteArray, 16},
	"decimal9":  {schema.NewDecimalLogicalType(9, 2), types.Int32, -1},
	"decimal18": {schema.NewDecimalLogicalType(18, 2), types.Int64, -1},
	"decimal30": {schema.NewDecimalLogicalType(30, 2), types.FixedLenByteArray, 13},
	"date":      {schema.DateLogicalType{}, types.Int32, -1},
	"timestamp": {schema.NewTimestampLogicalType(false, schema.TimeUnitMicros), types.Int64, -1},
	"time":      {schema.NewTimeLogicalType(false, schema.TimeUnitMicros), types.Int64, -1},
}

func main() {
	columns := given(leaves)
	write("defaults", columns)
	write("pages", columns, parquet.WithDataPageSize(1), parquet.WithDictionaryDefault(false))
	write("indexed", columns, parquet.WithDataPageSize(1), parquet.WithPageIndexEnabled(true),
		parquet.WithBloomFilterEnabled(true), parquet.WithBloomFilterNDV(groupRows))
}

func write(layout string, columns []column, options ...parquet.WriterProperty) {
	var fields schema.FieldList
	for _, column := range columns {
		leaf := leaves[column.kind]
		fields = append(fields, must(schema.NewPrimitiveNodeLogical(
			column.name, parquet.Repetitions.Optional, leaf.logical, leaf.physical, leaf.size, -1)))
	}
	root := must(schema.NewGroupNode("m", parquet.Repetitions.Required, fields, -1))
	properties := file.WithWriterProps(parquet.NewWriterProperties(options...))
	out := file.NewParquetWriter(must(os.Create(layout+".parquet")), root, properties)
	for start := 0; start < len(columns[0].values); start += groupRows {
		group := out.AppendRowGroup()
		for _, column := range columns {
			chunk := must(group.NextColumn())
			for at := start; at < start+groupRows; at += blockRows {
				writeBlock(chunk, column.values[at:at+blockRows])
			}
			check(chunk.Close())
		}
		check(group.Close())
	}
	check(out.Close())
}

func writeBlock(chunk file.ColumnChunkWriter, values []any) {
	switch chunk := chunk.(type) {
	case *file.BooleanColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, as[bool])
	case *file.Int32ColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, as[int32])
	case *file.Int64ColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, as[int64])
	case *file.Float32ColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, as[float32])
	case *file.Float64ColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, as[float64])
	case *file.ByteArrayColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, asBytes[parquet.ByteArray])
	case *file.FixedLenByteArrayColumnChunkWriter:
		writeBatch(chunk.WriteBatch, values, asBytes[parquet.FixedLenByteArray])
	}
}

func as[T any](value any) T { return value.(T) }

func asBytes[T ~[]byte](value any) T { return T(value.(string)) }

func writeBatch[T any](write func([]T, []int16, []int16) (int64, error), values []any, convert func(any) T) {
	present, levels := []T{}, make([]int16, len(values))
	for i, value := range values {
		if value != nil {
			present, levels[i] = append(present, convert(value)), 1
		}
	}
	must(write(present, levels, nil))
}
