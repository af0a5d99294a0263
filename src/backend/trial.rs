//! Keeps a card or driver that we have not tested from playing wrong games: each kernel first plays a
//! few steps against the CPU twin. The verdict is remembered in the user's cache folder.

use std::path::PathBuf;

use super::cpu::Cpu;
use super::gpu::device::Context;
use super::gpu::{Compiled, Gpu, Store};
use super::{Backend, Rows};
use crate::scenario::launch::{Launch, autoreset, job, policy};
use crate::scenario::record::Record;
use crate::scenario::rules::CERTAIN;
use crate::{Error, Result};

const AGREES: &str = "agrees";
pub(crate) const STEPS: u32 = 40;
/// The trial has as many environments as fit these bytes, within this range.
const BYTES: u64 = 1 << 20;
const ENVS: [u64; 2] = [2, 70];

/// Another version, driver or kernel has another file.
fn verdict_file<C: Context>(store: &Store<C>, kernel: &Compiled<C>) -> Option<PathBuf> {
    let about = format!(
        "{} {:?} {:?} {}",
        env!("CARGO_PKG_VERSION"),
        store.context.about(),
        store.variant,
        kernel.identity
    );
    let name = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(about.as_bytes()));
    Some(dirs::cache_dir()?.join("netsiege/trials").join(name))
}

pub(super) fn refuse_unless_it_agrees<C: Context>(
    store: &Store<C>,
    kernel: &Compiled<C>,
) -> Result<()> {
    let remembered =
        verdict_file(store, kernel).and_then(|file| std::fs::read_to_string(file).ok());
    let difference = match remembered {
        Some(verdict) => Some(verdict).filter(|verdict| verdict != AGREES),
        None => try_afresh(store, kernel)?,
    };
    difference.map_or(Ok(()), |difference| Err(refusal(store, &difference)))
}

pub(crate) fn refusal(store: &Store<impl Context>, difference: &str) -> Error {
    let slower_kernel = match store.context.about().api {
        super::Api::Cuda => "--api wgpu, or ",
        _ if store.variant.plain => "",
        _ => "NETSIEGE_KERNEL=plain, or ",
    };
    Error::Device(format!(
        "{} does not play this game as the CPU twin does ({difference}), so it is refused. Use \
         {slower_kernel}--device cpu. `netsiege check --device gpu` tries again, and prints what a bug report needs",
        store.context.about().name
    ))
}

/// Plays the trial, remembers its verdict, and returns the first difference.
pub(crate) fn try_afresh<C: Context>(
    store: &Store<C>,
    kernel: &Compiled<C>,
) -> Result<Option<String>> {
    let envs = (BYTES / store.scenario.layout.bytes_an_env()).clamp(ENVS[0], ENVS[1]) as usize;
    let mut twin = Cpu::new(store.scenario.clone(), 0, envs)?;
    let difference =
        compare(&mut Gpu::sibling(store, kernel, envs)?, &mut twin, envs, kernel.defenders)?;
    // Where nothing can be written, the trial is simply played again next time.
    if let Some(file) = verdict_file(store, kernel)
        && file.parent().is_some_and(|folder| std::fs::create_dir_all(folder).is_ok())
    {
        let verdict = difference.as_deref().unwrap_or(AGREES);
        _ = crate::host::output::replace(&file, |out| out.write_all(verdict.as_bytes()));
    }
    crate::host::log::done("try the kernel against the CPU twin");
    Ok(difference)
}

fn compare(
    gpu: &mut Gpu<impl Context>,
    twin: &mut Cpu,
    envs: usize,
    defenders: bool,
) -> Result<Option<String>> {
    use policy::*;
    let (scenario, all) = (gpu.store().scenario.clone(), 0..envs);
    let policies: &[u32] = if defenders {
        &[RANDOM, CLEAN, GIVEN, GUARD, VALID, ISOLATE, CONTAIN, CAMP]
    } else {
        &[RANDOM, GIVEN]
    };
    for step in 0..=STEPS {
        let launch = Launch {
            job: if step % 30 == 0 { job::RESET } else { job::STEP },
            reseed: (step == 0).into(),
            autoreset: autoreset::SAME_STEP,
            policy: policies[step as usize % policies.len()],
            epsilon: CERTAIN / 8,
            red_policy: [VALID, GIVEN, VALID][step as usize % 3],
            ..Launch::default()
        };
        let seats = 1..=envs as u32 * scenario.layout.seats;
        let given: Vec<_> = seats.map(|seat| seat * (step + 7) % scenario.layout.actions).collect();
        for backend in [&mut *gpu as &mut dyn Backend, twin] {
            backend.write(Rows::Actions, 0, &given)?;
            backend.launch(launch, 1)?;
            backend.wait()?;
        }
        for rows in [Rows::Outcomes, Rows::Observations, Rows::Records] {
            let [theirs, ours] = [&mut *gpu as &mut dyn Backend, twin]
                .map(|backend| backend.read(rows, std::slice::from_ref(&all)));
            let (theirs, ours, length) = (theirs?, ours?, rows.words(&scenario));
            // Only the stored part of a record is the same on both.
            let comparable = |words: &[u32]| match rows {
                Rows::Records => Record { layout: &scenario.layout, words }.stored(&scenario),
                _ => words.to_vec(),
            };
            for (env, (theirs, ours)) in theirs.chunks(length).zip(ours.chunks(length)).enumerate()
            {
                let (theirs, ours) = (comparable(theirs), comparable(ours));
                if let Some(at) = theirs.iter().zip(&ours).position(|(a, b)| a != b) {
                    return Ok(Some(format!(
                        "at step {step}, word {at} of the {} of environment {env} is {:#x}, not {:#x}",
                        rows.name(),
                        theirs[at],
                        ours[at]
                    )));
                }
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::gpu::Tuning;
    use crate::backend::gpu::device::by_wgpu::Wgpu;
    use crate::backend::gpu::device::{Adapter, Watch, find};
    use crate::scenario::record::header_mut;
    use crate::{Api, Batch, Device, GameMode};

    fn on_software(envs: usize) -> Option<Gpu<Wgpu>> {
        let found = find(Device::Software, Api::Wgpu);
        assert!(
            found.is_ok() || std::env::var_os("NETSIEGE_REQUIRE_SHADERS").is_none(),
            "{found:?}"
        );
        let adapter = found.ok()??;
        let Adapter::Wgpu(software) = &adapter else { unreachable!() };
        let context = Wgpu::open(software, Watch::new(adapter.about())).unwrap();
        let scenario = Batch::builder().lower().unwrap().scenario;
        Some(Gpu::new(context, scenario, (0, envs), Tuning::default(), None).unwrap())
    }

    #[test]
    fn a_device_that_plays_another_game_is_found_out() {
        let Some(mut gpu) = on_software(8) else { return };
        let mut twin = Cpu::new(gpu.store().scenario.clone(), 0, 8).unwrap();
        assert_eq!(compare(&mut gpu, &mut twin, 8, false).unwrap(), None);

        let change = [("red.agent_attack.skill.value".to_owned(), 0.9.into())];
        let mode = GameMode::load("default").unwrap().with_overrides(change).unwrap();
        let mut other =
            Cpu::new(Batch::builder().game_mode(mode).lower().unwrap().scenario, 0, 8).unwrap();
        let difference = compare(&mut gpu, &mut other, 8, false).unwrap().unwrap();
        assert!(difference.starts_with("at step "), "{difference}");
    }

    #[test]
    fn software_vulkan_reports_an_index_that_strays() {
        let Some(mut gpu) = on_software(1) else { return };
        gpu.launch(Launch { job: job::RESET, reseed: 1, ..Launch::default() }, 1).unwrap();
        let mut record = gpu.read(Rows::Records, std::slice::from_ref(&(0..1))).unwrap();
        // Red's neighbours are looked up when it takes a node.
        header_mut(&mut record).location = 1 << 20;
        gpu.write(Rows::Records, 0, &record).unwrap();
        gpu.launch(Launch { policy: policy::RANDOM, ..Launch::default() }, 20).unwrap();
        let error = gpu.wait().unwrap_err().to_string();
        assert!(error.contains("past its end"), "{error}");
    }
}
