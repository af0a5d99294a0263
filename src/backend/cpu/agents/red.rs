//! The twin of `shaders/agents/red.wgsl`.

use crate::backend::cpu::math::random::finely_below;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::groups::Group;
use crate::backend::cpu::store::results::Ports;
use crate::scenario::draws::For;
use crate::scenario::hooks::Role;
use crate::scenario::launch::policy;

impl Game<'_> {
    fn random_valid_for_red(&mut self, rolls: [u32; 4]) -> u32 {
        self.find_candidates();
        let (red, candidates) = (self.red, self.count_members(Group::Candidates));
        let places = if red.red_focus > 0 { candidates.min(red.red_focus) } else { candidates };
        let kinds =
            red.red_kinds_a_node - u32::from(self.rules.red.zero_days && self.env.stock == 0);
        let choice = finely_below(rolls, red.red_plain_actions + places * kinds);
        let Some(on_nodes) = choice.checked_sub(red.red_plain_actions) else { return choice };
        let node =
            (red.red_focus == 0).then(|| self.pick_evenly(Group::Candidates, For::RedPolicy, 1));
        let place = node.flatten().unwrap_or(on_nodes / kinds);
        red.red_plain_actions + place * red.red_kinds_a_node + on_nodes % kinds
    }

    fn random_allowed_for_red(&mut self) -> u32 {
        const TRIES: u32 = 256;
        self.find_candidates();
        let (plain, kinds, listed) =
            (self.red.red_plain_actions, self.red.red_kinds_a_node, self.red.red_focus);
        let places = if listed > 0 { listed } else { self.count_members(Group::WithinReach) };
        let attempt = |attempt| {
            let number =
                finely_below(self.draw(For::RedPolicy, attempt, 0), plain + places * kinds);
            let node = || self.pick_evenly(Group::WithinReach, For::RedPolicy, TRIES + attempt);
            let node = (listed == 0 && number >= plain).then(node).flatten();
            node.map_or(number, |node| plain + node * kinds + number % kinds)
        };
        (1..=TRIES).map(attempt).find(|&number| self.is_valid_for_red(number)).unwrap_or(0)
    }

    pub fn choose_red_action(&mut self, ports: &mut Ports) -> u32 {
        let rolls = self.draw(For::RedPolicy, 0, 0);
        match self.launch.red_policy {
            policy::GIVEN => ports.given_action(self.layout.defenders),
            policy::VALID
                if self.rules.hooks.has(Role::Red) || self.rules.hooks.has(Role::RedMay) =>
            {
                self.random_allowed_for_red()
            }
            policy::VALID => self.random_valid_for_red(rolls),
            policy::CONSTANT => self.launch.red_constant_action,
            _ => finely_below(rolls, self.red.red_actions),
        }
    }
}
