// Fills memory that lies too far into a buffer for the driver's own fill.
//
// The work-items stride through the bytes together, so that their writes
// coalesce. pattern holds eight bytes, which is whole elements of any type.
kernel void fill(global uchar *bytes, long size, uchar8 pattern)
{
    const uchar each[8] = {pattern.s0, pattern.s1, pattern.s2, pattern.s3, pattern.s4, pattern.s5, pattern.s6, pattern.s7};
    const uchar mine = each[get_global_id(0) % 8]; // the stride is a multiple of 8
    for (long i = get_global_id(0); i < size; i += get_global_size(0))
        bytes[i] = mine;
}
