// Computes nothing of use: whether it compiles tells whether the compiler takes
// inline PTX. Each work-item would store its lane's number within the warp.
__kernel void probe(__global uint *out)
{
    uint lane;
    __asm__ volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    out[get_global_id(0)] = lane;
}
