// Scatter-add: row indices[r] of dst gains row r of values, for each r below count. dst has
// `targets` rows, and both have `inner` columns. No atomics are used on the sums, so they are the
// same from run to run, and many rows for one target do not queue.
//
// With few targets, each part of the rows is summed into a table of its own (privatisation), and
// scatter_fold adds up parts[part][target][column]. With many, the rows are sorted by target,
// and scatter_runs sums each run of equal targets (a segmented reduction).

#define SCATTER_PARAMETERS \
    global element *restrict parts, global const element *restrict values, global const int64 *restrict indices, global uint *first_bad, \
        long targets, long count, long inner

#if FOR_CPU
// A work-item owns `share` rows, and a table in the cache. What rounding loses has a table too.
OUTLINED void sum_rows(SCATTER_PARAMETERS, global element *restrict losses, long first, long end)
{
    for (long i = 0; i < targets * inner; i++)
        parts[i] = losses[i] = 0;
    for (long r = first; r < end; r++) {
        const long target = place_of(indices[r], targets, r, first_bad);
        if (target < 0)
            continue;
        global element *sums = parts + target * inner, *lost = losses + target * inner;
        global const element *row = values + r * inner;
        int c = 0;
        for (; c + 16 <= inner; c += 16) {
            wide sum = LOAD_WIDE(global, sums + c), loss = LOAD_WIDE(global, lost + c);
            ADD_TO(wide, sum, loss, LOAD_WIDE(global, row + c));
            STORE_WIDE(global, sums + c, sum), STORE_WIDE(global, lost + c, loss);
        }
        for (; c < inner; c++)
            ADD_TO(element, sums[c], lost[c], row[c]);
    }
}

kernel void scatter_tables(SCATTER_PARAMETERS, global element *losses, long share, GROUP_RANGE)
{
    const long part = ITEM_IN_LAUNCH, table = part * targets * inner;
    sum_rows(parts + table, values, indices, first_bad, targets, count, inner, losses + table, part * share, min((part + 1) * share, count));
}
#else
// Each work-item has a sum for every target in local memory, TABLE in all, at table[target][item]:
// no other touches it, and it lies in the work-item's own bank. A team of `width` work-items reads
// that many columns of a row side by side, and the group's teams take `share` rows each, in turn.
// The tables leave room for few work-items, so each keeps BATCH loads in flight.
#define BATCH 16

kernel void scatter_tables(SCATTER_PARAMETERS, int width, int share, GROUP_RANGE)
{
    local element table[TABLE];
    const int item = get_local_id(0), items = get_local_size(0), teams = items / width;
    const uint across = (inner + width - 1) / width;
    const long part = GROUP_ID(0) / across, left = (long)(GROUP_ID(0) % across) * width;
    const long column = min(left + item % width, inner - 1), end = min((part + 1) * teams * share, count);
    for (int t = 0; t < targets; t++)
        table[t * items + item] = 0;
    for (long r = part * teams * share + item / width; r < end; r += BATCH * teams) {
        long index[BATCH];
        element value[BATCH];
        UNROLLED(j, BATCH) {
            const long row = min(r + j * teams, end - 1);
            index[j] = indices[row], value[j] = values[row * inner + column];
        }
        UNROLLED(j, BATCH) if (r + j * teams < end) {
            const int target = place_of(index[j], targets, r + j * teams, first_bad);
            if (target >= 0)
                table[target * items + item] += value[j];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < targets * width; i += items) {
        const int t = i / width, lane = i % width;
        element sum = 0, lost = 0;
        for (int team = t; team < t + teams; team++) // each target starts in another bank
            ADD_TO(element, sum, lost, table[t * items + (team & (teams - 1)) * width + lane]);
        if (left + lane < inner)
            parts[(part * targets + t) * inner + left + lane] = sum;
    }
}
#endif

// Sets dst to base and all the parts. A work-group owns `width` neighbouring elements. The
// work-items of one element take the parts in turn, and then add their sums as a tree.
kernel void scatter_fold(global element *dst, global const element *base, global const element *parts, long size, long count, int width,
                         GROUP_RANGE)
{
    local element sums[GROUP];
    const int item = get_local_id(0);
    const long i = (long)GROUP_ID(0) * width + item % width;
    element sum = 0, lost = 0;
    _Pragma("unroll 4") for (long part = i < size ? item / width : count; part < count; part += GROUP / width)
        ADD_TO(element, sum, lost, parts[part * size + i]);
    sums[item] = sum;
    for (int distance = GROUP / 2; distance >= width; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            sums[item] = sum += sums[item + distance];
    }
    if (item < width && i < size)
        dst[i] = base[i] + sum;
}

// Makes the pairs to sort, a work-item for each.
kernel void scatter_keys(global uint *keys, global uint *rows, global const int64 *indices, global uint *first_bad, long targets, long count,
                         GROUP_RANGE)
{
    const long r = ITEM_IN_LAUNCH;
    if (r < count)
        keys[r] = max(place_of(indices[r], targets, r, first_bad), 0L), rows[r] = r;
}

// A work-item owns one column of CHUNK sorted rows. A run that lies within the chunk is whole,
// and is added to dst. The first and the last may go on in other chunks, and so become two rows
// of a shorter sorted list, for this same kernel. The last list is one chunk, and has no next.
kernel void scatter_runs(global element *dst, global uint *next_keys, global element *next_values,
                         global const uint *keys, global const uint *rows, global const element *values, long count, long inner, GROUP_RANGE)
{
    const long chunk = divide(ITEM_IN_LAUNCH, inner), column = ITEM_IN_LAUNCH - chunk * inner;
    const long first = chunk * CHUNK, end = min(first + CHUNK, count);
    if (first >= count)
        return;
    const uint first_key = keys[first], last_key = keys[end - 1];
    element sum = 0, first_sum = 0, last_sum = 0;
    for (long i = first; i < end; i++) {
        const uint key = keys[i];
        sum += values[(rows ? rows[i] : i) * inner + column];
        if (i + 1 < end && keys[i + 1] == key)
            continue;
        if (next_keys && key == first_key)
            first_sum = sum;
        else if (next_keys && key == last_key)
            last_sum = sum;
        else
            dst[key * inner + column] += sum;
        sum = 0;
    }
    if (!next_keys)
        return;
    next_values[2 * chunk * inner + column] = first_sum, next_values[(2 * chunk + 1) * inner + column] = last_sum;
    if (column == 0)
        next_keys[2 * chunk] = first_key, next_keys[2 * chunk + 1] = last_key;
}
