//! Writes the kernel as SPIR-V, with barriers and atomics no wider than one team.
//!
//! WGSL can only ask for them across the whole device, which makes every such access to a record
//! pass the first-level cache by. No environment's memory is touched by two teams.

use wgpu::naga::back::spv;
use wgpu::naga::{Module, valid};

use crate::{Error, Result};

// Numbers from the SPIR-V specification.
const HEADER_WORDS: usize = 5;
const ID_BOUND: usize = 3;
const OP_EXTENSION: u32 = 10;
const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
const OP_TYPE_INT: u32 = 21;
const OP_CONSTANT: u32 = 43;
const OP_CONTROL_BARRIER: u32 = 224;
const OP_MEMORY_BARRIER: u32 = 225;
const OP_ATOMIC_LOAD: u32 = 227;
const OP_ATOMIC_STORE: u32 = 228;
const OP_ATOMIC_ADD: u32 = 234;
const OP_ATOMIC_AND: u32 = 240;
const OP_ATOMIC_OR: u32 = 241;
const SCOPE_WORKGROUP: u32 = 2;
const SCOPE_SUBGROUP: u32 = 3;
const MAXIMALLY_RECONVERGES: u32 = 6023;
const RECONVERGENCE: &[u8; 32] = b"SPV_KHR_maximal_reconvergence\0\0\0";

/// What keeps the lanes of a team together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Teams {
    /// Each is a workgroup, or a single lane.
    Whole,
    /// They are parts of a subgroup, and the driver is asked to keep together the lanes that take
    /// the same branches.
    Reconverging,
    /// They are parts of a subgroup that runs as one vector, so barriers only order memory.
    /// Mesa 26's software driver gives wrong results if subgroups wait at unequally many barriers.
    InStep,
}

pub(super) fn write(module: &Module, teams: Teams) -> Result<Vec<u32>> {
    let failed = |cause: &dyn std::fmt::Debug| Error::Device(format!("the kernel: {cause:?}"));
    let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
        .validate(module)
        .map_err(|cause| failed(&cause))?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..Default::default()
    };
    let words = spv::write_vec(module, &info, &options, None).map_err(|cause| failed(&cause))?;
    Ok(narrowed(&words, teams))
}

fn narrowed(words: &[u32], teams: Teams) -> Vec<u32> {
    let reconverges = teams == Teams::Reconverging;
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let mut out = header.to_vec();
    let [workgroup, team] = [header[ID_BOUND], header[ID_BOUND] + 1];
    out[ID_BOUND] += 2;
    let mut put = |op: u32, operands: &[u32]| {
        out.push((operands.len() as u32 + 1) << 16 | op);
        out.extend(operands);
    };
    let mut extends = reconverges;
    while let Some(&first) = rest.first() {
        let (op, instruction);
        (op, (instruction, rest)) = (first & 0xffff, rest.split_at(first as usize >> 16));
        if op != OP_CAPABILITY && std::mem::take(&mut extends) {
            put(OP_EXTENSION, &bytemuck::pod_collect_to_vec(RECONVERGENCE));
        }
        match (op, &instruction[1..]) {
            (OP_ENTRY_POINT, operands @ &[_, main, ..]) if reconverges => {
                put(op, operands);
                put(OP_EXECUTION_MODE, &[main, MAXIMALLY_RECONVERGES]);
            }
            (OP_TYPE_INT, operands @ &[unsigned, 32, 0]) => {
                put(op, operands);
                put(OP_CONSTANT, &[unsigned, workgroup, SCOPE_WORKGROUP]);
                let scope = if teams == Teams::Whole { SCOPE_WORKGROUP } else { SCOPE_SUBGROUP };
                put(OP_CONSTANT, &[unsigned, team, scope]);
            }
            (OP_CONTROL_BARRIER, &[_, _, semantics]) if teams == Teams::InStep => {
                put(OP_MEMORY_BARRIER, &[team, semantics])
            }
            (OP_CONTROL_BARRIER, &[_, _, semantics]) => put(op, &[team, team, semantics]),
            (OP_ATOMIC_LOAD, &[kind, id, pointer, _, semantics]) => {
                put(op, &[kind, id, pointer, workgroup, semantics])
            }
            (OP_ATOMIC_STORE, &[pointer, _, semantics, value]) => {
                put(op, &[pointer, workgroup, semantics, value])
            }
            (
                OP_ATOMIC_ADD | OP_ATOMIC_AND | OP_ATOMIC_OR,
                &[kind, id, pointer, _, semantics, value],
            ) => put(op, &[kind, id, pointer, workgroup, semantics, value]),
            (_, operands) => put(op, operands),
        }
    }
    out
}
