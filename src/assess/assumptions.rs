//! What the model behind an assessment assumes, and what it knows nothing of.

use super::summary::listed;
use crate::host::bits::members;
use crate::host::input::counted;
use crate::scenario::actions::{ActionKind, RedActionKind};
use crate::scenario::rules::{NONE, UNIT};
use crate::{Agent, Batch, Policy};

const UNKNOWN: &str = "The model knows nothing of your software and its flaws, accounts and \
    passwords, people, or links that are missing from the network it was given. Nor does it know what \
    a change costs, or what needs a link. A step is no unit of time, and the risk is no forecast: use \
    it to compare changes.";

fn about_red(batch: &Batch) -> String {
    let red = &batch.game.scenario.rules.red;
    let way = match red.spreads_remotely || red.has(RedActionKind::RandomInfect) {
        true => {
            "spreads along links, and can also strike any host from outside, which no cut prevents"
        }
        false => "gets in only at the entry points, and moves only along links",
    };
    let odds = match (red.always_succeeds || red.ignores_defences, red.zero_days) {
        (true, _) => "Its attacks ignore how vulnerable a host is",
        (_, true) => {
            "An attack is likelier to succeed on a vulnerable host, and now and then one can't fail"
        }
        _ => "An attack is likelier to succeed on a vulnerable host",
    };
    format!("The attacker {way}. {odds}.")
}

fn about_blue(batch: &Batch, agent: &Agent) -> String {
    use ActionKind::*;
    let (blue, actions) = (&batch.game.scenario.rules.blue, batch.layout().defenders as usize);
    let abilities: [(&[_], _); 5] = [
        (&[Scan], "scan for the attacker"),
        (&[MakeNodeSafe, RestoreNode], "clean a host"),
        (&[ReduceVulnerability], "patch a host"),
        (&[IsolateNode], "isolate a host"),
        (&[PlaceDecoy], "place a decoy"),
    ];
    let is_on = |(kinds, _): &(&[ActionKind], _)| kinds.iter().any(|&kind| blue.has(kind));
    let able: Vec<_> =
        abilities.into_iter().filter(is_on).map(|(_, text)| text.to_owned()).collect();
    let name = match agent {
        Agent::BuiltIn(Policy::Idle) => return "Nobody defends the network.".into(),
        _ if able.is_empty() => return "The defender can do nothing.".into(),
        Agent::BuiltIn(policy) => format!("the built-in policy {policy}"),
        Agent::Neural(_) => "a trained policy".into(),
    };
    let (actions, able) = (counted(actions, "action"), listed(&able, "or"));
    format!("The defender is {name}. It has {actions} in each step, with which it can {able}.")
}

fn about_the_network(batch: &Batch) -> String {
    let scenario = &batch.game.scenario;
    let graph = &scenario.tables.graphs[0];
    let size = |set: u32| {
        members(&scenario.tables.words[set as usize..][..graph.nodes.div_ceil(32) as usize]).count()
    };
    let marks =
        |set, draws: u32, noun| counted(if draws > 0 { draws as usize } else { size(set) }, noun);
    let redraws = graph.redraw_vulnerabilities != 0;
    let vulnerabilities = match graph.stated {
        NONE => "the hosts' vulnerabilities".to_owned(),
        stated => format!(
            "the vulnerabilities of {}",
            counted(graph.nodes as usize - size(stated), "host")
        ),
    };
    let facts = [
        (marks(graph.entry, graph.entry_draws, "entry point"), graph.entry_draws > 0),
        (
            marks(graph.high_value, graph.high_value_draws, "high-value host"),
            graph.high_value_draws > 0,
        ),
        (vulnerabilities, redraws),
    ];
    let mut groups: [Vec<String>; 3] = Default::default();
    for (what, ((fact, is_redrawn), is_drawn_once)) in
        facts.into_iter().zip(scenario.drawn_once).enumerate()
    {
        if what != 1 || scenario.rules.score.lose_high_value {
            groups[if is_redrawn { 1 } else { 2 * usize::from(is_drawn_once) }].push(fact);
        }
    }
    let starts = [
        "Taken as given",
        "Drawn at random for each attack",
        "Drawn at random once, for all attacks",
    ];
    let sentences = starts.iter().zip(groups).filter(|(_, group)| !group.is_empty());
    let sentences: Vec<_> =
        sentences.map(|(start, group)| format!("{start}: {}.", listed(&group, "and"))).collect();
    sentences.join(" ")
}

/// `keeps_connected` says that there was a search, and that its cuts could part no hosts.
pub(super) fn in_words(batch: &Batch, agent: &Agent, keeps_connected: bool) -> Vec<String> {
    let lower = f64::from(batch.game.scenario.tables.graphs[0].lower) / f64::from(UNIT);
    let limit = if keeps_connected {
        ", but none is suggested that would part hosts from the rest of the network"
    } else {
        ""
    };
    let changes = format!(
        "A cut removes a link in both directions{limit}. Hardening lowers a host's vulnerability to {lower}, \
         on a scale from 0 to 1, and does not make it safe."
    );
    let own = batch.spec().hooks().map(|rules| {
        let hooks: Vec<_> = rules.hooks().iter().map(|hook| hook.name.clone()).collect();
        format!("Rules of your own change what follows, through {}.", listed(&hooks, "and"))
    });
    let usual = [
        about_red(batch),
        about_blue(batch, agent),
        about_the_network(batch),
        changes,
        UNKNOWN.into(),
    ];
    own.into_iter().chain(usual).collect()
}
