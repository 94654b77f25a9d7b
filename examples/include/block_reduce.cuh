#pragma once

// Combines one value from each thread, and gives every thread the result. `room` has a float for each warp.
template <int THREADS, class Combine>
__device__ float block_reduce(float value, float *room, Combine combine)
{
    for (int gap = 16; gap > 0; gap /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, gap));
    __syncthreads();
    room[threadIdx.x / 32] = value;
    __syncthreads();
    value = room[0];
    for (int warp = 1; warp < THREADS / 32; warp++)
        value = combine(value, room[warp]);
    return value;
}
