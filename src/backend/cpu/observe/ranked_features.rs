//! The twin of `shaders/observe/ranked_features.wgsl`.

use super::common::{float_if, float_of_degree};
use crate::backend::cpu::math::numbers::{float_of_share, float_of_units};
use crate::backend::cpu::rules::sight::Neighbours;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::history::{FRESH, History};
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

fn float_of_freshness(freshness: u32) -> u32 {
    float_of_share(freshness.min(1), FRESH + 1 - freshness)
}

impl Game<'_> {
    fn is_unscanned(&self, history: History) -> bool {
        let since_scan = self.env.t - self.last_scan();
        if history.seen != 0 {
            return FRESH - history.seen <= since_scan;
        }
        history.attacked > history.cleaned && FRESH - history.attacked < since_scan
    }

    fn nearness_to_prizes(&self, node: u32, around: Neighbours) -> u32 {
        if self.shows_hops() {
            let hops = self.shown_hops(node);
            return float_of_share((hops != NONE).into(), hops.min(0xffff) + 1);
        }
        float_of_share(if self.is_prized(node) { 2 } else { around.prized.min(1) }, 2)
    }

    pub fn ranked_features(&mut self, node: u32, around: Neighbours) -> [u32; 16] {
        let [seen, attacked, attacking, isolated, entry] =
            [SEEN, ATTACKED, ATTACKING, ISOLATED, ENTRY].map(|plane| self.is_shown(plane, node));
        let history = self.updated_history(node, seen, attacked);
        let [degree, reach] = self.shown_standing(node);
        let shows_vulnerability = u32::from(self.rules.shown.show_vulnerability);
        [
            float_if(seen),
            float_if(attacking),
            float_if(isolated),
            float_if(entry),
            float_if(self.is_prized(node)),
            float_if(self.is_decoy(node)),
            shows_vulnerability * float_of_units(self.vulnerability(node)),
            self.nearness_to_prizes(node, around),
            float_of_degree(degree),
            float_of_degree(around.all - around.seen),
            float_of_share(around.seen, around.seen + 1),
            float_of_share(reach, reach + 4 * degree),
            float_of_freshness(history.seen),
            float_of_freshness(history.attacked),
            float_of_freshness(history.cleaned),
            float_if(self.is_unscanned(history)),
        ]
    }
}
