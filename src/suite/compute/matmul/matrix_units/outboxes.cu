// How `wgmma.cu` stores its sums. `types.cu` and `hopper.cu` come first. A warp has BLOCKS strips of 16 rows, 64
// rows apart. They go out in pieces of PIECE_WIDTH columns: through OUTBOXES places in local memory in turn,
// from which the copy engine stores 16 lines of C each.
//
// With TRANSPOSES, the kernel computes the transpose of C, whose elements then have two bytes. The four warps of
// a consumer each write a quarter of every line in their outboxes.

#define BLOCKS (TILE_M / 64 / CONSUMERS)
#define SUMS_AN_ITEM (BLOCKS * TILE_N / 2)
#define PIECES_IN_STRIP ((TILE_N + PIECE_WIDTH - 1) / PIECE_WIDTH)
#define PIECES (BLOCKS * PIECES_IN_STRIP)
#define OUTBOX_PITCH (TRANSPOSES ? 128 : PIECE_WIDTH * C_BYTES)
#define OUTBOX_BYTES 2048
#define OUTBOXES_BYTES (4 * CONSUMERS * OUTBOXES * OUTBOX_BYTES)

// The place of a byte in an outbox. Lines of 128 bytes are swizzled.
uint in_outbox(uint line, uint byte) { return line * OUTBOX_PITCH + (OUTBOX_PITCH == 128 ? byte ^ line % 8 * 16 : byte); }

// Waits for the items that write to each other's outboxes.
void sync_writers(uint warp)
{
    if (TRANSPOSES)
        asm volatile("bar.sync %0, 128;" :: "r"(1 + warp / 4) : "memory");
    else
        __syncwarp();
}

// Writes 16 columns of a strip. Those of a piece start at `left`.
void pack(const pair_t (&pairs)[4], uint outbox, uint warp, int left)
{
    const uint lane = threadIdx.x % 32;
#if C_BYTES == 2
#if TRANSPOSES
#define ORIENTED ".trans"
    const uint to = outbox + (left / 16 - warp % 4) * OUTBOXES * OUTBOX_BYTES
                  + in_outbox(lane / 16 * 8 + lane % 8, warp % 4 * 32 + lane / 8 % 2 * 16);
#else
#define ORIENTED ""
    const uint to = outbox + in_outbox(lane % 16, 2 * left + lane / 16 * 16);
#endif
    asm volatile("stmatrix.sync.aligned.m8n8.x4" ORIENTED ".shared.b16 [%0], {%1, %2, %3, %4};"
                 :: "r"(to), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]) : "memory");
#else
    UNROLLED for (int i = 0; i < 4; i++) {
        const uint to = outbox + in_outbox(i % 2 * 8 + lane / 4, 4 * left + i / 2 * 32 + lane % 4 * 8);
        *(pair_t *)__cvta_shared_to_generic(to) = pairs[i];
    }
#endif
}

// One warp's. With DEFERS it holds a finished tile in registers, and sends a piece of it beside each slab of
// the next tile, so that the matrix units never wait for the stores.
struct outboxes {
    const tensor_map &c;
    uint warp, spares_cache, first, sent = 0;
    // The corner of the consumer's part of the tile.
    uint row, column;
    pair_t held[SUMS_AN_ITEM / 2];
    uint unsent = 0;

    outboxes(const tensor_map &c, uint start, uint warp, uint spares_cache)
        : c(c), warp(warp), spares_cache(spares_cache), first(start + warp * OUTBOXES * OUTBOX_BYTES) {}

    void store(uint outbox, uint left, uint top) const
    {
#define STORE(modifiers, operands) \
    asm volatile("{ .reg .pred one; elect.sync _|one, ~0;\n" \
                 "@one cp.async.bulk.tensor.2d.global.shared::cta.bulk_group" modifiers " [%0, {%1, %2}], [%3]" operands ";\n" \
                 "cp.async.bulk.commit_group; }" :: "l"(&c), "r"(left), "r"(top), "r"(outbox), "l"(evict_first()) : "memory")
        if (spares_cache)
            STORE(".L2::cache_hint", ", %4");
        else
            STORE("", "");
    }

    // If the pieces do not divide the tile, the last one overlaps the one before it.
    template <class Pairs>
    void send(int piece, Pairs pair_at)
    {
        const int block = piece / PIECES_IN_STRIP, left = min(piece % PIECES_IN_STRIP * PIECE_WIDTH, TILE_N - PIECE_WIDTH);
        const uint outbox = first + sent++ % OUTBOXES * OUTBOX_BYTES;
        asm volatile("cp.async.bulk.wait_group.read %0;" :: "n"(OUTBOXES - 1) : "memory");
        sync_writers(warp);
        UNROLLED for (int part = 0; part < PIECE_WIDTH; part += 16) {
            const int at = (block * TILE_N + left + part) / 4;
            pack({pair_at(at), pair_at(at + 1), pair_at(at + 2), pair_at(at + 3)}, outbox, warp, part);
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        sync_writers(warp);
        const uint top = row + 64 * block, lines_before = warp % 4 * 16;
        if (!TRANSPOSES || lines_before < PIECE_WIDTH)
            store(outbox, TRANSPOSES ? top : column + left, (TRANSPOSES ? column + left : top) + lines_before);
    }

    // Nothing else may be held.
    void post(const sum_t (&sums)[SUMS_AN_ITEM], uint top, uint left)
    {
        row = top, column = left;
        if constexpr (DEFERS) {
            UNROLLED for (int i = 0; i < SUMS_AN_ITEM / 2; i++)
                held[i] = pair_of(sums + 2 * i);
            unsent = PIECES;
        } else {
            UNROLLED for (int piece = 0; piece < PIECES; piece++)
                send(piece, [&](int at) { return pair_of(sums + 2 * at); });
        }
    }

    // Tells the compiler that the registers are free meanwhile.
    void post_nothing()
    {
        UNROLLED for (int i = 0; i < SUMS_AN_ITEM / 2; i++)
            held[i] = pair_t();
    }

    void send_one_held()
    {
        if (DEFERS && unsent > 0) {
            UNROLLED for (int piece = 0; piece < PIECES; piece++)
                if (unsent == PIECES - piece)
                    send(piece, [&](int at) { return held[at]; });
            unsent--;
        }
    }

    void send_all_held()
    {
        UNROLLED for (int piece = 0; piece < PIECES; piece++)
            if (DEFERS && unsent >= PIECES - piece)
                send(piece, [&](int at) { return held[at]; });
        unsent = 0;
    }

    void drain()
    {
        send_all_held();
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
};

#line 1
