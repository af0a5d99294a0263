//! The policy `pretrained`: the best trained defender of the task in play.

use super::shipped::{PRETRAINED_OF, from_file};
use super::{GameSpec, Task};
use crate::batch::{Agent, Policy};
use crate::neural::{NeuralPolicy, Origin};
use crate::{Error, Result};

impl Task {
    /// Its best trained defender, which knows the game and the settings that it was trained with.
    pub fn pretrained(&self) -> Result<NeuralPolicy> {
        from_file(self.defender(), &format!("{PRETRAINED_OF}{}", self.name))
    }
}

impl Agent {
    /// The same agent, except that `pretrained` becomes the defender of the task that `game` comes
    /// from, even if that is played on other networks or with other settings.
    pub fn in_game(self, game: &GameSpec) -> Result<Self> {
        if !matches!(self, Self::BuiltIn(Policy::Pretrained { .. })) {
            return Ok(self);
        }
        // A settled game names no task, but its game mode has the task's name.
        self.in_task(match &game.task {
            Some(name) => Task::named(name)?,
            None => Task::named(game.loaded_game_mode()?.label()).map_err(|_| without_a_task())?,
        })
    }

    pub(crate) fn in_task(self, task: &Task) -> Result<Self> {
        let Self::BuiltIn(Policy::Pretrained { greedy }) = self else { return Ok(self) };
        // The game has been chosen, so the one in the file must not replace it.
        let policy = from_file(task.defender(), "pretrained")?;
        let policy = if greedy { policy.greedy(true) } else { policy };
        let origin = Origin { game: None, ..(**policy.origin()).clone() };
        Ok(policy.with_origin(origin).into())
    }
}

pub(in crate::batch) fn without_a_task() -> Error {
    let cause = "it is a task's own defender, but no task is named; name one, or write it as in \
                 pretrained:outbreak-1k-v1";
    Error::input("policy pretrained", cause)
}
