//! The twin of `shaders/observe/ranked.wgsl`.

use super::common::float_of_degree;
use crate::backend::cpu::math::numbers::float_of_share;
use crate::backend::cpu::store::Game;
use crate::scenario::launch::policy;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

impl Game<'_> {
    fn float_per_action(&self, count: u32, half_at: u32) -> u32 {
        float_of_share(count, count + half_at * self.own_actions())
    }

    fn count_nodes(&self, nodes: impl Fn(u32) -> u32) -> u32 {
        self.words().map(|w| (nodes(w) & self.zone(w)).count_ones()).sum()
    }

    fn observe_ranked_summary(&self) -> [u32; 16] {
        let [seen, attacked, isolated] =
            [SEEN, ATTACKED, ISOLATED].map(|plane| self.count_shown(plane));
        let quarantined = self.count_nodes(|w| self.shown(SEEN, w) & self.shown(ISOLATED, w));
        let threatened = self.count_nodes(|w| self.marked[w as usize] & self.quiet(w));
        let present = self.count_nodes(|w| self.present(w));
        let room = self.room_beside(self.shown_down());
        let (left, near) = (self.actions_left(), 8 * self.own_actions());
        let own_left = left / (self.layout.defenders / self.own_actions());
        let [mean, connectivity, skill] = self.scalars();
        [
            float_of_share(self.env.t, self.numbers.max_steps),
            float_of_degree(self.env.t - self.last_scan()),
            float_of_share(near, near + room),
            float_of_share(left, left + self.graph.nodes),
            self.float_per_action(seen - quarantined, 4),
            float_of_share(own_left, own_left + 4 * room),
            self.float_per_action(attacked, 4),
            self.float_per_action(threatened, 8),
            float_of_share(isolated, present),
            float_of_degree(self.count_nodes(|w| self.shown(ENTRY, w) & !self.shown(ISOLATED, w))),
            float_of_degree(self.count_nodes(|w| self.shown(ENTRY, w) & self.shown(SEEN, w))),
            self.float_per_action(seen - quarantined, 32),
            float_of_share(self.count_nodes(|w| self.placed_decoys(w)), self.rules.blue.slots),
            mean,
            connectivity,
            skill,
        ]
    }

    pub fn observe_ranked(&mut self, body: &mut [u32]) {
        let (summary, places) = body.split_at_mut(16);
        self.update_shown_hops();
        self.mark_threatened();
        self.fill_ranked_list();
        // In an assessment's episodes, a built-in defender reads the list and nobody reads the rest.
        if self.layout.trails
            && self.launch.episode_limit > 0
            && self.launch.policy != policy::GIVEN
        {
            return;
        }
        summary.copy_from_slice(&self.observe_ranked_summary());
        for (index, place) in places.chunks_mut(self.place_length(16)).enumerate() {
            let node = self.focus_list()[index];
            let row = match node {
                NONE => [0; 16],
                node => self.ranked_features(node, self.shown_neighbours(node)),
            };
            self.write_place(node, &row, place);
        }
    }
}
