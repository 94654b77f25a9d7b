typedef struct {
    int radius;
    float4 tint;
} Settings;

// Blurs each row of an image. A work-item slides its window over RUN pixels.
kernel void blur(write_only image2d_t to, read_only image2d_t from, sampler_t edges, Settings how)
{
    int first = get_global_id(0) * RUN, y = get_global_id(1);
    int end = min(first + RUN, get_image_width(to));
    if (y >= get_image_height(to))
        return;
    float4 sum = 0;
    for (int x = first - how.radius; x < first + how.radius; x++)
        sum += read_imagef(from, edges, (int2)(x, y));
    for (int x = first; x < end; x++) {
        sum += read_imagef(from, edges, (int2)(x + how.radius, y));
        write_imagef(to, (int2)(x, y), how.tint * sum / (2 * how.radius + 1));
        sum -= read_imagef(from, edges, (int2)(x - how.radius, y));
    }
}

// The reference: each pixel by itself.
kernel void blur_plain(write_only image2d_t to, read_only image2d_t from, sampler_t edges, Settings how)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int step = -how.radius; step <= how.radius; step++)
        sum += read_imagef(from, edges, at + (int2)(step, 0));
    write_imagef(to, at, how.tint * sum / (2 * how.radius + 1));
}
