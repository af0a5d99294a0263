//! What a batch asks of the GPU and of its CPU twin alike.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::api::Api;
use super::columns::StepRows;
use crate::Result;
use crate::neural::NeuralPolicy;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::{Launch, Status};

/// Words in host memory that stay as they are for as long as anyone holds them.
pub(crate) type Block = Arc<dyn AsRef<[u32]> + Send + Sync>;

/// The buffers that have a row for each environment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rows {
    Records,
    Actions,
    Observations,
    Finals,
    Outcomes,
    Totals,
}

impl Rows {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn words(self, scenario: &Scenario) -> usize {
        let layout = &scenario.layout;
        match self {
            Self::Records => layout.record_words as usize,
            Self::Actions => layout.seats as usize,
            Self::Observations => layout.row_words(),
            Self::Finals => usize::from(layout.finals) * layout.row_words(),
            Self::Outcomes => layout.outcome_words(),
            Self::Totals => crate::scenario::record::TOTALS,
        }
    }

    /// The same, over all the fused steps of a dispatch.
    pub fn kept_words(self, scenario: &Scenario) -> usize {
        let each_step = matches!(self, Self::Observations | Self::Outcomes);
        self.words(scenario) * if each_step { scenario.layout.fused_steps as usize } else { 1 }
    }
}

/// Rows to be copied to a place in shared memory.
#[cfg(target_os = "linux")]
pub(crate) struct Delivery<'a> {
    pub rows: Rows,
    pub envs: Range<usize>,
    pub to: &'a crate::host::shared_memory::Memory,
    pub offset: usize,
}

pub(crate) trait Backend: Any + Send + Sync {
    fn name(&self) -> &str;

    /// How its GPU is driven, or the first of them. The CPU twin has none.
    fn api(&self) -> Option<Api> {
        None
    }

    /// Starts the kernel `times` times on every environment. It may return before they are done.
    fn launch(&mut self, launch: Launch, times: u32) -> Result<()>;

    /// Waits for all launches. The status counts from the last `clear_totals`; its flags are
    /// reported once. A user's hook that has run away is an error here, so that no caller can miss it.
    fn wait(&mut self) -> Result<Status>;

    /// Waits, and reads whole buffers, each of `Observations`, `Outcomes` or `Totals`.
    fn read_all(&mut self, buffers: &[Rows]) -> Result<(Vec<Block>, Status)>;

    /// Waits, and reads the rows of some runs of environments, one after another.
    fn read(&mut self, buffer: Rows, envs: &[Range<usize>]) -> Result<Vec<u32>>;

    /// Waits, and reads the `Observations` or `Outcomes` from `back` steps before the last fused one.
    fn read_earlier(&mut self, buffer: Rows, back: usize) -> Result<Block>;

    /// Writes the `Records` or `Actions` of the environments from `first` on.
    fn write(&mut self, buffer: Rows, first: usize, words: &[u32]) -> Result<()>;

    /// Clears the counts of actions, and red's traffic, too.
    fn clear_totals(&mut self) -> Result<()>;

    /// Waits, and counts the actions of each kind that launches have played while they counted.
    fn action_counts(&mut self) -> Result<Counts>;

    /// Waits, and reads the counters of red's traffic, which `scenario::trail` lays out.
    fn traffic(&mut self) -> Result<Vec<u32>>;

    /// Sets the running sums of the chances that a reset draws each graph.
    fn set_graph_shares(&mut self, shares: &[u32]) -> Result<()>;

    /// Changes to a scenario with the same buffers.
    fn replace_scenario(&mut self, scenario: Arc<Scenario>);

    /// Changes to a scenario whose records are longer. What they held is lost, unless this fails.
    fn lengthen_records(&mut self, scenario: Arc<Scenario>) -> Result<()>;

    /// From now on, this policy chooses for its side before every step, however that is started.
    /// Here and below, the policy must fit the game.
    fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()>;

    /// Writes the policy's actions where a step takes them from.
    fn choose(&mut self, policy: &NeuralPolicy) -> Result<()>;

    /// Chooses and launches, `steps` times. It may return before they are done.
    fn play(&mut self, policy: &NeuralPolicy, launch: Launch, steps: usize) -> Result<()>;

    /// The same, keeping every step for a learner.
    fn roll_out(
        &mut self,
        policy: &NeuralPolicy,
        launch: Launch,
        steps: usize,
    ) -> Result<Vec<StepRows>>;

    /// Plays from 1 to `most` steps, as many as can be read back at once, under a neural policy or
    /// else the launch's own. `take` is given each step's rows of outcomes, in pieces. Observations
    /// and outcomes must not be read afterwards. Returns the number of steps.
    fn play_and_read_outcomes(
        &mut self,
        policy: Option<&NeuralPolicy>,
        launch: Launch,
        _most: usize,
        take: &mut dyn FnMut(&[&[u32]]),
    ) -> Result<usize> {
        match policy {
            Some(policy) => self.play(policy, launch, 1),
            None => self.launch(launch, 1),
        }?;
        let (blocks, _) = self.read_all(&[Rows::Outcomes])?;
        take(&[(*blocks[0]).as_ref()]);
        Ok(1)
    }

    /// Starts to copy rows straight into shared memory, or returns false if it can't.
    #[cfg(target_os = "linux")]
    fn deliver(&mut self, _: &[Delivery]) -> Result<bool> {
        Ok(false)
    }

    /// The seconds that each of `times` launches takes, if it has a clock of its own to say.
    fn time(&mut self, _: Launch, _times: u32) -> Result<Option<f64>> {
        Ok(None)
    }

    /// The bytes a second that a kernel can write, if it is one GPU.
    fn write_bandwidth(&self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Its address on the PCI bus, if it is one GPU. A driver that doesn't say gives an empty one.
    fn pci_address(&self) -> Option<&str> {
        None
    }

    /// The processor's cores that lie nearest to the device, or none if any will do.
    fn nearest_cores(&self) -> Vec<usize> {
        self.pci_address().map(crate::host::topology::cores_near).unwrap_or_default()
    }
}
