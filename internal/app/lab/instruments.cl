// The kernels with which the labs measure a device: its two ceilings, each in a
// shape for GPUs and one for CPUs, and a way to keep it busy.

// One work-item takes turns that each need the last, so no compiler can skip them.
__kernel void spin(__global uint *sink, uint turns)
{
    uint state = turns;
    for (uint turn = 0; turn < turns; turn++)
        state = (state ^ state >> 7) * 2654435761u + 1;
    *sink = state;
}

// A work-item moves 16 bytes and its neighbour the next 16, so that a work-group
// covers one unbroken run: what a GPU's memory likes best.
__kernel void copy_vectors(__global float4 *restrict dst, __global const float4 *restrict src)
{
    dst[get_global_id(0)] = src[get_global_id(0)];
}

// A work-item moves a long strip by itself: what a CPU's prefetcher likes best.
__kernel void copy_strips(__global float16 *restrict dst, __global const float16 *restrict src, uint length)
{
    size_t start = get_global_id(0) * length;
    for (size_t i = start; i < start + length; i++)
        dst[i] = src[i];
}

// A work-item multiplies and adds in registers, and touches memory only to store
// its result. It keeps twelve chains going, so that no operation waits for the
// one before. A round is 4 × 12 × 2 = 96 operations on each lane of TYPE.
#define CHAINS(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)
#define BEGIN(i) , x##i = x + i
#define STEP(i) x##i = x##i * factor + term;
#define SUM(i) +x##i
#define ARITHMETIC(TYPE)                                                                    \
    __kernel void arithmetic_##TYPE(__global TYPE *data, float factor, float term, int rounds) \
    {                                                                                       \
        TYPE x = data[get_global_id(0)] CHAINS(BEGIN);                                      \
        for (int round = 0; round < rounds; round++) {                                      \
            CHAINS(STEP) CHAINS(STEP) CHAINS(STEP) CHAINS(STEP)                             \
        }                                                                                   \
        data[get_global_id(0)] = CHAINS(SUM);                                               \
    }

ARITHMETIC(float)
#ifdef FOR_CPU
ARITHMETIC(float4)
ARITHMETIC(float8)
ARITHMETIC(float16)
#endif
