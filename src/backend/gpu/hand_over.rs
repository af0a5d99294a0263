//! Passes the GPU to CUDA and back as a learner's turn does, so that `bench` can time that.

use super::Gpu;
use super::cuda::Imported;
use super::sharing::{Exported, not_exportable};
use crate::Result;

/// A learner that does nothing but write a few actions.
pub(super) struct IdleLearner {
    cuda: Imported,
    exported: Exported,
    /// What the semaphore will have reached once every turn so far is over.
    value: u64,
}

impl Gpu {
    /// CUDA takes a turn after all that has been submitted, and the next submission waits for it.
    /// The first action is overwritten.
    pub(crate) fn hand_over(&mut self) -> Result<()> {
        let memory = self.export.as_ref().ok_or_else(not_exportable)?.memory.clone();
        let learner = match self.learner.take() {
            Some(learner) => learner,
            None => {
                let mut exported = self.export(0..1)?;
                IdleLearner { cuda: Imported::new(&mut exported)?, exported, value: 0 }
            }
        };
        let IdleLearner { cuda, exported, value } = self.learner.insert(learner);
        memory.fence_next(&self.context.queue, *value + 1, false);
        self.context.submit(|_| ())?;
        *value += 1;
        cuda.take_turn(exported, *value)?;
        *value += 1;
        memory.fence_next(&self.context.queue, *value, true);
        Ok(())
    }
}
