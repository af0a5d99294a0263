//! Makes the kernel for one game: its constants, its WGSL, and that as SPIR-V or CUDA C++. Nothing
//! here needs a device.

mod config;
pub(crate) mod cuda;
mod fold;
mod hooks;
pub(crate) mod prune;
mod source;
#[cfg(target_os = "linux")]
pub(crate) mod spirv;
#[cfg(test)]
mod tests;
mod variant;

pub use variant::Variant;
pub(crate) use variant::{Driver, Part};

use crate::scenario::Scenario;

/// What decides a kernel's source, beside its game.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub variant: Variant,
    pub part: Part,
    pub driver: Driver,
    /// Whether it has the built-in defenders.
    pub defenders: bool,
}

impl Plan {
    #[cfg(test)]
    pub fn whole(variant: Variant, driver: Driver, defenders: bool) -> Self {
        Self { variant, part: Part::Whole, driver, defenders }
    }

    /// A game's step, or a part of it, as WGSL.
    pub fn source(self, scenario: &Scenario) -> String {
        let (config, variant) = (config::write(scenario, self), self.variant);
        let files = source::files(variant, scenario.layout.observation);
        let hooks = Some(hooks::write(scenario)).filter(|_| !scenario.rules.own.hooks().is_empty());
        let text = |file: &source::File| match &hooks {
            Some(hooks) if file.path == "hooks/none" => hooks,
            _ => file.text,
        };
        files.iter().fold(config, |source, file| source + "\n" + text(file))
    }
}
