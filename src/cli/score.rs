//! `netsiege score`.

use indicatif::HumanCount;
use serde::Serialize;
use serde_json::json;

use super::device_args::DeviceArgs;
use super::output;
use crate::batch::{Actions, Until};
use crate::{Agent, Builder, Device, Observation, Result, Score, Statistics, Task};

/// Score policies on a task's test networks, beside its baselines
#[derive(clap::Args)]
pub struct Args {
    /// One that `netsiege tasks` lists
    #[arg(long, value_name = "NAME")]
    task: String,
    /// A policy file with an optional :greedy, or a built-in such as contain or pretrained. Repeatable
    #[arg(long, default_values = ["idle", "camp", "contain", "pretrained"])]
    policy: Vec<Agent>,
    /// How many episodes each plays [default: the task's own number, which a reported score uses]
    #[arg(long)]
    episodes: Option<usize>,
    /// The layout under which built-in policies play [default: the task's]
    #[arg(long, value_name = "LAYOUT")]
    observation: Option<Observation>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Serialize)]
struct Scored {
    policy: String,
    #[serde(flatten)]
    score: Score,
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

impl Scored {
    fn row(&self) -> Vec<String> {
        let Score { win_rate, win_rate_low, win_rate_high, availability, episodes } = self.score;
        let interval = format!("{} to {}", percent(win_rate_low), percent(win_rate_high));
        let episodes = HumanCount(episodes).to_string();
        vec![self.policy.clone(), percent(win_rate), interval, percent(availability), episodes]
    }
}

impl Args {
    fn play(&self, builder: Builder, policy: &Agent, is_first: bool) -> Result<Statistics> {
        let mut batch = match is_first {
            true => self.device.build(builder)?,
            false => self.device.build_quietly(builder, self.device.stall_limits()?)?,
        };
        output::warnings(batch.agent_warnings(policy)?);
        let mut progress = output::Progress::new(batch.envs() as u64, "episodes");
        batch.drive(&mut Actions::Chosen(policy), Until::Episodes(1), &mut |done| {
            progress.set(done)
        })?;
        batch.statistics()
    }

    fn score(&self, parts: &[Builder], policy: &Agent, is_first: bool) -> Result<Scored> {
        let play = |(index, part): (usize, &Builder)| {
            self.play(part.clone().agent(policy), policy, is_first && index == 0)
        };
        let score = Score::of(parts.iter().enumerate().map(play))?;
        Ok(Scored { policy: policy.to_string(), score })
    }
}

pub fn run(args: Args) -> Result<()> {
    let task = Task::named(&args.task)?;
    let policies = args.policy.iter().map(|policy| policy.clone().in_task(task));
    let policies = policies.collect::<Result<Vec<_>>>()?;
    let with_layout = |part| args.observation.into_iter().fold(part, Builder::observation);
    let parts = Vec::from_iter(task.scored_batches(args.episodes)?.into_iter().map(with_layout));
    // A policy file that doesn't fit is refused before any other has taken time.
    for policy in policies.iter().filter(|policy| matches!(policy, Agent::Neural(_))) {
        parts[0]
            .clone()
            .agent(policy)
            .first_env(0)
            .envs(1)
            .device(Device::Cpu)
            .build()?
            .check_agent(policy)?;
    }
    let scored =
        policies.iter().enumerate().map(|(index, policy)| args.score(&parts, policy, index == 0));
    let scored = scored.collect::<Result<Vec<_>>>()?;
    if args.json {
        return output::json(
            &json!({ "task": task.name, "policies": scored, "baselines": task.scores }),
        );
    }
    output::fields([("task", format!("{}: {}", task.name, task.summary))])?;
    let headings = ["policy", "wins", "95% interval", "availability", "episodes"];
    output::table(&headings, scored.iter().map(Scored::row))?;
    let baselines = task.scores.iter().map(|(name, &wins)| vec![name.clone(), percent(wins)]);
    output::table(&["published baseline", "wins"], baselines)
}
