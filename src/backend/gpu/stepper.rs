//! Compiles a game's kernel, and submits its steps.

use super::device::{Buffer, Command, Context, Program};
use super::neural::Player;
use super::store::{BINDINGS, Store};
use crate::Result;
use crate::kernel::{Part, Plan, Variant};
use crate::neural::NeuralPolicy;
use crate::scenario::launch::{Launch, job};

/// The turns in one submission, so that the device starts while the rest are being encoded. A
/// rollout of 32 steps has one more for its last values, which then needs no submission of its own.
const TURNS_A_SUBMISSION: usize = 33;
/// A submission ends once it has played this many nodes, since desktop drivers kill long ones.
const NODES_A_SUBMISSION: usize = 1 << 29;
/// A submission ends after this many multiplications, since desktop drivers kill long ones.
const PRODUCTS_A_SUBMISSION: usize = 1 << 35;

#[derive(Clone)]
pub(crate) struct Compiled<C: Context> {
    /// One for each part of a step.
    pub kernels: Vec<C::Kernel>,
    /// Whether it has the built-in defenders.
    pub defenders: bool,
    /// A hash of its source.
    pub identity: u128,
}

impl<C: Context> Compiled<C> {
    /// `defenders` asks for a kernel that has the built-in defenders, which takes longer to compile.
    pub fn new(store: &Store<C>, defenders: bool) -> Result<Self> {
        let Store { scenario, variant, context, .. } = store;
        let (variant, driver) = (*variant, context.about().driver);
        let source = |&part| {
            let defenders = defenders && part != Part::Observing;
            Plan { variant, part, driver, defenders }.source(scenario)
        };
        let sources: Vec<_> = Part::all_of(scenario, variant).iter().map(source).collect();
        let compile = |source: &String| {
            let variant = Some(variant);
            context.compile(&Program { source, overrides: &[], groups: &[&BINDINGS], variant })
        };
        let kernels = sources.iter().map(compile).collect::<Result<_>>()?;
        crate::host::log::done("compile the kernel");
        let identity = xxhash_rust::xxh3::xxh3_128(sources.concat().as_bytes());
        Ok(Self { kernels, defenders, identity })
    }
}

/// Tries a kernel that has just been compiled, and refuses it if it plays wrong games.
pub(crate) type Trial<C> = fn(&Store<C>, &Compiled<C>) -> Result<()>;

/// A launch whose kernel is compiled.
pub(super) struct Prepared<C: Context> {
    pub kernels: Vec<C::Kernel>,
    pub launch: Launch,
}

/// The dispatches of a variant's kernels on so many environments.
pub(super) fn dispatches<C: Context>(
    kernels: &[C::Kernel],
    variant: Variant,
    bindings: &C::Bindings,
    envs: usize,
) -> impl Iterator<Item = Command<C>> {
    let groups = [envs.div_ceil(variant.envs_a_group()) as u32, 1];
    kernels
        .iter()
        .map(move |kernel| Command::Dispatch(kernel.clone(), bindings.clone(), None, groups))
}

pub(super) struct Stepper<C: Context> {
    /// The global index of the first environment.
    first: u32,
    /// It is compiled when first needed.
    pub compiled: Option<Compiled<C>>,
    expected_policy: u32,
    trial: Option<Trial<C>>,
    /// What the segments' uniform buffers hold.
    last_launch: Option<Launch>,
    /// The policy that chooses for the other side before every step.
    pub opponent: Option<(Player<C>, NeuralPolicy)>,
    pub store: Store<C>,
}

impl<C: Context> Stepper<C> {
    pub fn new(store: Store<C>, first: u32, expected_policy: u32, trial: Option<Trial<C>>) -> Self {
        Self {
            first,
            compiled: None,
            expected_policy,
            trial,
            last_launch: None,
            opponent: None,
            store,
        }
    }

    /// Compiles the launch's kernel, unless the one that is there will do.
    pub fn compile_for(&mut self, launch: Launch) -> Result<Prepared<C>> {
        let layout = &self.store.scenario.layout;
        let defenders = launch.needs_defenders(layout);
        if let Some(compiled) = self.compiled.as_ref().filter(|one| one.defenders || !defenders) {
            return Ok(Prepared { kernels: compiled.kernels.clone(), launch });
        }
        let expected = Launch { policy: launch.policy.max(self.expected_policy), ..launch };
        let compiled = Compiled::new(&self.store, expected.needs_defenders(layout))?;
        self.trial.map_or(Ok(()), |trial| trial(&self.store, &compiled))?;
        Ok(Prepared { kernels: self.compiled.insert(compiled).kernels.clone(), launch })
    }

    /// Writes a launch for a run of the batch's environments.
    pub fn write_launch(
        &self,
        to: &Buffer<C>,
        launch: Launch,
        envs: std::ops::Range<usize>,
    ) -> Result<()> {
        let launch = Launch {
            first: self.first + envs.start as u32,
            envs: envs.len() as u32,
            one: 1,
            numbers: self.store.scenario.rules.numbers,
            ..launch
        };
        self.store.context.write(to, bytemuck::bytes_of(&launch))
    }

    /// Compiles the kernel and tells the segments what to do, where that has changed.
    pub fn prepare(&mut self, launch: Launch) -> Result<Prepared<C>> {
        let prepared = self.compile_for(launch)?;
        if self.last_launch.replace(launch) != Some(launch) {
            for segment in &self.store.segments {
                self.write_launch(&segment.launch, launch, segment.envs.clone())?;
            }
        }
        Ok(prepared)
    }

    pub fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()> {
        let earlier = self.opponent.as_mut();
        if let Some((player, held)) = earlier.filter(|(each, _)| each.design == *policy.design()) {
            *held = policy.clone();
            return player.load(&self.store.context, policy);
        }
        let mut player = Player::new(&self.store, policy)?;
        player.load(&self.store.context, policy)?;
        self.opponent = Some((player, policy.clone()));
        Ok(())
    }

    /// Adds one segment's part of a launch, after the opponent's choice if it is a step. The step and
    /// the opponent each have the segment's own buffers, unless bindings are given for them.
    pub fn add_step(
        &self,
        commands: &mut Vec<Command<C>>,
        prepared: &Prepared<C>,
        segment: usize,
        [for_step, for_opponent]: [Option<&C::Bindings>; 2],
    ) {
        if let Some((player, policy)) =
            self.opponent.as_ref().filter(|_| prepared.launch.job == job::STEP)
        {
            player.add_choice(commands, segment, for_opponent, policy.is_greedy);
        }
        let own = &self.store.segments[segment];
        let bindings = for_step.unwrap_or(&own.bindings);
        commands.extend(dispatches(
            &prepared.kernels,
            self.store.variant,
            bindings,
            own.envs.len(),
        ));
    }

    /// Submits so many steps, as many *turns* at a time as is safe. A turn is one segment's part of one
    /// step, and `add` is given the number of each. `policy` is any that plays besides the opponent.
    pub fn submit(
        &self,
        launch: Launch,
        policy: Option<&NeuralPolicy>,
        steps: usize,
        add: impl Fn(&mut Vec<Command<C>>, usize, usize),
    ) -> Result<()> {
        let Store { scenario, segments, context, .. } = &self.store;
        let (envs, turns) = (segments[0].envs.len(), steps * segments.len());
        let nodes = (launch.more_steps as usize + 1) * envs * scenario.layout.width as usize;
        let policies = policy.into_iter().chain(self.opponent.as_ref().map(|(_, own)| own));
        let of =
            |policy: &NeuralPolicy| scenario.views(policy.side()) * policy.model.stages.products();
        let products = envs * policies.map(of).sum::<usize>();
        let most = (NODES_A_SUBMISSION / nodes).min(PRODUCTS_A_SUBMISSION / products.max(1));
        let at_once = most.clamp(1, TURNS_A_SUBMISSION);
        context.submit((0..turns).step_by(at_once).map(|done| {
            let mut commands = Vec::new();
            for turn in done..turns.min(done + at_once) {
                add(&mut commands, turn / segments.len(), turn % segments.len());
            }
            commands
        }))
    }

    /// Submits a launch `times` times, on the batch's own buffers.
    pub fn launch(&mut self, launch: Launch, times: u32) -> Result<()> {
        let prepared = self.prepare(launch)?;
        self.submit(launch, None, times as usize, |commands, _, segment| {
            self.add_step(commands, &prepared, segment, [None; 2])
        })
    }

    /// The seconds that the device spends on each of `times` launches.
    pub fn time(&mut self, launch: Launch, times: u32) -> Result<f64> {
        let (prepared, mut commands) = (self.prepare(launch)?, Vec::new());
        for segment in (0..times).flat_map(|_| 0..self.store.segments.len()) {
            self.add_step(&mut commands, &prepared, segment, [None; 2]);
        }
        Ok(self.store.context.time(commands)? / f64::from(times))
    }
}
