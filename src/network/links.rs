//! Adjacency as compressed sparse rows over 32-node words.
//!
//! A row lists the words that hold a neighbour, each with the mask of those neighbours. The kernels
//! read the same form, so that one test covers 32 neighbours and a dense graph costs a bit an edge.

use sprs::CsMatI;

use crate::host::bits::{bit, nodes_in};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Links(CsMatI<u32, u32, usize>);

/// Builds [`Links`] one row after another.
pub(crate) struct Rows {
    starts: Vec<usize>,
    words: Vec<u32>,
    masks: Vec<u32>,
    /// How many self-loops were left out.
    pub loops: u64,
}

impl Rows {
    pub fn new() -> Self {
        Self { starts: vec![0], words: Vec::new(), masks: Vec::new(), loops: 0 }
    }

    /// Adds neighbours to the open row. Words must not descend.
    pub fn push_word(&mut self, word: u32, mut mask: u32) {
        let row = self.starts.len() as u32 - 1;
        if word == row / 32 && mask & bit(row) != 0 {
            mask &= !bit(row);
            self.loops += 1;
        }
        let open = self.words.len() > self.starts[row as usize];
        match self.masks.last_mut() {
            Some(last) if open && self.words.last() == Some(&word) => *last |= mask,
            _ if mask == 0 => {}
            _ => {
                self.words.push(word);
                self.masks.push(mask);
            }
        }
    }

    pub fn push(&mut self, neighbour: u32) {
        self.push_word(neighbour / 32, bit(neighbour));
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.words.len());
    }

    pub fn finish(self) -> Links {
        let nodes = self.starts.len() - 1;
        Links(CsMatI::new((nodes, nodes.div_ceil(32)), self.starts, self.words, self.masks))
    }
}

fn running_sum(counts: &mut [usize]) {
    for index in 1..counts.len() {
        counts[index] += counts[index - 1];
    }
}

impl Links {
    /// The one-way links in `pairs`, and how many self-loops were left out.
    pub fn from_pairs(nodes: usize, pairs: &[(u32, u32)]) -> (Self, u64) {
        let mut ends = vec![0; nodes + 1];
        pairs.iter().for_each(|&(from, _)| ends[from as usize + 1] += 1);
        running_sum(&mut ends);
        let mut sorted = vec![0; pairs.len()];
        for &(from, to) in pairs {
            sorted[ends[from as usize]] = to;
            ends[from as usize] += 1;
        }
        let (mut rows, mut start) = (Rows::new(), 0);
        for &end in &ends[..nodes] {
            sorted[start..end].sort_unstable();
            sorted[start..end].iter().for_each(|&to| rows.push(to));
            rows.end_row();
            start = end;
        }
        let loops = rows.loops;
        (rows.finish(), loops)
    }

    /// Two-way links, from ascending and distinct pairs of (lower, higher). It needs little more
    /// memory than the result.
    pub fn two_way_from_sorted(nodes: usize, pairs: &[(u32, u32)]) -> Self {
        // In this order each node meets its neighbours ascending, so a word's are met together.
        let each = |visit: &mut dyn FnMut(usize, u32, bool)| {
            let mut last_words = vec![u32::MAX; nodes];
            for (from, to) in pairs.iter().flat_map(|&(low, high)| [(low, high), (high, low)]) {
                let last = std::mem::replace(&mut last_words[from as usize], to / 32);
                visit(from as usize, to, last != to / 32);
            }
        };
        let mut starts = vec![0; nodes + 1];
        each(&mut |from, _, is_new_word| starts[from + 1] += usize::from(is_new_word));
        running_sum(&mut starts);
        let (mut words, mut masks) = (vec![0; starts[nodes]], vec![0; starts[nodes]]);
        let mut ends = starts.clone();
        each(&mut |from, to, is_new_word| {
            ends[from] += usize::from(is_new_word);
            words[ends[from] - 1] = to / 32;
            masks[ends[from] - 1] |= bit(to);
        });
        Self(CsMatI::new((nodes, nodes.div_ceil(32)), starts, words, masks))
    }

    /// Links from every node of one group to every node of another, for each pair in `joined`. The
    /// work follows the words of the result, and not its links.
    pub fn between_groups(
        nodes: usize,
        groups: &[Vec<u32>],
        joined: impl Iterator<Item = (usize, usize)>,
    ) -> Self {
        fn merged(mut words: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
            words.sort_unstable();
            words.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 |= next.1).is_some());
            words
        }
        let as_words =
            |group: &Vec<u32>| merged(group.iter().map(|&node| (node / 32, bit(node))).collect());
        let own: Vec<_> = groups.iter().map(as_words).collect();
        let mut reached = vec![Vec::new(); groups.len()];
        joined
            .filter(|&(from, _)| !own[from].is_empty())
            .for_each(|(from, to)| reached[from].extend(&own[to]));
        let reached: Vec<_> = reached.into_iter().map(merged).collect();
        let mut groups_of = vec![Vec::new(); nodes];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|&node| groups_of[node as usize].push(group));
        }
        let mut rows = Rows::new();
        for groups in groups_of {
            let words =
                merged(groups.iter().flat_map(|&group| reached[group].iter().copied()).collect());
            words.into_iter().for_each(|(word, mask)| rows.push_word(word, mask));
            rows.end_row();
        }
        rows.finish()
    }

    pub fn nodes(&self) -> u32 {
        self.0.rows() as u32
    }

    /// How many (word, mask) entries all rows hold.
    pub fn entries(&self) -> usize {
        self.0.nnz()
    }

    /// How many one-way links there are.
    pub fn count(&self) -> usize {
        self.0.data().iter().map(|mask| mask.count_ones() as usize).sum()
    }

    fn slices(&self, node: u32) -> (&[u32], &[u32]) {
        let range = self.0.indptr().outer_inds_sz(node as usize);
        (&self.0.indices()[range.clone()], &self.0.data()[range])
    }

    /// A node's (word, mask) entries, ascending.
    pub fn row(&self, node: u32) -> impl Iterator<Item = (u32, u32)> + Clone + '_ {
        let (words, masks) = self.slices(node);
        words.iter().copied().zip(masks.iter().copied())
    }

    pub fn of(&self, node: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        self.row(node).flat_map(|(word, mask)| nodes_in(word, mask))
    }

    pub fn degree(&self, node: u32) -> u32 {
        self.row(node).map(|(_, mask)| mask.count_ones()).sum()
    }

    /// How many links the nodes before each one have, and then how many all have.
    pub fn starts(&self) -> impl Iterator<Item = u32> + '_ {
        let ends = (0..self.nodes()).scan(0, |links, node| {
            *links += self.degree(node);
            Some(*links)
        });
        std::iter::once(0).chain(ends)
    }

    pub fn joins(&self, from: u32, to: u32) -> bool {
        let (words, masks) = self.slices(from);
        words.binary_search(&(to / 32)).is_ok_and(|at| masks[at] & bit(to) != 0)
    }

    /// The same links, each the other way round.
    pub fn reversed(&self) -> Self {
        let nodes = self.nodes() as usize;
        let mut starts = vec![0; nodes + 1];
        self.columns(|to, _, _| starts[to as usize + 1] += 1);
        running_sum(&mut starts);
        let mut next = starts.clone();
        let (mut words, mut masks) = (vec![0; starts[nodes]], vec![0; starts[nodes]]);
        self.columns(|to, word, mask| {
            let at = &mut next[to as usize];
            (words[*at], masks[*at]) = (word, mask);
            *at += 1;
        });
        Self(CsMatI::new(self.0.shape(), starts, words, masks))
    }

    /// Visits each (column, word, mask) entry of the transpose, with words ascending.
    fn columns(&self, mut visit: impl FnMut(u32, u32, u32)) {
        let mut gathered = vec![0; self.nodes() as usize];
        let mut touched = Vec::new();
        for word in 0..self.nodes().div_ceil(32) {
            for from in word * 32..self.nodes().min(word * 32 + 32) {
                self.of(from).for_each(|to| {
                    if gathered[to as usize] == 0 {
                        touched.push(to);
                    }
                    gathered[to as usize] |= bit(from);
                });
            }
            for to in touched.drain(..) {
                visit(to, word, std::mem::take(&mut gathered[to as usize]));
            }
        }
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(sprs::binop::csmat_binop(self.0.view(), other.0.view(), |a, b| a | b))
    }

    /// Hops from `start` to each node, or `u32::MAX` where there is no way.
    pub fn distances(&self, start: u32) -> Vec<u32> {
        let mut hops = vec![u32::MAX; self.nodes() as usize];
        let mut visited = vec![0; self.0.cols()];
        hops[start as usize] = 0;
        self.search(start, &mut visited, |from, to| hops[to as usize] = hops[from as usize] + 1);
        hops
    }

    /// A breadth-first search that skips the set `visited` and adds to it. It reports each new
    /// node, after the node that led to it.
    pub fn search(&self, start: u32, visited: &mut [u32], mut found: impl FnMut(u32, u32)) {
        visited[start as usize / 32] |= bit(start);
        let mut queue = std::collections::VecDeque::from([start]);
        while let Some(from) = queue.pop_front() {
            for (word, mask) in self.row(from) {
                for to in nodes_in(word, mask & !visited[word as usize]) {
                    found(from, to);
                    queue.push_back(to);
                }
                visited[word as usize] |= mask;
            }
        }
    }
}
