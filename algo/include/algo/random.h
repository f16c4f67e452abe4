// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel
// random numbers: as easy as 1, 2, 3", 2011).
//
//     #include <algo/random.h>
//
//     kernel void walk(global float *end, uint4 stream) {
//         random_t r = random_open(stream, get_global_id(0));
//         end[get_global_id(0)] = random_normal(&r) + random_normal(&r);
//     }
//
// The results are the same bits on every device. The built-in log, sqrt and cos
// differ between devices, so this file has its own, made of exactly rounded steps.
#ifndef ALGO_RANDOM_H
#define ALGO_RANDOM_H

#define RANDOM_FUNCTION static inline __attribute__((always_inline))

// philox4x32_10 returns the block of 128 random bits for a counter and a key.
RANDOM_FUNCTION uint4 philox4x32_10(uint4 counter, uint2 key) {
    uint a = counter.x, b = counter.y, c = counter.z, d = counter.w;
#pragma unroll
    for (uint turn = 0; turn < 10; turn++) {
        const ulong p = (ulong)a * 0xD2511F53u, q = (ulong)c * 0xCD9E8D57u;
        a = (uint)(q >> 32) ^ b ^ (key.x + turn * 0x9E3779B9u);
        c = (uint)(p >> 32) ^ d ^ (key.y + turn * 0xBB67AE85u);
        b = (uint)q;
        d = (uint)p;
    }
    return (uint4)(a, b, c, d);
}

// A random_t is one work-item's generator. It gives 2^34 words before it repeats.
typedef struct {
    uint4 counter, words;
    uint2 key;
    uint words_left;
    // Normal numbers come in pairs. These keep the second.
    uint has_float, has_double;
    float spare_float;
    ulong spare_double; // as bits, since a device may have no double
} random_t;

// random_open returns generator number id of a stream, which comes from Random.Stream
// in Go. Generators with different ids, below 2^40, share no blocks.
RANDOM_FUNCTION random_t random_open(uint4 stream, ulong id) {
    random_t r;
    r.key = stream.xy;
    r.counter = (uint4)((uint)id, (uint)(id >> 32) | stream.w << 8, 0, stream.z);
    r.words = 0;
    r.words_left = r.has_float = r.has_double = 0;
    r.spare_float = 0;
    r.spare_double = 0;
    return r;
}

// random_uint returns 32 random bits.
RANDOM_FUNCTION uint random_uint(random_t *r) {
    if (r->words_left == 0) {
        r->words = philox4x32_10(r->counter, r->key);
        r->counter.z++;
        r->words_left = 4;
    }
    const uint word = r->words.x;
    r->words = r->words.yzwx;
    r->words_left--;
    return word;
}

// random_ulong returns 64 random bits.
RANDOM_FUNCTION ulong random_ulong(random_t *r) {
    const uint low = random_uint(r);
    return (ulong)random_uint(r) << 32 | low;
}

// random_uniform returns a multiple of 2^-24 that is at least 0 and less than 1.
RANDOM_FUNCTION float random_uniform(random_t *r) { return (float)(random_uint(r) >> 8) * 0x1p-24f; }

// RANDOM_BOX_MULLER defines a function that makes two normal numbers from u, which
// is in (0, 1], and a turn, which is in [0, 1). The series have enough terms for the
// type. It uses no vector type, which would keep a CPU's compiler from vectorising a loop around it.
#define RANDOM_BOX_MULLER(name, real, bits, MANTISSA, ROOT_SEED, LN2, HALF_PI, NEWTON, TERMS)         \
    RANDOM_FUNCTION real name##_inverse_root(real x) {                                                \
        real y = as_##real(ROOT_SEED - (as_##bits(x) >> 1));                                          \
        _Pragma("unroll") for (int k = 0; k < NEWTON; k++)                                            \
            y = fma(y, fma(x * y, y * (real)-0.5f, (real)0.5f), y);                                   \
        return y;                                                                                     \
    }                                                                                                 \
    RANDOM_FUNCTION real name(real u, real turn, real *second) {                                      \
        /* u is m * 2^e with m in [3/4, 3/2), and log m is 2 atanh((m-1) / (m+1)). */                 \
        const bits e = (as_##bits(u) - as_##bits((real)0.75f)) >> MANTISSA;                           \
        const real m = as_##real(as_##bits(u) - e * ((bits)1 << MANTISSA));                           \
        const real root = name##_inverse_root(m + 1), s = (m - 1) * root * root, s2 = s * s;          \
        real series = 0, sine = 0, cosine = 0;                                                        \
        _Pragma("unroll") for (int k = TERMS; k >= 0; k--)                                            \
            series = fma(series, s2, name##_odd_inverses[k]);                                         \
        const real square = fma((real)(int)e, -2 * LN2, s * series * -4);                             \
        const real radius = square * name##_inverse_root(square);                                     \
        /* The angle is within an eighth of a turn of an axis. Two bits choose the axis. */           \
        const int axis = (int)(turn * 4);                                                             \
        const real angle = fma(turn, (real)4, (real)-0.5f - axis) * HALF_PI, minus2 = -angle * angle; \
        _Pragma("unroll") for (int k = TERMS - 1; k >= 0; k--) {                                      \
            sine = fma(sine, minus2, name##_inverse_factorials[2 * k + 1]);                           \
            cosine = fma(cosine, minus2, name##_inverse_factorials[2 * k]);                           \
        }                                                                                             \
        const real signed_radius = axis & 2 ? -radius : radius;                                       \
        const real x = signed_radius * cosine, y = signed_radius * (sine * angle);                    \
        *second = axis & 1 ? x : y;                                                                   \
        return axis & 1 ? -y : x;                                                                     \
    }

#define RANDOM_TABLES(name, real)                                                                                \
    static constant real name##_odd_inverses[] = {                                                               \
        1, 1 / (real)3, 1 / (real)5, 1 / (real)7, 1 / (real)9, 1 / (real)11, 1 / (real)13, 1 / (real)15,         \
        1 / (real)17, 1 / (real)19, 1 / (real)21};                                                               \
    static constant real name##_inverse_factorials[] = {                                                         \
        1, 1, 1 / (real)2, 1 / (real)6, 1 / (real)24, 1 / (real)120, 1 / (real)720, 1 / (real)5040,              \
        1 / (real)40320, 1 / (real)362880, 1 / (real)3628800, 1 / (real)39916800, 1 / (real)479001600,           \
        1 / (real)6227020800, 1 / (real)87178291200, 1 / (real)1307674368000, 1 / (real)20922789888000,          \
        1 / (real)355687428096000, 1 / (real)6402373705728000, 1 / (real)121645100408832000};

RANDOM_TABLES(random_pair, float)
RANDOM_BOX_MULLER(random_pair, float, int, 23, 0x5f375a86, 0x1.62e43p-1f, 0x1.921fb6p+0f, 3, 5)

// random_normal returns a number of mean 0 and variance 1. It can be up to 6.7 from the mean.
RANDOM_FUNCTION float random_normal(random_t *r) {
    r->has_float ^= 1;
    if (!r->has_float) return r->spare_float;
    // The halves convert exactly, so the one rounding is the same everywhere.
    const uint word = random_uint(r);
    const float u = fma((float)(word >> 16), 0x1p-16f, (float)(2 * (word & 0xffff) + 1) * 0x1p-33f);
    return random_pair(u, random_uniform(r), &r->spare_float);
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// random_uniform_double returns a multiple of 2^-53 that is at least 0 and less than 1.
RANDOM_FUNCTION double random_uniform_double(random_t *r) { return (double)(long)(random_ulong(r) >> 11) * 0x1p-53; }

RANDOM_TABLES(random_pair_double, double)
RANDOM_BOX_MULLER(random_pair_double, double, long, 52, 0x5fe6eb50c7b537a9, 0x1.62e42fefa39efp-1, 0x1.921fb54442d18p+0, 4, 10)

// random_normal_double returns a number of mean 0 and variance 1. It can be up to 8.5 from the mean.
RANDOM_FUNCTION double random_normal_double(random_t *r) {
    r->has_double ^= 1;
    if (!r->has_double) return as_double(r->spare_double);
    const double u = 1 - random_uniform_double(r);
    double second;
    const double first = random_pair_double(u, random_uniform_double(r), &second);
    r->spare_double = as_ulong(second);
    return first;
}
#endif

#endif
