// Straightforward kernels with the formulas, dtypes and bounds checks of the examples that loop.
// ByHand in native.py says what a launcher takes.
#include <cuda_runtime.h>

__device__ int out_of_range;

#define EACH(i, n)                                                                                 \
    const long i = long(blockIdx.x) * blockDim.x + threadIdx.x;                                    \
    if (i >= (n)) return
#define CHECKED(name, index, n)                                                                    \
    const long name = (index) < 0 ? (index) + (n) : (index);                                       \
    if (name < 0 || name >= (n)) return void(out_of_range = 1)

__global__ void sine_loop(const float *x, float *out, long n, long turns) {
    EACH(i, n);
    float value = x[i];
    for (long k = 0; k < turns; k++) value = sinf(value);
    out[i] = value;
}

__global__ void mandelbrot(const float2 *points, long *out, long n, long limit) {
    EACH(i, n);
    const float2 c = {points[i].x * 3 - 2, points[i].y * 3 - 1.5F};
    float2 z = c;
    long k = 0;
    for (; k < limit && !(hypotf(z.x, z.y) > 2); k++)
        z = {z.x * z.x - z.y * z.y + c.x, z.x * z.y + z.y * z.x + c.y};
    out[i] = k;
}

__global__ void interpolation(const float *x, const float *knots, const float *values, float *out,
                              long n, long length) {
    EACH(i, n);
    const float at = x[i];
    long low = 0, high = length - 1;
    for (int k = 0; k < 64 && high - low > 1; k++) {
        const long middle = (low + high) >> 1;
        CHECKED(m, middle, length);
        (knots[m] <= at ? low : high) = middle;
    }
    CHECKED(a, low, length);
    CHECKED(b, high, length);
    out[i] = values[a] + (at - knots[a]) / (knots[b] - knots[a]) * (values[b] - values[a]);
}

__global__ void convolution(const float *signal, const float *taps, float *out, long n, long length,
                            long count) {
    EACH(i, n);
    float total = 0;
    for (long j = 0; j < count; j++) {
        CHECKED(s, i + j, length);
        CHECKED(t, count - 1 - j, count);
        total += signal[s] * taps[t];
    }
    out[i] = total;
}

__global__ void n_body(const float *bodies, float *ax, float *ay, float *az, long n) {
    EACH(i, n);
    const float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
    float3 sum = {0, 0, 0};
    for (long j = 0; j < n; j++) {
        CHECKED(row, j, n);
        const float *body = bodies + 4 * row;
        const float dx = body[0] - x, dy = body[1] - y, dz = body[2] - z;
        const float squared = dx * dx + dy * dy + dz * dz + 0.01F,
                    strength = body[3] / (squared * sqrtf(squared));
        sum = {sum.x + dx * strength, sum.y + dy * strength, sum.z + dz * strength};
    }
    ax[i] = sum.x, ay[i] = sum.y, az[i] = sum.z;
}

struct Adam {
    const float *weight, *gradient, *mean, *square;
    float *new_weight, *new_mean, *new_square;
};

__global__ void optimiser_step(Adam a, long n, float rate) {
    EACH(i, n);
    const float weight = a.weight[i], gradient = a.gradient[i],
                mean = 0.9F * a.mean[i] + 0.1F * gradient;
    const float square = 0.999F * a.square[i] + 0.001F * gradient * gradient;
    a.new_weight[i] = weight - rate * mean / (sqrtf(square) + 1e-8F), a.new_mean[i] = mean,
    a.new_square[i] = square;
}

static int any_out_of_range() {
    int found = 0;
    const int error = cudaMemcpyFromSymbol(&found, out_of_range, sizeof found);
    return error ? error : found;
}

#define LAUNCHER(name, count, checks, ...)                                                         \
    extern "C" int run_##name(float **a, const long *n, const long * /*widths*/) {                 \
        name<<<unsigned(((count) + 255) / 256), 256>>>(__VA_ARGS__);                               \
        return (checks) ? any_out_of_range() : 0;                                                  \
    }

LAUNCHER(sine_loop, n[0], false, a[0], a[1], n[0], 1000)
LAUNCHER(mandelbrot, n[0], false, (float2 *)a[0], (long *)a[1], n[0], 200)
LAUNCHER(interpolation, n[0], true, a[0], a[1], a[2], a[3], n[0], n[1])
LAUNCHER(convolution, n[2], true, a[0], a[1], a[2], n[2], n[0], n[1])
LAUNCHER(n_body, n[0], true, a[0], a[1], a[2], a[3], n[0])
LAUNCHER(optimiser_step, n[0], false, {a[0], a[1], a[2], a[3], a[4], a[5], a[6]}, n[0], 0.001F)
