//! Assessments, against answers that are known exactly.

use std::collections::BTreeMap;

use netsiege::{Allow, Assessment, Device, GameSpec, Network, Question, Side, Source};
use serde_json::{Value, json};

use crate::common::{Scratch, VARIANTS, in_full, in_parallel, netsiege, shader_device};
use crate::random_games::{Dice, random_game, random_game_with_agents};

/// A red that only attacks and spreads, from node 0 towards the last node.
fn game(network: Network, spread: f64, steps: u32, more: Value) -> GameSpec {
    let overrides = json!({
        "red.natural_spreading.chance.to_connected_node": spread,
        "red.action_set.zero_day.use": false,
        "red.action_set.do_nothing.use": false,
        "game_rules.blue_loss_condition.all_nodes_lost": false,
        "game_rules.max_steps": steps,
    });
    let last = network.node_count() - 1;
    let config = json!({ "entry": 0, "high_value": last, "overrides": overrides });
    let mut game = GameSpec::from_json(&config).unwrap().with("more", &more).unwrap();
    game.network = vec![Source::of(vec![network])];
    game
}

fn graph(edges: &[(u32, u32)]) -> Network {
    let nodes = edges.iter().map(|&(a, b)| a.max(b)).max().unwrap() + 1;
    Network::from_edges(nodes as usize, edges, false).unwrap()
}

/// Nobody defends, and any link may be cut.
fn question(changes: usize, episodes: usize) -> Question {
    let mut question = Question::default();
    (question.changes, question.episodes) = (Some(changes), Some(episodes));
    question.policy = "idle".parse().unwrap();
    question.allow.push(Allow::Disconnect);
    question
}

fn assess(game: &GameSpec, question: &Question) -> Assessment {
    question.assess(game, &[Device::Cpu], &mut |_, _| Ok(())).unwrap()
}

fn changes(found: &Assessment) -> Vec<String> {
    found.plan.iter().map(|it| format!("{} {}", it.change, it.nodes.join(","))).collect()
}

fn sorted_changes(found: &Assessment) -> Vec<String> {
    let mut changes = changes(found);
    changes.sort();
    changes
}

/// That red's game as a Markov chain, whose state is the set of nodes that it holds.
#[derive(Default)]
struct Chain {
    edges: Vec<(u32, u32)>,
    vulnerabilities: Vec<f64>,
    falls: [f64; 8],
    steps: [f64; 8],
    crossed: BTreeMap<(u32, u32), f64>,
}

impl Chain {
    const SPREAD: f64 = 0.6;
    const STEPS: u32 = 9;

    fn odds(&self, node: u32) -> f64 {
        0.25 / (1.5 - self.vulnerabilities[node as usize])
    }

    fn sources(&self, held: u32, node: u32) -> Vec<u32> {
        let ends = self.edges.iter().filter(|&&(a, b)| a == node || b == node);
        ends.map(|&(a, b)| a + b - node).filter(|other| held >> other & 1 == 1).collect()
    }

    fn count_fall(&mut self, held: u32, node: u32, step: u32, chance: f64) {
        self.falls[node as usize] += chance;
        self.steps[node as usize] += chance * f64::from(step);
        let sources = self.sources(held, node);
        for &source in &sources {
            *self.crossed.entry((source, node)).or_default() += chance / sources.len() as f64;
        }
    }

    /// The nodes that red can attack.
    fn open(&self, held: u32) -> Vec<u32> {
        let safe = (0..self.vulnerabilities.len() as u32).filter(|node| held >> node & 1 == 0);
        safe.filter(|&node| node == 0 || !self.sources(held, node).is_empty()).collect()
    }

    fn solved(edges: &[(u32, u32)], vulnerabilities: &[f64]) -> Self {
        let (edges, last) = (edges.to_vec(), vulnerabilities.len() - 1);
        let mut chain = Self { edges, vulnerabilities: vulnerabilities.into(), ..Self::default() };
        let mut states = BTreeMap::from([(0, 1.0)]);
        for step in 1..=Self::STEPS {
            for (held, chance) in std::mem::take(&mut states) {
                let mut spread = vec![(held, chance)];
                for node in chain.open(held).into_iter().filter(|&node| node != 0) {
                    let odds = Self::SPREAD * chain.odds(node);
                    chain.count_fall(held, node, step, chance * odds);
                    let both =
                        |&(set, p): &(u32, f64)| [(set, p - p * odds), (set | 1 << node, p * odds)];
                    spread = spread.iter().flat_map(both).collect();
                }
                for (held, chance) in spread {
                    let open = chain.open(held);
                    *states.entry(held).or_default() += chance;
                    for &node in &open {
                        let taken = chance * chain.odds(node) / open.len() as f64;
                        chain.count_fall(held, node, step, taken);
                        *states.entry(held).or_default() -= taken;
                        *states.entry(held | 1 << node).or_default() += taken;
                    }
                }
            }
            states.retain(|held, _| held >> last == 0);
        }
        chain
    }
}

#[test]
fn every_figure_is_that_of_the_markov_chain() {
    const EPISODES: f64 = 8000.0;
    let edges = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (2, 4)];
    let mut vulnerabilities = [1.0, 0.9, 0.3, 0.7, 1.0];
    let network = graph(&edges).with_vulnerabilities(vulnerabilities.into()).unwrap();
    let mut question = question(0, EPISODES as usize);
    question.what_if = vec!["cut 4,2".into(), "harden 1".into()];
    let found = assess(&game(network, Chain::SPREAD, Chain::STEPS, json!({})), &question);
    let assert_near = |measured: f64, exact: f64| {
        let error = (exact * (1.0 - exact) / EPISODES).sqrt();
        assert!((measured - exact).abs() <= 4.0 * error, "{measured} against {exact}");
    };

    let today = Chain::solved(&edges, &vulnerabilities);
    assert_near(found.today.risk, today.falls[4]);
    let interval = 1.96 * (today.falls[4] * (1.0 - today.falls[4]) / EPISODES).sqrt();
    assert!((found.today.risk_interval / interval - 1.0).abs() < 0.05);
    for (node, host) in found.nodes.iter().enumerate() {
        assert_near(host.falls, today.falls[node]);
        assert!((host.falls_at.unwrap() - today.steps[node] / today.falls[node]).abs() < 0.2);
        assert_eq!(host.from_outside, if node == 0 { host.falls } else { 0.0 });
    }
    for link in &found.edges {
        let [a, b] = link.nodes.each_ref().map(|name| name.parse().unwrap());
        let exact = |arc| today.crossed.get(&arc).copied().unwrap_or(0.0);
        assert_near(link.crossed - link.crossed_back, exact((a, b)));
        assert_near(link.crossed_back, exact((b, a)));
    }
    assert_eq!(found.routes[0].nodes, ["0", "2", "4"]);
    let last_hop =
        found.routes.iter().filter(|route| route.nodes.ends_with(&["2".into(), "4".into()]));
    assert_near(
        last_hop.map(|it| it.share).sum::<f64>() * found.today.risk,
        today.crossed[&(2, 4)],
    );

    assert_eq!(changes(&found), ["cut 2,4", "harden 1"]);
    assert_near(found.plan[0].after.risk, Chain::solved(&edges[..6], &vulnerabilities).falls[4]);
    vulnerabilities[1] = 0.1;
    let after = Chain::solved(&edges[..6], &vulnerabilities);
    assert_near(found.plan[1].after.risk, after.falls[4]);
    found
        .nodes
        .iter()
        .zip(after.falls)
        .for_each(|(host, exact)| assert_near(host.falls_after, exact));
}

#[test]
fn the_plan_is_as_good_as_any_in_the_markov_chain() {
    let edges = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (2, 4)];
    let vulnerabilities = [0.3, 0.9, 1.0, 0.7, 0.2];
    // A pair that has the same host twice hardens it.
    let risk_after = |plan: [(u32, u32); 2]| {
        let left: Vec<_> = edges.into_iter().filter(|edge| !plan.contains(edge)).collect();
        let hard = |(node, &old)| if plan.contains(&(node, node)) { 0.1 } else { old };
        Chain::solved(&left, &Vec::from_iter((0..).zip(&vulnerabilities).map(hard))).falls[4]
    };
    let all: Vec<_> = edges.into_iter().chain((0..5).map(|node| (node, node))).collect();
    let pairs = all.iter().flat_map(|&a| all.iter().map(move |&b| risk_after([a, b])));
    // Only a plan that parts the network leaves no risk.
    let risks: Vec<_> = pairs.filter(|&risk| risk > 0.0).collect();
    let good = risks.iter().copied().fold(1.0, f64::min) + 0.015;
    assert!(risks.iter().filter(|&&risk| risk < good).count() < risks.len() / 15);

    let network = graph(&edges).with_vulnerabilities(vulnerabilities.into()).unwrap();
    let mut question = question(2, 512);
    question.allow = Question::default().allow;
    let found = assess(&game(network, Chain::SPREAD, Chain::STEPS, json!({})), &question);
    let ends = |at: usize| {
        let mut nodes = found.plan[at].nodes.iter().map(|name| name.parse().unwrap());
        let first = nodes.next().unwrap();
        (first, nodes.next().unwrap_or(first))
    };
    assert!(risk_after([0, 1].map(ends)) < good, "{:?}", changes(&found));
}

/// Two groups of hubs with leaves, one from node 0 and one up to node 79. Each of `bridges` joins a
/// leaf of one to a leaf of the other. The hubs 1 and 2 lead nowhere, and have 60 more leaves.
fn two_sides(bridges: &[(u32, u32)]) -> Network {
    let mut edges = bridges.to_vec();
    for hubs in [[0, 1, 2, 3], [76, 77, 78, 79]] {
        edges.extend((0..4).flat_map(|a| (0..a).map(move |b| (hubs[a], hubs[b]))));
    }
    edges.extend((4..10).flat_map(|leaf| [(0, leaf), (3, leaf), (1, leaf)]));
    edges.extend((10..70).flat_map(|leaf| [(1, leaf), (2, leaf)]));
    edges.extend((70..76).flat_map(|leaf| [(76, leaf), (77, leaf), (79, leaf)]));
    graph(&edges)
}

#[test]
fn a_bottleneck_is_found_behind_misleading_hubs_at_any_risk() {
    for (spread, steps, risks) in [(1.0, 16, 0.2..=0.9), (1.0, 90, 1.0..=1.0), (0.05, 6, 0.0..=0.0)]
    {
        let found =
            assess(&game(two_sides(&[(5, 72)]), spread, steps, json!({})), &question(3, 128));
        assert!(risks.contains(&found.today.risk), "{}", found.today.risk);
        // Nothing is left to gain after it.
        assert_eq!(changes(&found), ["cut 5,72"], "at the risk {}", found.today.risk);
        assert_eq!(found.plan[0].after.risk, 0.0);
        assert!(found.nodes[70..].iter().all(|host| host.falls_after == 0.0));
        let rules: Vec<_> = found.baselines.iter().map(|it| it.rule).collect();
        assert_eq!(rules, ["degree", "betweenness", "eigenvector", "minimum cut", "random"]);
        assert_eq!(found.baselines[3].changes, ["cut 5,72"]);
        for misled in [0, 2, 4].map(|rule| &found.baselines[rule]) {
            assert!(
                misled.after.risk >= 0.7 * found.today.risk && misled.lead == misled.after.risk
            );
        }
    }
}

#[test]
fn two_cuts_are_found_that_help_only_together() {
    let sure = json!({ "overrides": { "red.agent_attack.always_succeeds": true } });
    let game = game(two_sides(&[(5, 72), (8, 74)]), 1.0, 8, sure);
    for wanted in [2, 4] {
        let found = assess(&game, &question(wanted, 64));
        assert_eq!(sorted_changes(&found), ["cut 5,72", "cut 8,74"]);
        let risks: Vec<_> = found.plan.iter().map(|change| change.after.risk).collect();
        assert_eq!((found.today.risk, risks), (1.0, vec![1.0, 0.0]));
    }
}

#[test]
fn by_default_no_plan_and_no_rule_parts_hosts_from_the_rest() {
    let mut question = question(3, 128);
    question.allow = vec![Allow::Cut];
    // The last host has two links, and the second network has no loop once their direction counts.
    let ring = [(0, 1), (1, 4), (0, 2), (2, 3), (3, 4), (1, 5), (2, 5)];
    let one_way = [(0, 1), (1, 3), (3, 2), (0, 2)];
    let one_way = Network::from_edges(4, &one_way, true).unwrap();
    for (network, cuts) in [(graph(&ring), 2), (one_way, 1)] {
        let found = assess(&game(network, 0.6, 10, json!({})), &question);
        assert_eq!(found.candidates, if cuts == 2 { 7 } else { 1 });
        assert!(found.plan.len() <= cuts && found.cut_off.is_empty(), "{:?}", changes(&found));
        assert!(found.plan.iter().all(|change| change.after.risk > 0.0));
        assert!(found.baselines.iter().all(|rule| rule.after.risk > 0.0));
    }

    // The only bridge stays, but the way to it can be made longer and harder.
    let game = game(graph(&[(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)]), 1.0, 8, json!({}));
    question.allow = Question::default().allow;
    let found = assess(&game, &question);
    assert!(found.cut_off.is_empty() && found.plan[1].after.risk_high < found.today.risk_low);

    // A user's own cut may part hosts, and the findings say which.
    (question.changes, question.what_if) = (None, vec!["cut 2,3".into()]);
    assert_eq!(assess(&game, &question).cut_off, ["3", "4"]);
}

#[test]
fn where_blue_must_lose_the_plan_buys_time() {
    // Node 0 has a short cut to node 5, and the long way round can't be cut.
    let network = graph(&[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5), (0, 2)]);
    let sure = json!({ "overrides": { "red.agent_attack.always_succeeds": true } });
    let mut question = question(1, 64);
    question.exclude = vec!["4,5".into(), "3,*".into()];
    let found = assess(&game(network, 1.0, 20, sure), &question);
    assert_eq!(changes(&found), ["cut 0,5"]);
    let after = found.plan[0].after;
    assert!(after.risk == 1.0 && after.steps > found.today.steps + 0.5, "{after:?}");
}

#[test]
fn an_air_gapped_host_never_falls_and_needs_no_plan() {
    let network = Network::from_edges(6, &[(0, 1), (1, 2), (2, 3), (4, 5)], false).unwrap();
    let mut game = GameSpec::from_json(&json!({ "entry": 0, "high_value": 5 })).unwrap();
    game.network = vec![Source::of(vec![network])];
    let mut question = Question::default();
    question.episodes = Some(200);
    let found = assess(&game.for_assessing(), &question);
    let falls: Vec<_> = found.nodes.iter().map(|host| host.falls > 0.0).collect();
    assert_eq!(falls, [true, true, true, true, false, false]);
    assert!(
        found.today.risk == 0.0 && found.today.risk_high > 0.0 && found.nodes[5].falls_at.is_none()
    );
    assert!(found.plan.is_empty() && found.routes.is_empty());
    assert!(found.summary[1].starts_with("No change helps"), "{:?}", found.summary);
}

#[test]
fn a_plan_keeps_to_what_is_allowed_and_its_figures_are_fresh() {
    let game = game(graph(&[(0, 1), (1, 2), (2, 3), (1, 4), (0, 5), (3, 6)]), 0.6, 12, json!({}));
    let mut question = question(2, 512);
    question.exclude = ["1,0", "2,*", "6"].map(String::from).into();
    assert_eq!(changes(&assess(&game, &question)), ["cut 3,6"]);
    question.allow = vec!["harden".parse().unwrap()];
    let found = assess(&game, &question);
    assert_eq!((found.candidates, found.plan.len()), (6, 2));
    assert!(found.plan.iter().all(|it| it.change == "harden" && it.nodes[0].as_str() < "4"));
    assert!(found.baselines.iter().flat_map(|it| &it.changes).all(|it| it.starts_with("harden")));

    // The same changes have the same figures when no search has come before them.
    (question.changes, question.what_if) = (None, changes(&found));
    let given = assess(&game, &question);
    assert!(given.episodes_played < found.episodes_played / 2);
    assert_eq!((given.today, given.plan[1].after), (found.today, found.plan[1].after));
}

#[test]
fn changes_are_compared_on_the_same_draws() {
    // Red can't get to the edge between 3 and 4.
    let network = Network::from_edges(6, &[(0, 1), (1, 2), (2, 5), (3, 4)], false).unwrap();
    let mut question = question(0, 300);
    question.what_if = vec!["cut 3,4".into()];
    let found = assess(&game(network, 0.5, 12, json!({})), &question);
    assert!((0.2..0.8).contains(&found.today.risk));
    assert_eq!((found.plan[0].after, found.plan[0].gain_interval), (found.today, 0.0));
}

#[test]
#[ignore = "compiles large kernels"]
fn every_device_gives_the_same_assessment() {
    let Some(device) = shader_device() else { return };
    let games = (300..).filter_map(|seed: u64| {
        let game = if seed.is_multiple_of(2) { random_game } else { random_game_with_agents };
        let batch = game(&mut Dice::new(seed)).build().unwrap();
        let is_fit = batch.networks().len() == 1 && batch.plan().side == Side::Blue;
        is_fit.then(|| (seed, batch.spec().clone()))
    });
    in_parallel(games.take(if in_full() { 40 } else { 1 }).enumerate(), |(index, (seed, game))| {
        let mut question = question(2, 32);
        question.policy = "valid".parse().unwrap();
        let variant = Some(VARIANTS[(index + 1) % VARIANTS.len()]);
        let [twin, split, shader] =
            [&[Device::Cpu][..], &[Device::Cpu; 2], &[device]].map(|devices| {
                let build = |builder: netsiege::Builder| builder.tuning(variant, None).build();
                json!(question.assess_with(&game, devices, &build, &mut |_, _| Ok(())).unwrap())
            });
        assert!(twin == split && twin == shader, "seed {seed}, {variant:?}");
    });
}

#[test]
fn the_command_refuses_what_it_cannot_answer_before_any_work() {
    let scratch = Scratch::default();
    let network = scratch.write("edges.csv", "source,target\nweb,\"db, old\"\nweb,mail\n");
    let (folder, picture) = (scratch.path(""), scratch.path("x.png"));
    let cases: [(&[&str], &str); 11] = [
        (&["--what-if", "cut mail,db, old"], "no link joins"),
        (&["--what-if", "cut web"], "two hosts"),
        (&["--what-if", "harden wbe"], "the nearest name is"),
        (&["--what-if", "patch web"], "harden A"),
        (&["--what-if", "cut web,mail", "--what-if", "cut mail, web"], "twice"),
        (&["--exclude", "web,post"], "post"),
        (&["--changes", "101"], "at most 100"),
        (&["--episodes", "0"], "from 32"),
        (&["--network", "ring:nodes=5"], "this game has 2"),
        (&["--out", &picture], "html"),
        (&["--csv", &folder], "which is an input"),
    ];
    for (options, cause) in cases {
        let ran = netsiege([&["assess", "--device=cpu", "--network", &network], options].concat());
        assert!(ran.refusal().contains(cause), "{options:?}: {}", ran.stderr);
    }
    let options = ["--device=cpu", "--episodes=32", "--json", "--what-if", "cut db, old,web"];
    let found = netsiege([&["assess", "--network", &network], &options[..]].concat()).json();
    assert_eq!(found["plan"][0]["nodes"], json!(["web", "db, old"]));
}
