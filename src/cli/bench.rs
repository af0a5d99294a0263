//! `netsiege bench`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::device_args::DeviceArgs;
use super::game_args::{GameArgs, largest};
use super::given::{Given, repeatable};
use super::output;
use crate::host::output::{check, check_ending};
use crate::measure::point::{Limit, Output};
use crate::measure::report::HEADINGS;
use crate::measure::sweep::{self, Case, Point, Sweep};
use crate::{Agent, Batch, Error, GameMode, GameSpec, Network, Policy, Result, Source};

/// Sweep network sizes, batch sizes, topologies, game modes and output paths, and find the bottlenecks
#[derive(clap::Args)]
#[command(mut_arg("game_mode", |mode| repeatable(mode, "Repeatable")))]
#[command(mut_arg("network", |network| network.visible_alias("topology").help(
    "A generator without its nodes=, or any network, which keeps its own size. Repeatable \
     [default: watts-strogatz]"
)))]
pub struct Args {
    #[command(flatten)]
    given: Given,
    /// The sizes of generated networks
    #[arg(long, value_delimiter = ',', default_value = "18,100,1000,9000,100000,1000000")]
    nodes: Vec<usize>,
    /// The batch sizes [default: three that suit each network and the device]
    #[arg(long, value_delimiter = ',')]
    envs: Vec<usize>,
    /// A built-in policy, or a policy file with an optional :greedy
    #[arg(long, default_value = "random")]
    policy: Agent,
    /// Where the observations go
    #[arg(long, value_enum, value_delimiter = ',', default_value = "device,host")]
    output: Vec<Output>,
    /// The steps of each of a point's three runs
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    steps: u64,
    /// A run stops early after this long
    #[arg(long, default_value_t = 0.1)]
    seconds: f64,
    /// Write an .html report with plots, or the .json. Repeatable
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Show the changes since an earlier sweep's JSON
    #[arg(long, value_name = "FILE.json")]
    compare: Option<PathBuf>,
    /// Add the results of `python -m netsiege.collectives` to the report
    #[arg(long, value_name = "FILE.json")]
    collectives: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    game: GameArgs,
}

enum Graphs {
    /// A generator's specification, and the nodes that it asks for.
    Sized(String, usize),
    Loaded(Vec<Network>),
}

/// Each game mode to play, by its name.
fn game_modes(args: &Args, game: &GameSpec) -> Result<Vec<(String, GameMode)>> {
    let typed: Vec<Source<GameMode>> = args.given.all("game_mode");
    let sources = if typed.is_empty() {
        vec![game.game_mode.clone()]
    } else {
        typed.into_iter().map(Some).collect()
    };
    let named = |game_mode| {
        let mode = GameSpec { game_mode, ..game.clone() }.loaded_game_mode()?;
        Ok((mode.label().to_owned(), mode))
    };
    sources.into_iter().map(named).collect()
}

impl Args {
    /// Each network to play, with the topology that it belongs to. Files are read at once, so that
    /// a bad one doesn't end the sweep half-way.
    fn networks(&self, game: &GameSpec) -> Result<Vec<(String, Graphs)>> {
        let (mut all, usual) = (Vec::new(), [Source::Named("watts-strogatz".to_owned())]);
        for source in if game.network.is_empty() { &usual } else { &game.network[..] } {
            match source {
                Source::Named(topology) if crate::network::takes_a_size(topology)? => {
                    let joint = if topology.contains(':') { ',' } else { ':' };
                    all.extend(self.nodes.iter().map(|&nodes| {
                        let spec = format!("{topology}{joint}nodes={nodes}");
                        (topology.clone(), Graphs::Sized(spec, nodes))
                    }));
                }
                _ => {
                    let own = GameSpec { network: vec![source.clone()], ..game.clone() };
                    let networks = own.settled(usize::MAX, None)?.networks().to_vec();
                    let name = match source {
                        Source::Named(name) => name.clone(),
                        _ => networks[0].label().to_owned(),
                    };
                    all.push((name, Graphs::Loaded(networks)));
                }
            }
        }
        Ok(all)
    }

    fn check_outputs(&self, game: &GameSpec) -> Result<()> {
        let mut read = self.game.files(game, std::slice::from_ref(&self.policy));
        for mode in self.given.all("game_mode") {
            read.extend(GameSpec { game_mode: Some(mode), ..GameSpec::default() }.files());
        }
        read.extend(self.compare.iter().chain(&self.collectives).cloned());
        self.out.iter().try_for_each(|path| {
            check(path, &read).and_then(|()| check_ending(path, &["html", "htm", "json"]))
        })
    }

    fn batch_sizes(&self, nodes: usize, on_gpu: bool) -> Vec<usize> {
        let totals: [usize; 3] =
            if on_gpu { [1 << 23, 1 << 25, 1 << 27] } else { [1 << 16, 1 << 18, 1 << 20] };
        let mut sizes =
            totals.map(|total| (total / nodes.max(64)).next_power_of_two().max(2)).to_vec();
        sizes.dedup();
        if self.envs.is_empty() { sizes } else { self.envs.clone() }
    }
}

pub fn run(mut args: Args) -> Result<()> {
    args.game.choose_pretrained(std::slice::from_mut(&mut args.policy))?;
    // A sweep chooses its own networks, so it takes no game from a policy file.
    let game = args.game.played_by(&[])?.without_task()?;
    args.check_outputs(&game)?;
    let time = Duration::try_from_secs_f64(args.seconds)
        .map_err(|cause| Error::input("--seconds", cause))?;
    let modes = game_modes(&args, &game)?;
    let earlier = args.compare.as_deref().map(Sweep::read).transpose()?;
    let mut sweep = Sweep::new();
    sweep.collectives = args
        .collectives
        .as_deref()
        .map(|path| sweep::read(path, "netsiege-collectives"))
        .transpose()?;
    let devices = args.device.devices()?;
    let adapters = devices
        .iter()
        .map(|&device| crate::backend::gpu::device::find(device, args.device.api()))
        .collect::<Result<Vec<_>>>()?;
    let on_gpu = adapters.iter().flatten().any(|adapter| !adapter.is_software());
    let builder = Batch::builder()
        .game(GameSpec { overrides: None, rules: None, ..game.clone() })
        .devices(devices)
        .api(args.device.api())
        .stall_limits(args.device.stall_limits()?)
        .agent(&args.policy);
    let builder =
        args.game.typed().observation.into_iter().fold(builder, crate::Builder::observation);
    let specs = args.networks(&game)?;
    let mut progress = output::Progress::new(specs.len() as u64, "networks");
    for (done, (topology, graphs)) in (1..).zip(specs) {
        let (nodes, networks) = match graphs {
            Graphs::Sized(spec, nodes) => (nodes, Network::load_pool(&[spec], &game.read)),
            Graphs::Loaded(networks) => (largest(&networks).0, Ok(networks)),
        };
        for (name, mode) in &modes {
            let case = |&output: &Output| Case {
                topology: topology.clone(),
                game_mode: name.clone(),
                nodes,
                output,
            };
            let (cases, limit): (Vec<_>, _) =
                (args.output.iter().map(case).collect(), Limit { steps: args.steps, time });
            for envs in args.batch_sizes(nodes, on_gpu) {
                sweep.measure(
                    builder.clone().game_mode(mode.clone()),
                    &networks,
                    envs,
                    &cases,
                    &args.policy,
                    limit,
                )?;
            }
        }
        progress.set(done);
    }
    drop(progress);
    let errors: Option<Vec<_>> = sweep.points.iter().map(|point| point.error.as_ref()).collect();
    let may_not_fit = matches!(args.policy, Agent::Neural(_) | Agent::BuiltIn(Policy::Dcbo(_)))
        || ["red", "defenders", "reward", "entry", "high_value"]
            .iter()
            .any(|key| args.given.has(key));
    if let (true, Some([first, ..])) = (may_not_fit, errors.as_deref()) {
        return Err(Error::input("the players", format!("no point could be played: {first}")));
    }
    if let Some(earlier) = &earlier {
        sweep.compare(earlier);
    }
    // The sweep goes to every file and to standard output, whichever of them fails.
    let saved: Vec<_> = args.out.iter().map(|path| save(&sweep, path)).collect();
    let printed = match args.json {
        true => output::json(&sweep),
        false => output::text(sweep.headline())
            .and_then(|()| output::table(&HEADINGS, sweep.points.iter().map(Point::cells))),
    };
    sweep.summary().iter().for_each(output::notice);
    saved.into_iter().chain([printed]).collect()
}

fn save(sweep: &Sweep, path: &Path) -> Result<()> {
    match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("json") => {
            crate::host::output::replace(path, |out| Ok(serde_json::to_writer_pretty(out, sweep)?))
        }
        _ => sweep.save_report(path),
    }
}
