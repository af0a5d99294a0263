//! The findings, in words.

use super::findings::{Assessment, PlannedChange, Risk};
use super::harm::{SURE, is_rare};
use crate::host::input::counted;
use crate::scenario::Scenario;
use crate::scenario::hooks::Role;

/// Where the commonest route has a smaller share, no route stands out.
const NOTABLE_ROUTE: f64 = 0.02;

/// A share with one decimal. Only none is 0%, and only all is 100%.
pub(crate) fn percent(share: f64) -> String {
    match share {
        _ if share > 0.0 && share < 0.0005 => "<0.1%".into(),
        _ if (0.9995..1.0).contains(&share) => ">99.9%".into(),
        _ => format!("{:.1}%", 100.0 * share),
    }
}

pub(super) fn bounds(risk: &Risk) -> String {
    format!("{} to {}", percent(risk.risk_low), percent(risk.risk_high))
}

pub(crate) fn change_in_words(change: &PlannedChange) -> String {
    match &change.nodes[..] {
        [a, b] => format!("cut the link between {a} and {b}"),
        names => format!("harden {}", names.concat()),
    }
}

/// Joins items with commas, and the last with `word`.
pub(super) fn listed(items: &[String], word: &str) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} {word} {last}", first.join(", ")),
        _ => items.concat(),
    }
}

fn what_red_wants(scenario: &Scenario) -> String {
    let (score, graph) = (&scenario.rules.score, &scenario.tables.graphs[0]);
    let count = scenario.tables.words[graph.losing_counts as usize] as usize;
    let verb = if score.counts_isolated { "holds or forces offline" } else { "holds" };
    let ways = [
        (score.lose_high_value, "takes a high-value host".to_owned()),
        (score.lose_goal, "takes its target".to_owned()),
        (score.lose_by_count, format!("{verb} {} at once", counted(count, "host"))),
    ];
    let own = scenario.rules.hooks.has(Role::Loses).then(|| "wins by your own rules".to_owned());
    let ways: Vec<_> =
        ways.into_iter().filter_map(|(is_on, way)| is_on.then_some(way)).chain(own).collect();
    if ways.is_empty() { "wins".into() } else { listed(&ways, "or") }
}

fn about_the_plan(found: &Assessment, room: usize) -> Vec<String> {
    let Some(last) = found.plan.last() else {
        let why = match found.candidates {
            0 => "No change is allowed, so the plan is empty.",
            _ => "No change helps by more than chance could explain, so the plan is empty.",
        };
        return Vec::from_iter((room > 0).then(|| why.to_owned()));
    };
    let (today, after) = (&found.today, &last.after);
    let whose = if last.what_if { "your" } else { "the plan's" };
    let changes = counted(found.plan.len(), "change");
    let mut text =
        format!("After {whose} {changes}, that is {} ({}).", percent(after.risk), bounds(after));
    let is_alike = after.risk_high >= today.risk_low;
    if is_alike && today.risk > SURE {
        let [after, today] = [after, today].map(|risk| risk.steps);
        text +=
            &format!(" The defence lasts {after:.1} steps on average, against {today:.1} today.");
    } else if is_alike && is_rare(today.risk, found.episodes) && !last.what_if {
        text += " Losses are rare, so the plan was chosen to keep the attacker further away.";
    }
    if found.plan.len() < room {
        text += " No further change helps by more than chance could explain.";
    }
    let first = found.plan.iter().find(|change| !change.what_if);
    [text].into_iter().chain(first.map(|it| format!("First, {}.", change_in_words(it)))).collect()
}

fn about_the_cost(found: &Assessment) -> Option<String> {
    const NAMED: usize = 3;
    let mut names: Vec<_> = found.cut_off.iter().take(NAMED).cloned().collect();
    let others = found.cut_off.len() - names.len();
    names.extend((others > 0).then(|| counted(others, "other host")));
    let what = match names.is_empty() {
        true => "leaves every host connected, if only by a longer way".to_owned(),
        false => format!("cuts {} off from the rest of the network", listed(&names, "and")),
    };
    let has_cuts = found.plan.iter().any(|change| change.fix.is_cut());
    has_cuts
        .then(|| format!("The plan {what}. Check that you can do without the links that it cuts."))
}

fn about_the_rules(found: &Assessment) -> Option<String> {
    let best = found.baselines.iter().min_by(|a, b| a.after.risk.total_cmp(&b.after.risk))?;
    let verdict = match best.lead {
        lead if lead > best.lead_interval => "which is worse",
        lead if lead < -best.lead_interval => "which is better",
        _ => "which is about the same",
    };
    let (rule, risk) = (best.rule, percent(best.after.risk));
    let text =
        format!("With as many changes, the best simple rule ({rule}) leaves {risk}, {verdict}.");
    (!found.plan.is_empty()).then_some(text)
}

fn about_the_hosts(found: &Assessment) -> Option<String> {
    let mut hosts: Vec<_> = found.nodes.iter().filter(|it| it.falls > 0.0 && !it.entry).collect();
    hosts.sort_by(|a, b| b.falls.total_cmp(&a.falls));
    let top: Vec<_> =
        hosts.iter().take(3).map(|it| format!("{} ({})", it.name, percent(it.falls))).collect();
    let start = match found.nodes.iter().any(|host| host.entry) {
        true => "Beyond the entry points, the",
        false => "The",
    };
    (!top.is_empty()).then(|| format!("{start} attacker most often takes {}.", listed(&top, "and")))
}

/// Someone who forgot to mark the network must not take the findings for ones about their own servers.
fn about_the_marks(scenario: &Scenario) -> Option<String> {
    let graph = &scenario.tables.graphs[0];
    let drawn = [
        (graph.entry_draws > 0, "entry points"),
        (graph.high_value_draws > 0 && scenario.rules.score.lose_high_value, "high-value hosts"),
    ];
    let drawn: Vec<_> = drawn.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect();
    let rest = "are drawn at random for each attack, so all this is about the network's shape";
    (!drawn.is_empty()).then(|| format!("The {} {rest}.", listed(&drawn, "and")))
}

/// The plan could have had `room` changes.
pub(super) fn in_words(found: &Assessment, scenario: &Scenario, room: usize) -> Vec<String> {
    let risk = format!(
        "In {} of simulated attacks ({}), the attacker {} within {}.",
        percent(found.today.risk),
        bounds(&found.today),
        what_red_wants(scenario),
        counted(scenario.rules.numbers.max_steps as usize, "step"),
    );
    let route = found.routes.first().filter(|route| route.share >= NOTABLE_ROUTE).map(|route| {
        let direct = if route.nodes.len() == 1 { "straight from outside to " } else { "" };
        let (way, share) = (direct.to_owned() + &route.nodes.join(" → "), percent(route.share));
        format!("Of its winning routes to a high-value host, the commonest is {way} ({share}).")
    });
    let about_today = about_the_hosts(found).into_iter().chain(route);
    let plan = about_the_plan(found, room)
        .into_iter()
        .chain(about_the_cost(found))
        .chain(about_the_rules(found));
    [risk].into_iter().chain(plan).chain(about_today).chain(about_the_marks(scenario)).collect()
}
