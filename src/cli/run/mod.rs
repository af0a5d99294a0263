//! `netsiege run`.

mod played;

use std::time::Instant;

use indicatif::HumanCount;
use serde_json::json;

use self::played::Played;
use super::device_args::DeviceArgs;
use super::game_args::{GameArgs, describe, in_the_engine, largest};
use super::given::{Given, repeatable};
use super::length::Length;
use super::output;
use crate::batch::{Actions, Until};
use crate::{Agent, AutoReset, Batch, Builder, Device, Policy, Red, Result, Source, Statistics};

/// Play a batch of games under built-in or trained policies, and summarise the episodes
///
/// With neither --steps nor --episodes, each environment plays one whole episode.
#[derive(clap::Args)]
#[command(mut_arg("red", |red| repeatable(red, "Repeat it for a cross-play table")))]
pub struct Args {
    #[command(flatten)]
    given: Given,
    /// The number of environments
    #[arg(long, default_value_t = 4096)]
    envs: usize,
    #[command(flatten)]
    length: Length,
    /// pretrained, contain, camp, idle, random, constant:N, valid, dcbo, or clean, guard or isolate with an optional :EPSILON; or a
    /// policy file, with an optional :greedy. Repeat it to compare policies on the same seeds
    #[arg(long, default_value = "random")]
    policy: Vec<Agent>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Play so many steps in each dispatch, keeping the observations of all
    #[arg(long, default_value_t = 1, value_name = "STEPS")]
    rollout: u32,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    game: GameArgs,
}

fn play(batch: &mut Batch, policy: &Agent, until: Until) -> Result<Played> {
    let is_plain = matches!(policy, Agent::BuiltIn(Policy::Random | Policy::Constant(_)));
    if !is_plain || matches!(batch.red(), Red::Agent(_)) {
        // Other policies are compiled on first use, which is no part of the timing.
        batch.step_agent(policy)?;
    }
    batch.reset_with_seed(batch.plan().seed)?;
    batch.clear_statistics()?;
    batch.wait()?;
    let start = Instant::now();
    play_with_progress(batch, policy, until)?;
    let seconds = start.elapsed().as_secs_f64();
    crate::host::log::done(format_args!("play under {policy}, for {seconds:.6} s"));
    let (ended, checksum) = (batch.statistics()?, format!("{:016x}", batch.checksum()?));
    let counts = batch.action_counts()?;
    crate::host::log::done("read back the statistics and the states");
    let (steps, means) = match until {
        Until::Steps(steps) => {
            (steps.saturating_mul(batch.envs() as u64), first_episodes(batch, policy)?)
        }
        Until::Episodes(_) => (ended.steps, ended),
    };
    let (policy, episodes) = (policy.to_string(), ended.episodes);
    Ok(Played { policy, red: None, steps, seconds, episodes, means, counts, checksum })
}

fn play_with_progress(batch: &mut Batch, policy: &Agent, until: Until) -> Result<()> {
    let mut progress = match until {
        Until::Steps(steps) => output::Progress::new(steps, "steps"),
        Until::Episodes(_) => output::Progress::new(batch.envs() as u64, "environments finished"),
    };
    batch.drive(&mut Actions::Chosen(policy), until, &mut |done| progress.set(done))
}

/// The statistics of each environment's first episode, or of none if one of those has not ended.
/// Any other choice among the episodes of a run of steps would favour the short ones.
fn first_episodes(batch: &mut Batch, policy: &Agent) -> Result<Statistics> {
    let all_ended = batch.has_ended_everywhere()?;
    batch.clear_statistics()?;
    if all_ended {
        // The device keeps only sums over all episodes, so the first ones are played again.
        batch.reset_with_seed(batch.plan().seed)?;
        play_with_progress(batch, policy, Until::Episodes(1))?;
    }
    batch.statistics()
}

/// The pairings that one batch can play: a red, and the blues that need the same observation.
struct Table {
    builder: Builder,
    /// Places among the options' values.
    red: usize,
    blues: Vec<usize>,
}

impl Args {
    fn reds(&self) -> Vec<Source<Red>> {
        self.given.all("red")
    }

    fn tables(&self) -> Result<Vec<Table>> {
        let game = self.game.played_by(&self.policy)?.settled(self.envs, None)?;
        let (typed, reds) = (self.game.typed().observation, self.reds());
        let needs = |blue: usize| match &self.policy[blue] {
            Agent::Neural(policy) => (policy.observation(), policy.uses_masks()),
            Agent::BuiltIn(_) => (game.observation.unwrap_or_default(), false),
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for blue in 0..self.policy.len() {
            match groups.iter_mut().find(|group| needs(group[0]) == needs(blue)) {
                Some(group) => group.push(blue),
                None => groups.push(vec![blue]),
            }
        }
        let mut tables = Vec::new();
        for red in 0..reds.len().max(1) {
            let attacker = reds.get(red).map_or(Ok(game.red().clone()), in_the_engine)?;
            for blues in groups.iter().cloned() {
                let builder = Batch::builder()
                    .game(game.clone())
                    .red(attacker.clone())
                    .agent(&self.policy[blues[0]])
                    .envs(self.envs)
                    .rollout_steps(self.rollout)
                    .autoreset(AutoReset::SameStep)
                    .final_observations(false);
                let builder = typed.into_iter().fold(builder, Builder::observation);
                tables.push(Table { builder, red, blues });
            }
        }
        Ok(tables)
    }

    /// Every policy's results against each red in turn, and the last batch.
    fn play_all(&self) -> Result<(Vec<Played>, Batch)> {
        let (tables, until) = (self.tables()?, self.length.until().unwrap_or(Until::Episodes(1)));
        // A pairing that can't be played is refused before the first has taken any time.
        for table in &tables[1..] {
            let trial = table.builder.clone().envs(1).device(Device::Cpu).build()?;
            table.blues.iter().try_for_each(|&blue| trial.check_agent(&self.policy[blue]))?;
        }
        let (mut batch, mut played) = (self.device.build(tables[0].builder.clone())?, Vec::new());
        for (index, table) in tables.into_iter().enumerate() {
            if index > 0 {
                // Only one batch is in memory at a time.
                drop(batch);
                batch = self.device.build_quietly(table.builder, self.device.stall_limits()?)?;
            }
            for &blue in table.blues.iter().filter(|_| table.red == 0) {
                output::warnings(batch.agent_warnings(&self.policy[blue])?);
            }
            let red = (!self.reds().is_empty()).then(|| batch.red().to_string());
            for blue in table.blues {
                let result = play(&mut batch, &self.policy[blue], until)?;
                played.push(((blue, table.red), Played { red: red.clone(), ..result }));
            }
        }
        played.sort_by_key(|&(place, _)| place);
        Ok((played.into_iter().map(|(_, played)| played).collect(), batch))
    }
}

pub fn run(mut args: Args) -> Result<()> {
    args.game.choose_pretrained(&mut args.policy)?;
    let (played, batch) = args.play_all()?;
    if args.json {
        let (nodes, edges) = largest(batch.networks());
        let mut summary = json!({
            "device": batch.device_name(),
            "nodes": nodes,
            "edges": edges,
            "networks": batch.networks().len(),
            "envs": args.envs,
            "rules": batch.game_mode().rules(),
            "seed": batch.plan().seed,
            "stream_version": crate::STREAM_VERSION,
        });
        for (key, value) in played[0].to_json().as_object().into_iter().flatten() {
            summary[key] = value.clone();
        }
        summary["policies"] = played.iter().map(Played::to_json).collect();
        return output::json(&summary);
    }
    output::fields([
        ("device", batch.device_name().to_owned()),
        ("network", describe(batch.networks())),
        (
            "game",
            format!(
                "{}, {} rules, seed {}",
                batch.game_mode().label(),
                batch.game_mode().rules(),
                batch.plan().seed
            ),
        ),
        ("environments", HumanCount(args.envs as u64).to_string()),
    ])?;
    played::print(&played, args.reds().len())?;
    if matches!(args.length.until(), Some(Until::Steps(_))) {
        output::notice(
            "\nThe means are those of each environment's first episode, and are left out unless all of those ended. --episodes plays whole ones.",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Error;

    #[test]
    fn a_device_destroyed_in_mid_run_ends_it_with_status_1() {
        let Some(mut batch) = crate::cli::on_an_adapter(Batch::builder().envs(8)) else { return };
        let device = batch.gpu_buffers().unwrap().device;
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(500));
            device.destroy();
        });
        let error = play(&mut batch, &Policy::Random.into(), Until::Steps(u64::MAX)).err().unwrap();
        assert!(matches!(error, Error::Device(_)), "{error:?}");
        assert_eq!(crate::cli::report(&error), 1);
    }
}
