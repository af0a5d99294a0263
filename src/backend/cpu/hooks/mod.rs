//! A user's hooks: what they see, how they are run, and how what they say is applied.

mod calls;
mod facts;
mod machine;
mod questions;
mod run;
mod sweep;
mod visit;

pub use facts::Facts;
pub use questions::MILLIONTHS;
