//! The purposes of random draws, and the choices that are made alike when a network is loaded and
//! when an episode starts.

use super::constants::shared_enum;

shared_enum! {
    /// A draw's purpose is part of its coordinates, so a new one goes at the end.
    pub(crate) enum For as "FOR_" {
        Graph,
        Entry,
        HighValue,
        Base,
        Turn,
        Reach,
        Natural,
        Target,
        Attack,
        Move,
        Scan,
        Blue,
        Policy,
        Valid,
        RedPolicy,
        Ties,
        Wave,
        Alarm,
        FalseAttack,
        Setting,
        Trail,
        Hook,
    }
}

/// Philox4x32-7, which makes every draw of a game.
#[inline(always)]
pub(crate) fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..7 {
        let first = 0xD251_1F53 * u64::from(counter[0]);
        let second = 0xCD9E_8D57 * u64::from(counter[2]);
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

/// The `count` nodes with the greatest mean distance, given each one's sum and number of distances.
pub(crate) fn furthest(reach: &[(u64, u64)], count: u32) -> Vec<u32> {
    let mut nodes: Vec<u32> =
        (0..reach.len() as u32).filter(|&node| reach[node as usize].1 > 0).collect();
    let cross = |a: u32, b: u32| u128::from(reach[a as usize].0) * u128::from(reach[b as usize].1);
    nodes.sort_by(|&a, &b| cross(b, a).cmp(&cross(a, b)));
    nodes.truncate(count as usize);
    nodes.sort_unstable();
    nodes
}

/// A base vulnerability from a roll. `coarse` keeps it to steps of 0.01, where the bounds hold one.
pub(crate) fn base_between(roll: u32, lower: u32, upper: u32, coarse: bool) -> u32 {
    let below = |end: u32| ((u64::from(roll) * u64::from(end)) >> 32) as u32;
    let first = lower.div_ceil(100);
    if coarse && first <= upper / 100 {
        return 100 * (first + below(upper / 100 - first + 1));
    }
    lower + below(upper - lower + 1)
}
