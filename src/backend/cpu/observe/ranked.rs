//! The twin of `shaders/observe/ranked.wgsl`.

use super::common::float_if;
use crate::backend::cpu::math::numbers::float_of_share;
use crate::backend::cpu::store::Game;
use crate::scenario::record::plane::{ATTACKED, SEEN};
use crate::scenario::rules::NONE;

fn float_of_logarithm(count: u32, shift: u32) -> u32 {
    let logarithm = ((count.min(0xffff) + 1) as f32).to_bits() - 1f32.to_bits();
    ((logarithm >> shift).min(1 << 23) as f32 / (1 << 23) as f32).to_bits()
}

impl Game<'_> {
    fn float_per_action(&self, count: u32, half_at: u32) -> u32 {
        let actions = if self.layout.zoned { 1 } else { self.layout.defenders };
        float_of_share(count, count + half_at * actions)
    }

    fn observe_ranked_summary(&self, summary: &mut [u32; 16]) {
        let [seen, attacked] = [SEEN, ATTACKED].map(|plane| self.count_shown(plane));
        let threatened =
            self.words().map(|w| (self.marked[w as usize] & self.quiet(w)).count_ones());
        let losing = self.table(self.graph.losing_counts, 0).min(self.graph.nodes);
        summary[..12].copy_from_slice(&self.summary());
        summary[12..].copy_from_slice(&[
            float_of_share(seen.min(losing), losing),
            self.float_per_action(seen, 4),
            self.float_per_action(attacked, 4),
            self.float_per_action(threatened.sum(), 16),
        ]);
    }

    pub fn observe_ranked(&mut self, body: &mut [u32]) {
        body.fill(0);
        let rows = body.as_chunks_mut().0;
        self.update_shown_hops();
        self.mark_threatened();
        self.observe_ranked_summary(&mut rows[0]);
        self.fill_ranked_list();
        let listed = self.focus_list().iter().take_while(|&&node| node != NONE);
        for (row, &node) in rows[1..].iter_mut().zip(listed) {
            let (around, [degree, reach]) =
                (self.shown_neighbours(node), self.shown_standing(node));
            row[..12].copy_from_slice(&self.features_among(node, around));
            row[12..].copy_from_slice(&[
                float_of_logarithm(degree, 3),
                float_of_logarithm(around.all - around.seen, 3),
                float_of_logarithm(reach, 4),
                float_if(around.prized > 0),
            ]);
        }
    }
}
