//! The twin of `shaders/rules/reset.wgsl`.

use crate::backend::cpu::math::random::{below, philox, succeeds};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::groups::Group;
use crate::host::bits::{bit, nodes_in};
use crate::scenario::draws::For;
use crate::scenario::hooks::Role;
use crate::scenario::launch::reseed;
use crate::scenario::record::Header;
use crate::scenario::record::plane::*;
use crate::scenario::rules::{Attacker, NONE, Weigh};

impl Game<'_> {
    fn start_header(&mut self, global_index: u32) {
        let Header { key, graph, column, own_skill, wave_time, wave_rates, .. } = *self.env;
        let (episode, location) = (self.env.episode.wrapping_add(1), NONE);
        *self.env = Header {
            key,
            episode,
            graph,
            column,
            own_skill,
            wave_time,
            wave_rates,
            location,
            ..Header::default()
        };
        if self.launch.reseed != 0 {
            let is_alone = self.launch.reseed == reseed::FROM_RECORD;
            let (global_index, seed) =
                if is_alone { (0, key) } else { (global_index, self.launch.seed) };
            let [low, high, ..] = philox([global_index, 0, 0, 0], seed);
            (self.env.key, self.env.episode) = ([low, high], 0);
            self.env.graph = global_index % self.layout.graphs;
            self.env.column = global_index % self.scenario.varying.columns;
        }
    }

    fn drawn_graph(&self) -> u32 {
        let roll = self.draw(For::Graph, 0, 0)[0];
        if self.launch.weighs_graphs == 0 {
            return below(roll, self.layout.graphs);
        }
        self.shares.partition_point(|&until| !succeeds(roll, until)) as u32
    }

    fn draw_entries(&mut self) {
        for index in 0..self.graph.entry_draws {
            let node = match self.graph.entry_weights {
                NONE => self.pick_evenly(Group::PossibleEntries, For::Entry, index),
                _ => self.pick_weighted(
                    Group::PossibleEntries,
                    Weigh::ByCentrality,
                    For::Entry,
                    index,
                ),
            };
            self.add_node(ENTRY, node);
        }
    }

    fn draw_high_values(&mut self) {
        if self.graph.furthest > 0 {
            self.find_furthest();
        }
        for index in 0..self.graph.high_value_draws {
            self.add_node(
                HIGH_VALUE,
                self.pick_evenly(Group::PossibleHighValues, For::HighValue, index),
            );
        }
    }

    fn move_entries_away(&mut self) {
        self.update_hops();
        for w in self.words() {
            let far_enough = self.rules.red.entry_distance..NONE;
            let nodes = nodes_in(w, self.present(w) & self.entry_pool(w));
            let far = nodes.filter(|&node| far_enough.contains(&self.hops_of(node)));
            self.marked[w as usize] = far.map(bit).sum();
        }
        let draws = self.graph.entry_draws;
        if self.count_members(Group::MarkedNodes) >= draws {
            self.planes[ENTRY].fill(0);
            for index in draws..2 * draws {
                self.add_node(ENTRY, self.pick_evenly(Group::DistantEntries, For::Entry, index));
            }
        }
    }

    pub fn reset(&mut self, global_index: u32) {
        self.start_header(global_index);
        self.numbers = self.scenario.numbers(self.env);
        self.env.stock = self.numbers.first_stock;
        if self.rules.red.attacker == Attacker::SineWave && self.env.episode == 0 {
            self.start_wave();
        }
        if self.layout.redraw_graphs {
            self.env.graph = self.drawn_graph();
        }
        self.graph = &self.graphs[self.env.graph as usize];
        self.clear_nodes();
        self.clear_fields();
        if self.layout.fix_room > 0 {
            self.lift_fixes();
        }
        self.draw_entries();
        self.draw_high_values();
        if self.rules.red.entry_distance > 1 && self.graph.entry_draws > 0 {
            self.move_entries_away();
        }
        if self.graph.redraw_vulnerabilities != 0 {
            self.redraw_vulnerabilities();
        }
        if self.layout.fix_room > 0 {
            self.apply_fixes();
        }
        if self.layout.zoned_summaries {
            self.sum_zones();
        }
        if self.layout.starts {
            self.apply_starting_state();
        }
        self.sweep(Role::AtReset);
        self.start_hops();
    }
}
