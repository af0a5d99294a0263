//! Seeded random files of rules. They mean what WGSL says, and the same on every device.

use netsiege::wgpu::{self, util::DeviceExt};
use netsiege::{Batch, Builder, Observation, OwnRules};

use crate::common::{in_full, in_parallel, on_cpu, shader_device};
use crate::random_games::{Dice, random_game_with_agents};
use crate::twins::play_alike;

const HELPERS: &str = "
struct Pair { low: u32, high: array<i32, 2> }
const TABLE = array(3u, 0u, 0x80000000u, 77u);
fn bump(word: ptr<function, u32>, by: u32) -> bool {
    if by % 3u == 0u { return false; }
    *word += by;
    return *word > 9u;
}
fn root_of(word: u32) -> u32 {
    for (var root = 0u; root < 4u; root++) { if root * root >= word % 16u { return root; } }
    return word;
}
";

/// What code can read: `u32`s, and truths. `#` stands for any `u32`.
const OF_PLAIN_WGSL: [&str; 2] = ["a; b; n; words[# % 3u]; TABLE[# % 4u]; pair.low", "(a < b)"];
const OF_A_GAME: [&str; 2] = [
    "a; b; n; words[# % 5u]; TABLE[# % 6u]; pair.low; me.own.x; me.own.z; me.vulnerability; knob; \
     node(# % 50u).own.y; node(first_neighbour(n)).vulnerability; next_neighbour(n, # % 40u); \
     degree(# % 40u); zone(n); node_count(); steps_played()",
    "me.compromised; me.seen; me.isolated; node(next_neighbour(n, n)).compromised; node(#).seen; \
     node(n + 1u).isolated; is_entry(# % 9u); is_high_value(n); chance(300000u); chance(# % 999999u)",
];
/// `?` stands for any truth, and `@` for any `i32`.
const NUMBERS: &str = "(# + #); (# - #); (# * #); (# / #); (# % #); (# & #); (# | #); (# ^ #); (~#); \
    (# << (# % 32u)); (# >> (# % 32u)); (# / 8u); (# % 10u); min(#, #); max(#, #); clamp(#, 2u, 900u); \
    select(#, #, ?); u32(?); countOneBits(#); countLeadingZeros(#); countTrailingZeros(#); \
    firstLeadingBit(#); firstTrailingBit(#); reverseBits(#); extractBits(#, # % 40u, # % 40u); \
    insertBits(#, #, # % 40u, # % 40u); root_of(#); u32(@); u32(@ / @); u32(@ % @); u32(abs(@)); \
    u32(@ >> (# % 32u)); u32(min(@, @)); u32(clamp(@, -5, 7)); u32(sign(@)); u32(firstLeadingBit(@)); \
    u32(extractBits(@, # % 40u, # % 40u))";
const SIGNED: &str = "i32(#); (-i32(#)); (i32(# % 9u) - 4); pair.high[# % 2u]";
const TRUTHS: &str = "(# < #); (# >= #); (# % 3u == # % 2u); (# != #); (@ <= @); (@ > @); (? && ?); \
    (? || ?); (!?); bool(# & 4u); bump(&b, #)";
/// `$` stands for any statement. Each line is one.
const STATEMENTS: &str =
    "a = #;\n b += #;\n words[# % 3u] = #;\n pair.high[# % 2u] = @;\n pair.low ^= #;
    if ? { $ }
    if ? { $ } else if ? { $ } else { $ }
    if ? { return #; }
    switch # % 5u { case 0u, 3u: { $ } default: { if ? { break; } $ } case 1u: { $ } }
    for (var i = 0u; i < min(#, 3u); i++) { a += i; $ if ? { continue; } $ if ? { break; } $ }
    { var turns = 0u; loop { $ continuing { turns++; break if turns > 2u || ?; } } }";

/// Fills in a pattern's blanks, with patterns of their own down to some depth.
fn filled(dice: &mut Dice, pattern: &str, reads: [&str; 2], depth: usize) -> String {
    let fill = |blank: char| {
        let (choices, separator) = match (blank, depth) {
            ('#', 0) => ("a; b; n", ';'),
            ('$', 0) => return String::new(),
            ('#', _) if depth == 1 || dice.below(3) == 0 => (reads[0], ';'),
            ('?', _) if depth <= 1 || dice.below(3) == 0 => (reads[1], ';'),
            ('#', _) => (NUMBERS, ';'),
            ('?', _) => (TRUTHS, ';'),
            ('@', _) => (SIGNED, ';'),
            ('$', _) => (STATEMENTS, '\n'),
            _ => return blank.to_string(),
        };
        let choice = dice.one_of(&choices.split(separator).collect::<Vec<_>>());
        filled(dice, choice.trim(), reads, depth.saturating_sub(1))
    };
    pattern.chars().map(fill).collect()
}

/// The body of a function that returns a `u32`.
fn body(dice: &mut Dice, reads: [&str; 2], statements: usize, depth: usize) -> String {
    let start =
        "var a = n * 0x9e3779b9u; var b = n % 7u; var words = array(n, 5u, a); var pair: Pair;";
    let end = "return a ^ b ^ words[0] ^ words[1] ^ words[2] ^ pair.low ^ u32(pair.high[0] - pair.high[1]);";
    format!("{start}\n{}{end}", filled(dice, &"$\n".repeat(statements), reads, depth))
}

/// What a device makes of the text itself: `f(n)` for 64 values of `n`.
fn as_plain_wgsl(gpu: &mut Batch, text: &str) -> Vec<u32> {
    let source = format!(
        "{text} @group(0) @binding(0) var<storage, read_write> results: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) n: u32) {{ results[n] = f(n); }}"
    );
    let netsiege::GpuBuffers { device, queue, .. } = gpu.gpu_buffers().unwrap();
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let usages = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
    let [results, read] = [usages, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST]
        .map(|usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: &[0; 256],
                usage,
            })
        });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: results.as_entire_binding() }],
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&results, 0, &read, 0, 256);
    queue.submit([encoder.finish()]);
    read.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::pod_collect_to_vec(&read.get_mapped_range(..).unwrap())
}

/// Both back ends run the lowered form, so only the text itself can tell whether that is right.
#[test]
fn a_hook_means_what_its_text_means_as_a_shader() {
    let Some(device) = shader_device() else { return };
    let mut gpu = Batch::builder().api(netsiege::Api::Wgpu).device(device).build().unwrap();
    for seed in 0..if in_full() { 300 } else { 12 } {
        let body = body(&mut Dice::new(seed), OF_PLAIN_WGSL, 6, 4);
        let text = format!("{HELPERS} fn f(n: u32) -> u32 {{ {body} }}");
        let hook = "struct Own { a: u32, b: u32, c: u32, d: u32 }
            fn at_reset(n: u32, me: Node) -> Node {
                let word = f(n);
                return Node(false, false, false, 0, Own(word & 255, (word >> 8) & 255, (word >> 16) & 255, word >> 24));
            }";
        let rules = OwnRules::from_text("random", &(text.clone() + hook)).unwrap();
        let own =
            on_cpu("ring:nodes=64", "").own_rules(rules).build().unwrap().state().unwrap().own;
        let word = |node| u32::from_le_bytes(std::array::from_fn(|byte| own[byte][[0, node]]));
        assert_eq!((0..64).map(word).collect::<Vec<_>>(), as_plain_wgsl(&mut gpu, &text), "{text}");
    }
}

/// A hook that returns a node changes each part of it now and then, or never.
fn changes(dice: &mut Dice) -> String {
    let parts = [
        "after.compromised = word % 3u == 0u;",
        "after.seen = !me.seen;",
        "after.isolated = word % 5u == 0u;",
        "after.vulnerability = word % 11000u;",
        "after.own.x = word % 300u;",
        "after.own.y++;",
        "after.own.z = me.own.x;",
    ];
    let sometimes = |part| {
        let rarity = dice.one_of(&[0, 0, 1, 3, 17]);
        (rarity > 0).then(|| format!("if (word >> 9u) % {rarity}u == 0u {{ {part} }}"))
    };
    let parts: String = parts.into_iter().filter_map(sometimes).collect();
    format!("var after = me; {parts} return after;")
}

/// When a hook does nothing, so that its nodes are at rest.
const RESTS: [&str; 6] = [
    "false",
    "false",
    "!me.compromised",
    "me.own.x == 0u && !me.seen",
    "me.own.y * me.own.z == 0u",
    "!me.isolated && me.own.y == 0u",
];

/// A file with most kinds of hook, and the terms of a reward that it adds.
fn random_rules(dice: &mut Dice) -> (String, Vec<&'static str>) {
    let fields =
        dice.one_of(&["x: u32, y: u32, z: u32", "p: u32, q: u32, x: u32, r: u32, y: u32, z: u32"]);
    let mut text = format!("{HELPERS} struct Own {{ {fields} }} override knob: u32 = 3;\n");
    for function in ["f", "g"] {
        let body = body(dice, OF_A_GAME, 2, 3);
        text += &format!("fn {function}(n: u32, me: Node) -> u32 {{ {body} }}\n");
    }
    text += "fn term_both(n: u32, me: Node) -> i32 { return i32(f(n, me) + g(n, me)); }
        fn blue_patch(n: u32, me: Node) -> Node { return Node(false, true, !me.isolated, 9, me.own); }
        fn red_dig(n: u32, me: Node) -> Node { return Node(!me.compromised, true, false, n % 99u, me.own); }\n";
    let hooks = "at_reset when_taken each_step blue_fix blue_restore_node red_hide may_patch may_dig \
        may_isolate_node may_basic_attack loses needs_attention term_harm feature_one feature_two attack_chance";
    let mut terms = vec!["mode", "taken", "patch"];
    for name in hooks.split_whitespace().filter(|_| dice.below(3) > 0).collect::<Vec<_>>() {
        // Each call is written out in the kernel, and a software driver is slow to compile them.
        let word = match dice.below(if in_full() { 3 } else { 12 }) {
            0 => "f(n, me)",
            1 => "g(n, me)",
            _ => "n + me.own.x + steps_played()",
        };
        let start = format!("let word = ({word}) * 0x9e3779b9u + steps_played() * 0x85ebca6bu;");
        let (result, rest) = match name.split('_').next().unwrap() {
            "attack" => {
                text += &format!(
                    "fn {name}(source: u32, n: u32, usual: u32) -> u32 {{ let me = node(source); {start}
                        return select(usual, usual / 2u + word % 500000u, me.seen || (word >> 9u) % 2u == 0u); }}\n"
                );
                continue;
            }
            "may" | "needs" => ("bool", "return (word >> 9u) % 3u > 0u;".to_owned()),
            "loses" => ("bool", "return me.compromised && (word >> 9u) % 199u == 0u;".to_owned()),
            "term" => ("i32", format!("return i32(word) >> {}u;", dice.one_of(&[0, 20]))),
            "feature" => ("u32", "return word >> 23u;".to_owned()),
            _ => ("Node", changes(dice)),
        };
        terms.extend(name.strip_prefix("term_"));
        let nothing = if result == "Node" { "me".to_owned() } else { format!("{result}()") };
        let gate = format!("if {} {{ return {nothing}; }}", dice.one_of(&RESTS));
        text += &format!("fn {name}(n: u32, me: Node) -> {result} {{ {gate} {start} {rest} }}\n");
    }
    (text, terms)
}

/// A random game under random rules, whose text is edited first.
fn random_game(dice: &mut Dice, edit: fn(String) -> String) -> Builder {
    let ((text, terms), places) = (random_rules(dice), 1 + dice.below(20) as u32);
    let layouts = [
        Observation::Packed,
        Observation::Nodes,
        Observation::Focus(places),
        Observation::Ranked(places),
    ];
    let rules = OwnRules::from_text("random", &edit(text));
    random_game_with_agents(dice)
        .own_rules(rules.unwrap_or_else(|error| panic!("{error}")))
        .observation(dice.one_of(&layouts))
        .reward(terms.into_iter().map(|term| (term, -0.5)))
}

/// Both back ends pass by the same nodes, so they can't check each other. Nothing is known of what
/// `node(n)` gives, so a hook that reads that in place of `me` runs for every node.
#[test]
fn passing_by_the_nodes_at_rest_changes_no_game() {
    let as_written: fn(String) -> String = |text| text;
    let hidden: fn(String) -> String = |text| {
        let results = ["Node", "bool", "i32", "u32"];
        results.into_iter().fold(text, |text, result| {
            let start = format!("me: Node) -> {result} {{ if");
            text.replace(&start, &format!("unused: Node) -> {result} {{ let me = node(n); if"))
        })
    };
    for seed in 0..if in_full() { 60 } else { 8 } {
        let [skipping, thorough] = [as_written, hidden].map(|edit| {
            let dice = &mut Dice::new(seed);
            let mut batch = random_game(dice, edit).envs(3).build().unwrap();
            let (seats, actions) = (batch.plan().seats, batch.plan().actions);
            for _ in 0..25 {
                let given = Vec::from_iter((0..3 * seats).map(|_| dice.below(actions) as u32));
                batch.step(&given).unwrap();
            }
            let frame = batch.read().unwrap();
            let seen = (frame.outcome_words().to_vec(), frame.observations().words().to_vec());
            (batch.checksum().unwrap(), seen)
        });
        assert!(skipping == thorough, "seed {seed}");
    }
}

#[test]
#[ignore = "compiles large kernels"]
fn random_hooks_play_alike_on_every_device() {
    let Some(device) = shader_device() else { return };
    in_parallel(1..if in_full() { 45 } else { 2 }, |seed| {
        let dice = &mut Dice::new(seed);
        play_alike(random_game(dice, |text| text), seed, dice, device);
    });
}
