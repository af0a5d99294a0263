//! `netsiege assess`.

use std::path::PathBuf;

use super::device_args::DeviceArgs;
use super::game_args::{GameArgs, describe};
use super::output;
use crate::assess::{change_in_words, percent};
use crate::{Assessment, Question, Result, Risk};

/// Find a network's risk, and the changes that lower it most
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    question: Question,
    /// Write the report, as one self-contained page
    #[arg(long, value_name = "FILE.html")]
    out: Option<PathBuf>,
    /// Write the report's tables into this folder, as CSV files
    #[arg(long, value_name = "FOLDER")]
    csv: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    game: GameArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn row(label: String, risk: &Risk) -> Vec<String> {
    let interval = format!("{} to {}", percent(risk.risk_low), percent(risk.risk_high));
    vec![label, percent(risk.risk), interval, format!("{:.1}", risk.steps)]
}

fn print(found: &Assessment) -> Result<()> {
    output::text("")?;
    found.summary.iter().try_for_each(output::text)?;
    let plan = (1..).zip(&found.plan).map(|(number, change)| {
        row(format!("{number}. {}", change_in_words(change)), &change.after)
    });
    let rows = [row("as it is".into(), &found.today)].into_iter().chain(plan);
    output::table(&["plan", "risk", "95% interval", "steps lasted"], rows)?;
    if !found.plan.is_empty() {
        let rows = found.baselines.iter().map(|it| row(it.rule.into(), &it.after));
        output::table(&["simple rule", "risk", "95% interval", "steps lasted"], rows)?;
    }
    output::text("")?;
    found.assumptions.iter().try_for_each(output::text)
}

pub fn run(mut args: Args) -> Result<()> {
    args.game.choose_pretrained(std::slice::from_mut(&mut args.question.policy))?;
    let blues = std::slice::from_ref(&args.question.policy);
    let spec = args.game.played_by(blues)?;
    let spec = if args.game.config.is_some() { spec } else { spec.for_assessing() };
    let (out, csv) = (args.out.as_deref(), args.csv.as_deref());
    Assessment::check_outputs(out, csv, &args.game.files(&spec, blues))?;
    let spec = spec.settled(usize::MAX, None)?;

    let mut bar = None;
    let mut progress = |done, most| {
        bar.get_or_insert_with(|| output::Progress::new(most, "episodes at most")).set(done);
        Ok(())
    };
    let build = |builder| {
        let batch = args.device.build(builder)?;
        output::warnings(batch.agent_warnings(&blues[0])?);
        Ok(batch)
    };
    let found = args.question.assess_with(&spec, &args.device.devices()?, &build, &mut progress);
    drop(bar);
    let found = found?;
    found.save(out, csv)?;
    for path in out.iter().chain(&csv) {
        output::notice(format_args!("Wrote {}", path.display()));
    }
    if args.json {
        return output::json(&found);
    }
    output::fields([("network", describe(spec.networks()))])?;
    print(&found)
}
