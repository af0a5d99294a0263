//! The options that say where a game is played.

use super::output;
use crate::{Api, Batch, Builder, Device, Result, StallLimits};

#[derive(clap::Args, Clone, Debug)]
pub struct ApiArg {
    /// How a GPU is driven: cuda, wgpu, or auto for CUDA where it can be used [env: NETSIEGE_API]
    #[arg(long, default_value = "auto")]
    pub api: Api,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "The device")]
pub struct DeviceArgs {
    /// auto, gpu, software, cpu, cuda:N or an adapter's index; several with commas; or all
    #[arg(long, default_value = "auto")]
    device: String,
    #[command(flatten)]
    api: ApiArg,
    /// Report a rank or device that holds up a step this long [default: 60] [env: NETSIEGE_STALL_WARN]
    #[arg(long, value_name = "SECONDS")]
    stall_warn: Option<String>,
    /// Stop when one holds up a step this long [default: never] [env: NETSIEGE_STALL_SHUTDOWN]
    #[arg(long, value_name = "SECONDS")]
    stall_shutdown: Option<String>,
    /// Never check for stalls [env: NETSIEGE_NO_STALL_CHECK]
    #[arg(long)]
    no_stall_check: bool,
}

impl DeviceArgs {
    pub fn api(&self) -> Api {
        self.api.api
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        Device::parse_list_for(&self.device, self.api())
    }

    pub fn stall_limits(&self) -> Result<StallLimits> {
        StallLimits::with_options(
            self.stall_warn.as_deref(),
            self.stall_shutdown.as_deref(),
            self.no_stall_check,
        )
    }

    /// Builds a batch, prints its warnings, and says so if `auto` found no GPU.
    pub fn build(&self, builder: Builder) -> Result<Batch> {
        self.build_with(builder, self.stall_limits()?)
    }

    pub fn build_with(&self, builder: Builder, limits: StallLimits) -> Result<Batch> {
        let batch = self.build_quietly(builder, limits)?;
        output::warnings(&batch.plan().warnings);
        if self.devices()? == [Device::Auto] && batch.api().is_none() {
            output::notice(
                "No hardware GPU was found, so this runs on the CPU twin. --device gpu says what is missing.",
            );
        }
        Ok(batch)
    }

    pub fn build_quietly(&self, builder: Builder, limits: StallLimits) -> Result<Batch> {
        builder.devices(self.devices()?).api(self.api()).stall_limits(limits).build()
    }
}
