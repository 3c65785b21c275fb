package convert

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

func TestNatural(t *testing.T) {
	for from, want := range map[string]string{
		"int8": "int", "uint16": "int", "uint32": "bigint", "uint64": "decimal(20,0)", "half": "float", "wide": "string",
		"nanos": "timestamp", "wall": "timestamp", "time": "string", "uuid": "string", "fixed": "binary", "large": "string",
		"null": "string", "nulls": "array<string>", "pairs": "array<int>", "intmap": "map<string,bigint>",
	} {
		got, err := Natural(typeOf(t, from))
		require.NoError(t, err, from)
		assert.Equal(t, want, schema.TypeName(got))
		_, err = New(typeOf(t, from), got, nil, nil)
		assert.NoError(t, err, from)
	}
	got, err := Natural(arrow.StructOf(arrow.Field{Name: "Zip Code", Type: intType}))
	require.NoError(t, err)
	assert.Equal(t, "struct<Zip_Code:int>", schema.TypeName(got))

	deep := intType
	for range schema.MaxNesting {
		deep = arrow.ListOf(deep)
	}
	_, err = Natural(deep)
	require.NoError(t, err)
	for reason, from := range map[string]arrow.DataType{
		"nests":          arrow.ListOf(deep),
		"no column type": typeOf(t, "duration"),
		"keys":           arrow.MapOf(arrow.ListOf(intType), intType),
		"the same name":  arrow.StructOf(arrow.Field{Name: "a b", Type: intType}, arrow.Field{Name: "A_B", Type: intType}),
	} {
		_, err := Natural(from)
		assert.ErrorContains(t, err, reason)
	}
}

func TestWiden(t *testing.T) {
	for _, c := range [][3]string{
		{"int", "bigint", "bigint"},
		{"uint64", "int", "decimal(20,0)"},
		{"int", "decimal(5,2)", "decimal(12,2)"},
		{"decimal(38,0)", "decimal(5,2)", "string"},
		{"float", "double", "double"},
		{"float", "int", "double"},
		{"date", "wall", "timestamp"},
		{"boolean", "int", "string"},
		{"date", "string", "string"},
		{"string", "binary", "binary"},
		{"null", "int8", "int"},
		{"null", "null", "null"},
		{"nulls", "array<date>", "array<date>"},
		{"intmap", "map<string,double>", "map<string,double>"},
		{"int", "binary", ""},
		{"string", "array<string>", ""},
		{"array<int>", "array<struct<a:int>>", ""},
		{"struct<a:int>", "struct<a:binary>", ""},
	} {
		for _, pair := range [][2]string{{c[0], c[1]}, {c[1], c[0]}} {
			got, ok := Widen(typeOf(t, pair[0]), typeOf(t, pair[1]))
			if require.Equal(t, c[2] != "", ok, pair); ok {
				assert.Equal(t, c[2], schema.TypeName(got), pair)
				_, err := New(typeOf(t, pair[0]), got, nil, nil)
				assert.NoError(t, err, pair)
			}
		}
	}
	got, ok := Widen(typeOf(t, "struct<a:int,b:date>"), typeOf(t, "struct<c:int,A:bigint>"))
	require.True(t, ok)
	assert.Equal(t, "struct<a:bigint,b:date,c:int>", schema.TypeName(got))
}
