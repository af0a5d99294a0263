//! The twin at the host's service, between steps: to change a record, or to ask a hook about one.

use super::hooks::Facts;
use super::store::Game;
use crate::scenario::Scenario;
use crate::scenario::hooks::Role;
use crate::scenario::hooks::program::part;
use crate::scenario::launch::Launch;

fn with_game<T>(scenario: &Scenario, record: &mut [u32], work: impl FnOnce(&mut Game) -> T) -> T {
    let (launch, mut marked) = (Launch::default(), vec![0; scenario.layout.words as usize]);
    work(&mut Game::load(scenario, &launch, record, &mut marked, &[]))
}

/// Whether an action's `may_` hook, if it has one, allows it on a node now.
pub(crate) fn is_allowed(
    scenario: &Scenario,
    record: &mut [u32],
    (role, kind): (Role, u32),
    actor: u32,
    node: u32,
) -> bool {
    with_game(scenario, record, |game| {
        game.actor = actor;
        game.is_allowed(role, kind, node)
    })
}

/// Changes the words of each present node, as a hook could, and keeps right all that follows from them.
pub(crate) fn edit_nodes(
    scenario: &Scenario,
    record: &mut [u32],
    edit: impl Fn(usize, &mut Facts),
) {
    with_game(scenario, record, |game| {
        for node in 0..scenario.layout.width {
            if game.is_present(node) {
                let (before, mut facts) = (game.node_state(node), game.facts_of(node));
                edit(node as usize, &mut facts);
                facts[part::SEEN] &= facts[part::COMPROMISED];
                game.set_fields(node, &facts);
                game.update_node_anywhere(node, before, before.with_facts(&facts));
            }
        }
        game.leave_a_safe_node();
    });
}
