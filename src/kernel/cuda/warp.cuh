
// Functions of `shaders/lanes/team.wgsl`, for a team within one warp. Its lanes can read each other's
// registers, which is quicker than going through workgroup memory. The sums still wait for the team.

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

// The lanes of this team for which `flag` holds, with the team's first in the lowest bit.
INLINE u32 team_ballot(bool flag) { return __ballot_sync(team_mask(), flag) >> (threadIdx.x & 31 & ~(TEAM - 1)); }

INLINE u32 team_count(bool flag) {
    barrier();
    return __popc(team_ballot(flag));
}

INLINE u32 team_read(u32 value, u32 other) { return __shfl_sync(team_mask(), value, other, TEAM); }

// The sum over this lane and those before it.
INLINE u32 running_sum(u32 value) {
    for (u32 apart = 1; apart < TEAM; apart *= 2) {
#ifdef __CUDA_ARCH__
        // The shuffle itself says whether there is such a lane.
        if (TEAM == 32) {
            asm volatile("{ .reg .b32 earlier; .reg .pred found; shfl.sync.up.b32 earlier|found, %0, %1, 0, -1;"
                         "@found add.u32 %0, %0, earlier; }" : "+r"(value) : "r"(apart));
            continue;
        }
#endif
        u32 earlier = __shfl_up_sync(team_mask(), value, apart);
        if (threadIdx.x % TEAM >= apart) value += earlier;
    }
    return value;
}

INLINE vec<u32, 2> team_claim(u32 count) {
    barrier();
    u32 end = running_sum(count);
    return {{end - count, team_read(end, TEAM - 1)}};
}

// The runs are in the order of the lanes, and an empty one leaves a gap of one place.
INLINE vec<u32, 2> team_runs(u32 count) {
    u32 end = running_sum(Max(count, 1u));
    return {{end - Max(count, 1u), over_team<false>(count != 0 ? end : 0)}};
}

// No two runs start at one place, so adding their bits sets them.
INLINE u32 team_owner(u32 run, u32 first) {
    u32 starts = over_team<true>(run - first < TEAM ? 1u << (run - first) : 0);
    return __popc(team_ballot(run < first)) + __popc(starts << (31 - threadIdx.x % TEAM)) - 1;
}
