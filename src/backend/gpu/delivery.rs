//! Copies rows straight into memory that is shared with other processes.

use super::device::{Buffer, Command, Context};
use super::store::Store;
use crate::Result;
use crate::backend::Delivery;

impl<C: Context> Store<C> {
    /// Submits copies straight into shared memory. Returns false if the driver can't import it.
    pub(super) fn deliver(&self, deliveries: &[Delivery]) -> Result<bool> {
        let mut commands = Vec::new();
        for Delivery { rows, envs, to, offset } in deliveries {
            let imported =
                to.imported.get_or_init(|| Box::new(self.context.import(to.map().clone())));
            let Some(Some(target)) = imported.downcast_ref::<Option<Buffer<C>>>() else {
                return Ok(false);
            };
            let (row, mut at) = (4 * rows.words(&self.scenario) as u64, *offset as u64);
            for (segment, part) in self.parts(envs.clone()) {
                let part =
                    segment.buffer(*rows).part(row * part.start as u64, row * part.len() as u64);
                let place = target.part(at, part.bytes);
                at += part.bytes;
                commands.push(Command::Deliver(part, place));
            }
        }
        self.context.submit([commands]).map(|()| true)
    }
}
