//! A replay as a GIF, for places that can't show a page.

use std::io::{self, Write};

use foldhash::HashMap;

use super::Replay;
use super::picture::{COLOURS, Stage};

/// A longer episode is shown at even intervals.
const MOST_FRAMES: usize = 200;
/// How long a frame stays, and how long the last one does, in hundredths of a second.
const DELAYS: [u16; 2] = [15, 200];
/// The palette fades each colour to white in this many steps, for smooth outlines.
const SHADES: u32 = 256 / COLOURS.len() as u32;

fn palette() -> Vec<[u8; 3]> {
    let shade = |value: u8, step: u32| (255 - (255 - u32::from(value)) * step / (SHADES - 1)) as u8;
    let shades = |&[red, green, blue, _]: &[u8; 4]| {
        (0..SHADES).map(move |step| [red, green, blue].map(|value| shade(value, step)))
    };
    COLOURS.iter().flat_map(shades).collect()
}

fn nearest(palette: &[[u8; 3]], pixel: [u8; 4]) -> u8 {
    let distance = |colour: &[u8; 3]| -> u32 {
        colour.iter().zip(pixel).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (0..=u8::MAX).zip(palette).min_by_key(|(_, colour)| distance(colour)).map_or(0, |(at, _)| at)
}

impl Replay {
    pub(super) fn write_animation(&self, out: &mut dyn Write) -> io::Result<()> {
        let stage = Stage::new(&self.network, &self.rules.shown, self.first_slot);
        let (palette, mut indices) = (palette(), HashMap::default());
        let [width, height] = Stage::SIZE.map(|length| length as u16);
        let mut encoder = gif::Encoder::new(out, width, height, palette.as_flattened())
            .map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        let (mut words, interval) = (
            vec![0; self.width * (1 + self.fields.len())],
            self.steps.div_ceil(MOST_FRAMES).max(1),
        );
        for (step, update) in self.updates.iter().enumerate() {
            update.changes.apply(&mut words);
            let is_last = step == self.steps;
            if step % interval != 0 && !is_last {
                continue;
            }
            let progress = step as f32 / self.steps.max(1) as f32;
            let pixels = stage.draw(&words[..self.width], &update.decoys, progress);
            let mut indexed = Vec::new();
            for run in pixels.data().as_chunks::<4>().0.chunk_by(|a, b| a == b) {
                let index = *indices.entry(run[0]).or_insert_with(|| nearest(&palette, run[0]));
                indexed.resize(indexed.len() + run.len(), index);
            }
            let mut frame = gif::Frame::from_indexed_pixels(width, height, indexed, None);
            frame.delay = DELAYS[usize::from(is_last)];
            encoder.write_frame(&frame).map_err(io::Error::other)?;
        }
        encoder.into_inner().map(drop).map_err(io::Error::other)
    }
}
