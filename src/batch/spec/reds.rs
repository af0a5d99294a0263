//! The trained reds that ship with a duel. Each file says how it was made.

use crate::NeuralPolicy;

macro_rules! files {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("tasks/", $name, ".safetensors")))),*]
    };
}

const FILES: &[(&str, &[u8])] = files!("duel-100-v1-red-0");

fn file_of(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(own, _)| *own == name).map(|&(_, bytes)| bytes)
}

/// Whether a player's name, with its optional `:greedy`, is one of theirs.
pub(crate) fn is_shipped_red(name: &str) -> bool {
    file_of(crate::neural::split_greedy(name).0).is_some()
}

pub(crate) fn shipped_red(name: &str) -> Option<NeuralPolicy> {
    Some(NeuralPolicy::from_file(name, file_of(name)?).expect("the tests play every red"))
}
