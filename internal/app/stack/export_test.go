package stack

// SlabBytes lets a test have a small volume stream in several slabs.
var SlabBytes = &slabBytes
