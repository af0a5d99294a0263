// Lets a host compiler build a translated kernel. Each lane is a coroutine, which runs until it comes
// to a barrier. This file goes before the kernel's code, and RUNNER after it.

#include <ucontext.h>

extern "C" {
void* memcpy(void*, const void*, unsigned long);
void* malloc(unsigned long);
float fminf(float, float), fmaxf(float, float), powf(float, float), fmaf(float, float, float);
float fabsf(float), truncf(float), floorf(float), ceilf(float), rintf(float), sqrtf(float);
float expf(float), exp2f(float), logf(float), log2f(float), sinf(float), cosf(float), tanf(float), tanhf(float);
}

#define __device__
#define __global__
#define __constant__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)

struct uint4 { unsigned x, y, z, w; };
static uint4 threadIdx, blockIdx;
static ucontext_t scheduler, lanes[256];

static void __syncthreads() { swapcontext(&lanes[threadIdx.x], &scheduler); }
static void __syncwarp(unsigned mask) {
    if (!(mask >> threadIdx.x % 32 & 1)) __builtin_trap();
    __syncthreads();
}
template <class T> static T __shfl_sync(unsigned mask, T value, unsigned from) {
    static T offered[32];
    offered[threadIdx.x] = value;
    __syncwarp(mask);
    // What comes from a lane outside the mask is undefined.
    value = from < 32 && mask >> from & 1 ? offered[from] : 0xBAD;
    __syncwarp(mask);
    return value;
}
template <class T> static T __shfl_sync(unsigned mask, T value, unsigned from, unsigned width) {
    return __shfl_sync(mask, value, threadIdx.x / width * width + from % width);
}
static unsigned __ballot_sync(unsigned mask, bool flag) {
    static bool flags[32];
    flags[threadIdx.x] = flag;
    __syncwarp(mask);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < 32; lane++) ballot |= unsigned(flags[lane]) << lane;
    __syncwarp(mask);
    return ballot & mask;
}
#define __shfl_xor_sync(mask, value, bits) __shfl_sync(mask, value, threadIdx.x ^ bits)
#define __shfl_up_sync(mask, value, apart) __shfl_sync(mask, value, threadIdx.x - apart)
static void __stcs(uint4* to, uint4 quad) { memcpy(to, &quad, sizeof quad); }
static int __popc(unsigned a) { return __builtin_popcount(a); }
static int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
static int __clz(unsigned a) { return a ? __builtin_clz(a) : 32; }
static int __clzll(unsigned long long a) { return a ? __builtin_clzll(a) : 64; }
static int __ffs(unsigned a) { return __builtin_ffs(a); }
static int __ffsll(unsigned long long a) { return __builtin_ffsll(a); }
static unsigned long long __brevll(unsigned long long a) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed |= (a >> bit & 1) << (63 - bit);
    return reversed;
}
static unsigned __brev(unsigned a) { return __brevll(a) >> 32; }

#define ATOMIC(name, changed) \
    template <class T> static T name(T* place, T value) { T old = *place; *place = changed; return old; } \
    template <class T> static T name##_block(T* place, T value) { return name(place, value); }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicSub, old - value)
ATOMIC(atomicAnd, old & value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicMin, old < value ? old : value)
ATOMIC(atomicMax, old > value ? old : value)
ATOMIC(atomicExch, value)

static void** arguments;
static bool has_ended[256];

// The parts of a braced list are worked out in order, unlike the arguments of a call.
template <class... Pointers> struct Call {
    Call(void (*function)(Pointers...), Pointers... given) { function(given...); }
};

template <class... Pointers> static void call(void (*function)(Pointers...)) {
    void** next = arguments;
    Call<Pointers...>{function, *(Pointers*)*next++...};
    has_ended[threadIdx.x] = true;
}

static void run_group(void (*lane_main)(), unsigned count) {
    const unsigned STACK = 1 << 18;
    static char* stacks = (char*)malloc(count * STACK);
    for (unsigned lane = 0; lane < count; lane++) {
        getcontext(&lanes[lane]);
        lanes[lane].uc_stack = {stacks + lane * STACK, 0, STACK};
        lanes[lane].uc_link = &scheduler;
        makecontext(&lanes[lane], lane_main, 0);
        has_ended[lane] = false;
    }
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (threadIdx.x = 0; threadIdx.x < count; threadIdx.x++) {
            if (has_ended[threadIdx.x]) continue;
            goes_on = true;
            swapcontext(&scheduler, &lanes[threadIdx.x]);
        }
    }
}

#define RUNNER \
    extern "C" void run(unsigned down, unsigned across, void** given) { \
        arguments = given; \
        for (blockIdx.y = 0; blockIdx.y < across; blockIdx.y++) \
            for (blockIdx.x = 0; blockIdx.x < down; blockIdx.x++) run_group([] { call(kernel); }, GROUP); \
    }
