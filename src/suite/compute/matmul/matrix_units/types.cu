// All that a product on the matrix units knows of its types. The kernels count k in bytes: in every
// type, one instruction takes 32 bytes of a row of A and of a column of B, which hold TERMS factors.
// FACTOR_TYPE, SUM_TYPE and C_TYPE are PTX's names. An element of C has C_BYTES.
//
// With SHORT_SUMS, the units keep only about 14 bits of a sum. The kernels then have them add at
// most 128 terms, and add those partial sums in fp32 on the ordinary units.

#define TEXT_(words) #words
#define TEXT(words) TEXT_(words)
#define TYPES TEXT(SUM_TYPE) "." TEXT(FACTOR_TYPE) "." TEXT(FACTOR_TYPE)

#if INTEGER
typedef int sum_t;
#define SUM(sum) "+r"(sum)
#else
typedef float sum_t;
#define SUM(sum) "+f"(sum)
#endif

// Two neighbouring elements of C, from their sums.
#if C_BYTES == 2
typedef uint pair_t;
pair_t pair_of(const sum_t *sums)
{
    uint pair;
    asm("cvt.rn." TEXT(C_TYPE) "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(sums[1]), "f"(sums[0]));
    return pair;
}
#else
// In the sums' own type. With any other, the compiler may copy them all to and fro in the main loop.
typedef vec<sum_t, 2> pair_t;
pair_t pair_of(const sum_t *sums) { return pair_t(sums[0], sums[1]); }
#endif

#line 1
