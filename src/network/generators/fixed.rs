//! Two small published networks.

use super::{Dice, Values};
use crate::Result;
use crate::network::Placement;
use crate::network::draft::Draft;

/// YAWNING-TITAN's default network (dstl, after Ridley, 2017), with YT's node and action order.
pub(super) fn ridley(values: &Values, _: &mut Dice) -> Result<Draft> {
    /// A node's name, the earlier node that it hangs from, and its position.
    #[rustfmt::skip]
    const TREE: [(u8, u32, i16, i16); 18] = [
        (0, 0, -120, -200), (5, 0, 0, -80), (1, 1, -60, -200), (2, 1, 0, -200), (3, 1, 60, -200),
        (4, 1, 120, -200), (7, 1, 0, 0), (6, 6, -100, 0), (8, 6, 100, 0), (12, 6, 0, 80),
        (9, 8, 200, -60), (10, 8, 200, 0), (11, 8, 200, 60), (13, 9, -120, 200), (14, 9, -60, 200),
        (15, 9, 0, 200), (16, 9, 60, 200), (17, 9, 120, 200),
    ];
    let mut draft = Draft::numbered(&values.label, TREE.len())?;
    for (node, (name, parent, x, y)) in (0..).zip(TREE) {
        draft.facts.names.push(name.to_string());
        draft.facts.positions.push([x.into(), y.into()]);
        draft.pairs.push((parent, node));
    }
    draft.facts.yt_nodes = vec![0, 8, 17, 13, 4, 12, 10, 5, 2, 1, 9, 16, 11, 7, 15, 14, 6, 3];
    draft.facts.placement = Some(Placement::filling(0, 0, None));
    Ok(draft)
}

/// Which of 14 social events each of 18 women attended (Davis, Gardner and Gardner, 1941).
pub(super) fn davis(values: &Values, _: &mut Dice) -> Result<Draft> {
    const ATTENDED: [(&str, &[u32]); 18] = [
        ("Evelyn Jefferson", &[1, 2, 3, 4, 5, 6, 8, 9]),
        ("Laura Mandeville", &[1, 2, 3, 5, 6, 7, 8]),
        ("Theresa Anderson", &[2, 3, 4, 5, 6, 7, 8, 9]),
        ("Brenda Rogers", &[1, 3, 4, 5, 6, 7, 8]),
        ("Charlotte McDowd", &[3, 4, 5, 7]),
        ("Frances Anderson", &[3, 5, 6, 8]),
        ("Eleanor Nye", &[5, 6, 7, 8]),
        ("Pearl Oglethorpe", &[6, 8, 9]),
        ("Ruth DeSand", &[5, 7, 8, 9]),
        ("Verne Sanderson", &[7, 8, 9, 12]),
        ("Myra Liddel", &[8, 9, 10, 12]),
        ("Katherina Rogers", &[8, 9, 10, 12, 13, 14]),
        ("Sylvia Avondale", &[7, 8, 9, 10, 12, 13, 14]),
        ("Nora Fayette", &[6, 7, 9, 10, 11, 12, 13, 14]),
        ("Helen Lloyd", &[7, 8, 10, 11, 12]),
        ("Dorothy Murchison", &[8, 9]),
        ("Olivia Carleton", &[9, 11]),
        ("Flora Price", &[9, 11]),
    ];
    let mut draft = Draft::numbered(&values.label, 32)?;
    for (woman, (name, events)) in (0..).zip(ATTENDED) {
        draft.facts.names.push(name.to_owned());
        draft.pairs.extend(events.iter().map(|event| (woman, 17 + event)));
    }
    draft.facts.names.extend((1..=14).map(|event| format!("E{event}")));
    Ok(draft)
}
