// Shades each pixel by how soon z = z*z + c escapes. step is the side of a pixel.
kernel void mandelbrot(write_only image2d_t out, float2 centre, float step, int limit) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 offset = convert_float2(pixel) + 0.5f - convert_float2(get_image_dim(out)) / 2;
    float2 c = centre + offset * (float2)(step, -step);

    float2 z = 0;
    int n = 0;
    for (; n < limit && dot(z, z) < 256; n++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

    float3 colour = 0;
    if (n < limit) {
        // How far z overshot turns the count into a smooth value, free of bands.
        float smooth = max(n + 3 - log2(log2(dot(z, z))), 0.0f);
        colour = 0.5f - 0.5f * cos(0.7f * sqrt(smooth) - (float3)(1.2f, 0.8f, 0.2f));
    }
    write_imagef(out, pixel, (float4)(colour, 1));
}
