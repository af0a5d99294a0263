//! The twin of `shaders/observe_packed.wgsl`.

use super::state::Game;
use crate::bits::members;
use crate::scenario::layout::plane::EDITED;

/// Each bit of the index as the low bit of a byte.
static SPREAD: [u64; 256] = {
    let mut table = [0; 256];
    let mut index = 1;
    while index < 256 {
        table[index] = table[index / 2] << 8 | index as u64 & 1;
        index += 1;
    }
    table
};

impl Game<'_> {
    pub fn observe_packed(&self, body: &mut [u8]) {
        let (flags, bytes) = body.split_at_mut(body.len() / 2);
        for (w, out) in (0..).zip(flags.chunks_mut(32)) {
            let mut eights = [0u64; 4];
            for (flag, plane) in self.flags(w).into_iter().enumerate() {
                // The first flags are dense; the others mostly hold no node of a word, or all.
                if plane == u32::MAX {
                    eights = eights.map(|eight| eight | SPREAD[255] << flag);
                } else if flag < 2 || plane != 0 {
                    for (eight, bits) in eights.iter_mut().zip(plane.to_le_bytes()) {
                        *eight |= SPREAD[usize::from(bits)] << flag;
                    }
                }
            }
            for (out, half) in out.as_chunks_mut::<16>().0.iter_mut().zip(eights.as_chunks::<2>().0)
            {
                *out = bytemuck::cast(*half);
            }
        }
        if !self.rules.shown.show_vulnerability {
            return bytes.fill(0);
        }
        let (own, padding) = bytes.split_at_mut(self.graph.nodes as usize);
        padding.fill(0);
        let all_edited = self.graph.redraw_vulnerabilities != 0;
        let shared = bytemuck::cast_slice(&self.tables[self.graph.bytes as usize..]);
        own.copy_from_slice(&(if all_edited { &*self.bytes } else { shared })[..own.len()]);
        let skipped = if all_edited { self.graph.nodes as usize / 32 } else { 0 };
        for node in
            members(&self.planes[EDITED][skipped..]).map(|node| 32 * skipped + node as usize)
        {
            bytes[node] = self.bytes[node];
        }
    }
}
