package inspect

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	cudaWord    = regexp.MustCompile(`\b(__(global|device|shared|constant)__|__syncthreads|(thread|block)Idx|(block|grid)Dim|atomic(Add|CAS)|cuda\w*\.h)\b`)
	atomicError = regexp.MustCompile(`(?m)error:.*'(_cl_)?atom(ic)?_(add|sub|min|max|inc|dec|cmpxchg)'`)
)

// Advice returns a line for those who come from CUDA, if a file's name or the log of its
// failed build shows a need for one.
func Advice(file, log string) string {
	const page = "docs/guide/cuda.md, the manual's page on CUDA,"
	switch extension := strings.ToLower(filepath.Ext(file)); {
	case extension == ".cu" || extension == ".cuh" || cudaWord.MatchString(log):
		return "\nThis looks like CUDA, and clkit compiles OpenCL C: " + page + " shows how to translate a kernel."
	case atomicError.MatchString(log):
		return "\nOpenCL C 1.2 has atomic arithmetic only for integers in __global or __local memory: " + page + " shows how to add floats."
	}
	return ""
}
