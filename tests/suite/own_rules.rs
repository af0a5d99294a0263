//! A user's own rules: what is refused and how, and cases that are worked out by hand.

use netsiege::ndarray::{Array2, array};
use netsiege::{ActionKind, Batch, Builder, Device, GameSpec, OwnRules, Policy, RedActionKind};
use netsiege::{StateChanges, serde_json::json};

use crate::common::{Scratch, fixture, netsiege, on_cpu, shader_device};
use crate::random_games::{Dice, random_game_with_agents};

/// Red never moves.
const QUIET: &str = "grace_period_length=99 max_steps=50";

fn rules(text: &str) -> OwnRules {
    OwnRules::from_text("mine.wgsl", text).unwrap_or_else(|error| panic!("{error}"))
}

fn on_a_ring(changes: &str, text: &str) -> Builder {
    on_cpu("ring:nodes=5", changes).entry([0]).high_value([3]).own_rules(rules(text))
}

fn field(batch: &mut Batch, name: &str) -> Vec<u8> {
    batch.state().unwrap().own[name].iter().copied().take(5).collect()
}

fn play(batch: &mut Batch, name: &str, node: u32) {
    let number = batch.action(batch.action_kind(name).unwrap(), node).unwrap();
    batch.step(&vec![number; batch.envs()]).unwrap();
}

#[test]
fn a_mistake_is_told_with_its_line_and_column() {
    let loses = |body: &str| format!("fn loses(n: u32, me: Node) -> bool {{\n{body}\n}}");
    let same = |name: &str| format!("\nfn {name}(n: u32, me: Node) -> Node {{ return me; }}");
    let cases = [
        (same("each_stp"), "2:1", "the nearest hook is `each_step`"),
        (same("bleu_patch"), "2:1", "the nearest hook is `blue_patch`"),
        (same("loses"), "2:1", "must be `fn loses(n: u32, me: Node) -> bool`"),
        (same("blue_scan"), "2:1", "`scan` is the name of one of the engine's actions"),
        (same("red_spread"), "2:1", "`spread` is the name of one of the engine's actions"),
        (same("blue_fix") + &same("red_fix"), "3:1", "too like the name of an earlier hook"),
        (
            same("blue_fix") + "\nfn may_fox(n: u32, me: Node) -> bool { return true; }",
            "3:1",
            "`may_fix`",
        ),
        ("\nfn reward_up(n: u32, me: Node) -> i32 { return 1; }".into(), "2:1", "is `term_up`"),
        (
            "\nfn attack_odds(a: u32, b: u32, c: u32) -> u32 { return c; }".into(),
            "2:1",
            "`attack_chance`",
        ),
        (
            loses("  return me.seem;"),
            "2:13",
            "`seem`; `Node` has compromised, seen, isolated, vuln",
        ),
        (loses("  return me.own.a > 0;"), "2:13", "only if the file has a `struct Own`"),
        (loses("  return first_neighbor(n) > 0;"), "2:10", "the nearest is `first_neighbour`"),
        (loses("  return chance(0.5);"), "2:17", "a chance is in millionths"),
        (loses("  var i = 0; return i < n;"), "2:21", "`var i = 0u`"),
        (loses("  return\u{a0}true;"), "2:9", "not ASCII"),
        (
            loses(
                "for (var i = 0u; i < 2; i++) { switch i { default: { _ = n; }\ncase 1: { if me > 0 { break; } } } }\nreturn me == me;",
            ),
            "3:11",
            "not structs",
        ),
        ("\noverride rate: f32 = 0.5;".into(), "2:1", "no floats"),
        (loses("  return f32(n) > 0.5;"), "2:", "no floats"),
        (loses("  return vec2u(n).x > 1;"), "2:", "no vectors"),
        (loses("  workgroupBarrier(); return true;"), "2:3", "can't use this"),
        (loses("  return loses(n, me);"), "1:4", "recursive"),
        (loses("  return word(0, 0) > 0;"), "2:10", "word"),
        (loses("  if n + 1 { return true; } return false;"), "2:6", "condition is not a boolean"),
        (loses("  if n > 1 { return true; }"), "", "without a `return`"),
        (loses("  me.seen = true; return true;"), "2:3", "`var after = me;`"),
        (loses("  return n +;"), "2:13", "expected expression"),
        ("\nvar<private> count: u32;".into(), "2:1", "no variables outside functions"),
        ("\n@compute @workgroup_size(1) fn main() {}".into(), "2:32", "no entry point"),
        ("\nstruct Own { age: i32 }".into(), "2:8", "each a u32"),
        ("\noverride wait = 3;".into(), "2:1", "`override wait: u32 = 3;`"),
        ("\nstruct Node { a: u32 }".into(), "2:8", "redefinition"),
    ];
    for (text, place, cause) in cases {
        let message = OwnRules::from_text("mine.wgsl", &text).unwrap_err().to_string();
        let is_right =
            message.starts_with(&format!("mine.wgsl:{place}")) && message.contains(cause);
        assert!(is_right && message.ends_with('^'), "{text}\n{message}");
    }
}

#[test]
fn a_file_past_a_limit_is_refused_and_one_within_them_plays() {
    let loses = |body: String| format!("fn loses(n: u32, me: Node) -> bool {{ {body} }}");
    let chain = |line: &dyn Fn(usize) -> String, count| (1..count).map(line).collect::<String>();
    let calls = chain(
        &|at| format!("fn f{at}(n: u32) -> u32 {{ return f{0}(n) + f{0}(n + 1); }}", at - 1),
        40,
    );
    let constants = chain(&|at| format!("const c{at} = array(c{0}, c{0});", at - 1), 40);
    let deep_calls =
        chain(&|at| format!("fn f{at}(n: u32) -> u32 {{ return f{}(n); }}", at - 1), 1400);
    let structs = chain(&|at| format!("struct S{at} {{ a: S{} }}", at - 1), 2000);
    let last = "fn f0(n: u32) -> u32 { return n * n; }";
    let cases = [
        (" ".repeat(70_000), "64.00 KiB"),
        (loses(format!("return {}true{};", "(".repeat(9000), ")".repeat(9000))), "32 brackets"),
        (loses(format!("return n{} > 0;", "+n".repeat(30_000))), "512 operators"),
        (loses(format!("return {}true;", "!".repeat(60_000))), "512 operators"),
        (
            loses(format!("if n < 1 {{}}{} return true;", "else if n < 1 {}".repeat(3000))),
            "1024 `else`s",
        ),
        (
            loses(format!("if n < 1 {{}}{} return true;", "else if n < 1 {}".repeat(1000))),
            "128 deep",
        ),
        (loses("return array<u32, 400000000>()[7] > 0;".into()), "an array's length"),
        (loses("var a: array<array<u32, 200>, 200>; return a[n][n] > 0;".into()), "at most 256"),
        (format!("struct S0 {{ a: u32 }} {structs}"), "8 levels"),
        ("const a ".repeat(8000), "too large"),
        (format!("const c0 = 1u; {constants}"), "too large"),
        (format!("{last} {calls} {}", loses("return f39(n) > 0;".into())), "4096 operations"),
        (format!("{last} {deep_calls} {}", loses("return f1399(n) > 0;".into())), "128 deep"),
        (
            loses(format!("{}{} return true;", "while n > 1 {".repeat(30), "}".repeat(30))),
            "4096 operations",
        ),
    ];
    for (text, cause) in cases {
        let message = OwnRules::from_text("mine.wgsl", &text).unwrap_err().to_string();
        assert!(message.contains(cause) && message.len() < 500, "{cause}: {message}");
    }
    let longest = loses(format!("return n{} == 1001;", "+n".repeat(500)));
    let mut batch = on_a_ring(QUIET, &longest).build().unwrap();
    batch.step(&[0]).unwrap();
    assert!(!batch.read().unwrap().lost()[0]);
}

#[test]
fn a_loop_that_runs_away_ends_the_run_on_every_device() {
    let text = "fn turns(most: u32) -> u32 { var turn = 0u; while turn < most { turn++; } return turn; }
        fn blue_spin(n: u32, me: Node) -> Node {
            return Node(false, false, n == 2, turns(array(1048576u, 1048577u, 0u)[n]) % 1000);
        }
        fn term_long(n: u32, me: Node) -> i32 { return i32(turns(u32(node(2).isolated) * 280000)); }";
    for device in [Device::Cpu].into_iter().chain(shader_device()) {
        let game = on_cpu("ring:nodes=32", QUIET).own_rules(rules(text)).reward([("long", 1.0)]);
        let mut batch = game.device(device).build().unwrap();
        play(&mut batch, "spin", 0);
        let Ok(state) = batch.state() else {
            // Old releases of software Vulkan cut long loops short, and the batch says so.
            assert!(batch.device_name().starts_with("llvmpipe"));
            continue;
        };
        assert_eq!(state.vulnerability[[0, 0]], 0.0576);
        // One call takes a turn too many. Then 32 calls take too many together.
        for (node, hook) in [(1, "blue_spin"), (2, "term_long")] {
            play(&mut batch, "spin", node);
            let message = batch.wait().unwrap_err().to_string();
            assert!(message.starts_with(&format!("mine.wgsl: `{hook}` ran over")), "{message}");
            assert!(batch.read().unwrap().rewards()[0].is_nan());
        }
    }
}

#[test]
fn every_command_names_a_hook_that_runs_away() {
    let folder = Scratch::default();
    let text = "fn blue_spin(n: u32, me: Node) -> Node { loop {} return me; }";
    let (file, page) = (folder.write("mine.wgsl", text), folder.path("replay.html"));
    let commands: [&[&str]; 4] = [
        &["run", "--envs", "2", "--episodes", "1"],
        &["run", "--envs", "2", "--steps", "50"],
        &["view", "--out", &page],
        &["assess", "--episodes", "32", "--changes", "1"],
    ];
    for words in commands {
        let game = ["--own-rules", &file, "--policy", "random", "--device", "cpu"];
        let ran = netsiege([words, &game].concat());
        assert!(ran.status != 0 && ran.stderr.contains("`blue_spin` ran over"), "{ran:?}");
    }
}

#[test]
fn hooks_that_change_nothing_leave_every_game_as_it_was() {
    let same = ["at_reset", "when_taken", "each_step"]
        .map(|name| format!("fn {name}(n: u32, me: Node) -> Node {{ return node(n); }}"));
    let rest = "fn loses(n: u32, me: Node) -> bool { return false; }
        fn needs_attention(n: u32, me: Node) -> bool { return false; }
        fn may_make_node_safe(n: u32, me: Node) -> bool { return true; }
        fn attack_chance(source: u32, victim: u32, usual: u32) -> u32 { return usual + (source & 0); }";
    let rules = rules(&(same.concat() + rest));
    for seed in 0..10 {
        let game = random_game_with_agents(&mut Dice::new(seed)).envs(6);
        let [plain, hooked] = [game.clone(), game.own_rules(rules.clone())].map(|game| {
            let (mut batch, dice) = (game.build().unwrap(), &mut Dice::new(seed));
            let (seats, actions) = (batch.plan().seats, batch.plan().actions);
            for _ in 0..40 {
                batch
                    .step(&Vec::from_iter((0..6 * seats).map(|_| dice.below(actions) as u32)))
                    .unwrap();
            }
            let frame = batch.read().unwrap();
            (
                batch.checksum().unwrap(),
                frame.outcome_words().to_vec(),
                frame.observations().words().to_vec(),
            )
        });
        assert!(plain == hooked, "seed {seed}");
    }
}

#[test]
fn every_node_reads_the_state_from_before() {
    let text = "struct Own { mark: u32, sum: u32 }
        fn at_reset(n: u32, me: Node) -> Node { return Node(n == 1, true, false, 20000, Own(100 * n, 0)); }
        fn each_step(n: u32, me: Node) -> Node {
            var after = node((n + 4) % node_count());
            after.own.sum = array(7u, 8u)[n] + node(n + 9).own.mark;
            for (var it = first_neighbour(n); it != NONE; it = next_neighbour(n, it)) { after.own.sum += it; }
            return after;
        }";
    let mut batch = on_a_ring(QUIET, text).build().unwrap();
    assert_eq!(field(&mut batch, "mark"), [0, 100, 200, 255, 255]);
    batch.step(&[9999]).unwrap();
    assert_eq!(field(&mut batch, "mark"), [255, 0, 100, 200, 255]);
    assert_eq!(field(&mut batch, "sum"), [7 + 5, 8 + 2, 4, 6, 3]);
    let state = batch.state().unwrap();
    assert_eq!(Vec::from_iter(state.seen.iter().map(|&on| u8::from(on)).take(5)), [0, 0, 1, 0, 0]);
    assert_eq!((&state.compromised, state.vulnerability[[0, 4]]), (&state.seen, 1.0));
}

#[test]
fn an_attack_sees_the_start_of_the_turn_and_the_engines_chance() {
    // Only attacks from outside, and on a node whose source was held before the turn, succeed.
    let text = "struct Own { taken: u32 }
        fn attack_chance(source: u32, victim: u32, usual: u32) -> u32 {
            return select(0u, 1000000u, usual == 250000 && (source == NONE || node(source).compromised));
        }
        fn at_reset(n: u32, me: Node) -> Node { return Node(false, false, false, 5000, me.own); }
        fn when_taken(n: u32, me: Node) -> Node {
            return Node(true, false, false, me.vulnerability, Own(steps_played() + 1));
        }
        fn red_seize(n: u32, me: Node) -> Node { return Node(true, false, false, 5000, me.own); }";
    let changes = "rules=corrected red_skill=0.5 red_uses_skill red_ignores_defences=false \
        chance_to_spread_to_connected_node=1 chance_to_spread_to_unconnected_node=0 \
        lose_when_high_value_node_lost=false lose_when_n_percent_of_nodes_lost=false";
    let builder = on_cpu("directed-ring:nodes=9", changes).entry([0]).own_rules(rules(text));
    let mut batch = builder.blue("idle".parse().unwrap()).build().unwrap();
    let (attack, seize) = (RedActionKind::BasicAttack, batch.red_action_kind("seize").unwrap());
    // Natural spread takes 1, so the attack on 2 fails. Then it takes 2, and red seizes 3.
    for (kind, node) in [(attack, 0), (attack, 2), (seize, 3)] {
        batch.step(&[batch.red_action(kind, node).unwrap()]).unwrap();
    }
    assert_eq!(field(&mut batch, "taken"), [1, 2, 3, 0, 0]);
    assert!(batch.state().unwrap().compromised[[0, 3]]);
}

#[test]
fn a_chance_is_a_new_draw_at_each_call() {
    let text = "struct Own { heads: u32 }
        fn at_reset(n: u32, me: Node) -> Node {
            return Node(false, false, false, 0, Own(u32(chance(250000)) + u32(chance(250000))));
        }";
    let mut batch = on_cpu("ring:nodes=400", "rules=corrected")
        .own_rules(rules(text))
        .envs(100)
        .build()
        .unwrap();
    let heads = &batch.state().unwrap().own["heads"];
    for (count, chance) in [(0, 9.0 / 16.0), (1, 6.0 / 16.0), (2, 1.0 / 16.0)] {
        let share = heads.iter().filter(|&&heads| heads == count).count() as f64 / 40_000.0;
        assert!((share - chance).abs() < 0.01, "{count}: {share}");
    }
}

const PATCH: &str = "struct Own { wait: u32 }
    override steps: u32 = 3;
    fn blue_patch(n: u32, me: Node) -> Node { return Node(false, false, true, me.vulnerability, Own(steps)); }
    fn may_patch(n: u32, me: Node) -> bool { return me.own.wait == 0; }
    fn needs_attention(n: u32, me: Node) -> bool { return me.own.wait > 0; }
    fn feature_wait(n: u32, me: Node) -> u32 { return 17 * me.own.wait; }
    fn term_waiting(n: u32, me: Node) -> i32 { return -i32(me.own.wait); }";

#[test]
fn a_new_action_has_a_mask_words_a_count_and_a_term() {
    let builder = on_a_ring(&format!("{QUIET} own.steps=[2,9]"), PATCH).envs(2).action_masks(true);
    let mut batch = builder.reward([("patch", 100.0), ("waiting", 0.5)]).build().unwrap();
    let number = batch.action(batch.action_kind("patch").unwrap(), 2).unwrap();
    assert_eq!(number, batch.action(ActionKind::MakeNodeSafe, 2).unwrap() + 1);
    assert_eq!(batch.describe_action(0, number).unwrap(), "patch on node 2");
    for rewards in [[99.0, 95.5], [-1.0, -4.5]] {
        batch.step(&[number; 2]).unwrap();
        let frame = batch.read().unwrap();
        assert_eq!(frame.rewards().to_vec(), rewards);
        assert_eq!(frame.observations().packed().unwrap()[[1, 2, 2]], 153);
    }
    assert_eq!(
        batch.describe_action(0, number).unwrap(),
        "do nothing (may_patch forbids it on node 2)"
    );
    batch.play(Policy::Constant(number + 3), 2).unwrap();
    assert_eq!(batch.action_counts().unwrap().blue["patch"], 2);
}

#[test]
fn reds_list_keeps_places_for_the_nodes_that_it_can_escalate() {
    let rules = OwnRules::load(fixture("../examples/rules/privilege.wgsl")).unwrap();
    let game = on_cpu("ring:nodes=30", "own.escalation=1000000").entry([0]).own_rules(rules);
    let game = game.blue("idle".parse().unwrap()).red_observation("focus:4".parse().unwrap());
    let mut batch = game.build().unwrap();
    let compromised = Some(Array2::from_shape_fn((1, 30), |(_, node)| node == 9));
    batch.set_state(&[0], &StateChanges { compromised, ..Default::default() }).unwrap();
    let number = batch.red_action(batch.red_action_kind("escalate").unwrap(), 3).unwrap();
    let words = [number - 2, number].map(|number| batch.describe_action(0, number).unwrap());
    assert_eq!(words, ["do nothing (red can't attack node 9 now)", "escalate on node 9"]);
    batch.step(&[number]).unwrap();
    assert_eq!(batch.state().unwrap().own["root"][[0, 9]], 1);
}

#[test]
fn lists_take_the_nodes_that_need_attention() {
    for layout in ["focus:8", "ranked:8"] {
        let builder = on_cpu("ring:nodes=300", QUIET).own_rules(rules(PATCH));
        let mut batch = builder.observation(layout.parse().unwrap()).build().unwrap();
        let wait = Array2::from_shape_fn((1, 300), |(_, node)| 15 * u8::from(node == 277));
        let changes = StateChanges { own: [("wait".into(), wait)].into(), ..Default::default() };
        batch.set_state(&[0], &changes).unwrap();
        let frame = batch.read().unwrap();
        let seen = frame.observations();
        let place = seen.focus_nodes().unwrap().iter().position(|&node| node == 277).expect(layout);
        let summary = if layout == "focus:8" { 12 } else { 16 };
        let end = summary + (place + 1) * (batch.plan().observation_shape[0] - summary) / 8;
        assert_eq!(seen.words()[end - 4..end], [1f32.to_bits(), 0, 0, 0]);
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let refusal = |builder: Builder| builder.plan().unwrap_err().to_string();
    let with_bits = on_a_ring("", PATCH).observation("bits".parse().unwrap());
    assert!(refusal(with_bits).contains("no room for `feature_wait` of mine.wgsl"));
    assert!(refusal(on_a_ring("own.step=1", PATCH)).contains("the nearest is own.steps"));
    assert!(refusal(on_cpu("default", "own.step=1")).contains("own_rules declares those"));
    assert!(PATCH.parse::<OwnRules>().unwrap_err().to_string().contains(r#"{"text": "#));
    let saved = on_a_ring("", PATCH).build().unwrap().snapshot(&[0]).unwrap();
    let restore =
        |changes, text: &str| on_a_ring(changes, text).build().unwrap().restore(&saved, &[0]);
    restore("own.steps=3", &format!("// The same.\n{PATCH}")).unwrap();
    assert!(restore("own.steps=4", PATCH).unwrap_err().to_string().contains("own.steps differs"));
    let other = PATCH.replace("17", "18");
    assert!(restore("", &other).unwrap_err().to_string().contains("own_rules differs"));
    let unplayed = "fn red_dig(n: u32, me: Node) -> Node { return me; } fn tick(me: Node) {}
        fn needs_attention(n: u32, me: Node) -> bool { return true; }";
    let warnings = on_a_ring("", unplayed).plan().unwrap().warnings.concat();
    for name in ["red_dig", "tick", "needs_attention"] {
        assert!(warnings.contains(&format!("`{name}` never runs")), "{warnings}");
    }
}

#[test]
fn a_dataset_and_a_whole_config_need_no_file_of_rules() {
    let folder = Scratch::default();
    let file = folder.write("mine.wgsl", format!("\u{feff}{}", PATCH.replace('\n', "\r\n")));
    let spec =
        GameSpec::from_json(&json!({ "own_rules": file, "overrides": { "own.steps": "1..9" } }));
    let spec = spec.unwrap().settled(1, None).unwrap();
    assert_eq!(spec.to_json()["own_rules"], file);
    let shared = spec.shareable().unwrap().to_json();
    assert_eq!(shared["own_rules"], json!({ "name": "mine.wgsl", "text": PATCH }));
    let data = folder.path("data");
    let recorded = netsiege([
        "record",
        "--own-rules",
        &file,
        "--envs",
        "3",
        "--steps",
        "30",
        "--device",
        "cpu",
        "--out",
        &data,
    ]);
    assert_eq!(recorded.status, 0, "{}", recorded.stderr);
    std::fs::remove_file(&file).unwrap();
    assert_eq!(
        GameSpec::from_json(&shared).unwrap().settled(1, None).unwrap().difference(&spec),
        None
    );
    let played = netsiege(["run", "--config", &data, "--device", "cpu", "--envs", "4", "--json"]);
    assert!(played.json().to_string().contains("\"patch\""), "{}", played.stdout);
}

#[test]
fn set_state_keeps_the_engines_facts_right() {
    let changes = "red_always_succeeds red_uses_zero_day_action=false chance_to_spread_to_connected_node=0 \
                   lose_when_high_value_node_lost=false";
    let builder = on_cpu("ring:nodes=5", changes).entry([0]).envs(2).blue("idle".parse().unwrap());
    let mut batch = builder.build().unwrap();
    let attack = |batch: &mut Batch, node| {
        batch.step(&[batch.red_action(RedActionKind::BasicAttack, node).unwrap(); 2]).unwrap();
        Vec::from_iter(batch.state().unwrap().compromised.column(node as usize).iter().copied())
    };
    attack(&mut batch, 0);
    let changes = StateChanges {
        compromised: Some(array![[false, false, true, false, false]]),
        seen: Some(Array2::from_elem((1, 5), true)),
        isolated: Some(array![[false, true, false, false, false]]),
        vulnerability: Some(Array2::from_elem((1, 5), 0.25)),
        ..Default::default()
    };
    batch.set_state(&[1], &changes).unwrap();
    let state = batch.state().unwrap();
    assert_eq!(state.seen.row(1), state.compromised.row(1));
    assert_eq!((state.red_location.to_vec(), state.vulnerability[[1, 4]]), (vec![0, -1], 0.25));
    assert_eq!(
        (attack(&mut batch, 3), attack(&mut batch, 1)),
        (vec![false, true], vec![true, false])
    );
    let wrong = StateChanges { seen: Some(Array2::default((1, 4))), ..Default::default() };
    assert!(batch.set_state(&[0], &wrong).unwrap_err().to_string().contains("[1, 4]"));
}

/// Datasets store actions, so a hook's draws must stay what they are.
#[test]
fn a_seed_gives_the_same_games_as_ever() {
    let rules = OwnRules::load(fixture("../examples/rules/privilege.wgsl")).unwrap();
    let game = on_cpu("ring:nodes=40", "").own_rules(rules).red("valid".parse().unwrap());
    let mut batch = game.envs(8).seed(1).build().unwrap();
    batch.play(Policy::Valid, 200).unwrap();
    assert_eq!(batch.checksum().unwrap(), 15_044_914_568_103_992_076);
}
