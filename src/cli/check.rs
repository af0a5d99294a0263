//! `netsiege check`.

use std::path::PathBuf;

use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use super::check_device::{Choice, Trial};
use super::game_args::{GameArgs, describe, largest};
use super::{output, reading};
use crate::host::input::counted;
use crate::{AutoReset, Batch, Device, Network, Result};

/// Say what was read, what a batch needs, and which of YT's quirks affect the game
#[derive(clap::Args)]
pub struct Args {
    /// The size of the batch whose memory is worked out
    #[arg(long, default_value_t = 4096)]
    envs: u32,
    /// Also play the game on this device, and compare each step with the CPU twin's: gpu,
    /// software or an adapter's index. With cpu, nothing is played
    #[arg(long)]
    device: Option<Device>,
    #[command(flatten)]
    api: super::device_args::ApiArg,
    /// Write the whole game as .yaml or .json, for --config
    #[arg(long, value_name = "FILE")]
    save_config: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    game: GameArgs,
}

pub fn run(args: Args) -> Result<()> {
    let spec = args.game.spec()?.settled(args.envs as usize, None)?;
    let (networks, game_mode, red) = (spec.networks(), spec.mode(), spec.red());
    let builder = Batch::builder().game(spec.clone());
    let plan = builder.plan()?;
    if let Some(path) = &args.save_config {
        crate::host::output::check(path, &spec.files())?;
        spec.save(path)?;
    }
    // The CPU twin is what a device is tried against.
    let tried = args.device.filter(|&device| device != Device::Cpu);
    let trial = tried.map(|device| Trial::play(&builder, device, args.api.api)).transpose()?;
    let choice = Choice::of(args.device.unwrap_or_default(), args.api.api)?;
    let with_finals = builder.autoreset(AutoReset::SameStep).plan()?.bytes_per_env;
    let (nodes, edges) = largest(networks);
    let components = networks.iter().map(Network::component_count).max().unwrap_or(0);
    let quirks = game_mode.quirks(game_mode.rules());
    let batch_bytes = plan.shared_bytes + plan.bytes_per_env * u64::from(args.envs);
    if args.json {
        let object = json!({
            "nodes": nodes,
            "edges": edges,
            "components": components,
            "networks": networks.len(),
            "directed": networks.iter().any(Network::is_directed),
            "decoy_slots": plan.slots,
            "rules": game_mode.rules(),
            "max_steps": plan.max_steps,
            "actions": plan.actions,
            "defenders": plan.views,
            "actions_per_step": plan.actions_per_step,
            "red": red.to_string(),
            "red_actions": plan.red_actions,
            "observation_shape": plan.observation_shape,
            "observation_bytes": plan.observation_bytes,
            "envs": args.envs,
            "bytes_per_env": plan.bytes_per_env,
            "batch_bytes": batch_bytes,
            "drawn_once": plan.drawn_once,
            "quirks": quirks,
            "warnings": plan.warnings,
            "runs_on": choice,
            "trial": trial,
        });
        output::json(&reading::with_json(object, &networks[0]))?;
        return trial.map_or(Ok(()), Trial::verdict);
    }
    output::fields([(
        "network",
        format!("{}, {}", describe(networks), counted(components, "component")),
    )])?;
    output::fields((networks.len() > 1).then(|| ("the first", describe(&networks[..1]))))?;
    output::fields(reading::fields(&networks[0]))?;
    output::fields([
        (
            "game mode",
            format!(
                "{}: {} rules, up to {} steps",
                game_mode.label(),
                game_mode.rules(),
                plan.max_steps
            ),
        ),
        (
            "actions",
            format!("{}, with {} decoy slots", HumanCount(plan.actions as u64), plan.slots),
        ),
        (
            "observation",
            format!(
                "{} {:?}, {}",
                spec.observation.or(spec.red_observation).unwrap_or_default(),
                plan.observation_shape,
                HumanBytes(plan.observation_bytes as u64)
            ),
        ),
        (
            "drawn once",
            match plan.drawn_once.join(", ") {
                none if none.is_empty() => "nothing".to_owned(),
                what => format!(
                    "{what}: from seed {}, and the same in every episode on a network",
                    plan.seed
                ),
            },
        ),
        (
            "memory",
            format!(
                "{} for {} environments: {} each ({} with final observations), and {} shared",
                HumanBytes(batch_bytes),
                HumanCount(args.envs.into()),
                HumanBytes(plan.bytes_per_env),
                HumanBytes(with_finals),
                HumanBytes(plan.shared_bytes)
            ),
        ),
    ])?;
    output::fields(spec.hooks().map(|rules| ("own rules", rules.summary())))?;
    let counts = [("defenders", plan.views), ("actions a step", plan.actions_per_step)];
    let several = counts.into_iter().filter(|&(_, count)| count > 1);
    output::fields(several.map(|(name, count)| (name, count.to_string())))?;
    output::fields(spec.red.is_some().then(|| match plan.red_actions {
        Some(actions) => ("red", format!("{red}, with {} actions", HumanCount(actions as u64))),
        None => ("red", red.to_string()),
    }))?;
    output::fields([choice.field()])?;
    for (heading, lines) in [
        ("YT's quirks that affect this game (--rules corrected has none):", quirks),
        ("Warnings:", plan.warnings),
    ] {
        if !lines.is_empty() {
            output::text(format_args!("\n{heading}\n  - {}", lines.join("\n  - ")))?;
        }
    }
    trial.map_or(Ok(()), |trial| trial.print().and(trial.verdict()))
}
