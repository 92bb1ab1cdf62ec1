// cp.async and mma in portable OpenCL C, from their descriptions in the PTX manual,
// so that the kernels that use them can be tested on any device.

#define EMULATED
// Loops stay rolled: a compiler for CPUs would take minutes over so many barriers.
#undef UNROLLED
#define UNROLLED(i, count) ROLLED for (int i = 0; i < (count); i++)

// A copy does the worst that it may: it spoils its destination at once, and
// delivers only when it is waited for.
#define PENDING 256
typedef struct {
    int begun, delivered, commits;
    struct { __local VECTOR *to; __global const VECTOR *from; int commit; } copies[PENDING];
} copier;

INLINE void begin_copy(copier *c, int slot, __local VECTOR *to, __global const VECTOR *from)
{
    *(__local uint4 *)to = (uint4)(0xffffffffu); // NaN in any format
    int i = c->begun++ % PENDING;
    c->copies[i].to = to, c->copies[i].from = from, c->copies[i].commit = c->commits;
}

INLINE void commit_copies(copier *c) { c->commits++; }
INLINE void end_copy(copier *c, int slot, __local VECTOR *to) {}

static __attribute__((noinline)) void wait_group(copier *c, int in_flight)
{
    for (; c->delivered < c->begun && c->copies[c->delivered % PENDING].commit < c->commits - in_flight; c->delivered++)
        *c->copies[c->delivered % PENDING].to = *c->copies[c->delivered % PENDING].from;
}

INLINE void wait_for_copies(copier *c) { wait_group(c, IN_FLIGHT); }
INLINE void wait_for_all_copies(copier *c) { wait_group(c, 0); }

// A warp's matrices, put together from its lanes' registers.
typedef struct { float a[16][16], b[16][8]; } warp_matrices;
#define KERNEL_LOCALS __local warp_matrices matrices[GROUP_Y];
#define keep_order()
#define add_now(a, b) ((a) + (b))
#define bring_to_cache(at, wanted) ((void)*(volatile __global const uint *)(at))
#define mma(a, b, sums) emulate_mma(matrices + get_local_id(1), a, b, sums)

static __attribute__((noinline)) void spread(__local warp_matrices *w, int lane, uint4 a, uint2 b)
{
    const uint registers[6] = {a.x, a.y, a.z, a.w, b.x, b.y};
    ushort halves[12]; // the lower half of a register comes first
    for (int i = 0; i < 12; i++)
        halves[i] = registers[i / 2] >> i % 2 * 16;
    int group = lane >> 2, in_group = lane % 4;
    for (int i = 0; i < 8; i++)
        w->a[group + (i < 2 || (4 <= i && i < 6) ? 0 : 8)][in_group * 2 + (i & 1) + (i < 4 ? 0 : 8)] =
            vload_half(i, (const half *)halves);
    for (int i = 0; i < 4; i++)
        w->b[in_group * 2 + (i & 1) + (i < 2 ? 0 : 8)][group] = vload_half(8 + i, (const half *)halves);
}

static __attribute__((noinline)) float element(__local const warp_matrices *w, int lane, int i)
{
    float sum = 0;
    for (int t = 0; t < 16; t++)
        sum += w->a[(lane >> 2) + (i < 2 ? 0 : 8)][t] * w->b[t][lane % 4 * 2 + (i & 1)];
    return sum;
}

INLINE float4 emulate_mma(__local warp_matrices *w, uint4 a, uint2 b, float4 sums)
{
    int lane = get_local_id(0);
    spread(w, lane, a, b);
    barrier(CLK_LOCAL_MEM_FENCE);
    sums += (float4)(element(w, lane, 0), element(w, lane, 1), element(w, lane, 2), element(w, lane, 3));
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums;
}
