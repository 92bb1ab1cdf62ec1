// Takes each value `rounds` steps along a sequence of random numbers, in place. A
// work-item owns one value. Each step needs the one before, so the host can make a
// launch last as long as it likes.
__kernel void advance(__global uint *values, uint factor, uint rounds)
{
    size_t i = get_global_id(0);
    uint x = values[i];
    for (uint turn = 0; turn < rounds; turn++)
        x = x * factor + 1;
    values[i] = x;
}
