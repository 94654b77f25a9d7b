// The fp32 product on Hopper's ordinary units. `hopper.cu` and `tiles.cu` come first. The copy engine
// feeds the consumers, which so spend nearly every instruction on a multiply-add. An item keeps ROWS
// by COLUMNS sums. A slab is 32 deep, so a row of A is 128 bytes, which the engine swizzles.

#define ROWS 8
#define COLUMNS 16
#define DEPTH 32
#define A_BYTES (TILE_M * 128)
#define SLAB_BYTES (A_BYTES + TILE_N * 128)
// A warp is 4 items high and 8 wide.
#define WARPS_N (TILE_N / (8 * COLUMNS))

float4 take(uint address)
{
    return *(const float4 *)__cvta_shared_to_generic(address);
}

void produce(const tensor_map &a, const tensor_map &b, tiles tile, ring slabs, uint start)
{
    while (tile.take())
        for (uint depth = tile.from * DEPTH; depth < tile.to * DEPTH; depth += DEPTH, slabs.advance()) {
            const uint slab = start + slabs.stage * SLAB_BYTES;
            slabs.wait_until_free();
            slabs.claim(SLAB_BYTES);
            fetch<1>(slab, a, depth, tile.row, slabs.full());
            fetch<1>(slab + A_BYTES, b, tile.column, depth, slabs.full());
        }
}

// An item's factors: four depths of each row, and its columns at one depth and at the next.
struct factors {
    float4 rows[ROWS], columns[2][COLUMNS / 4];
    // Where the item's part of the slab starts.
    uint a, b;

    factors(uint a, uint b) : a(a), b(b)
    {
        take_columns(0, 0);
        UNROLLED for (int i = 0; i < ROWS; i++)
            take_row(i, 0);
    }

    void take_row(int i, uint piece) { rows[i] = take((a ^ piece * 16 ^ i % 2 * 64) + i * 4 * 128); }

    void take_columns(uint piece, int depth)
    {
        UNROLLED for (int j = 0; j < COLUMNS / 4; j++)
            columns[depth % 2][j] = take(b + (4 * piece + depth) * TILE_N * 4 + j * 128);
    }

    // Adds four terms to each sum, and loads the next factors meanwhile. Every other row runs
    // backwards, so that each multiply-add shares a factor with the one before. The last factors
    // are never used, and their columns lie one row of B beyond the slab.
    void multiply(float (&sums)[ROWS][COLUMNS], uint piece)
    {
        const uint next = (piece + 1) % (DEPTH / 4);
        UNROLLED for (int depth = 0; depth < 4; depth++) {
            take_columns(piece, depth + 1);
            UNROLLED for (int i = 0; i < ROWS; i++) {
                UNROLLED for (int step = 0; step < COLUMNS; step++) {
                    const int j = i % 2 ? COLUMNS - 1 - step : step;
                    sums[i][j] += rows[i][depth] * columns[depth % 2][j / 4][j % 4];
                }
                if (depth == 3)
                    take_row(i, next);
            }
            // The assembler moves nothing past this signal to profilers. Otherwise it mixes the
            // depths, and a third of the multiply-adds wait for a register bank.
            asm volatile("pmevent 0;" ::: "memory");
        }
    }
};

void consume(float *c, volatile uint *begun, uint m, uint n, tiles tile, ring slabs, uint start)
{
    // Lanes zigzag, so that neighbours share their loads.
    const uint lane = threadIdx.x % 32, warp = threadIdx.x / 32 - 4;
    const uint top = warp / WARPS_N * 4 * ROWS + lane / 16 * 2 + lane % 2;
    const uint left = warp % WARPS_N * 8 * COLUMNS + lane / 2 % 8 * 4;
    while (tile.take()) {
        float sums[ROWS][COLUMNS] = {};
        #pragma unroll 1
        for (uint left_over = tile.to - tile.from; left_over > 0; left_over--, slabs.advance()) {
            const uint slab = start + slabs.stage * SLAB_BYTES;
            slabs.wait_until_full();
            factors item(slab + top * 128 + top % 8 * 16, slab + A_BYTES + left * 4);
            #pragma unroll 2
            for (int piece = 0; piece < DEPTH / 4; piece++)
                item.multiply(sums, piece);
            __syncwarp();
            ring::release(slabs.free());
        }
        // No more than two groups share a tile here. Each item hands its own sums on, through C.
        volatile uint *flag = begun + blockIdx.x * ITEMS + threadIdx.x;
        if (tile.from > 0) {
            while (!flag[-ITEMS]) {}
            flag[-ITEMS] = 0;
            __threadfence();
        }
        // With vector stores here, or a round of loads, the compiler no longer spreads the sums
        // over the register banks, and the product loses a third of its rate.
        UNROLLED for (int i = 0; i < ROWS; i++) {
            const uint row = tile.row + top + 4 * i, column = tile.column + left;
            UNROLLED for (int j = 0; j < COLUMNS; j++) {
                float *to = c + (size_t)row * n + column + j / 4 * 32 + j % 4;
                if (row >= m || column + j / 4 * 32 >= n)
                    continue;
                if (tile.from > 0)
                    atomicAdd(to, sums[i][j]);
                else
                    *(volatile float *)to = sums[i][j];
            }
        }
        if (tile.to < tile.slabs) {
            __threadfence();
            *flag = 1;
        }
    }
}

// `n` and `k` are multiples of 4. `begun` has a word for each item, which is 0 between launches.
kernel __launch_bounds__(ITEMS, 1)
void tma_fp32(TRACED, OPERANDS(tensor_map), float *c, uint *begun)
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
        consume(c, begun, m, n, own, slabs, start);
    }
    leave_trace();
}
