// Stands in for gpugauge's `mma` kernel, whose PTX only NVIDIA's driver builds. Each item works out
// the sums that `mma.sync` would leave in its registers, and hashes them in the same order.

#define TEXT_(words) #words
#define TEXT(words) TEXT_(words)

// DEPTH is that of one instruction, and a row of A or a column of B takes four.
#define TERMS (4 * DEPTH)

int element(global const uint *matrix, uint index)
{
#if INTEGER
    return ((global const char *)matrix)[index];
#elif DEPTH == 8
    return as_float(matrix[index]);
#elif DEPTH == 16
    if (TEXT(TYPES)[4] == 'b')
        return as_float((uint)((global const ushort *)matrix)[index] << 16);
    return vload_half(index, (global const half *)matrix);
#else
    const uint e4m3 = ((global const uchar *)matrix)[index];
    return as_float(e4m3 >> 7 << 31 | ((e4m3 & 127) + (120 << 3)) << 20);
#endif
}

kernel void mma(TRACED, uint trips, global const uint *a, global const uint *b, global uint *checksums)
{
    const uint item = get_local_id(0);
    uint hash = 0;
    for (uint at = 0; at < 32; at++) {
        const uint row = item / 32 * 16 + item % 32 / 4 + at % 4 / 2 * 8;
        const uint column = at / 4 * 8 + item % 4 * 2 + at % 2;
        int product = 0;
        for (uint term = 0; term < TERMS; term++)
            product += element(a, row * TERMS + term) * element(b, column * TERMS + term);
        // Volatile, and a step for each term, so that time grows with the trips.
        volatile int sum = 0;
        for (uint step = 0; step < trips * TERMS; step++)
            sum += step % TERMS ? 0 : product;
        hash = (rotate(hash, 13u) ^ (INTEGER ? (uint)sum : as_uint((float)sum))) * 0x9e3779b1u;
    }
    checksums[get_global_id(0)] = hash;
    leave_trace();
}
