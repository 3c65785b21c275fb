// Package interop lets real Spark, with two releases of Hudi, judge the lakeferry binary.
//
// The tests need the build tag interop; `make interop` runs them. They use only the command line
// and the table's folder. Every read is compared with a model of the rows that were given, so no
// reader of ours vouches for our writer.
package interop
