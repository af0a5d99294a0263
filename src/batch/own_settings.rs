//! What each environment has for itself, and keeps over resets: red's skill, and a starting state.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::Batch;
use crate::host::bits::set_of;
use crate::scenario::lower::units;
use crate::scenario::record::plane::{START_COMPROMISED, START_ISOLATED};
use crate::scenario::record::{header_mut, plane_range};
use crate::{Error, Result};

impl Batch {
    pub(super) fn allow_starting_states(&mut self) -> Result<()> {
        if !self.layout().starts {
            let scenario = Arc::new(self.game.scenario.with_starts()?);
            self.backend()?.replace_scenario(scenario.clone());
            self.game.scenario = scenario;
        }
        Ok(())
    }

    /// Gives red a skill from 0 to 1 in each environment, at once and for later episodes.
    pub fn set_red_skill(&mut self, skills: &[f64]) -> Result<()> {
        self.expect_one_each("skills", skills.len())?;
        if let Some(bad) = skills.iter().find(|skill| !(0.0..=1.0).contains(*skill)) {
            return Err(Error::input("red_skill", format!("{bad} is not from 0 to 1")));
        }
        self.edit_records(|env, record| header_mut(record).own_skill = units(skills[env]) + 1)
    }

    /// Sets the nodes that start compromised (and unseen) or isolated, from the next reset on.
    /// Each array is `[envs, nodes]`, or has one row for all environments.
    pub fn set_starting_state(
        &mut self,
        compromised: ArrayView2<bool>,
        isolated: ArrayView2<bool>,
    ) -> Result<()> {
        let layout = self.layout().clone();
        for (what, (rows, columns)) in
            [("compromised", compromised.dim()), ("isolated", isolated.dim())]
        {
            if ![1, self.envs].contains(&rows)
                || ![layout.nodes, layout.width].map(|count| count as usize).contains(&columns)
            {
                let cause = format!(
                    "its shape is [{rows}, {columns}], not [{}, {}]",
                    self.envs, layout.nodes
                );
                return Err(Error::input(what, cause));
            }
        }
        self.allow_starting_states()?;
        self.edit_records(|env, record| {
            for (plane, given) in
                [(START_COMPROMISED, compromised.view()), (START_ISOLATED, isolated.view())]
            {
                let nodes =
                    (0..layout.nodes).filter(|&node| given[[env % given.nrows(), node as usize]]);
                record[plane_range(&layout, plane)].copy_from_slice(&set_of(nodes, layout.words));
            }
        })
    }
}
