// Small jobs on labels. A work-item owns pixels: see items.cl.

// Copies integers into another format, which must hold them. It also finds the least and
// the greatest that are not 0, as the greatest of their negations and of themselves.
// Few work-items improve on what is there, so few need an atomic.
ITEM_KERNEL void convert_labels(global uchar *restrict dst, int dst_format, global const uchar *restrict src, int src_format,
                                uint gap, global uint *extremes, long count, GROUP_RANGE)
{
    uint negation = 0, greatest = 0;
    EACH_OWN(long, i, count) {
        const uint bits = foreground_bits(src, i, src_format, gap);
        write_bits(dst + i * SIZE_OF(dst_format), 0, SIZE_OF(dst_format), dst_format == FORMAT_FLOAT32 ? as_uint((float)bits) : bits);
        negation = max(negation, -bits), greatest = max(greatest, bits);
    }
    if (negation > 0 && negation > PEEK(extremes)) atomic_max(extremes, negation);
    if (greatest > 0 && greatest > PEEK(extremes + 1)) atomic_max(extremes + 1, greatest);
}

ITEM_KERNEL void mask_labels(global uint *restrict dst, global const uint *restrict labels, global const uchar *restrict mask,
                             int format, uint gap, long count, GROUP_RANGE)
{
    EACH_OWN(long, i, count) dst[i] = foreground_bits(mask, i, format, gap) != 0 ? labels[i] : 0;
}

// Marks the labelled pixels that share a side with another label, or with the background.
ITEM_KERNEL void outline(global uchar *restrict dst, global const uint *restrict labels, int4 extent, GROUP_RANGE) {
    const long slice = (long)extent.x * extent.y;
    EACH_OWN(long, i, slice * extent.z) {
        const uint own = labels[i];
        bool is_rim = false;
        if (own != 0) {
            const int x = i % extent.x, y = i / extent.x % extent.y, z = i / slice;
            is_rim = (x > 0 && labels[i - 1] != own) || (x + 1 < extent.x && labels[i + 1] != own) ||
                     (y > 0 && labels[i - extent.x] != own) || (y + 1 < extent.y && labels[i + extent.x] != own) ||
                     (z > 0 && labels[i - slice] != own) || (z + 1 < extent.z && labels[i + slice] != own);
        }
        dst[i] = is_rim ? 255 : 0;
    }
}
