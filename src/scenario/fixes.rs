//! The slots in which a record has its *fixes*: edges that are cut, and nodes that are hardened.
//! `shaders/store/fixes.wgsl` describes them.

use std::ops::Range;

use super::layout::Layout;
use crate::host::bits::bit;

/// The words of a slot: a fix that waits for the next reset, then one that is in force.
pub(crate) const FIX_SLOT: usize = 4;
/// The most slots. A node with a fix reads through them all, whenever it looks at its neighbours.
pub(crate) const MOST_FIXES: usize = 4096;

pub(crate) fn slots_range(layout: &Layout) -> Range<usize> {
    layout.fixes_at as usize..layout.fixes_at as usize + FIX_SLOT * layout.fix_room as usize
}

/// The two nodes of each fix that is in force.
pub(crate) fn fixes_in_force(slots: &[u32]) -> impl Iterator<Item = [u32; 2]> + '_ {
    let slots = slots.as_chunks::<FIX_SLOT>().0.iter();
    slots.map_while(|&[_, _, a, b]| Some([a.checked_sub(1)?, b.checked_sub(1)?]))
}

/// Adds their nodes to a plane, as far as it reaches.
pub(crate) fn mark_fixed(plane: &mut [u32], slots: &[u32]) {
    for node in fixes_in_force(slots).flatten() {
        plane.get_mut(node as usize / 32).into_iter().for_each(|word| *word |= bit(node));
    }
}

/// Whether slots hold only cuts between the network's nodes, as a stored state's must.
pub(super) fn are_sound(layout: &Layout, slots: &[u32]) -> bool {
    let is_cut =
        |a: u32, b: u32| a != b && [a, b].iter().all(|end| (1..=layout.nodes).contains(end));
    slots.as_chunks().0.iter().all(|&[a, b]| [a, b] == [0, 0] || is_cut(a, b))
}
