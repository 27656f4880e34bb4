// The examples of ports.py, as plain kernels with one thread for each element. The sizes of their
// local arrays are constants, and nothing is checked. ByHand in native.py says what a launcher
// takes.
#include <cuda_runtime.h>
#include <curand_kernel.h>

constexpr int THREADS = 256;
constexpr int NEIGHBOURS = 8;
constexpr int SPEEDS = 27;
constexpr int BINS = 64;
constexpr int SERIES_LENGTH = 128;

static __device__ int element() { return int(blockIdx.x * blockDim.x + threadIdx.x); }

// Every kernel takes the number of its elements first.
template <typename... Parameters, typename... Arguments>
static int launch(void (*kernel)(int, Parameters...), long count, Arguments... arguments) {
    const unsigned blocks = (count + THREADS - 1) / THREADS;
    kernel<<<blocks, THREADS>>>(int(count), Parameters(arguments)...);
    return cudaGetLastError();
}

static unsigned long next_seed() {
    static unsigned long seed = 0;
    return ++seed;
}

__global__ void median_filter(int count, const float *image, float *out, int height, int width) {
    const int pixel = element();
    if (pixel >= count) return;
    const int y = pixel / width, x = pixel % width;
    float window[25];
    for (int dy = 0; dy < 5; dy++) {
        for (int dx = 0; dx < 5; dx++) {
            const int row = min(max(y + dy - 2, 0), height - 1);
            const int column = min(max(x + dx - 2, 0), width - 1);
            window[5 * dy + dx] = image[row * width + column];
        }
    }
    for (int i = 0; i < 13; i++) {
        for (int j = i + 1; j < 25; j++) {
            if (window[j] < window[i]) {
                const float smaller = window[j];
                window[j] = window[i];
                window[i] = smaller;
            }
        }
    }
    out[pixel] = window[12];
}

extern "C" int run_median_filter(void **arrays, const long *lengths, const long *widths) {
    return launch(median_filter, lengths[0] * widths[0], arrays[0], arrays[1], lengths[0],
                  widths[0]);
}

static __device__ float squared_distance(float3 a, float3 b) {
    const float dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
    return dx * dx + dy * dy + dz * dz;
}

__global__ void nearest_neighbours(int count, const float3 *queries, const float3 *points, int *out,
                                   int length) {
    const int i = element();
    if (i >= count) return;
    const float3 query = queries[i];
    float squares[NEIGHBOURS];
    int indices[NEIGHBOURS] = {};
    for (float &square : squares) square = INFINITY;
    for (int j = 0; j < length; j++) {
        const float square = squared_distance(points[j], query);
        if (square < squares[NEIGHBOURS - 1]) {
            int slot = NEIGHBOURS - 1;
            for (; slot > 0 && squares[slot - 1] > square; slot--) {
                squares[slot] = squares[slot - 1];
                indices[slot] = indices[slot - 1];
            }
            squares[slot] = square;
            indices[slot] = j;
        }
    }
    for (int k = 0; k < NEIGHBOURS; k++) out[i * NEIGHBOURS + k] = indices[k];
}

extern "C" int run_nearest_neighbours(void **arrays, const long *lengths, const long * /*widths*/) {
    return launch(nearest_neighbours, lengths[0], arrays[0], arrays[1], arrays[2], lengths[1]);
}

struct Lattice {
    int3 speeds[SPEEDS];
    float weights[SPEEDS];
};

static constexpr Lattice make_lattice() noexcept {
    Lattice made = {};
    constexpr double by_axis[] = {1.0 / 6, 2.0 / 3, 1.0 / 6};
    for (int q = 0; q < SPEEDS; q++) {
        made.speeds[q] = {q / 9 - 1, q / 3 % 3 - 1, q % 3 - 1};
        made.weights[q] = float(by_axis[q / 9] * by_axis[q / 3 % 3] * by_axis[q % 3]);
    }
    return made;
}

__constant__ Lattice lattice = make_lattice();

__global__ void lattice_boltzmann(int count, const float *populations, float *out, int side) {
    const int cell = element();
    if (cell >= count) return;
    const int x = cell / (side * side), y = cell / side % side, z = cell % side;
    float f[SPEEDS], density = 0;
    float3 u = {0, 0, 0};
    for (int q = 0; q < SPEEDS; q++) {
        const int3 c = lattice.speeds[q];
        const int3 from = {(x - c.x + side) % side, (y - c.y + side) % side,
                           (z - c.z + side) % side};
        f[q] = populations[q * count + (from.x * side + from.y) * side + from.z];
        density += f[q];
        u = {u.x + f[q] * float(c.x), u.y + f[q] * float(c.y), u.z + f[q] * float(c.z)};
    }
    u = {u.x / density, u.y / density, u.z / density};
    const float squared = u.x * u.x + u.y * u.y + u.z * u.z;
    for (int q = 0; q < SPEEDS; q++) {
        const int3 c = lattice.speeds[q];
        const float along = float(c.x) * u.x + float(c.y) * u.y + float(c.z) * u.z;
        const float equilibrium =
            lattice.weights[q] * density * (1 + 3 * along + 4.5F * along * along - 1.5F * squared);
        out[q * count + cell] = f[q] + 1.2F * (equilibrium - f[q]);
    }
}

extern "C" int run_lattice_boltzmann(void **arrays, const long * /*lengths*/, const long *widths) {
    const long side = widths[0];
    return launch(lattice_boltzmann, side * side * side, arrays[0], arrays[1], side);
}

using Spin = signed char;

__global__ void ising(int count, const Spin *spins, Spin *out, int rows, int columns, int colour,
                      float beta, unsigned long seed) {
    const int site = element();
    if (site >= count) return;
    const int i = site / columns, j = site % columns;
    Spin spin = spins[site];
    if ((i + j) % 2 == colour) {
        const int up = i ? i - 1 : rows - 1, down = (i + 1) % rows;
        const int left = j ? j - 1 : columns - 1, right = (j + 1) % columns;
        const int around = spins[up * columns + j] + spins[down * columns + j] +
                           spins[i * columns + left] + spins[i * columns + right];
        curandStatePhilox4_32_10_t state;
        curand_init(seed, site, 0, &state);
        if (curand_uniform(&state) <= expf(-2 * beta * float(spin * around))) spin = Spin(-spin);
    }
    out[site] = spin;
}

extern "C" int run_ising(void **arrays, const long *lengths, const long *widths) {
    const auto update = [&](int colour, void *from, void *to) {
        return launch(ising, lengths[0] * widths[0], from, to, lengths[0], widths[0], colour, 0.3F,
                      next_seed());
    };
    // A site's neighbours have the other colour, so the second half can work in place.
    const int error = update(0, arrays[0], arrays[1]);
    return error ? error : update(1, arrays[1], arrays[1]);
}

__global__ void photons(int count, const float *heights, float *xs, float *ys, float *zs,
                        float albedo, unsigned long seed) {
    const int i = element();
    if (i >= count) return;
    curandStatePhilox4_32_10_t state;
    curand_init(seed, i, 0, &state);
    float x = 0, y = 0, z = heights[i];
    do {
        const float path = -logf(curand_uniform(&state));
        const float cosine = 2 * curand_uniform(&state) - 1;
        const float azimuth = float(2 * M_PI) * curand_uniform(&state);
        const float sideways = path * sqrtf(1 - cosine * cosine);
        x += sideways * cosf(azimuth);
        y += sideways * sinf(azimuth);
        z += path * cosine;
    } while (curand_uniform(&state) <= albedo);
    xs[i] = x;
    ys[i] = y;
    zs[i] = z;
}

extern "C" int run_photons(void **arrays, const long *lengths, const long * /*widths*/) {
    return launch(photons, lengths[0], arrays[0], arrays[1], arrays[2], arrays[3], 0.9F,
                  next_seed());
}

__global__ void gridding(int count, const float *u, const float *v, const float *values,
                         float *mesh, int rows, int columns) {
    const int i = element();
    if (i >= count) return;
    const float y = u[i] * float(rows), x = v[i] * float(columns), value = values[i];
    const float top = floorf(y), left = floorf(x);
    for (int dy = -1; dy < 3; dy++) {
        for (int dx = -1; dx < 3; dx++) {
            const float down = y - top - float(dy), across = x - left - float(dx);
            const float weight = expf(-(down * down + across * across));
            const int row = (int(top) + dy + rows) % rows;
            const int column = (int(left) + dx + columns) % columns;
            atomicAdd(&mesh[row * columns + column], weight * value);
        }
    }
}

extern "C" int run_gridding(void **arrays, const long *lengths, const long *widths) {
    void *mesh = arrays[3];
    const long rows = lengths[3], columns = widths[3];
    if (const int error = cudaMemsetAsync(mesh, 0, rows * columns * sizeof(float))) return error;
    return launch(gridding, lengths[0], arrays[0], arrays[1], arrays[2], mesh, rows, columns);
}

using Count = unsigned long long;

__global__ void pair_distances(int count, const float3 *points, const int2 *runs, Count *counts,
                               int cells) {
    const int i = element();
    if (i >= count) return;
    const float3 point = points[i];
    const float scale = float(cells);
    const int cx = int(point.x * scale), cy = int(point.y * scale), cz = int(point.z * scale);
    for (int a = max(cx - 1, 0); a < min(cx + 2, cells); a++) {
        for (int b = max(cy - 1, 0); b < min(cy + 2, cells); b++) {
            for (int c = max(cz - 1, 0); c < min(cz + 2, cells); c++) {
                const int2 run = runs[(a * cells + b) * cells + c];
                for (int j = max(run.x, i + 1); j < run.y; j++) {
                    const int slot =
                        int(sqrtf(squared_distance(points[j], point)) * (scale * BINS));
                    if (slot < BINS) atomicAdd(&counts[slot], Count(1));
                }
            }
        }
    }
}

extern "C" int run_pair_distances(void **arrays, const long *lengths, const long * /*widths*/) {
    void *counts = arrays[2];
    if (const int error = cudaMemsetAsync(counts, 0, BINS * sizeof(Count))) return error;
    return launch(pair_distances, lengths[0], arrays[0], arrays[1], counts, lengths[1]);
}

__global__ void time_warping(int count, const float *first, const float *second, float *out) {
    const int pair = element();
    if (pair >= count) return;
    float costs[SERIES_LENGTH + 1];
    for (float &cost : costs) cost = INFINITY;
    costs[0] = 0;
    for (int i = 0; i < SERIES_LENGTH; i++) {
        const float value = first[pair * SERIES_LENGTH + i];
        float diagonal = costs[0];
        costs[0] = INFINITY;
        for (int j = 0; j < SERIES_LENGTH; j++) {
            const float cheapest = fminf(fminf(diagonal, costs[j]), costs[j + 1]);
            diagonal = costs[j + 1];
            costs[j + 1] = cheapest + fabsf(value - second[pair * SERIES_LENGTH + j]);
        }
    }
    out[pair] = costs[SERIES_LENGTH];
}

extern "C" int run_time_warping(void **arrays, const long *lengths, const long * /*widths*/) {
    return launch(time_warping, lengths[0], arrays[0], arrays[1], arrays[2]);
}
