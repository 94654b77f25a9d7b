// What Hopper's product kernels share. A group stays on its unit, and computes one tile of C after
// another. Its first warpgroup has the tensor copy engine fill a ring of STAGES slabs of A and B,
// and CONSUMERS more multiply them. A cluster is CLUSTER_M by CLUSTER_N groups with neighbouring tiles.

#define UNROLLED _Pragma("unroll")
#define CLUSTER (CLUSTER_M * CLUSTER_N)
#define ITEMS (128 * (1 + CONSUMERS))

struct alignas(64) tensor_map { ulong opaque[16]; };

// A and B each have the type `maps`. `tiles.cu` explains `turns` and `shared`.
#define OPERANDS(maps) const __grid_constant__ maps a, const __grid_constant__ maps b, \
                       uint m, uint n, uint k, uint turns, uint shared, local_array(uchar) room

// The swizzle of a slab counts from a multiple of 1,024 bytes.
uint first_aligned_address(local_array(uchar) room)
{
    return ((uint)__cvta_generic_to_shared(&room[0]) + 1023) & ~1023u;
}

// It orders no memory between groups. That would take a fence, which costs a microsecond.
void sync_cluster()
{
    if (CLUSTER == 1)
        __syncthreads();
    else
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

void set_up_barrier(uint barrier, uint arrivals)
{
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" :: "r"(barrier), "r"(arrivals));
}

// Each item's place in the ring. A slab has two barriers: one says it is full, and one that it is free.
struct ring {
    uint barriers, stage = 0, lap = 0;

    uint full() { return barriers + 16 * stage; }
    uint free() { return full() + 8; }

    // Every item of the cluster calls this. In each group, so many items claim every slab.
    explicit ring(uint barriers, uint producers = 1) : barriers(barriers)
    {
        if (threadIdx.x == 128) {
            UNROLLED for (int each = 0; each < STAGES; each++) {
                set_up_barrier(barriers + 16 * each, producers);
                set_up_barrier(barriers + 16 * each + 8, 4 * CONSUMERS * CLUSTER);
            }
            asm volatile("fence.mbarrier_init.release.cluster;");
        }
        sync_cluster();
    }

    void advance()
    {
        if (++stage == STAGES)
            stage = 0, lap ^= 1;
    }

    static void wait(uint barrier, uint parity)
    {
        asm volatile("{ .reg .pred done;\n"
                     "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1, 10000000;\n"
                     "@!done bra again; }" :: "r"(barrier), "r"(parity) : "memory");
    }

    void wait_until_full() { wait(full(), lap); }

    void wait_until_free() { wait(free(), lap ^ 1); }

    // The slab, which must be free, will be full once copies of so many bytes have arrived.
    void claim(uint bytes)
    {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(full()), "r"(bytes) : "memory");
    }

    // A warp that has read a slab tells every group of the cluster, since they all write to it.
    static void release(uint free)
    {
        const uint lane = threadIdx.x % 32;
        if (lane < CLUSTER)
            asm volatile("{ .reg .b32 there;\n"
                         "mapa.shared::cluster.u32 there, %0, %1;\n"
                         "mbarrier.arrive.shared::cluster.b64 _, [there]; }" :: "r"(free), "r"(lane) : "memory");
    }
};

// Has the L2 cache give up a copy's data before other data. Only a copy that needs this gets a policy
// at all: with `evict_normal`, products lose up to a third of their rate.
ulong evict_first()
{
    ulong policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    return policy;
}

// Copies a tile to the same place in each of `sharers` groups, whose ranks are the bits of `ranks`.
template <int sharers, bool is_read_once = false>
void fetch(uint to, const tensor_map &from, int column, int row, uint full, ushort ranks = 0)
{
#define COPY_TILE(modifiers, operands) \
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" modifiers \
                 " [%0], [%1, {%2, %3}], [%4]" operands ";" \
                 :: "r"(to), "l"(&from), "r"(column), "r"(row), "r"(full), "h"(ranks), "l"(evict_first()) : "memory")
    if (sharers == 1 && !is_read_once)
        COPY_TILE("", "");
    else if (sharers == 1)
        COPY_TILE(".L2::cache_hint", ", %6");
    else if (!is_read_once)
        COPY_TILE(".multicast::cluster", ", %5");
    else
        COPY_TILE(".multicast::cluster.L2::cache_hint", ", %5, %6");
}

// The warpgroup that only copies gives its registers to the others. A single one has enough already.
void give_up_registers()
{
    if constexpr (CONSUMERS > 1)
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" :: "n"(CONSUMERS == 2 ? 40 : 32));
}

void take_registers()
{
    if constexpr (CONSUMERS > 1)
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" :: "n"(CONSUMERS == 2 ? 232 : 160));
}

#line 1
