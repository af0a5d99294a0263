//! What chooses actions inside a step. Agents change no node; rules apply what they choose.

mod blue;
mod contain;
mod dcbo;
mod defenders;
mod outbreak;
mod proposals;
mod red;
mod scripted_red;
