//! One environment as it stands: the truth on the left, and what blue sees on the right.

use tiny_skia::Pixmap;

use super::network::node_radius;
use super::{Colour, Picture, Point, Shape};
use crate::replay::scene::{self, node_words, through, visible_flags};
use crate::scenario::rules::Shown;
use crate::{Batch, Network, Result};

const PANEL: f32 = 432.0;
const MARGIN: f32 = 24.0;
// The light colours of `page/replay.css`, which differ in lightness as well as hue.
const SAFE: Colour = [185, 199, 216, 255];
const UNSEEN: Colour = [230, 159, 0, 255];
const SEEN: Colour = [150, 20, 70, 255];
const PRIZE: Colour = [0, 100, 200, 255];
const DECOY: Colour = [0, 158, 115, 255];
const INK: Colour = [32, 36, 43, 255];
pub(crate) const COLOURS: [Colour; 6] = [SAFE, UNSEEN, SEEN, PRIZE, DECOY, INK];
/// Zones take turns at these, as pale discs under their nodes.
const ZONES: [Colour; 5] = [PRIZE, DECOY, UNSEEN, SEEN, INK];

/// What all pictures of one game share: the edges, and where the nodes stand.
pub(crate) struct Stage {
    backdrop: Pixmap,
    panels: [Panel; 2],
    radius: f32,
    first_slot: usize,
}

struct Panel {
    points: Vec<Point>,
    /// The flags that it shows.
    flags: u32,
    shows_links: bool,
}

fn blank() -> Picture {
    let [width, height] = Stage::SIZE;
    Picture { width, height, shapes: Vec::new() }
}

impl Stage {
    /// The width and the height, in pixels.
    pub const SIZE: [u32; 2] = [2 * (PANEL + 2.0 * MARGIN) as u32, (PANEL + 2.0 * MARGIN) as u32];

    pub fn new(network: &Network, shown: &Shown, first_slot: usize) -> Self {
        let mut edges = blank();
        let sides =
            [(MARGIN, !0, true), (PANEL + 3.0 * MARGIN, visible_flags(shown), shown.show_links)];
        let panels = sides.map(|(left, flags, shows_links)| {
            let mut panel = blank();
            let points = panel.draw_edges(network, [left, MARGIN], PANEL);
            edges.shapes.extend(panel.shapes.into_iter().filter(|_| shows_links));
            Panel { points, flags, shows_links }
        });
        Self { backdrop: edges.pixels(), panels, radius: node_radius(network, PANEL), first_slot }
    }

    /// Draws nodes from their words, and a bar along the bottom that is `progress` of the width.
    pub fn draw(&self, words: &[u32], decoy_edges: &[i32], progress: f32) -> Pixmap {
        let (mut picture, radius) = (blank(), self.radius);
        for Panel { points, flags, shows_links } in &self.panels {
            let decoys = (self.first_slot..).zip(decoy_edges.as_chunks().0);
            let decoys: Vec<(usize, Point)> = decoys
                .filter(|(_, [end, _])| *end >= 0 && *shows_links)
                .map(|(node, &[a, b])| {
                    let (a, b) = (points[a as usize], points[b as usize]);
                    (node, [(a[0] + b[0]) / 2.0, (a[1] + b[1]) / 2.0])
                })
                .collect();
            let ring = |&(_, centre): &(usize, Point)| {
                (Shape::Dot { centre, radius: radius + 4.0 }, DECOY)
            };
            if words.iter().any(|word| word >> scene::DEFENDER_SHIFT > 0) {
                picture.shapes.extend(points.iter().zip(words).map(|(&centre, word)| {
                    let zone = (word >> scene::DEFENDER_SHIFT) as usize;
                    let [red, green, blue, _] = ZONES[zone % ZONES.len()];
                    (Shape::Dot { centre, radius: 2.2 * radius }, [red, green, blue, 45])
                }));
            }
            picture.shapes.extend(decoys.iter().map(ring));
            let layers = [
                (scene::HIGH_VALUE | scene::TARGET, radius + 6.0, PRIZE),
                (scene::ALARM, 1.4 * radius, SEEN),
                (scene::ISOLATED, 1.4 * radius, INK),
                (scene::PRESENT, radius, SAFE),
                (scene::COMPROMISED, radius, UNSEEN),
                (scene::SEEN, radius, SEEN),
                (scene::ATTACKED, 0.45 * radius, INK),
            ];
            for (flag, radius, colour) in layers {
                let placed = points.iter().copied().enumerate().chain(decoys.iter().copied());
                let marked = placed.filter(|&(node, _)| through(*flags, words[node]) & flag != 0);
                picture
                    .shapes
                    .extend(marked.map(|(_, centre)| (Shape::Dot { centre, radius }, colour)));
            }
        }
        let [width, bottom] = Self::SIZE.map(|length| length as f32);
        let bar = Shape::Line { from: [0.0, bottom], to: [progress * width, bottom], width: 8.0 };
        picture.shapes.push((bar, INK));
        picture.paint(self.backdrop.clone())
    }
}

impl Batch {
    /// The height, the width and the RGB bytes of a picture of one environment.
    #[doc(hidden)]
    pub fn render(&mut self, env: usize) -> Result<(usize, usize, Vec<u8>)> {
        let state = self.state_of(&[env])?;
        let network = &self.network_in_play(env)?;
        let stage = Stage::new(network, &self.game.scenario.rules.shown, self.plan().nodes);
        let decoy_edges: Vec<_> = state.decoy_edges.iter().copied().collect();
        let pixels = stage.draw(&node_words(&state), &decoy_edges, 0.0);
        let rgb = pixels.data().chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
        Ok((pixels.height() as usize, pixels.width() as usize, rgb))
    }
}
