// What every translated kernel starts with: WGSL's types, and those of its operations that C++ lacks
// or defines otherwise. The translator defines TEAM and GROUP, in lanes, before this.

#define INLINE static __device__ __forceinline__

typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;

// Arrays and matrices. Unlike C++'s arrays, they are values.
template <class T, u32 N> struct list { T at[N]; };
// A vector of three is shorter here than in WGSL, so no buffer may hold one.
template <class T, u32 N> struct alignas(sizeof(T) * (N == 3 ? 1 : N)) vec { T at[N]; };

// Indexing by a variable would move the vector out of its registers.
template <class T, u32 N> INLINE T pick(vec<T, N> from, u32 index) {
    T low = index & 1 ? from.at[1] : from.at[0];
    T high = index & 1 ? from.at[N - 1] : from.at[2 % N];
    return N > 2 && index & 2 ? high : low;
}

template <class To, class From> INLINE To bitcast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// A division by zero, or one that overflows, divides by 1.
template <class T> INLINE T divisor(T a, T b) {
    bool overflows = T(-1) < 0 && b == T(-1) && a == T(1ull << (8 * sizeof(T) - 1));
    return b == 0 || overflows ? 1 : b;
}
template <class T> INLINE T Divide(T a, T b) { return a / divisor(a, b); }
template <class T> INLINE T Modulo(T a, T b) { return a % divisor(a, b); }
INLINE f32 Divide(f32 a, f32 b) { return a / b; }
INLINE f32 Modulo(f32 a, f32 b) { return a - b * truncf(a / b); }

// The functions have naga's names.
template <class T> INLINE T Min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T Max(T a, T b) { return a > b ? a : b; }
template <class T> INLINE T Abs(T a) { return a < 0 ? T(0 - u64(a)) : a; }
INLINE f32 Min(f32 a, f32 b) { return fminf(a, b); }
INLINE f32 Max(f32 a, f32 b) { return fmaxf(a, b); }
INLINE f32 Abs(f32 a) { return fabsf(a); }
template <class T> INLINE T Clamp(T a, T low, T high) { return Min(Max(a, low), high); }
template <class T> INLINE T Sign(T a) { return T((a > 0) - (a < 0)); }

template <class T> INLINE T CountOneBits(T a) { return sizeof a == 4 ? __popc(a) : __popcll(a); }
template <class T> INLINE T CountLeadingZeros(T a) { return sizeof a == 4 ? __clz(a) : __clzll(a); }
template <class T> INLINE T ReverseBits(T a) { return sizeof a == 4 ? __brev(a) : __brevll(a); }
template <class T> INLINE T CountTrailingZeros(T a) { return CountLeadingZeros(ReverseBits(a)); }
template <class T> INLINE T FirstTrailingBit(T a) { return T(sizeof a == 4 ? __ffs(a) : __ffsll(a)) - 1; }
template <class T> INLINE T FirstLeadingBit(T a) { return T(8 * sizeof a - 1) - CountLeadingZeros(a < 0 ? ~a : a); }

INLINE u32 ExtractBits(u32 a, u32 offset, u32 count) {
    return u32(u64(a) >> Min(offset, 32u)) & u32((1ull << Min(count, 32u)) - 1);
}
INLINE i32 ExtractBits(i32 a, u32 offset, u32 count) {
    count = Min(count, 32 - Min(offset, 32u));
    return count == 0 ? 0 : i32(u32(a) << (32 - offset - count)) >> (32 - count);
}
template <class T> INLINE T InsertBits(T a, T bits, u32 offset, u32 count) {
    static_assert(sizeof a == 4, "insertBits is translated only for 32 bits");
    u32 mask = u32(((1ull << Min(count, 32u)) - 1) << Min(offset, 32u));
    return T((a & ~mask) | (u32(bits) << (offset & 31) & mask));
}
INLINE u32 Pack4xU8(vec<u32, 4> a) { return (a.at[0] & 255) | (a.at[1] & 255) << 8 | (a.at[2] & 255) << 16 | a.at[3] << 24; }
INLINE vec<u32, 4> Unpack4xU8(u32 a) { return {{a & 255, a >> 8 & 255, a >> 16 & 255, a >> 24}}; }

// A float that is out of range becomes the nearest integer that a float can hold.
INLINE u32 saturated_u32(f32 a) { return u32(Clamp(a, 0.0f, 4294967040.0f)); }
INLINE i32 saturated_i32(f32 a) { return i32(Clamp(a, -2147483648.0f, 2147483520.0f)); }

// The lanes of this warp that are in this lane's team.
INLINE u32 team_mask() {
    return TEAM == 1 || TEAM >= 32 ? ~0u : ((1u << TEAM % 32) - 1) << (threadIdx.x & 31 & ~(TEAM - 1));
}

// Teams that share a warp come to different barriers, so each waits only for its own lanes. A whole
// workgroup's barrier also tells the compiler that the lanes are together, which saves it checking.
INLINE void barrier() {
    if (TEAM < GROUP) __syncwarp(team_mask());
    else __syncthreads();
}

// Waits for the kernel before this one, in case this was launched before that had wholly ended.
INLINE void follow_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Stores what this kernel won't read again, so that the cache keeps what it will.
INLINE void stream(vec<u32, 4>& to, vec<u32, 4> quad) {
    __stcs((uint4*)&to, uint4{quad.at[0], quad.at[1], quad.at[2], quad.at[3]});
}
