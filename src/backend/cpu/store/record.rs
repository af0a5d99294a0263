//! The twin of `shaders/store/record.wgsl`. The CPU plays in the record itself, with no copy.

use std::cell::Cell;

use crate::scenario::Scenario;
use crate::scenario::launch::Launch;
use crate::scenario::layout::Layout;
use crate::scenario::record::plane::ALL;
use crate::scenario::record::{HEADER, Header, ZONE_SUM};
use crate::scenario::red_layout::RedLayout;
use crate::scenario::rules::{Numbers, Rules};
use crate::scenario::tables::Graph;

/// One environment, in play.
pub struct Game<'a> {
    pub scenario: &'a Scenario,
    pub rules: &'a Rules,
    pub numbers: Numbers,
    pub red: &'a RedLayout,
    pub layout: &'a Layout,
    pub tables: &'a [u32],
    pub graphs: &'a [Graph],
    pub graph: &'a Graph,
    pub launch: &'a Launch,
    pub env: &'a mut Header,
    pub slots: &'a mut [u32],
    pub scans: &'a mut [u32],
    /// Every defender's focus list, one after another.
    pub focus: &'a mut [u32],
    pub red_focus: &'a mut [u32],
    /// `MARKED`, `FRONTIER` and `VISITED` are not used, and `ALARM` may be empty.
    pub planes: [&'a mut [u32]; ALL],
    pub own: &'a mut [u16],
    pub bytes: &'a mut [u8],
    /// Empty unless the layout is `ranked`.
    pub history: &'a mut [u32],
    pub work: &'a mut [u32],
    pub zone_sums: &'a mut [[u32; ZONE_SUM]],
    /// What the user's own rules keep, and the bit of a hook of theirs that has run away, or 0.
    pub hooked: &'a mut [u32],
    pub faults: Cell<u32>,
    /// The turns that their loops have taken in this step.
    pub turns_taken: Cell<u64>,
    /// Red's trail and the fixes, in the games that have them.
    pub tail: &'a mut [u32],
    /// A plane for passing results.
    pub marked: &'a mut [u32],
    /// The running sums of the graphs' shares, if the caller gave any.
    pub shares: &'a [u32],
    pub actor: u32,
    /// The key of the action that `contain` chose last in this step.
    pub last_choice: u32,
}

impl<'a> Game<'a> {
    pub fn load(
        scenario: &'a Scenario,
        launch: &'a Launch,
        record: &'a mut [u32],
        marked: &'a mut [u32],
        shares: &'a [u32],
    ) -> Self {
        let layout = &scenario.layout;
        let (record, tail) = record.split_at_mut(layout.trail_at as usize);
        let (record, hooked) = record.split_at_mut(layout.hooks_at as usize);
        let (record, zone_sums) = record.split_at_mut(layout.zone_sums_at as usize);
        let (record, work) = record.split_at_mut(layout.work_at as usize);
        let (record, history) = record.split_at_mut(layout.history_at as usize);
        let (record, bytes) = record.split_at_mut(layout.bytes_at as usize);
        let (record, own) = record.split_at_mut(layout.own_at as usize);
        let (record, planes) =
            record[..layout.map_at as usize].split_at_mut(layout.planes_at as usize);
        let (record, lists) =
            record[..layout.singles_at as usize].split_at_mut(layout.focus_at as usize);
        let (focus, red_focus) = lists.split_at_mut((layout.views * layout.focus) as usize);
        let (record, scans) = record.split_at_mut(layout.scans_at as usize);
        let (header, slots) = record.split_at_mut(HEADER);
        let env: &mut Header = bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(header));
        let mut planes = planes.chunks_mut(layout.words as usize);
        Self {
            scenario,
            rules: &scenario.rules,
            numbers: scenario.numbers(env),
            red: &scenario.red,
            layout,
            tables: &scenario.tables.words,
            graphs: &scenario.tables.graphs,
            graph: &scenario.tables.graphs[env.graph as usize],
            launch,
            env,
            slots,
            scans,
            focus,
            red_focus,
            planes: std::array::from_fn(|_| planes.next().unwrap_or_default()),
            own: bytemuck::cast_slice_mut(own),
            bytes: bytemuck::cast_slice_mut(bytes),
            history,
            work,
            zone_sums: zone_sums.as_chunks_mut().0,
            hooked,
            faults: 0.into(),
            turns_taken: 0.into(),
            tail,
            marked,
            shares,
            actor: 0,
            last_choice: 0,
        }
    }

    pub fn table(&self, offset: u32, index: u32) -> u32 {
        self.tables[offset as usize + index as usize]
    }
}
