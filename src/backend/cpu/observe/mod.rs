//! The layouts of observation.

mod bits;
mod common;
mod features;
mod focus;
mod nodes;
mod own_features;
mod packed;
mod ranked;
mod ranked_features;
mod ranked_list;
mod red;
mod red_features;
mod red_focus;
mod row;
mod summary;
mod yt;
