// A radix sort compares nothing. A pass deals the keys out by one digit of 4 bits,
// and keeps the order among those with the same digit. After eight passes, from the
// lowest digit to the highest, they are sorted: the work grows only as n does.
//
// A work-item owns a run of RUN keys. A pass has three parts:
//
//     count     how many keys of each digit are in each run
//     scan      the running total of those counts, taken digit by digit: all the
//               runs' 0s, then all their 1s. That is the order of the result, so
//               each total is where that run's keys of that digit end
//     scatter   each work-item writes its keys to those places
//
// Neighbouring work-items are a run apart, and write to scattered places. The
// library's sort orders a tile in local memory first, and so writes long stretches.

#define DIGITS 16
#define RUN 32

static uint digit_of(uint key, uint shift) { return (key >> shift) % DIGITS; }

__kernel void radix_count(__global uint *counts, __global const uint *src, uint n, uint runs, uint shift)
{
    uint run = get_global_id(0), count[DIGITS] = {0};
    if (run >= runs)
        return;
    for (uint i = run * RUN; i < min(run * RUN + RUN, n); i++)
        count[digit_of(src[i], shift)]++;
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[digit * runs + run] = count[digit];
}

__kernel void radix_scatter(__global uint *dst, __global const uint *src, uint n, uint runs, uint shift,
                            __global const uint *ends)
{
    uint run = get_global_id(0), end[DIGITS];
    if (run >= runs)
        return;
    for (uint digit = 0; digit < DIGITS; digit++)
        end[digit] = ends[digit * runs + run];
    // The places are filled from their ends, so the keys are taken backwards too.
    for (uint i = min(run * RUN + RUN, n); i > run * RUN; i--) {
        uint key = src[i - 1];
        dst[--end[digit_of(key, shift)]] = key;
    }
}
