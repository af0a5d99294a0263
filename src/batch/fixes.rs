//! Edges that each environment has cut for itself, while all share one graph.

use std::sync::Arc;

use ndarray::ArrayView3;

use super::Batch;
use crate::backend::Rows;
use crate::scenario::fixes::{FIX_SLOT, MOST_FIXES, fixes_in_force, slots_range};
use crate::scenario::record::Record;
use crate::{Error, Network, Result};

/// A GPU compiles again whenever the room grows, so it starts at this and doubles.
const LEAST_ROOM: usize = 8;

impl Batch {
    /// Cuts edges in both directions, from each environment's next reset on, in place of those that
    /// were cut before. `pairs` is `[envs, cuts, 2]`, or has one row for all environments. It holds
    /// the numbers of each edge's ends, or -1 twice for no edge.
    ///
    /// ```
    /// use netsiege::{Batch, Device, Network, ndarray::array};
    ///
    /// let ring = Network::load("ring:nodes=10")?;
    /// let mut batch = Batch::builder().network(ring).envs(2).device(Device::Cpu).build()?;
    /// batch.cut_edges(array![[[0, 1], [5, 6]], [[2, 3], [-1, -1]]].view())?;
    /// batch.reset()?;
    /// # Ok::<(), netsiege::Error>(())
    /// ```
    pub fn cut_edges(&mut self, pairs: ArrayView3<i64>) -> Result<()> {
        let (rows, cuts, ends) = pairs.dim();
        if ![1, self.envs].contains(&rows) || ends != 2 {
            let cause = format!("its shape is [{rows}, {cuts}, {ends}], not [{}, K, 2]", self.envs);
            return Err(Error::input("pairs", cause));
        }
        let of_env = |(env, row): (usize, ndarray::ArrayView2<i64>)| {
            let given = row.outer_iter().map(|pair| [pair[0], pair[1]]).enumerate();
            let edges = given.filter(|(_, pair)| *pair != [-1, -1]).map(|(index, [a, b])| {
                self.edge_between(a, b).ok_or_else(|| {
                    let cause = format!("no edge joins the nodes {a} and {b}; -1, -1 means none");
                    Error::input(format!("pairs[{env}, {index}]"), cause)
                })
            });
            edges.collect::<Result<Vec<_>>>()
        };
        let lists = pairs.outer_iter().enumerate().map(of_env).collect::<Result<Vec<_>>>()?;
        let most = lists.iter().map(Vec::len).max().unwrap_or(0);
        if most > MOST_FIXES {
            let cause = format!("an environment can have {MOST_FIXES} edges cut, and not {most}");
            return Err(Error::input("pairs", cause));
        }
        self.make_room_for_fixes(most)?;
        let slots = slots_range(self.layout());
        self.edit_records(|env, record| {
            let waiting = lists[env % rows].iter().map(|edge| edge.map(|end| end + 1));
            let slots = record[slots.clone()].chunks_mut(FIX_SLOT);
            for (slot, ends) in slots.zip(waiting.chain(std::iter::repeat([0, 0]))) {
                slot[..2].copy_from_slice(&ends);
            }
        })
    }

    /// The network of an environment's episode, less the edges that it has cut.
    pub(crate) fn network_in_play(&mut self, env: usize) -> Result<Network> {
        let (slots, mut found) = (slots_range(self.layout()), (0, Vec::new()));
        let read = |record: Record| {
            (record.header().graph, fixes_in_force(&record.words[slots.clone()]).collect())
        };
        self.map_records(&[env], read, |own| found = own)?;
        Ok(self.networks()[found.0 as usize].without_edges(found.1))
    }

    /// The pair as node numbers, if it is an edge of any of the networks.
    fn edge_between(&self, a: i64, b: i64) -> Option<[u32; 2]> {
        let (a, b) = (a.try_into().ok()?, b.try_into().ok()?);
        let mut networks = self.networks().iter();
        networks.any(|network| network.has_edge(a, b) || network.has_edge(b, a)).then_some([a, b])
    }

    /// Lengthens the records until each has slots for so many fixes. The games go on.
    pub(super) fn make_room_for_fixes(&mut self, count: usize) -> Result<()> {
        if count <= self.layout().fix_room as usize {
            return Ok(());
        }
        let room = count.next_power_of_two().max(LEAST_ROOM) as u32;
        let scenario = Arc::new(self.game.scenario.with_fix_room(room)?);
        let [old, new] = [self.layout(), &scenario.layout].map(|it| it.record_words as usize);
        let (all, piece) = (0..self.envs, self.envs_a_piece());
        let records = self.backend()?.read(Rows::Records, std::slice::from_ref(&all))?;
        self.backend()?.lengthen_records(scenario.clone())?;
        self.game.scenario = scenario;
        for (first, part) in all.step_by(piece).zip(records.chunks(piece * old)) {
            let mut longer = vec![0; part.len() / old * new];
            for (to, from) in longer.chunks_mut(new).zip(part.chunks(old)) {
                to[..old].copy_from_slice(from);
            }
            self.backend()?.write(Rows::Records, first, &longer)?;
        }
        Ok(())
    }
}
