#include <cfloat>

#include <block_reduce.cuh>

template <int WIDTH> struct alignas(4 * WIDTH) Floats {
    float at[WIDTH];
};

// One block for each row, which it goes over three times. With KEEP, the row waits in shared memory.
template <int THREADS, int WIDTH, bool KEEP>
__global__ void __launch_bounds__(THREADS) softmax(float *y, const float *__restrict__ x, int columns)
{
    extern __shared__ float4 shared[];
    float *room = (float *)shared;
    auto *kept = (Floats<WIDTH> *)(room + 32);
    auto *in = (const Floats<WIDTH> *)(x + (size_t)blockIdx.x * columns);
    auto *out = (Floats<WIDTH> *)(y + (size_t)blockIdx.x * columns);

    float top = -FLT_MAX, sum = 0;
    for (int i = threadIdx.x; i < columns / WIDTH; i += THREADS) {
        Floats<WIDTH> values = in[i];
        if (KEEP)
            kept[i] = values;
        for (float value : values.at)
            top = fmaxf(top, value);
    }
    top = block_reduce<THREADS>(top, room, [](float a, float b) { return fmaxf(a, b); });

    for (int i = threadIdx.x; i < columns / WIDTH; i += THREADS) {
        Floats<WIDTH> values = KEEP ? kept[i] : in[i];
        for (float value : values.at)
            sum += __expf(value - top);
    }
    float scale = 1 / block_reduce<THREADS>(sum, room, [](float a, float b) { return a + b; });

    for (int i = threadIdx.x; i < columns / WIDTH; i += THREADS) {
        Floats<WIDTH> values = KEEP ? kept[i] : in[i];
        for (float &value : values.at)
            value = __expf(value - top) * scale;
        out[i] = values;
    }
}

// The reference: one thread for each row, in double precision.
__global__ void softmax_plain(float *y, const float *x, int columns)
{
    size_t first = (blockIdx.x * (size_t)blockDim.x + threadIdx.x) * columns;
    double sum = 0;
    for (int i = 0; i < columns; i++)
        sum += exp((double)x[first + i]);
    for (int i = 0; i < columns; i++)
        y[first + i] = exp((double)x[first + i]) / sum;
}
