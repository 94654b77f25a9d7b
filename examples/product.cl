// C = A x B for square matrices in rows. product.toml defines the macros in capitals.
//
// A work-group computes a tile of TILE_M x TILE_N, in steps of DEPTH along the shared side. Each of
// its GROUP_X x GROUP_Y work-items keeps ROWS x COLUMNS sums, in vectors of WIDTH.

#define TILE_M (GROUP_Y * ROWS)
#define TILE_N (GROUP_X * COLUMNS)
#define VECTORS (COLUMNS / WIDTH)

#define JOIN(a, b) a##b
#define VECTOR_OF(width) JOIN(float, width)
typedef float float1;
typedef VECTOR_OF(WIDTH) vector;

// With SPREAD, neighbouring work-items take neighbouring rows and vectors. Without, each takes a block.
#define ROW(r) (SPREAD ? (r) * GROUP_Y + y : y * ROWS + (r))
#define VECTOR(v) (SPREAD ? (v) * GROUP_X + x : x * VECTORS + (v))

kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void product(global vector *restrict c, global const float *restrict a,
             global const vector *restrict b, int n)
{
    const int x = get_local_id(0), y = get_local_id(1), item = y * GROUP_X + x;
    const int pitch = n / WIDTH, top = get_group_id(1) * TILE_M;
    const int left = get_group_id(0) * (TILE_N / WIDTH);
    a += top * n;
    b += left;

#if STAGE_A
    local float a_tile[DEPTH][TILE_M + PAD];
#endif
#if STAGE_B
    local vector b_tile[DEPTH][TILE_N / WIDTH];
#endif
    vector sums[ROWS][VECTORS];
    #pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        sums[i / VECTORS][i % VECTORS] = 0;

    for (int first = 0; first < n; first += DEPTH) {
#if STAGE_A
        for (int i = item; i < TILE_M * DEPTH; i += GROUP_X * GROUP_Y)
            a_tile[i % DEPTH][i / DEPTH] = a[i / DEPTH * n + first + i % DEPTH];
#endif
#if STAGE_B
        for (int i = item; i < TILE_N / WIDTH * DEPTH; i += GROUP_X * GROUP_Y) {
            int k = i / (TILE_N / WIDTH), v = i % (TILE_N / WIDTH);
            b_tile[k][v] = b[(first + k) * pitch + v];
        }
#endif
#if STAGE_A || STAGE_B
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        #pragma unroll 1
        for (int step = 0; step < DEPTH; step += UNROLL) {
            #pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const int k = step + u;
                vector from_b[VECTORS];
                #pragma unroll
                for (int v = 0; v < VECTORS; v++)
#if STAGE_B
                    from_b[v] = b_tile[k][VECTOR(v)];
#else
                    from_b[v] = b[(first + k) * pitch + VECTOR(v)];
#endif
                #pragma unroll
                for (int r = 0; r < ROWS; r++) {
#if STAGE_A
                    const float from_a = a_tile[k][ROW(r)];
#else
                    const float from_a = a[ROW(r) * n + first + k];
#endif
                    #pragma unroll
                    for (int v = 0; v < VECTORS; v++)
                        sums[r][v] += from_a * from_b[v];
                }
            }
        }
#if STAGE_A || STAGE_B
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }

    #pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        c[(top + ROW(i / VECTORS)) * pitch + left + VECTOR(i % VECTORS)] = sums[i / VECTORS][i % VECTORS];
}
