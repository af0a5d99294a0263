//! The twin of `shaders/store/history.wgsl`.

use super::Game;

pub const FRESH: u32 = 15;

#[derive(Clone, Copy)]
pub struct History {
    pub seen: u32,
    pub attacked: u32,
    pub cleaned: u32,
}

impl Game<'_> {
    fn write_history(&mut self, node: u32, step: u32, history: History) {
        self.history[node as usize] =
            step << 12 | history.seen << 8 | history.attacked << 4 | history.cleaned;
    }

    pub fn forget_history(&mut self) {
        self.history.fill(0);
    }

    pub fn remember_cleaning(&mut self, node: u32) {
        if self.layout.is_ranked {
            let history = History { seen: 0, attacked: 0, cleaned: FRESH };
            self.write_history(node, self.env.t + 1, history);
        }
    }

    pub fn was_just_cleaned(&self, node: u32) -> bool {
        self.layout.is_ranked
            && self.history[node as usize] & (!0xfff | FRESH) == self.env.t << 12 | FRESH
    }

    pub fn steps_seen(&self, node: u32) -> u32 {
        if !self.layout.is_ranked {
            return 0;
        }
        let stored = self.history[node as usize];
        let passed = (self.env.t << 12).wrapping_sub(stored & !0xfff) >> 12;
        Some(FRESH - (stored >> 8 & FRESH) + passed).filter(|&steps| steps < FRESH).unwrap_or(0)
    }

    pub fn updated_history(&mut self, node: u32, is_seen: bool, is_attacked: bool) -> History {
        let stored = self.history[node as usize];
        let then = [8, 4, 0].map(|shift| stored >> shift & FRESH);
        let passed = (self.env.t << 12).wrapping_sub(stored & !0xfff) >> 12;
        let [seen, attacked, cleaned] = then.map(|freshness| freshness.saturating_sub(passed));
        let history = History {
            seen: u32::from(is_seen) * if then[0] == 0 { FRESH } else { seen.max(1) },
            attacked: if is_attacked { FRESH } else { attacked },
            cleaned,
        };
        if is_attacked || is_seen != (then[0] != 0) {
            self.write_history(node, self.env.t, history);
        }
        history
    }
}
