// Fills a buffer where the driver's own fill cannot be trusted.
//
// The work-items stride through the elements together, so that their writes
// coalesce. T is an unsigned integer of the elements' size.
kernel void fill(global T *elements, long first, long end, T value)
{
    for (long i = first + get_global_id(0); i < end; i += get_global_size(0))
        elements[i] = value;
}
