//! One environment's nodes as a word each, which pages and pictures are drawn from.

use crate::State;
use crate::scenario::rules::Shown;

// The flags of a node's word. `page/episode.js` names the same bits.
pub(super) const COMPROMISED: u32 = 1 << 0;
pub(super) const SEEN: u32 = 1 << 1;
pub(super) const ATTACKED: u32 = 1 << 2;
pub(super) const ATTACKING: u32 = 1 << 3;
pub(super) const HIGH_VALUE: u32 = 1 << 4;
pub(super) const ENTRY: u32 = 1 << 5;
pub(super) const ISOLATED: u32 = 1 << 6;
pub(super) const TARGET: u32 = 1 << 7;
pub(super) const PRESENT: u32 = 1 << 8;
/// A false alarm, so never with [`COMPROMISED`].
pub(super) const ALARM: u32 = 1 << 9;
/// The vulnerability, in hundredths, lies above the flags, and the zone's defender above that.
const VULNERABILITY_SHIFT: u32 = 10;
pub(super) const DEFENDER_SHIFT: u32 = 17;

/// The word of each node and decoy slot of a state's first environment.
pub(super) fn node_words(state: &State) -> Vec<u32> {
    let planes = [
        (COMPROMISED, &state.compromised),
        (SEEN, &state.seen),
        (ATTACKED, &state.attacked),
        (ATTACKING, &state.attacking),
        (HIGH_VALUE, &state.high_value),
        (ENTRY, &state.entry),
        (ISOLATED, &state.isolated),
        (TARGET, &state.target),
        (PRESENT, &state.present),
        (ALARM, &state.alarm),
    ];
    let word = |(node, vulnerability): (usize, &f32)| {
        let mut flags: u32 = planes.iter().map(|(flag, on)| flag * u32::from(on[[0, node]])).sum();
        // An alarm stays up when red takes its node, and from then on it tells blue the truth.
        if flags & (ALARM | COMPROMISED) == ALARM | COMPROMISED {
            flags = flags & !ALARM | SEEN;
        }
        let defender = state.defender[[0, node]].max(0).cast_unsigned();
        flags
            | ((vulnerability * 100.0).round() as u32) << VULNERABILITY_SHIFT
            | defender << DEFENDER_SHIFT
    };
    state.vulnerability.row(0).iter().enumerate().map(word).collect()
}

/// The nodes' words, and then their values of each field of the user's own rules.
pub(super) fn words_and_fields(state: &State) -> Vec<u32> {
    let values = state.own.values().flat_map(|field| field.row(0).mapv(u32::from));
    node_words(state).into_iter().chain(values).collect()
}

/// What a map with these flags shows of a word. Without [`ALARM`], it takes an alarm for [`SEEN`].
pub(super) fn through(flags: u32, word: u32) -> u32 {
    flags & if word & ALARM & !flags != 0 { word | SEEN } else { word }
}

/// The flags that blue's observation shows. Whether a node is compromised is never one of them.
pub(super) fn visible_flags(shown: &Shown) -> u32 {
    let flags = [
        (SEEN, shown.show_seen),
        (ATTACKED, shown.show_attacked),
        (ATTACKING, shown.show_attacking),
        (HIGH_VALUE, shown.show_high_value),
        (ENTRY, shown.show_entry),
        (ISOLATED, shown.show_links),
        (TARGET, shown.show_goal),
        (PRESENT, true),
    ];
    flags.into_iter().map(|(flag, on)| flag * u32::from(on)).sum()
}
