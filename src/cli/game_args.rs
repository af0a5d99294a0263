//! The options that say which game is played.

use std::path::PathBuf;

use clap::{Args, FromArgMatches};
use serde_json::{Value, json};

use super::output;
use crate::batch::split_names;
use crate::host::input::counted;
use crate::{Agent, Error, GameSpec, Network, Policy, Red, Result, Source};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "The game")]
pub struct GameArgs {
    /// A whole game: a YAML or JSON config, a policy file or a dataset. Other options override it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    options: GameSpec,
}

impl GameArgs {
    /// Only the options that were typed.
    pub fn typed(&self) -> GameSpec {
        let mut spec = self.options.clone();
        // clap has split these at every comma, but a name can hold one.
        for names in [&mut spec.entry, &mut spec.high_value].into_iter().flatten() {
            *names = split_names(&names.join(","));
        }
        // A config is text, so it can't hold any other path.
        spec.rename_files(&mut str::to_owned);
        spec
    }

    /// The game of `--config`, or else the default one, with the options that were typed.
    pub fn spec(&self) -> Result<GameSpec> {
        let base = self.config.as_ref().map(GameSpec::load).transpose()?;
        Ok(base.unwrap_or_default().overridden_by(self.typed()))
    }

    /// Replaces `pretrained` with the defender of the task that the options or the other policies name.
    pub fn choose_pretrained(&self, blues: &mut [Agent]) -> Result<()> {
        if !blues.iter().any(|agent| matches!(agent, Agent::BuiltIn(Policy::Pretrained { .. }))) {
            return Ok(());
        }
        let game = match first_with_a_game(blues.iter())? {
            Some((_, own)) if self.config.is_none() => own.overridden_by(self.typed()),
            _ => self.spec()?,
        };
        blues.iter_mut().try_for_each(|agent| agent.clone().in_game(&game).map(|it| *agent = it))
    }

    /// The game of a command in which `blues` play against a red in the engine. Without `--config`,
    /// the options override the game of the first policy file that holds one.
    pub fn played_by(&self, blues: &[Agent]) -> Result<GameSpec> {
        let typed = self.typed();
        if typed.blue.is_some() {
            return Err(Error::input("--blue", "in this command, --policy plays blue"));
        }
        let red = typed.red.as_ref().map(in_the_engine).transpose()?;
        let red = if let Some(Red::Agent(agent)) = &red { Some(agent) } else { None };
        let mut base = match &self.config {
            Some(path) => GameSpec::load(path)?,
            None if typed.task.is_some() => GameSpec::default(),
            None => first_with_a_game(blues.iter().chain(red))?.map_or_else(
                GameSpec::default,
                |(agent, own)| {
                    output::notice(format_args!("The game is the one that {agent} was made in."));
                    own
                },
            ),
        };
        (base.blue, base.red_observation) = (None, None);
        let layout = match blues.first() {
            Some(Agent::Neural(policy)) => typed.observation.or(Some(policy.observation())),
            _ => typed.observation,
        };
        let spec = base.overridden_by(GameSpec { observation: layout, ..typed });
        spec.red.as_ref().map(in_the_engine).transpose()?;
        Ok(spec)
    }

    /// The files that a game from these options reads, none of which an output may replace.
    pub fn files(&self, spec: &GameSpec, blues: &[Agent]) -> Vec<PathBuf> {
        let policies = blues.iter().filter_map(Agent::file);
        spec.files().into_iter().chain(policies).chain(self.config.clone()).collect()
    }
}

fn first_with_a_game<'a>(
    agents: impl Iterator<Item = &'a Agent>,
) -> Result<Option<(&'a Agent, GameSpec)>> {
    for agent in agents {
        if let Agent::Neural(policy) = agent
            && let Some(spec) = GameSpec::of_policy(policy)?
        {
            return Ok(Some((agent, spec)));
        }
    }
    Ok(None)
}

/// Reads a red, and refuses one whose actions nobody would give.
pub fn in_the_engine(red: &Source<Red>) -> Result<Red> {
    let cause = "in this game a learner plays red, and this command has none; name scripted, \
                 valid, random, constant:N or a policy file with --red";
    match red.clone().load("red")? {
        Source::Loaded(Red::Caller, _) => Err(Error::input("--red agent", cause)),
        loaded => Ok(loaded.loaded().cloned().unwrap_or_default()),
    }
}

fn command() -> clap::Command {
    GameArgs::augment_args(
        clap::Command::new("netsiege").no_binary_name(true).args_override_self(true),
    )
}

/// The game's options, for a program that takes them too: each one's `flag`, the `metavar` of its
/// value if it has one, and its `help`.
pub fn game_options() -> Value {
    let row = |option: &clap::Arg| {
        let name = option.get_value_names().map(|names| names[0].to_string());
        json!({
            "flag": format!("--{}", option.get_long().unwrap_or_default()),
            "metavar": name.filter(|_| option.get_action().takes_values()),
            "help": option.get_help().map(ToString::to_string),
        })
    };
    command().get_arguments().map(row).collect()
}

/// Those options as a config of only what was typed, and the value of `--config`.
pub fn typed_options(words: Vec<String>) -> Result<(Value, Option<PathBuf>)> {
    let parsed =
        command().try_get_matches_from(words).and_then(|it| GameArgs::from_arg_matches(&it));
    let args = parsed.map_err(|cause| {
        let text = cause.to_string();
        Error::input(
            "an option",
            text.lines().next().unwrap_or_default().trim_start_matches("error: "),
        )
    })?;
    Ok((args.typed().to_json(), args.config))
}

/// The nodes and edges of a pool's largest network, by each measure.
pub fn largest(networks: &[Network]) -> (usize, usize) {
    let most = |measure: fn(&Network) -> usize| networks.iter().map(measure).max().unwrap_or(0);
    (most(Network::node_count), most(Network::edge_count))
}

/// One line about a network or a pool.
pub fn describe(networks: &[Network]) -> String {
    let (nodes, edges) = largest(networks);
    let (nodes, edges) = (counted(nodes, "node"), counted(edges, "edge"));
    let count = indicatif::HumanCount(networks.len() as u64);
    match networks {
        [only] => format!("{}: {nodes}, {edges}", only.label()),
        _ => format!("a pool of {count}, with up to {nodes} and {edges}"),
    }
}
