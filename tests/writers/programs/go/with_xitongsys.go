package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/xitongsys/parquet-go/writer"
)

var tags = map[string]string{
	"int8":      "type=INT32, convertedtype=INT_8",
	"int32":     "type=INT32",
	"int64":     "type=INT64",
	"uint32":    "type=INT32, convertedtype=UINT_32",
	"uint64":    "type=INT64, convertedtype=UINT_64",
	"float":     "type=FLOAT",
	"double":    "type=DOUBLE",
	"boolean":   "type=BOOLEAN",
	"text":      "type=BYTE_ARRAY, convertedtype=UTF8",
	"category":  "type=BYTE_ARRAY, convertedtype=UTF8, encoding=PLAIN_DICTIONARY",
	"blob":      "type=BYTE_ARRAY",
	"uuid":      "type=FIXED_LEN_BYTE_ARRAY, length=16",
	"decimal9":  "type=INT32, convertedtype=DECIMAL, precision=9, scale=2",
	"decimal18": "type=INT64, convertedtype=DECIMAL, precision=18, scale=2",
	"decimal30": "type=FIXED_LEN_BYTE_ARRAY, length=13, convertedtype=DECIMAL, precision=30, scale=2",
	"date":      "type=INT32, convertedtype=DATE",
	"timestamp": "type=INT64, convertedtype=TIMESTAMP_MICROS",
	"time":      "type=INT64, convertedtype=TIME_MICROS",
}

func main() {
	columns := given(tags)
	write("defaults", columns, false)
	write("pages", columns, true)
}

func write(layout string, columns []column, hasPages bool) {
	var fields []reflect.StructField
	for _, column := range columns {
		sample := column.values[slices.IndexFunc(column.values, func(value any) bool { return value != nil })]
		fields = append(fields, reflect.StructField{
			Name: strings.ToUpper(column.name),
			Type: reflect.PointerTo(reflect.TypeOf(sample)),
			Tag:  reflect.StructTag(fmt.Sprintf(`parquet:"name=%s, %s"`, column.name, tags[column.kind])),
		})
	}
	rowType := reflect.StructOf(fields)
	file := must(os.Create(layout + ".parquet"))
	out := must(writer.NewParquetWriterFromWriter(file, reflect.New(rowType).Interface(), 1))
	for at := range columns[0].values {
		row := reflect.New(rowType).Elem()
		for i, column := range columns {
			if value := column.values[at]; value != nil {
				row.Field(i).Set(reflect.New(reflect.TypeOf(value)))
				row.Field(i).Elem().Set(reflect.ValueOf(value))
			}
		}
		check(out.Write(row.Interface()))
		if hasPages && (at+1)%blockRows == 0 {
			check(out.Flush((at+1)%groupRows == 0))
		}
	}
	check(out.WriteStop())
	check(file.Close())
}
