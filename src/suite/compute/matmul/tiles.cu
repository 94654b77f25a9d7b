// Which tiles of C each group computes, and how groups that share a tile join their sums.
// `hopper.cu` comes first, and `schedule.rs` is the host's side.
//
// Each group computes `turns` whole tiles. The last tiles would leave some units idle, so with SHARES
// all clusters divide the slabs of the last `shared` tiles evenly. A cluster then first adds up a part
// that a later cluster needs, and last of all ends a tile that earlier ones began. It so waits only
// for clusters that started before it.

struct tiles {
    uint down, across, next, end, slabs, shared;
    // What is left of this cluster's share, among the slabs of all shared tiles.
    uint low, high;
    // The corner of the current tile in C, and those of its slabs that this group adds up.
    uint row, column, from, to;
    // A kernel may count every other tile's slabs from the far end, to start with what the L2 cache
    // still holds. All shared tiles count the same way.
    bool is_mirrored = true, is_shared = false;

    tiles(uint m, uint n, uint slabs, uint turns, uint shared, uint row_of_groups) : slabs(slabs), shared(shared)
    {
        down = (m + CLUSTER_M * TILE_M - 1) / (CLUSTER_M * TILE_M);
        across = (n + CLUSTER_N * TILE_N - 1) / (CLUSTER_N * TILE_N);
        const uint first = row_of_groups * turns * clusters(), whole = down * across - (SHARES ? shared : 0);
        next = first + cluster();
        end = min(first + turns * clusters(), whole);
        // Only the last row of groups shares.
        low = shared * slabs * cluster() / clusters();
        high = end == whole ? shared * slabs * (cluster() + 1) / clusters() : low;
    }

    static uint clusters() { return gridDim.x / CLUSTER; }
    static uint cluster() { return blockIdx.x / CLUSTER; }
    static uint rank_m() { return blockIdx.x % CLUSTER_M; }
    static uint rank_n() { return blockIdx.x % CLUSTER / CLUSTER_M; }

    bool take()
    {
        is_mirrored ^= !is_shared;
        uint tile = next;
        if (next < end) {
            from = 0, to = slabs, next += clusters();
        } else if (SHARES && low < high) {
            const uint among_shared = (high - 1) / slabs, start = among_shared * slabs;
            from = max(low, start) - start, to = high - start;
            high = start + from, tile = end + among_shared, is_shared = true;
        } else {
            return false;
        }
        go_to(tile);
        return true;
    }

    // How many clusters before this one have a part of the current, shared tile.
    uint earlier_sharers() const { return cluster() - ((high - from + 1) * clusters() - 1) / (shared * slabs); }

    // Clusters sweep bands of C that are BAND of them broad, to and fro, so that those which run together
    // need few rows of A and columns of B, and find them in the L2 cache. Neighbouring clusters run up to a
    // fifth faster if they read the same lines of the factor that their own groups share least. So tall
    // clusters sweep upright bands.
    void go_to(uint tile)
    {
        constexpr bool is_upright = CLUSTER_M > CLUSTER_N;
        const uint length = is_upright ? down : across, all_bands = is_upright ? across : down;
        const uint band = tile / (BAND * length), within = tile % (BAND * length);
        const uint breadth = min((uint)BAND, all_bands - band * BAND), step = within / breadth;
        const uint aside = band * BAND + within % breadth, along = band % 2 ? length - 1 - step : step;
        row = ((is_upright ? along : aside) * CLUSTER_M + rank_m()) * TILE_M;
        column = ((is_upright ? aside : along) * CLUSTER_N + rank_n()) * TILE_N;
    }
};

// Each warp of a consumer has a place in global memory for `count` sums of each item, and a flag that
// says whether they are there. All flags are 0 between launches.
template <class T, int count>
struct partial_sums {
    static constexpr int in_piece = 16 / sizeof(T), pieces = count / in_piece;
    // As many loads as there are free registers for. The compiler would start more, and spill.
    static constexpr int loads_at_once = pieces > 32 ? 4 : CONSUMERS == 3 && pieces > 16 ? 8 : 16;
    typedef vec<T, in_piece> piece;

    piece *places;
    uint *flags;

    partial_sums(T *places, uint *flags) : places((piece *)places), flags(flags) {}

    // Of the same warp, so many clusters before this one.
    static uint place_of(uint before) { return (blockIdx.x - before * CLUSTER) * 4 * CONSUMERS + threadIdx.x / 32 - 4; }
    piece *sums_of(uint before) const { return places + place_of(before) * pieces * 32 + threadIdx.x % 32; }

    void hand_over(const T (&sums)[count]) const
    {
        piece *to = sums_of(0);
        UNROLLED for (int i = 0; i < pieces; i++) {
            piece part;
            UNROLLED for (int j = 0; j < in_piece; j++)
                part[j] = sums[i * in_piece + j];
            to[32 * i] = part;
        }
        __syncwarp();
        asm volatile("st.release.gpu.global.u32 [%0], 1;" :: "l"(flags + place_of(0)) : "memory");
    }

    // Each lane waits for one of the senders, of which there are 32 at most.
    void collect(T (&sums)[count], uint senders) const
    {
        uint *flag = flags + place_of(1 + threadIdx.x % 32 % senders), is_there;
        do
            asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(is_there) : "l"(flag) : "memory");
        while (!__all_sync(~0u, is_there));
        __syncwarp();
        *flag = 0;
        #pragma unroll (pieces <= 8 ? 4 : 1)
        for (uint sender = 1; sender <= senders; sender++) {
            const piece *from = sums_of(sender);
            UNROLLED for (int i = 0; i < pieces; i++) {
                piece part = from[32 * i];
                UNROLLED for (int j = 0; j < in_piece; j++)
                    sums[i * in_piece + j] += part[j];
                if ((i + 1) % loads_at_once == 0)
                    __syncwarp();
            }
        }
    }

    // Gives whether this group now has the tile's whole sums. A warp outside C has none to join.
    bool join(T (&sums)[count], const tiles &tile, bool is_inside) const
    {
        if (SHARES && tile.to < tile.slabs) {
            if (is_inside)
                hand_over(sums);
            return false;
        }
        if (SHARES && tile.from > 0 && is_inside)
            collect(sums, tile.earlier_sharers());
        return true;
    }
};

#line 1
