// Package batch is what `clkit filter` and `clkit measure` need for many files: finding them and
// naming their outputs ([Request.Plan]), splitting them among machines ([Shard]),
// working on several at once ([Run]), and memory for their images ([Memory]).
package batch
