// Standard scores: x[i] becomes (x[i] − mean) ÷ deviation.
//
// A work-item owns one element, and groups share nothing. Neighbouring
// work-items touch neighbouring elements, so a GPU merges their accesses. The
// sums come in buffers, where the library's kernels left them: the host never
// waits for them.

__kernel void subtract_mean(__global float *x, __global const float *sum)
{
    x[get_global_id(0)] -= sum[0] / get_global_size(0);
}

__kernel void divide_by_deviation(__global float *x, __global const float *squares)
{
    const float deviation = sqrt(squares[0] / get_global_size(0));
    if (deviation > 0.0f) {
        x[get_global_id(0)] /= deviation;
    }
}
