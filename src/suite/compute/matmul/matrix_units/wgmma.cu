// The product on Hopper's matrix units. `types.cu`, `hopper.cu`, `tiles.cu` and `outboxes.cu` come first.
// Each consumer owns BLOCKS times 64 rows of the tile, and a slab is one swizzled line of 128 bytes deep.
//
// One instruction covers WIDTH columns. PTX has no arrays of registers, so the host writes out its
// operands: SUMS(array) for the compiler, and SUM_NAMES, FACTOR_NAMES and ADDS_NAME for the text.
//
// The card runs this at its power limit, so what saves energy gains speed. Groups of a cluster
// each fetch a part of a slab that they share, and every other tile is summed backwards.

#define DEPTH (4 * TERMS)
#define A_BYTES (TILE_M * 128)
#define SLAB_BYTES (A_BYTES + TILE_N * 128)

// After the operands: negate neither factor, and transpose neither, where the type has the choice.
#if INTEGER
#define MODIFIERS ""
#elif TERMS == 16
#define MODIFIERS ", 1, 1, 0, 0"
#else
#define MODIFIERS ", 1, 1"
#endif

// The address in units of 16 bytes, 1,024 bytes from eight rows to the next, and the 128-byte swizzle.
ulong describe(uint address) { return 0x4000004000010000 | (address & 0x3ffff) >> 4; }

// Starts to add a slab's terms to the sums, or to begin the sums with them.
void multiply(sum_t (&of_blocks)[BLOCKS * WIDTH / 2], uint rows, uint columns, uint adds)
{
    const ulong a = describe(rows), b = describe(columns);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLLED for (int part = 0; part < 4; part++)
        UNROLLED for (int block = 0; block < BLOCKS; block++) {
            sum_t *sums = of_blocks + block * WIDTH / 2;
            asm volatile("{ .reg .pred adds; setp.ne.u32 adds, " ADDS_NAME ", 0;\n"
                         "wgmma.mma_async.sync.aligned.m64n" TEXT(WIDTH) "k" TEXT(TERMS) "." TYPES
                         " {" SUM_NAMES "}, " FACTOR_NAMES ", adds" MODIFIERS "; }"
                         : SUMS(sums) : "l"(a + block * 64 * 128 / 16 + 2 * part), "l"(b + 2 * part), "r"(adds | part));
        }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

void wait_for(sum_t (&sums)[BLOCKS * WIDTH / 2])
{
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    // So that the compiler reads none of them sooner.
    UNROLLED for (int i = 0; i < BLOCKS * WIDTH / 2; i++)
        asm volatile("" : SUM(sums[i]) :: "memory");
}

// A or B. The copy engine takes eight clocks over each line beyond the matrix, so no copy has any:
// `edge` copies the few lines that are left over. What stays in the slab only reaches sums outside C.
struct factor { tensor_map whole, edge; };

// True in one lane of the warp. The compiler then knows that it is only one, and starts copies sooner.
bool is_elected()
{
    uint elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, ~0; selp.u32 %0, 1, 0, one; }" : "=r"(elected));
    return elected;
}

// Copies this group's part of A or B, which has `count` lines. `sharers` groups need the same lines of it.
//
// A small tile takes a slab in 128 clocks, so little may happen between two copies. Hence each factor has a warp
// of its own, and the whole warp runs the loop, which lets the compiler keep all in its uniform registers.
template <bool is_a, bool is_read_once>
void produce(const factor &of, uint count, tiles tile, bool has_tile, ring slabs, uint start)
{
    constexpr uint lines = is_a ? TILE_M : TILE_N, sharers = is_a ? CLUSTER_N : CLUSTER_M, part = lines / sharers;
    constexpr uint first_column = (1 << CLUSTER_M) - 1, first_row = ((1 << CLUSTER) - 1) / first_column;
    const ushort ranks = is_a ? first_row << tiles::rank_m() : first_column << tiles::rank_n() * CLUSTER_M;
    const uint before = (is_a ? tiles::rank_n() : tiles::rank_m()) * part;
    start += (is_a ? 0 : A_BYTES) + before * 128;
    for (; has_tile; has_tile = tile.take()) {
        const uint first = is_a ? tile.row : tile.column, own = first + before;
        const uint bytes = (min(first + lines, count) - min(first, count)) * 128;
        const tensor_map &map = own + part <= count ? of.whole : of.edge;
        const int stride = tile.is_mirrored ? -DEPTH : DEPTH;
        int depth = (tile.is_mirrored ? tile.slabs - 1 - tile.from : tile.from) * DEPTH;
        // A launch may start while the one before it ends. Nothing reads or writes a matrix until here.
        asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
        #pragma unroll 1
        for (int left_over = tile.to - tile.from; left_over > 0; left_over--, depth += stride, slabs.advance()) {
            slabs.wait_until_free();
            if (is_elected()) {
                slabs.claim(bytes);
                if (own < count)
                    fetch<sharers, is_read_once>(start + slabs.stage * SLAB_BYTES, map, depth, own, slabs.full(), ranks);
            }
        }
    }
}

// Sums the next `count` slabs. The consumer's rows of A lie `rows` bytes into each.
void add_up(sum_t (&sums)[SUMS_AN_ITEM], ring &slabs, uint start, uint rows, int count, outboxes &out)
{
#if SHORT_SUMS
    sum_t partial[WIDTH / 2];
    UNROLLED for (int i = 0; i < SUMS_AN_ITEM; i++)
        sums[i] = 0;
    #pragma unroll 1
    for (int step = 0; step < count; step++, slabs.advance()) {
        const uint slab = start + slabs.stage * SLAB_BYTES;
        slabs.wait_until_full();
        UNROLLED for (int left = 0; left < TILE_N; left += WIDTH) {
            multiply(partial, slab + rows, slab + A_BYTES + left * 128, 0);
            if (left == 0)
                out.send_one_held();
            wait_for(partial);
            if (left + WIDTH == TILE_N)
                ring::release(slabs.free());
            UNROLLED for (int i = 0; i < WIDTH / 2; i++)
                sums[left / 2 + i] += partial[i];
        }
    }
#elif CONSUMERS > 1 && SUMS_AN_ITEM >= 48
    // Each slab is freed at once. While one consumer waits for that, another keeps the matrix units busy.
    #pragma unroll 1
    for (int step = 0; step < count; step++, slabs.advance()) {
        const uint slab = start + slabs.stage * SLAB_BYTES;
        slabs.wait_until_full();
        multiply(sums, slab + rows, slab + A_BYTES, step);
        out.send_one_held();
        wait_for(sums);
        ring::release(slabs.free());
    }
#else
    uint last_free = 0;
    #pragma unroll 1
    for (int step = 0; step < count; step++, slabs.advance()) {
        const uint slab = start + slabs.stage * SLAB_BYTES;
        slabs.wait_until_full();
        multiply(sums, slab + rows, slab + A_BYTES, step);
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (step > 0)
            ring::release(last_free);
        last_free = slabs.free();
        out.send_one_held();
    }
    wait_for(sums);
    ring::release(last_free);
#endif
    out.send_all_held();
}

// Saves the energy of sums that all lie outside C.
void pass_over(ring &slabs, int count)
{
    #pragma unroll 1
    for (int step = 0; step < count; step++, slabs.advance()) {
        slabs.wait_until_full();
        __syncwarp();
        ring::release(slabs.free());
    }
}

void consume(outboxes out, partial_sums<sum_t, SUMS_AN_ITEM> parts, uint m, uint n, tiles tile, ring slabs, uint start)
{
    const uint top = out.warp / 4 * BLOCKS * 64;
    sum_t sums[SUMS_AN_ITEM];
    while (tile.take()) {
        const uint row = tile.row + top, count = tile.to - tile.from;
        if (row >= m || (CLUSTER_N > 1 && tile.column >= n)) {
            pass_over(slabs, count);
            continue;
        }
        add_up(sums, slabs, start, top * 128, count, out);
        const bool is_inside = row + out.warp % 4 * 16 < m;
        if (parts.join(sums, tile, is_inside) && (is_inside || TRANSPOSES))
            out.post(sums, row, tile.column);
        else if (DEFERS && SHARES)
            out.post_nothing();
    }
    out.drain();
}

// With TRANSPOSES, the host has swapped A and B, and `m` and `n`. With `spares_cache`, the L2 cache
// gives up C first, and a factor that is read only once.
kernel __cluster_dims__(CLUSTER, 1, 1) __launch_bounds__(ITEMS, 1)
void wgmma(TRACED, OPERANDS(factor), const __grid_constant__ tensor_map c, uint spares_cache,
           sum_t *places, uint *flags)
{
    // Taken from one lane, so that the compiler knows it to be the same in all.
    const uint start = first_aligned_address(room), warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    if (threadIdx.x == 32)
        asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1]; prefetch.tensormap [%2];"
                     "prefetch.tensormap [%3]; prefetch.tensormap [%4];"
                     :: "l"(&a.whole), "l"(&b.whole), "l"(&a.edge), "l"(&b.edge), "l"(&c));
    const tiles own(m, n, (k + DEPTH - 1) / DEPTH, turns, shared, group_at(1));
    // The first copy waits for this, so it goes beside the setting up of the barriers.
    tiles fetched = own;
    const bool has_tile = warp < 2 && fetched.take();
    const ring slabs(start + STAGES * SLAB_BYTES + OUTBOXES_BYTES, 2);
    if (warp < 4) {
        give_up_registers();
        if (warp == 0 && spares_cache && own.across == 1)
            produce<true, true>(a, m, fetched, has_tile, slabs, start);
        else if (warp == 0)
            produce<true, false>(a, m, fetched, has_tile, slabs, start);
        else if (warp == 1 && spares_cache && own.down == 1)
            produce<false, true>(b, n, fetched, has_tile, slabs, start);
        else if (warp == 1)
            produce<false, false>(b, n, fetched, has_tile, slabs, start);
    } else {
        take_registers();
        consume({c, start + STAGES * SLAB_BYTES, warp - 4, spares_cache}, {places, flags}, m, n, own, slabs, start);
    }
    // No group may end while another can still signal it.
    sync_cluster();
    leave_trace();
}
