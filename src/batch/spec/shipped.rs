//! The trained policies that are part of the program: each task's defender, and a duel's reds.
//! Each file says how it was made.

use super::Task;
use crate::Result;
use crate::neural::{NeuralPolicy, split_greedy};

macro_rules! files {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("tasks/", $name, ".safetensors")))),*]
    };
}

const FILES: &[(&str, &[u8])] = files!(
    "outbreak-100-v1",
    "outbreak-1k-v1",
    "outbreak-9k-v1",
    "intrusion-1k-v1",
    "duel-100-v1",
    "duel-100-v1-red-0",
    "duel-100-v1-red-1",
    "duel-100-v1-red-2"
);

/// With a task's name after it, this names that task's defender in any game.
pub(super) const PRETRAINED_OF: &str = "pretrained:";

/// Whether a player's name, with its optional `:greedy`, asks for one of them and not for a file.
pub(crate) fn is_shipped(name: &str) -> bool {
    let (name, _) = split_greedy(name);
    let is_its_red = |task: &Task| task.reds.iter().any(|red| red == name);
    name.starts_with(PRETRAINED_OF) || Task::all().iter().any(is_its_red)
}

/// The policy of such a name.
pub(crate) fn shipped(name: &str) -> Result<NeuralPolicy> {
    let (name, greedy) = split_greedy(name);
    let task = name.strip_prefix(PRETRAINED_OF).map(Task::named).transpose()?;
    let policy = from_file(task.map_or(name, Task::defender), name)?;
    Ok(if greedy { policy.greedy(true) } else { policy })
}

/// The policy in one of the files, under another name.
pub(super) fn from_file(file: &str, name: &str) -> Result<NeuralPolicy> {
    let found = FILES.iter().find(|(own, _)| *own == file);
    NeuralPolicy::from_file(name, found.expect("the tests play every defender and red").1)
}
