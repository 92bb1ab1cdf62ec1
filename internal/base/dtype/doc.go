// Package dtype knows the types of the elements of arrays and images: their memory,
// and how stored samples become float32 and back. Kernels convert to the same bits.
package dtype
