// The doctor's test: out[i] = 3 × in[i] + i.
//
// A work-item owns one element and neighbours touch neighbouring addresses. It
// asks for nothing optional, so a failure is the installation's.
__kernel void trial(__global uint* out, __global const uint* in) {
    uint i = get_global_id(0);
    out[i] = 3 * in[i] + i;
}
