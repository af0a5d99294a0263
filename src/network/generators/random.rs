//! Random graphs. Each takes time in proportion to its nodes and edges.

use std::ops::Range;

use foldhash::{HashSet, HashSetExt};

use super::{Dice, Values, on_a_circle};
use crate::network::Links;
use crate::network::draft::Draft;
use crate::{Error, Result};

pub(super) fn watts_strogatz(values: &Values, dice: &mut Dice) -> Result<Draft> {
    let (nodes, mut draft) = values.nodes(3)?;
    let (k, chance) = (values.whole("k", 2..=nodes - 1)?, values.get("p"));
    if k % 2 == 1 {
        return Err(Error::input(&values.label, format!("k is {k}, but must be even")));
    }
    let on_ring = |a: u32, b: u32| a.abs_diff(b).min(nodes - a.abs_diff(b)) <= k / 2;
    // The pairs that differ from the ring: its edges that were moved, and where they went.
    let mut changed = HashSet::new();
    let mut degrees = vec![k; nodes as usize];
    for (step, node) in (1..=k / 2).flat_map(|step| (0..nodes).map(move |node| (step, node))) {
        let mut other = (node + step) % nodes;
        if dice.fraction() < chance && degrees[node as usize] < nodes - 1 {
            let pair = |other: u32| (node.min(other), node.max(other));
            let old = other;
            while other == node || on_ring(node, other) != changed.contains(&pair(other)) {
                other = dice.below(nodes);
            }
            for end in [old, other] {
                if !changed.insert(pair(end)) {
                    changed.remove(&pair(end));
                }
            }
            degrees[old as usize] -= 1;
            degrees[other as usize] += 1;
        }
        draft.pairs.push((node, other));
    }
    draft.facts.positions = on_a_circle(nodes);
    Ok(connected(draft, dice))
}

/// Starts from a star of `m` edges; each later node joins `m` others, chosen by their degree.
pub(super) fn barabasi_albert(values: &Values, dice: &mut Dice) -> Result<Draft> {
    let (nodes, mut draft) = values.nodes(2)?;
    let m = values.whole("m", 1..=nodes - 1)?;
    draft.pairs = (1..=m).map(|leaf| (0, leaf)).collect();
    let mut last_chosen_by = vec![0; nodes as usize];
    for node in m + 1..nodes {
        let before = draft.pairs.len();
        while draft.pairs.len() < before + m as usize {
            let end = dice.below(2 * before as u32) as usize;
            let other = <[u32; 2]>::from(draft.pairs[end / 2])[end % 2];
            if std::mem::replace(&mut last_chosen_by[other as usize], node) != node {
                draft.pairs.push((other, node));
            }
        }
    }
    Ok(draft)
}

pub(super) fn mesh(values: &Values, dice: &mut Dice) -> Result<Draft> {
    let (nodes, mut draft) = values.nodes(1)?;
    join_pairs(&mut draft, 0..nodes, values.get("p"), dice);
    Ok(draft)
}

pub(super) fn gnp(values: &Values, dice: &mut Dice) -> Result<Draft> {
    Ok(connected(mesh(values, dice)?, dice))
}

/// Node 0 is the hub. The other nodes form meshes whose sizes differ by at most 1.
pub(super) fn star(values: &Values, dice: &mut Dice) -> Result<Draft> {
    let (nodes, mut draft) = values.nodes(2)?;
    let groups = u64::from(values.whole("groups", 1..=nodes - 1)?);
    let start = |group: u64| 1 + (u64::from(nodes - 1) * group / groups) as u32;
    for members in (0..groups).map(|group| start(group)..start(group + 1)) {
        draft.pairs.push((0, members.start + dice.below(members.len() as u32)));
        join_pairs(&mut draft, members, values.get("p"), dice);
    }
    Ok(draft)
}

pub(super) fn p2p(values: &Values, dice: &mut Dice) -> Result<Draft> {
    let (nodes, mut draft) = values.nodes(2)?;
    let half = nodes / 2;
    let links = values.whole("links", 0..=half.saturating_mul(nodes - half))?;
    let mut made = HashSet::new();
    while made.len() < links as usize {
        let pair = (dice.below(half), half + dice.below(nodes - half));
        draft.pairs.extend(made.insert(pair).then_some(pair));
    }
    join_pairs(&mut draft, 0..half, values.get("p"), dice);
    join_pairs(&mut draft, half..nodes, values.get("p"), dice);
    Ok(draft)
}

/// Joins each pair of `members` with a probability, skipping from edge to edge by geometric gaps.
fn join_pairs(draft: &mut Draft, members: Range<u32>, chance: f64, dice: &mut Dice) {
    let (size, miss) = (members.len() as u64, (-chance).ln_1p());
    let (mut low, mut high) = (0u64, 1);
    while chance > 0.0 && high < size {
        low = low.saturating_add(((1.0 - dice.fraction()).ln() / miss) as u64);
        while low >= high && high < size {
            (low, high) = (low - high, high + 1);
        }
        if high < size {
            draft.pairs.push((members.start + low as u32, members.start + high as u32));
            low += 1;
        }
    }
}

/// Joins each further component, at its lowest node, to a random lower node.
fn connected(mut draft: Draft, dice: &mut Dice) -> Draft {
    let (links, _) = Links::from_pairs(draft.nodes, &draft.pairs);
    let roots = links.union(&links.reversed()).components();
    let further = (0..).zip(roots).skip(1).filter(|(node, root)| node == root);
    draft.pairs.extend(further.map(|(root, _)| (dice.below(root), root)));
    draft
}
