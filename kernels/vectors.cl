// What the element-wise and stencil kernels share: the numbering of work-items,
// and accesses to many elements at once. The launcher defines ELEMENT.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Work-groups are numbered along dimension 0, and may have any shape.
#define ITEM_IN_GROUP ((int)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define ITEMS_IN_GROUP ((int)(get_local_size(0) * get_local_size(1)))
#define ITEM_IN_LAUNCH ((long)GROUP_ID(0) * ITEMS_IN_GROUP + ITEM_IN_GROUP)

// A packet is 16 bytes, the most that a GPU's work-item moves at once. Its
// address must be a multiple of 16; only memory borrowed from the host can start
// anywhere else.
#define LANES (16 / (int)sizeof(ELEMENT))
typedef union {
    uint4 bits;
    ELEMENT lane[LANES];
} packet;

// A wide is 16 elements, for a CPU's vector registers. It may lie at any
// element's address.
typedef JOIN(ELEMENT, 16) wide;
#define LOAD_WIDE(space, at) LOAD16(space, ELEMENT, at)
#define STORE_WIDE(space, at, v) STORE16(space, ELEMENT, at, v)
#define STREAM_WIDE(at, v) STREAM16(ELEMENT, at, v)
