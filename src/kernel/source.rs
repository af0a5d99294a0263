//! The shader files, in the order in which they are joined after `config.wgsl`. A file may use only
//! what the files before it declare.

use super::Variant;
use crate::scenario::observation::Observation;

#[derive(Clone, Copy)]
pub(super) struct File {
    pub path: &'static str,
    pub text: &'static str,
}

macro_rules! files {
    ($($path:literal)+) => {
        &[$(File {
            path: $path,
            text: include_str!(concat!("../../shaders/", $path, ".wgsl")),
        }),+]
    };
}

pub(super) fn files(variant: Variant, observation: Observation) -> Vec<File> {
    let solo = variant.team == 1;
    let layers: &[&[File]] = &[
        if variant.portable { files!("math/wide_portable") } else { files!("math/wide_native") },
        files!("math/bits" "math/numbers" "math/random"),
        if solo { files!("lanes/solo") } else { files!("lanes/team") },
        files!("lanes/passes" "lanes/queue" "lanes/feed" "lanes/survey"),
        files!("store/buffers"),
        if solo { files!("store/memory_solo") } else { files!("store/memory_team") },
        files!("store/header" "store/draws" "store/numbers" "store/planes"),
        files!("store/nodes" "store/zones" "store/fixes" "store/graph" "store/walk"),
        files!("store/vulnerabilities" "store/backlog" "store/distances" "store/furthest"),
        files!("store/groups" "store/pick" "store/ranking" "store/tallies" "store/changes"),
        files!("store/history" "store/episode" "store/record" "store/results" "store/trail"),
        files!("hooks/facts" "hooks/questions" "hooks/turns" "hooks/none" "hooks/calls" "hooks/sweep"),
        files!("rules/attack" "rules/spread" "rules/red" "rules/sight" "rules/blue"),
        files!("rules/numbering" "rules/red_numbering" "rules/wave" "rules/alarms"),
        files!("rules/reward" "rules/own_reward" "rules/reset"),
        files!("agents/scripted_red" "agents/red" "agents/defenders"),
        files!("agents/outbreak" "agents/proposals" "agents/contain"),
        files!("agents/dcbo" "agents/blue"),
        files!("observe/common" "observe/own_features"),
        match observation {
            _ if variant.contests_in_lanes(observation) => files!("observe/contest_in_lanes"),
            Observation::Ranked(_) => files!("observe/contest"),
            _ => &[],
        },
        match observation {
            Observation::Packed => files!("observe/packed"),
            Observation::Yt => files!("observe/yt"),
            Observation::Nodes => files!("observe/features" "observe/nodes"),
            Observation::Focus(_) => {
                files!("observe/features" "observe/summary" "observe/urgent" "observe/focus_list" "observe/focus")
            }
            Observation::Ranked(_) => {
                files!("observe/ranked_classes" "observe/ranked_list" "observe/ranked_features" "observe/ranked")
            }
            Observation::Bits(_) => files!("observe/bits"),
        },
        files!("observe/red_features" "observe/red_focus" "observe/red" "observe/row"),
        files!("turns" "step"),
    ];
    layers.concat()
}
