//! What `netsiege check` says of devices: which would play, and how one does against the CPU twin.

use serde::Serialize;

use super::output;
use crate::backend::gpu::device::{self, Context, Watch, opened};
use crate::backend::gpu::{Compiled, Gpu, Tuning};
use crate::backend::trial;
use crate::{Api, Builder, Device, Error, Result};

/// Where a batch would run.
#[derive(Serialize)]
pub struct Choice {
    device: String,
    api: Option<Api>,
    reason: String,
}

impl Choice {
    pub fn of(device: Device, api: Api) -> Result<Self> {
        Ok(match device::find(device, api)? {
            Some(adapter) => {
                let about = adapter.about();
                Self { device: about.name, api: Some(about.api), reason: adapter.reason(api)? }
            }
            None => {
                let reason = match device {
                    Device::Cpu => "you chose it",
                    _ => "no hardware GPU was found; --device gpu says what is missing",
                };
                Self { device: "the CPU twin".into(), api: None, reason: reason.into() }
            }
        })
    }

    pub fn field(&self) -> (&'static str, String) {
        let through = self.api.map(|api| format!(", through {api}")).unwrap_or_default();
        ("runs on", format!("{}{through}, as {}", self.device, self.reason))
    }
}

/// What a bug report needs.
#[derive(Serialize)]
pub struct Trial {
    netsiege: &'static str,
    system: String,
    adapter: String,
    backend: String,
    driver: String,
    vendor_id: Option<u32>,
    device_id: Option<u32>,
    tested_driver: bool,
    kernel: &'static str,
    lanes: u32,
    agrees: bool,
    difference: Option<String>,
    #[serde(skip)]
    refusal: Option<Error>,
}

impl Trial {
    /// Plays the game with and without the built-in defenders, since each has a kernel of its own.
    pub fn play(builder: &Builder, on: Device, api: Api) -> Result<Self> {
        let adapter = device::find(if on == Device::Auto { Device::Gpu } else { on }, api)?;
        let adapter = adapter.ok_or_else(|| {
            Error::input("--device", "the CPU twin is what a device is tried against")
        })?;
        opened!(&adapter, Watch::new(adapter.about()), false, |context| Self::play_on(
            builder, context
        ))
    }

    fn play_on(builder: &Builder, context: impl Context) -> Result<Self> {
        let about = context.about().clone();
        let gpu = Gpu::new(context, builder.lower()?.scenario, (0, 1), Tuning::default(), None)?;
        let (store, mut difference) = (gpu.store(), None);
        for defenders in [false, true] {
            difference =
                difference.or(trial::try_afresh(store, &Compiled::new(store, defenders)?)?);
        }
        let system = sysinfo::System::long_os_version().unwrap_or_default();
        Ok(Self {
            netsiege: env!("CARGO_PKG_VERSION"),
            system: format!("{system}, {}", std::env::consts::ARCH),
            adapter: about.name,
            backend: about.backend,
            driver: about.version,
            vendor_id: about.ids.map(|[vendor, _]| vendor),
            device_id: about.ids.map(|[_, device]| device),
            tested_driver: about.is_tested,
            kernel: if store.variant.plain { "plain" } else { "tuned" },
            lanes: store.variant.team,
            agrees: difference.is_none(),
            refusal: difference.as_deref().map(|difference| trial::refusal(store, difference)),
            difference,
        })
    }

    pub fn print(&self) -> Result<()> {
        let tested = if self.tested_driver { "tested" } else { "not tested" };
        let agreement = format!("agrees with the CPU twin over {} steps", trial::STEPS);
        output::text("")?;
        output::fields([
            ("netsiege", format!("{} on {}", self.netsiege, self.system)),
            (
                "adapter",
                match self.vendor_id.zip(self.device_id) {
                    Some((vendor, device)) => {
                        format!("{} ({vendor:04x}:{device:04x})", self.adapter)
                    }
                    None => self.adapter.clone(),
                },
            ),
            ("driver", format!("{}, through {}; {tested} by us", self.driver, self.backend)),
            ("kernel", format!("{}, with teams of {}", self.kernel, self.lanes)),
            ("trial", self.difference.clone().unwrap_or(agreement)),
        ])
    }

    /// An error if the device differed.
    pub fn verdict(self) -> Result<()> {
        self.refusal.map_or(Ok(()), Err)
    }
}
