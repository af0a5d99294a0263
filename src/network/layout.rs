//! Where to draw each node.

use std::f64::consts::TAU;

use super::{Dice, Links, Network};
use crate::host::bits::bit;

/// Relaxing visits every pair of nodes in each of its rounds.
const MOST_RELAXED: usize = 1500;
const ROUNDS: u32 = 20;

impl Network {
    /// A point in the unit square for each node, with y growing downwards: the source's own
    /// positions if most nodes have one, else a radial tree for each component.
    pub(crate) fn layout(&self) -> Vec<[f64; 2]> {
        let links = self.two_way();
        let mut points = self.facts.positions.clone();
        if self.has_positions() {
            fit(&mut points);
            place_beside_neighbours(&links, &mut points);
        } else {
            points = radial_trees(&links);
        }
        fit(&mut points);
        points
    }

    /// The same, but on a small network with no positions of its own, every edge has about the same
    /// length. A branch with few leaves then has as much room as any.
    pub(crate) fn even_layout(&self) -> Vec<[f64; 2]> {
        let mut points = self.layout();
        if !self.has_positions() && self.node_count() <= MOST_RELAXED {
            relax(&self.two_way(), &mut points);
            part(&mut points);
            fit(&mut points);
        }
        points
    }

    fn has_positions(&self) -> bool {
        let known: Vec<_> = self.facts.positions.iter().filter(|it| !is_missing(it)).collect();
        known.len() * 2 > self.node_count() && known.iter().any(|point| *point != known[0])
    }
}

/// Moves each pair of nodes towards the distance of their hops, in ever smaller steps (Zheng, Pawar
/// and Goodman, "Graph drawing by stochastic gradient descent").
fn relax(links: &Links, points: &mut [[f64; 2]]) {
    let mut pairs = Vec::new();
    for a in 0..points.len() {
        pairs.extend((0..a).zip(links.distances(a as u32)).map(|(b, hops)| (a, b, hops)));
    }
    let joined = pairs.iter().map(|pair| pair.2).filter(|&hops| hops != u32::MAX);
    let apart = joined.max().unwrap_or(0) / 2 + 2;
    let mut dice = Dice::new(0);
    (1..pairs.len()).for_each(|at| pairs.swap(at, dice.below(at as u32 + 1) as usize));
    let first_rate = f64::from(2 * apart).powi(2);
    for round in 0..ROUNDS {
        let rate = first_rate * (0.02 / first_rate).powf(f64::from(round) / f64::from(ROUNDS - 1));
        for &(a, b, hops) in &pairs {
            let wanted = f64::from(if hops == u32::MAX { apart } else { hops });
            let gap = [0, 1].map(|axis| points[a][axis] - points[b][axis]);
            let length = (gap[0] * gap[0] + gap[1] * gap[1]).sqrt().max(1e-9);
            let pull = (rate / (wanted * wanted)).min(1.0) * (length - wanted) / (2.0 * length);
            for axis in 0..2 {
                points[a][axis] -= pull * gap[axis];
                points[b][axis] += pull * gap[axis];
            }
        }
    }
}

/// Pushes apart the nodes that lie too close. Distances in hops can't part two with the same
/// neighbours, such as a pair of switches, since every other node pulls them to one place.
fn part(points: &mut [[f64; 2]]) {
    let span = |axis: usize| {
        let values = points.iter().map(|point| point[axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let span = span(0).max(span(1));
    // An edge is about 1 long. The gap leaves most of the drawing empty.
    let gap = (0.4 * span / (points.len() as f64).sqrt()).min(0.5);
    for _ in 0..ROUNDS {
        for a in 0..points.len() {
            for b in 0..a {
                let apart = [0, 1].map(|axis| points[a][axis] - points[b][axis]);
                let square = apart[0] * apart[0] + apart[1] * apart[1];
                if square < gap * gap {
                    let length = square.sqrt();
                    let way = if length > 0.0 { apart.map(|it| it / length) } else { [1.0, 0.0] };
                    for axis in 0..2 {
                        points[a][axis] += way[axis] * (gap - length) / 2.0;
                        points[b][axis] -= way[axis] * (gap - length) / 2.0;
                    }
                }
            }
        }
    }
}

fn is_missing(point: &[f64; 2]) -> bool {
    point.iter().any(|value| !value.is_finite())
}

/// Centres the points in the unit square, keeping their proportions.
fn fit(points: &mut [[f64; 2]]) {
    let [x, y] = [0, 1].map(|axis| {
        let halves = points.iter().map(|point| point[axis] / 2.0);
        (halves.clone().fold(f64::MAX, f64::min), halves.fold(f64::MIN, f64::max))
    });
    let span = (x.1 - x.0).max(y.1 - y.0).max(1e-12);
    for point in points {
        let place = |value: f64, (low, high): (f64, f64)| 0.5 + (value - low - high) / 2.0 / span;
        *point = [place(point[0], x), place(point[1], y)];
    }
}

fn place_beside_neighbours(links: &Links, points: &mut [[f64; 2]]) {
    for node in 0..links.nodes() {
        if is_missing(&points[node as usize]) {
            let mut around = links.of(node).map(|other| points[other as usize]);
            let [x, y] = around.find(|point| !is_missing(point)).unwrap_or([0.5, 0.5]);
            let (sin, cos) = f64::from(node).sin_cos();
            points[node as usize] = [x + 0.02 * cos, y + 0.02 * sin];
        }
    }
}

/// Each component's search tree grows in circles from its best connected node, with an angle for
/// each branch in proportion to its leaves. Components stand on shelves, the largest first.
fn radial_trees(links: &Links) -> Vec<[f64; 2]> {
    let nodes = links.nodes() as usize;
    let mut roots: Vec<u32> = (0..links.nodes()).collect();
    roots.sort_by_cached_key(|&node| std::cmp::Reverse(links.degree(node)));
    let (mut visited, mut trees) = (vec![0; nodes.div_ceil(32)], Vec::new());
    for root in roots {
        if visited[root as usize / 32] & bit(root) == 0 {
            let mut branches = Vec::new();
            links
                .search(root, &mut visited, |from, to| branches.push((from as usize, to as usize)));
            trees.push((root as usize, branches));
        }
    }
    trees.sort_by_key(|(_, branches)| std::cmp::Reverse(branches.len()));

    let mut points = vec![[0.0; 2]; nodes];
    let (mut leaves, mut used, mut depth) =
        (vec![0f64; nodes], vec![0.0; nodes], vec![0f64; nodes]);
    let shelf = 1.3 * (nodes as f64).sqrt();
    let (mut left, mut top, mut height) = (0.0, 0.0, 0f64);
    for (root, branches) in trees {
        let side = (branches.len() as f64 + 1.0).sqrt();
        if left + side > shelf {
            (left, top, height) = (0.0, top + height, 0.0);
        }
        let centre = [left + side / 2.0, top + side / 2.0];
        (left, height) = (left + side, height.max(side));
        points[root] = centre;
        branches.iter().for_each(|&(from, to)| depth[to] = depth[from] + 1.0);
        for &(from, to) in branches.iter().rev() {
            leaves[to] = leaves[to].max(1.0);
            leaves[from] += leaves[to];
        }
        // A circle's radius grows with the nodes inside it, so that the density is even.
        let mut inside = 0;
        for circle in branches.chunk_by(|a, b| depth[a.1] == depth[b.1]) {
            let outer = inside + circle.len();
            for (index, &(from, to)) in circle.iter().enumerate() {
                let spread = if circle.len() > 60 { (index as f64 * 0.618).fract() } else { 1.0 };
                let share = (inside as f64 + spread * circle.len() as f64) / branches.len() as f64;
                let radius = 0.46 * side * share.sqrt();
                used[to] = used[from];
                used[from] += leaves[to];
                let (sin, cos) = (TAU * (used[to] + leaves[to] / 2.0) / leaves[root]).sin_cos();
                points[to] = [centre[0] + radius * cos, centre[1] + radius * sin];
            }
            inside = outer;
        }
    }
    points
}

#[cfg(test)]
mod tests {
    use crate::{LoadOptions, Network};

    #[test]
    fn no_host_is_drawn_on_top_of_another() {
        for nodes in [12, 30, 60, 200, 500] {
            let name = [format!("enterprise:nodes={nodes}")];
            let points =
                Network::load_pool(&name, &LoadOptions::default()).unwrap()[0].even_layout();
            // This is how wide the report's map draws a host.
            let width = 0.25 / f64::from(nodes).sqrt();
            for (index, a) in points.iter().enumerate() {
                let apart = points[..index].iter().map(|b| (a[0] - b[0]).hypot(a[1] - b[1]));
                let nearest = apart.fold(f64::MAX, f64::min);
                assert!(nearest > width, "node {index} of {nodes} is {nearest} from another");
            }
        }
    }
}
