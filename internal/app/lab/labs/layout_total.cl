// dst[i] = the sum of some fields of one particle. A work-item owns one sum.
//
// Field f of particle p is at p * particle_step + f * field_step. The steps are
// 8 and 1 for an array of structures, and 1 and n for a structure of arrays.
float total(__global const float *particle, size_t field_step, uint fields)
{
    // The loop has a fixed length, so that it is unrolled and its loads overlap.
    float sum = 0;
    for (uint field = 0; field < FIELDS; field++)
        sum += field < fields ? particle[field * field_step] : 0;
    return sum;
}

// Takes the particles in order. Of structures, the fields that are not wanted
// come from memory with those that are.
__kernel void total_in_order(__global float *dst, __global const float *src,
                             uint particle_step, uint field_step, uint fields)
{
    size_t i = get_global_id(0);
    dst[i] = total(src + i * particle_step, field_step, fields);
}

// Takes the particles that a list names. Now neighbouring work-items share
// nothing, and it pays if one particle's fields lie together.
__kernel void total_picked(__global float *dst, __global const float *src,
                           uint particle_step, uint field_step, uint fields,
                           __global const uint *picks)
{
    size_t i = get_global_id(0);
    dst[i] = total(src + (size_t)picks[i] * particle_step, field_step, fields);
}
