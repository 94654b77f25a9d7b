// The fp64 product on Hopper's matrix units. `hopper.cu` and `tiles.cu` come first. A slab is 16 deep:
// 128 rows of A, and then B in blocks of 16 rows by 16 columns. Every line has 128 bytes, and is swizzled.
//
// Each warp owns 64 rows by 32 columns, and computes their transpose: B is the instruction's first
// factor. Each load of 16 bytes then fills neighbouring operands. Depths and rows are dealt to the
// lanes in an order that lets every load use all banks.

#define DEPTH 16
#define A_BYTES (TILE_M * 128)
#define SLAB_BYTES (A_BYTES + TILE_N * 128)
#define BLOCK_BYTES (DEPTH * 128)
#define WARPS_N (TILE_N / 32)
#define SUMS_AN_ITEM 64

double2 take(uint address) { return *(const double2 *)__cvta_shared_to_generic(address); }

// Where a piece of 16 bytes lies among lines.
uint place(uint line, uint piece) { return line * 128 + (piece ^ line % 8) * 16; }

// Adds 16 terms to the sums of 16 columns by 8 rows.
void multiply(double *sums, const double2 (&columns)[4], const double2 (&row)[2])
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
                 "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
                 : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                 : "d"(columns[0].x), "d"(columns[0].y), "d"(columns[1].x), "d"(columns[1].y),
                   "d"(columns[2].x), "d"(columns[2].y), "d"(columns[3].x), "d"(columns[3].y),
                   "d"(row[0].x), "d"(row[0].y), "d"(row[1].x), "d"(row[1].y));
}

void produce(const tensor_map &a, const tensor_map &b, tiles tile, ring slabs, uint start)
{
    while (tile.take())
        for (uint depth = tile.from * DEPTH; depth < tile.to * DEPTH; depth += DEPTH, slabs.advance()) {
            const uint slab = start + slabs.stage * SLAB_BYTES;
            slabs.wait_until_free();
            slabs.claim(SLAB_BYTES);
            fetch<1>(slab, a, depth, tile.row, slabs.full());
            UNROLLED for (int block = 0; block < TILE_N / 16; block++)
                fetch<1>(slab + A_BYTES + block * BLOCK_BYTES, b, tile.column + 16 * block, depth, slabs.full());
        }
}

void consume(double *c, partial_sums<double, SUMS_AN_ITEM> parts, uint m, uint n, tiles tile, ring slabs, uint start)
{
    const uint warp = threadIdx.x / 32 - 4, quad = threadIdx.x % 32 / 4, in_quad = threadIdx.x % 4;
    const uint top = warp / WARPS_N * 64, left = warp % WARPS_N * 32;
    uint of_rows[2], of_columns[2], last_free = 0;
    UNROLLED for (int i = 0; i < 2; i++) {
        of_rows[i] = start + top * 128 + place(quad / 2 + quad % 2 * 4, 4 * i + in_quad);
        of_columns[i] = start + A_BYTES + left / 16 * BLOCK_BYTES + place(2 * in_quad + i, quad);
    }
    while (tile.take()) {
        double sums[SUMS_AN_ITEM] = {};
        #pragma unroll 1
        for (uint left_over = tile.to - tile.from; left_over > 0; left_over--, slabs.advance()) {
            const uint slab = slabs.stage * SLAB_BYTES;
            slabs.wait_until_full();
            // Only now have the loads from the slab before surely ended, since their values were used.
            // A signal right after them can overtake them, and let the next copy spoil what they read.
            if (last_free)
                ring::release(last_free);
            last_free = slabs.free();
            double2 columns[2][4];
            UNROLLED for (int j = 0; j < 8; j++)
                columns[j / 4][j % 4] = take(of_columns[j % 2] + slab + j / 2 * 1024);
            UNROLLED for (int i = 0; i < 8; i++) {
                const double2 row[] = {take(of_rows[0] + slab + i * 1024), take(of_rows[1] + slab + i * 1024)};
                UNROLLED for (int j = 0; j < 2; j++)
                    multiply(sums + 8 * i + 4 * j, columns[j], row);
            }
        }
        if (!parts.join(sums, tile, true))
            continue;
        UNROLLED for (int i = 0; i < 16; i++)
            UNROLLED for (int j = 0; j < 2; j++) {
                const uint row = tile.row + top + 4 * i + in_quad, column = tile.column + left + 16 * j + 2 * quad;
                const double *pair = sums + i / 2 * 8 + 4 * j + i % 2;
                if (row < m && column < n)
                    *(double2 *)(c + (size_t)row * n + column) = double2(pair[0], pair[2]);
            }
    }
}

// `n` and `k` are even.
kernel __launch_bounds__(ITEMS, 1)
void tma_fp64(TRACED, OPERANDS(tensor_map), double *c, double *places, uint *flags)
{
    const uint start = first_aligned_address(room);
    const ring slabs(start + STAGES * SLAB_BYTES);
    const tiles own(m, n, (k + DEPTH - 1) / DEPTH, turns, shared, group_at(1));
    if (threadIdx.x < 128) {
        give_up_registers();
        if (threadIdx.x == 0)
            produce(a, b, own, slabs, start);
    } else {
        take_registers();
        consume(c, {places, flags}, m, n, own, slabs, start);
    }
    leave_trace();
}
