// The GPU. All PTX, atomics and waits are here; cpu.cuh offers the same names.
#pragma once
#include "args.h"

#define INLINE __forceinline__
#define OUTLINE __noinline__
#define FOR_UNROLLED _Pragma("unroll") for
#define FOR_ROLLED _Pragma("unroll 1") for
#define LIBM(name) ::name

constexpr int WARP = 32;

INLINE int thread_index() { return int(threadIdx.x); }
INLINE void sync_block() { __syncthreads(); }
// The word of another thread of the warp, whose lane is taken modulo WARP.
INLINE unsigned shuffle(unsigned word, int lane) { return __shfl_sync(~0U, word, lane); }
// The lanes of the warp, as bits, whose words have this bit as the thread's own word has it.
// Written in C++, it takes six instructions and not two.
INLINE unsigned lanes_that_agree(unsigned word, unsigned bit) {
    unsigned lanes = 0;
    asm volatile("{ .reg .pred is_set;"
                 "and.b32 %0, %1, %2; setp.ne.u32 is_set, %0, 0;"
                 "vote.sync.ballot.b32 %0, is_set, -1; @!is_set not.b32 %0, %0; }"
                 : "=&r"(lanes)
                 : "r"(word), "r"(bit));
    return lanes;
}
INLINE void sync_warp() { __syncwarp(); }
#if __CUDA_ARCH__ >= 800
// This overloads the template in block/collective.cuh.
INLINE unsigned least_in_warp(unsigned word) { return __reduce_min_sync(~0U, word); }
#endif

// Counts 0 to `last` over successive calls, and leaves the counter at zero.
INLINE unsigned count_up(unsigned *counter, unsigned last) { return atomicInc(counter, last); }
template <class Word> INLINE void raise_to(Word *word, Word value) { atomicMax(word, value); }
INLINE unsigned add_shared(unsigned *word, unsigned value) { return atomicAdd(word, value); }
template <class Word> INLINE void add_to(Word *word, Word value) { atomicAdd(word, value); }
template <class Word> INLINE Word swap_if(Word *word, Word expected, Word value) {
    return atomicCAS(word, expected, value);
}
INLINE void set_shared_bits(unsigned *word, unsigned bits) { atomicOr(word, bits); }
#if __CUDA_ARCH__ >= 700
#define SLOT_ORDER "relaxed.gpu"
#define HOST_SLOT_ORDER "relaxed.sys"
INLINE void pause_briefly() { __nanosleep(100); }
#else
#define SLOT_ORDER "volatile"
#define HOST_SLOT_ORDER "volatile"
INLINE void pause_briefly() {}
#endif
INLINE u64 read_slot(const u64 *slot) {
    u64 word = 0;
    asm volatile("ld." SLOT_ORDER ".global.u64 %0, [%1];" : "=l"(word) : "l"(slot));
    return word;
}
INLINE void write_slot(u64 *slot, u64 word) {
    asm volatile("st." SLOT_ORDER ".global.u64 [%0], %1;" : : "l"(slot), "l"(word));
}
// For pinned memory that the host reads or writes while the kernel runs, which takes the system's
// scope.
INLINE void write_host_slot(u64 *slot, u64 word) {
    asm volatile("st." HOST_SLOT_ORDER ".global.u64 [%0], %1;" : : "l"(slot), "l"(word));
}
INLINE u64 read_host_slot(const u64 *slot) {
    u64 word = 0;
    asm volatile("ld." HOST_SLOT_ORDER ".global.u64 %0, [%1];" : "=l"(word) : "l"(slot));
    return word;
}

INLINE u64 nanoseconds() {
    u64 time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

INLINE void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

INLINE int count_bits(u64 word) { return __popcll(word); }
// Or -1, where there is none.
INLINE int highest_bit(unsigned word) { return 31 - __clz(int(word)); }
// Written in C++, it takes a second instruction, which adds zero to the high word.
INLINE u64 multiply_wide(unsigned a, unsigned b) {
    u64 product = 0;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
}
INLINE unsigned multiply_high(unsigned a, unsigned b) { return __umulhi(a, b); }
INLINE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

// Within 2 ulp.
INLINE float quick_divide(float a, float b) { return __fdividef(a, b); }
// For a number that is not subnormal. The error is under 2^-22, or 2 ulp if that is more.
INLINE float quick_log2(float value) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}
// Within 1 ulp, where neither the number nor the result is subnormal.
INLINE float quick_reciprocal(float value) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

// With -0 as +0, and any NaN as the one that float32 arithmetic gives, which is 0x7fffffff.
INLINE float canonical(float value) {
    asm("add.rn.f32 %0, %0, 0f00000000;" : "+f"(value));
    return value;
}

// A NaN wins, and -0 is less than +0.
#if __CUDA_ARCH__ >= 800
#define HAS_MIN_OR_NAN
INLINE float min_or_nan(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
INLINE float max_or_nan(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif

INLINE float half_to_float(unsigned short bits) {
    float value = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
INLINE unsigned short round_to_half(float value) {
    unsigned short bits = 0;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
INLINE unsigned short round_to_half(double value) {
    unsigned short bits = 0;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return bits;
}

// From sm_90 a kernel is launched while its predecessor still runs, and waits for it here.
INLINE void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

#define ENTRY_POINT                                                                                \
    extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) kernel(const Params params) {  \
        constexpr bool IS_STATIC = sizeof(Shared) <= MAX_STATIC_SHARED;                            \
        __shared__ Pick<IS_STATIC, Shared, char> fixed;                                            \
        extern __shared__ __align__(16) char requested[];                                          \
        Shared &shared = *(Shared *)(IS_STATIC ? (void *)&fixed : requested);                      \
        follow_previous_kernel();                                                                  \
        run(params.args, params.program, shared, blockIdx.x);                                      \
    }
