
// The sums of `shaders/lanes/team.wgsl`, for a team within one warp. Its lanes can read each other's
// registers, which is quicker than going through workgroup memory. Each still waits for the team.

template <bool IS_SUM> INLINE u32 over_team(u32 value) {
#if __CUDA_ARCH__ >= 800
    if (TEAM == 32) return IS_SUM ? __reduce_add_sync(~0u, value) : __reduce_max_sync(~0u, value);
#endif
    for (u32 apart = TEAM / 2; apart != 0; apart /= 2) {
        u32 other = __shfl_xor_sync(team_mask(), value, apart);
        value = IS_SUM ? value + other : Max(value, other);
    }
    return value;
}

INLINE vec<u32, 3> team_sum(vec<u32, 3> values) {
    barrier();
    return {{over_team<true>(values.at[0]), over_team<true>(values.at[1]), over_team<true>(values.at[2])}};
}

INLINE u32 team_max(u32 value) {
    barrier();
    return over_team<false>(value);
}

INLINE vec<u32, 4> team_scan(vec<u32, 2> words) {
    barrier();
    u64 own = bitcast<u64>(words), sum = own;
    for (u32 apart = 1; apart < TEAM; apart *= 2) {
        u64 earlier = __shfl_up_sync(team_mask(), sum, apart);
        sum += threadIdx.x % TEAM >= apart ? earlier : 0;
    }
    u64 before = sum - own, total = __shfl_sync(team_mask(), sum, threadIdx.x | (TEAM - 1));
    return {{u32(before), u32(before >> 32), u32(total), u32(total >> 32)}};
}
