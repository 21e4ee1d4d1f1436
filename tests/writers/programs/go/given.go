// Each program in this folder is built together with this file, against one release of its library.
package main

import (
	"encoding/hex"
	"io"
	"math/big"
	"os"
	"strconv"
	"strings"
)

const blockRows, groupRows = 64, 256

// A value is nil or has the Go type of Parquet's physical one, with a string for bytes.
type column struct {
	name, kind string
	values     []any
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// given returns the columns on standard input whose type is a key of kinds.
func given[T any](kinds map[string]T) (columns []column) {
	for line := range strings.Lines(string(must(io.ReadAll(os.Stdin)))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if _, wanted := kinds[fields[1]]; wanted {
			next := column{name: fields[0], kind: fields[1]}
			for _, text := range fields[2:] {
				next.values = append(next.values, parse(next.kind, text))
			}
			columns = append(columns, next)
		}
	}
	return columns
}

func parse(kind, text string) any {
	if text == `\N` {
		return nil
	}
	switch kind {
	case "int8", "int32", "uint32", "decimal9", "date":
		return int32(must(strconv.ParseInt(text, 10, 64)))
	case "int64", "decimal18", "timestamp", "time":
		return must(strconv.ParseInt(text, 10, 64))
	case "uint64":
		return int64(must(strconv.ParseUint(text, 10, 64)))
	case "float":
		return float32(must(strconv.ParseFloat(text, 32)))
	case "double":
		return must(strconv.ParseFloat(text, 64))
	case "boolean":
		return text == "true"
	case "blob", "uuid":
		return string(must(hex.DecodeString(text)))
	case "decimal30":
		number, _ := new(big.Int).SetString(text, 10)
		return string(number.Mod(number, new(big.Int).Lsh(big.NewInt(1), 13*8)).FillBytes(make([]byte, 13)))
	}
	return text
}
