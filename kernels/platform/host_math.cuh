// The functions of CUDA's math library that C's lacks, under the same names.
#pragma once

// Two steps of Halley's method, toward the x whose erf is excess(x) less than its own.
template <class Excess> inline double refine_erfinv(double x, Excess excess) {
    constexpr double HALF_ROOT_PI = 0.886226925452758;
    for (int step = 0; step < 2; step++) {
        const double root = __builtin_exp(x * x / 2); // whose square may overflow
        const double newton = excess(x) * root * root * HALF_ROOT_PI;
        x -= newton / (1 + x * newton);
    }
    return x;
}

inline double erfcinv(double y);

inline double erfinv(double y) {
    if (__builtin_fabs(y) > 0.5) return __builtin_copysign(erfcinv(1 - __builtin_fabs(y)), y);
    if (y == 0) return y;
    return refine_erfinv(y * (0.8862 + 0.27 * y * y),
                         [&](double x) { return __builtin_erf(x) - y; });
}

// The first guess is Abramowitz and Stegun's 26.2.23.
inline double erfcinv(double y) {
    if (y > 1.5) return -erfcinv(2 - y);
    if (y >= 0.5) return erfinv(1 - y);
    if (y == 0) return __builtin_inf();
    const double t = __builtin_sqrt(-2 * (__builtin_log(y) - __builtin_log(2)));
    const double guess = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                                 (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    return refine_erfinv(guess / __builtin_sqrt(2),
                         [&](double x) { return y - __builtin_erfc(x); });
}

inline double normcdf(double x) { return __builtin_erfc(-x / __builtin_sqrt(2)) / 2; }
inline double normcdfinv(double p) { return 0 - __builtin_sqrt(2) * erfcinv(2 * p); }

// The power series, or for a large x the asymptotic one. All terms are positive.
inline double cyl_bessel_i0(double x) {
    constexpr double LARGE = 25, TWO_PI = 6.283185307179586;
    x = __builtin_fabs(x);
    double sum = 1, term = 1;
    for (double k = 1; term > sum * 0x1p-54; k++) {
        term *= x < LARGE ? x * x / (4 * k * k) : (2 * k - 1) * (2 * k - 1) / (8 * k * x);
        sum += term;
    }
    if (x < LARGE) return sum;
    const double root = __builtin_exp(x / 2);
    return __builtin_isinf(root) ? root : root * sum / __builtin_sqrt(TWO_PI * x) * root;
}

inline float erfinvf(float y) { return float(erfinv(y)); }
inline float erfcinvf(float y) { return float(erfcinv(y)); }
inline float normcdff(float x) { return float(normcdf(x)); }
inline float normcdfinvf(float p) { return float(normcdfinv(p)); }
inline float cyl_bessel_i0f(float x) { return float(cyl_bessel_i0(x)); }
