// Each work-group adds up its share of `values`. Launched again with one group, it adds up those sums.
kernel void add_up(global uint *sums, global const uint *values, uint count, local uint *of_items)
{
    uint sum = 0, item = get_local_id(0);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        sum += values[i];
    of_items[item] = sum;
    for (uint gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < gap)
            of_items[item] += of_items[item + gap];
    }
    if (item == 0)
        sums[get_group_id(0)] = of_items[0];
}

// The reference: the same for each work-item alone.
kernel void add_up_plain(global uint *sums, global const uint *values, uint count)
{
    uint sum = 0;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        sum += values[i];
    sums[get_global_id(0)] = sum;
}
