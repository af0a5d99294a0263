//! What can be checked of the kernel without a device.

use std::collections::BTreeSet;
use std::path::Path;

use bytemuck::Zeroable;
use wgpu::naga;

use super::*;
use crate::scenario::launch::{Launch, Status};
use crate::scenario::observation::Observation;
use crate::scenario::record::Header;
use crate::scenario::tables::Graph;
use crate::{Batch, Defenders, GameMode, Network, Red};

const NVIDIA: Driver = Driver {
    is_tuned_for: true,
    is_software: false,
    converging_lanes: 32,
    has_raw_access: true,
    has_64_bit_integers: true,
    workgroup_bytes: 48 << 10,
    has_ample_workgroup_memory: false,
};
const TEAMS: [u32; 7] = [1, 32, 64, 64, 1, 32, 32];

fn observations() -> [Observation; 7] {
    ["packed", "yt", "nodes", "focus:8", "bits", "ranked:8", "ranked:40"]
        .map(|name| name.parse().unwrap())
}

fn variant(team: u32, in_place: bool) -> Variant {
    Variant { team, in_place, portable: team == 32, plain: false }
}

/// A game with most rules on, so that little of its kernel is pruned.
fn rich_game(observation: Observation) -> std::sync::Arc<Scenario> {
    let on = [
        "red_uses_spread_action",
        "red_uses_move_action",
        "blue_uses_isolate_node",
        "blue_uses_reconnect_node",
        "blue_uses_restore_node",
        "blue_uses_deceptive_nodes",
        "placement.high_value.furthest",
    ];
    let changes = on.map(|path| (path.to_owned(), true.into())).into_iter();
    let aim = [
        ("red_chooses_target_at_random".to_owned(), false.into()),
        ("red_target_node".to_owned(), "7".into()),
        ("red_skill".to_owned(), "0.2..0.9".into()),
        ("blue.false_alarm.seen".to_owned(), 0.01.into()),
    ];
    let mode = GameMode::load("yt-default").unwrap().with_overrides(changes.chain(aim)).unwrap();
    let network = Network::load("watts-strogatz:nodes=200").unwrap();
    let builder = Batch::builder().network(network).game_mode(mode).observation(observation);
    let builder = match observation {
        Observation::Packed => builder,
        Observation::Yt => builder.red(Red::SineWave),
        Observation::Ranked(_) => builder.actions_per_step(3).availability(true),
        Observation::Bits(_) => builder.red(Red::Caller).red_observation(Observation::Packed),
        _ => builder.red(Red::Caller).defenders(Defenders::Count(3)).reward([("value_lost", 1.0)]),
    };
    builder.action_masks(true).lower().unwrap().scenario
}

fn validated(source: &str, what: &str) -> (naga::Module, naga::valid::ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{what}: {}", error.emit_to_string(source)));
    let info = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::SHADER_INT64,
    )
    .validate(&module)
    .unwrap_or_else(|error| panic!("{what}: {}", error.emit_to_string(source)));
    (module, info)
}

fn in_the_repository(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file of the kernel, once.
fn all_files() -> Vec<source::File> {
    let kinds = TEAMS.into_iter().zip(observations());
    let mut files: Vec<_> = kinds
        .flat_map(|(team, observation)| source::files(variant(team, false), observation))
        .collect();
    files.sort_by_key(|file| file.path);
    files.dedup_by_key(|file| file.path);
    files
}

fn is_of_the_game(file: source::File) -> bool {
    ["rules", "agents", "turns"].iter().any(|layer| file.path.starts_with(layer))
}

/// The identifiers of a file's code, in order.
fn identifiers(text: &str) -> Vec<&str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    let words =
        code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words.filter(|word| !word.is_empty()).collect()
}

#[test]
fn the_generated_config_is_the_default_games() {
    let scenario = Batch::builder().lower().unwrap().scenario;
    let variant = Variant::choose(&scenario.layout, 4096, &NVIDIA, false);
    let written = config::write(&scenario, Plan::whole(variant, NVIDIA, false));
    let path = in_the_repository("shaders/config.wgsl");
    if std::env::var_os("NETSIEGE_RENEW").is_some() {
        std::fs::write(&path, &written).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(
        committed.lines().eq(written.lines()),
        "shaders/config.wgsl is stale; run scripts/generate"
    );
}

#[test]
fn a_small_batch_takes_larger_teams() {
    let teams = |nodes: u32| {
        let network = Network::load(&format!("ring:nodes={nodes}")).unwrap();
        let scenario = Batch::builder().network(network).lower().unwrap().scenario;
        [512, 4096, 16384, 65536]
            .map(|envs| Variant::choose(&scenario.layout, envs, &NVIDIA, false).team)
    };
    assert_eq!(
        [18, 300, 1000, 9000].map(teams),
        [[1; 4], [32, 32, 8, 1], [32, 32, 8, 8], [128, 64, 64, 64]]
    );
}

#[test]
fn a_shader_uses_only_the_files_before_it() {
    const LAYERS: [&str; 9] =
        ["math", "lanes", "store", "hooks", "rules", "agents", "observe", "turns", "step"];
    let mut checked = BTreeSet::new();
    for (team, observation) in TEAMS.into_iter().zip(observations()) {
        let variant = variant(team, false);
        let files = source::files(variant, observation);
        let layer = |file: &source::File| {
            LAYERS.iter().position(|layer| file.path.starts_with(layer)).unwrap()
        };
        assert!(files.iter().map(layer).is_sorted());
        let audited = Plan::whole(variant, Driver { is_software: true, ..NVIDIA }, true);
        let mut source = config::write(&rich_game(observation), audited);
        for file in files {
            source += file.text;
            if checked.insert(file.path) {
                validated(&source, file.path);
            }
        }
        validated(&source, "the whole kernel");
    }
    let on_disk =
        LAYERS.iter().filter_map(|layer| in_the_repository("shaders").join(layer).read_dir().ok());
    assert_eq!(checked.len(), on_disk.flatten().count() + 2, "a shader is missing from source.rs");
}

#[test]
fn only_lanes_has_barriers_and_rules_know_nothing_of_lanes() {
    for file in all_files() {
        let is_game = is_of_the_game(file);
        for name in identifiers(file.text) {
            let of_lanes = ["lane", "TEAM", "sync", "is_leader", "claim", "claimed"]
                .contains(&name)
                || name.starts_with("team_")
                || name.starts_with("atomic");
            assert!(!(is_game && of_lanes), "{} uses {name}", file.path);
            assert!(
                !name.ends_with("Barrier") || file.path.starts_with("lanes"),
                "{} has a barrier",
                file.path
            );
        }
    }
}

#[test]
fn the_twin_has_each_rules_functions_in_the_same_order() {
    // These do in WGSL what Rust has operators for.
    const BUILT_INTO_RUST: [&str; 4] = ["excess", "is_kind", "less", "when"];
    // These only share out another function's work between lanes, and the twin has none.
    const FOR_LANES: [&str; 6] = [
        "propose_for_the_list",
        "proposed_with",
        "attack_the_queued",
        "spread_through_a_feed",
        "walk_shown_neighbours",
        "choose_side_by_side",
    ];
    let functions = |text: &str| -> Vec<String> {
        let names = identifiers(text);
        let declared = names.windows(2).filter(|pair| pair[0] == "fn").map(|pair| pair[1]);
        let mirrored =
            declared.filter(|name| !BUILT_INTO_RUST.contains(name) && !FOR_LANES.contains(name));
        mirrored.map(String::from).collect()
    };
    for file in all_files() {
        let twin = in_the_repository(&format!("src/backend/cpu/{}.rs", file.path));
        if is_of_the_game(file) {
            let (ours, mut theirs) =
                (functions(file.text), functions(&std::fs::read_to_string(twin).unwrap()));
            theirs.retain(|name| ours.contains(name));
            assert_eq!(ours, theirs, "{}", file.path);
        } else if file.path.starts_with("observe")
            && !["focus_list", "urgent", "contest", "ranked_classes", "contest_in_lanes"]
                .iter()
                .any(|name| file.path.ends_with(name))
        {
            // Those only share out the work of filling a list.
            assert!(twin.exists(), "{} has no twin", file.path);
        }
    }
}

#[test]
fn structs_lie_alike_in_the_shaders_and_on_the_host() {
    /// Each field's name and offset. All fields are words, or arrays of words.
    fn offsets(value: &impl serde::Serialize) -> Vec<(String, u32)> {
        let (mut next, fields) = (0, serde_json::to_value(value).unwrap());
        let place = |(name, value): (&String, &serde_json::Value)| {
            let size = 4 * value.as_array().map_or(1, Vec::len) as u32;
            next += size;
            (name.clone(), next - size)
        };
        fields.as_object().unwrap().iter().map(place).collect()
    }
    let source =
        Plan::whole(variant(8, true), NVIDIA, true).source(&rich_game(Observation::Packed));
    let (module, _) = validated(&source, "the kernel");
    let in_shader = |name: &str| {
        let (_, found) =
            module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else {
            panic!("{name} is no struct")
        };
        let members = members.iter().map(|member| (member.name.clone().unwrap(), member.offset));
        (members.collect::<Vec<_>>(), *span as usize)
    };
    assert_eq!(in_shader("Header"), (offsets(&Header::zeroed()), size_of::<Header>()));
    let counters = ("counts".to_owned(), size_of::<Status>() as u32);
    assert_eq!(in_shader("Status").0, [offsets(&Status::zeroed()), vec![counters]].concat());
    // These two are generated, so only padding could set them apart.
    assert_eq!(in_shader("Graph").1, size_of::<Graph>());
    assert_eq!(in_shader("Launch").1, size_of::<Launch>());
}

#[test]
fn a_team_that_the_shaders_cannot_form_is_refused() {
    for team in [0, 2, 3, 5, 48, 512] {
        let builder =
            Batch::builder().device(crate::Device::Cpu).tuning(Some(variant(team, false)), None);
        assert!(builder.build().unwrap_err().to_string().contains("power of two"), "{team}");
    }
}

#[test]
fn another_family_of_drivers_gets_the_plain_variant_with_whole_workgroups() {
    let untested = Driver { is_tuned_for: false, ..NVIDIA };
    let fitted = variant(8, true).fitted_to(&untested);
    assert_eq!((fitted.plain, fitted.team), (true, 32));
    assert_eq!(variant(8, true).fitted_to(&NVIDIA), variant(8, true));
}

/// Nobody has run these translations, so this is all that is known of them.
#[test]
fn the_plain_variant_translates_for_metal_and_directx() {
    use naga::back::{hlsl, msl};
    for (team, observation) in [1, 32, 64, 256, 1].into_iter().zip(observations()) {
        let variant = Variant { portable: true, plain: true, ..variant(team, team > 32) };
        let source = Plan::whole(variant, NVIDIA, true).source(&rich_game(observation));
        let (module, info) = validated(&source, "the plain kernel");
        let options = msl::Options { lang_version: (2, 0), ..Default::default() };
        let (metal, written) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(written.entry_point_names[0].is_ok() && metal.contains("kernel void"));
        let (mut directx, options, pipeline) =
            (String::new(), Default::default(), Default::default());
        let written =
            hlsl::Writer::new(&mut directx, &options, &pipeline).write(&module, &info, None);
        assert!(written.unwrap().entry_point_names[0].is_ok() && directx.contains("[numthreads("));
    }
}

#[cfg(target_os = "linux")]
mod as_spirv {
    use std::process::Command;

    use rspirv::dr::{Instruction, Operand};
    use rspirv::spirv::{Op, Scope};

    use super::*;

    const SOFTWARE: Driver =
        Driver { is_software: true, has_raw_access: false, converging_lanes: 8, ..NVIDIA };

    fn words(scenario: &Scenario, variant: Variant, driver: Driver) -> Vec<u32> {
        let module = prune::module(&Plan::whole(variant, driver, true).source(scenario)).unwrap();
        spirv::write(&module, variant, driver).unwrap()
    }

    #[test]
    #[ignore = "needs spirv-val, from SPIRV-Tools 2024.1 or later"]
    fn every_variant_passes_spirv_val() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut games = observations().map(rich_game).into_iter().cycle();
        for team in [1, 4, 8, 16, 32, 64, 128, 256] {
            let scenario = games.next().unwrap();
            for (in_place, driver) in [(false, NVIDIA), (true, NVIDIA), (team >= 32, SOFTWARE)] {
                let words = words(&scenario, variant(team, in_place), driver);
                std::fs::write(&file, bytemuck::cast_slice(&words)).unwrap();
                let ran = Command::new("spirv-val")
                    .args(["--target-env", "vulkan1.1"])
                    .arg(file.path())
                    .output()
                    .unwrap();
                assert!(
                    ran.status.success(),
                    "{team} lanes, {driver:?}: {}",
                    String::from_utf8_lossy(&ran.stderr)
                );
            }
        }
    }

    /// spirv-val looks for neither fault.
    #[test]
    fn atomics_take_no_raw_pointer_and_the_status_spans_the_device() {
        let module = rspirv::dr::load_words(words(
            &rich_game(Observation::Packed),
            variant(64, true),
            NVIDIA,
        ))
        .unwrap();
        let defined: foldhash::HashMap<_, _> =
            module.all_inst_iter().filter_map(|one| Some((one.result_id?, one))).collect();
        let operand = |of: &Instruction, at: usize| defined[&of.operands[at].id_ref_any().unwrap()];
        let is_status = |variable: &Instruction| {
            let binding = Operand::Decoration(rspirv::spirv::Decoration::Binding);
            let annotation =
                [Operand::IdRef(variable.result_id.unwrap()), binding, Operand::LiteralBit32(10)];
            module.annotations.iter().any(|one| one.operands == annotation)
        };
        let mut on_status = Vec::new();
        for atomic in module.all_inst_iter().filter(|one| one.class.opname.starts_with("Atomic")) {
            let mut pointer = operand(atomic, 0);
            while pointer.class.opcode == Op::AccessChain {
                pointer = operand(pointer, 0);
            }
            assert_eq!(pointer.class.opcode, Op::Variable);
            let scope = if is_status(pointer) { Scope::Device } else { Scope::Workgroup };
            assert_eq!(operand(atomic, 1).operands, [Operand::LiteralBit32(scope as u32)]);
            on_status.extend(is_status(pointer).then_some(atomic.class.opcode));
        }
        assert!(on_status.contains(&Op::AtomicIAdd));
        assert!(module.all_inst_iter().any(|one| one.class.opcode == Op::RawAccessChainNV));
    }
}
