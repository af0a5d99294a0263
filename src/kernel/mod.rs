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

pub(crate) use variant::Driver;
pub use variant::Variant;

use crate::scenario::Scenario;

/// One game's step, as WGSL.
pub(crate) struct Kernel {
    pub source: String,
    pub variant: Variant,
    /// Whether it has the built-in defenders.
    pub defenders: bool,
}

impl Kernel {
    pub fn new(scenario: &Scenario, variant: Variant, driver: Driver, defenders: bool) -> Self {
        let config = config::write(scenario, variant, defenders, driver.is_software);
        let files = source::files(variant, scenario.layout.observation);
        let hooks = Some(hooks::write(scenario)).filter(|_| !scenario.rules.own.hooks().is_empty());
        let text = |file: &source::File| match &hooks {
            Some(hooks) if file.path == "hooks/none" => hooks,
            _ => file.text,
        };
        let source = files.iter().fold(config, |source, file| source + "\n" + text(file));
        Self { source, variant, defenders }
    }
}
