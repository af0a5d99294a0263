//! All integration tests, as one binary because each binary links wgpu. One module a subject.

mod command_line;
pub mod common;
