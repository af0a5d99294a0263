//! Game modes.
