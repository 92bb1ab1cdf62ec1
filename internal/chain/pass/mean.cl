// Sums and counts the finite colour samples, in parts that the host adds up.
//
// A part is PART pixels that lie GROUP apart, so that a warp's accesses coalesce; on a CPU
// they are neighbours. Kahan's summation keeps what each addition rounds away.

ITEM_KERNEL void sum_parts(global uint *restrict results, global const uchar *restrict src, int format, int channels, int colours,
                           long pixels, int parts, GROUP_RANGE)
{
    EACH_OWN(long, part, parts) {
        const long first = part / GROUP * GROUP * PART + part % GROUP;
        float sum = 0.0f, lost = 0.0f;
        uint count = 0;
        for (long i = first; i < min(first + GROUP * PART, pixels); i += GROUP) {
            float pixel = 0.0f;
            for (int c = 0; c < colours; c++) {
                const float v = value_of_bits(read_bits(src + i * channels * SIZE_OF(format), c, SIZE_OF(format)), format);
                if (fabs(v) < INFINITY) pixel += v, count++;
            }
            const float term = pixel + lost, next = sum + term;
            lost = term - (next - sum), sum = next;
        }
        results[2 * part] = as_uint(sum), results[2 * part + 1] = count;
    }
}
