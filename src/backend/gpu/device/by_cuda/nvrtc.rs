//! NVIDIA's compiler for CUDA C++: where it is installed, and calling it. It needs no card.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use crate::{Error, Result};

/// The environment variable that names the library, in place of any search.
pub(super) const VARIABLE: &str = "NETSIEGE_NVRTC";
/// The library's names, the newest first, and the start of the name of the one that it loads itself.
const NAMES: [&str; 2] = match cfg!(windows) {
    true => ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"],
    false => ["libnvrtc.so.13", "libnvrtc.so.12"],
};
const BUILT_INS: &str = if cfg!(windows) { "nvrtc-builtins64_" } else { "libnvrtc-builtins.so." };
/// Where NVIDIA's wheels, which PyTorch and JAX depend on, and PyTorch's own for Windows put it.
const IN_PACKAGES: [&str; 3] = ["nvidia/cu13", "nvidia/cuda_nvrtc", "torch"];
const LIBRARY_FOLDERS: [&str; 5] = ["lib", "lib64", "bin", "bin/x64", "bin/x86_64"];

static PACKAGES: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Says where Python's packages are, so that NVRTC is looked for there first.
pub fn look_for_nvrtc_in(folders: Vec<PathBuf>) {
    PACKAGES.get_or_init(|| folders);
}

/// The files to try, in order. The last are bare names, for the system's loader to find.
pub(crate) fn candidates() -> Vec<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(named) = variable(VARIABLE) {
        return vec![named];
    }
    let packages = PACKAGES.get().into_iter().flatten();
    let packages = packages.flat_map(|folder| IN_PACKAGES.map(|package| folder.join(package)));
    let toolkits = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let roots = packages.chain(toolkits).chain(["/usr/local/cuda".into()]);
    let folders = roots.flat_map(|root| LIBRARY_FOLDERS.map(|folder| root.join(folder)));
    let files = folders.flat_map(|folder| NAMES.map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).chain(NAMES.map(PathBuf::from)).collect()
}

type Program = *mut c_void;
type Texts = *const *const c_char;

#[derive(Debug)]
pub(crate) struct Nvrtc {
    library: Library,
    _built_ins: Vec<Library>,
    /// The major and the minor.
    pub version: [i32; 2],
    /// The compute capabilities that it compiles for, such as 90.
    capabilities: Vec<i32>,
}

impl Nvrtc {
    pub fn load(file: &Path) -> Result<Self, libloading::Error> {
        // NVRTC asks the system for its other half by name, which is found if it is loaded already.
        let beside =
            file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let halves =
            beside.filter(|entry| entry.file_name().to_string_lossy().starts_with(BUILT_INS));
        // SAFETY: these are NVIDIA's libraries, or one that the user named. The signatures are those
        // of nvrtc.h, and each output has the room that its call needs.
        unsafe {
            let _built_ins = halves.filter_map(|half| Library::new(half.path()).ok()).collect();
            let (library, [mut major, mut minor, mut count]) = (Library::new(file)?, [0; 3]);
            library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion")?(
                &mut major, &mut minor,
            );
            let ask = |name: &str| library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(name);
            ask("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut capabilities = vec![0; count as usize];
            ask("nvrtcGetSupportedArchs")?(capabilities.as_mut_ptr());
            Ok(Self { library, _built_ins, version: [major, minor], capabilities })
        }
    }

    /// What to compile for a card: its own machine code or, if it is newer than this compiler, PTX,
    /// which the driver finishes.
    pub fn target(&self, capability: i32) -> Option<String> {
        let nearest =
            self.capabilities.iter().copied().filter(|&known| known <= capability).max()?;
        Some(format!("{}_{nearest}", if nearest == capability { "sm" } else { "compute" }))
    }

    pub(super) fn knows(&self, capability: i32) -> bool {
        self.capabilities.contains(&capability)
    }

    pub(super) fn options(&self, target: &str) -> Vec<String> {
        // A multiplication and an addition are fused only where the shader says so.
        let fixed = ["--std=c++17", "--fmad=false", "--disable-warnings"];
        // Later versions keep a cache of their own, which would hold every kernel a second time.
        let uncached = (self.version >= [12, 9]).then_some("--no-cache");
        let all = fixed.into_iter().chain(uncached).map(String::from);
        all.chain([format!("--gpu-architecture={target}")]).collect()
    }

    /// An image that the driver can load.
    pub fn compile(&self, code: &str, target: &str) -> Result<Vec<u8>> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::Device(format!(
                "NVRTC can't compile the kernel; --api wgpu does without it. {cause}"
            ))
        };
        let texts = self.options(target).into_iter().chain([code.to_owned()]).map(CString::new);
        let texts = texts.collect::<Result<Vec<_>, _>>().map_err(|cause| failed(&cause))?;
        let kind = if target.starts_with("sm") { "CUBIN" } else { "PTX" };
        match self.run(&texts, kind).map_err(|cause| failed(&cause))? {
            Ok(image) => Ok(image),
            Err(log) => Err(failed(
                &String::from_utf8_lossy(&log[..log.len().min(2000)]).trim_end_matches('\0'),
            )),
        }
    }

    /// `texts` are the options and then the code. It gives the output of this kind, or else the log.
    fn run(
        &self,
        texts: &[CString],
        kind: &str,
    ) -> Result<Result<Vec<u8>, Vec<u8>>, libloading::Error> {
        type Create = unsafe extern "C" fn(
            *mut Program,
            *const c_char,
            *const c_char,
            c_int,
            Texts,
            Texts,
        ) -> c_int;
        type Compile = unsafe extern "C" fn(Program, c_int, Texts) -> c_int;
        type Get = unsafe extern "C" fn(Program, *mut c_void) -> c_int;
        let (library, none) = (&self.library, std::ptr::null());
        let pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
        let (mut program, count) = (std::ptr::null_mut(), texts.len() - 1);
        // SAFETY: the signatures are those of nvrtc.h, the texts outlive the calls, and the output is
        // as long as NVRTC says. If no program was made, every later call refuses the null one.
        unsafe {
            library.get::<Create>("nvrtcCreateProgram")?(
                &mut program,
                pointers[count],
                c"kernel.cu".as_ptr(),
                0,
                none,
                none,
            );
            let is_compiled = library.get::<Compile>("nvrtcCompileProgram")?(
                program,
                count as c_int,
                pointers.as_ptr(),
            ) == 0;
            let (kind, mut bytes) = (if is_compiled { kind } else { "ProgramLog" }, 0usize);
            library.get::<Get>(format!("nvrtcGet{kind}Size").as_str())?(
                program,
                (&raw mut bytes).cast(),
            );
            let mut output = vec![0u8; bytes];
            library.get::<Get>(format!("nvrtcGet{kind}").as_str())?(
                program,
                output.as_mut_ptr().cast(),
            );
            library.get::<unsafe extern "C" fn(*mut Program) -> c_int>("nvrtcDestroyProgram")?(
                &mut program,
            );
            Ok(if is_compiled { Ok(output) } else { Err(output) })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::cuda::translate;
    use crate::kernel::{Driver, Plan};
    use crate::{Batch, Network, Variant};

    /// In CI it must be there, and comes with PyTorch.
    fn found() -> Option<Nvrtc> {
        let mut python = std::process::Command::new("python3");
        let paths = python.args(["-c", "import sys; print(*sys.path, sep='\\n')"]).output();
        let paths = paths.map(|ran| String::from_utf8_lossy(&ran.stdout).into_owned());
        look_for_nvrtc_in(paths.unwrap_or_default().lines().map(PathBuf::from).collect());
        let nvrtc = candidates().iter().find_map(|file| Nvrtc::load(file).ok());
        assert!(nvrtc.is_some() || std::env::var_os("CI").is_none(), "NVRTC was not found");
        nvrtc.or_else(|| {
            eprintln!("skipped: NVRTC was not found");
            None
        })
    }

    #[test]
    #[ignore = "compiles for some seconds"]
    fn every_variant_and_observation_compiles() {
        let Some(nvrtc) = found() else { return };
        let observations =
            ["packed", "yt", "nodes", "focus:8", "bits", "ranked:8"].into_iter().cycle();
        for (index, (team, observation)) in
            [1, 4, 8, 16, 32, 64, 128, 256].into_iter().zip(observations).enumerate()
        {
            let network = Network::load("watts-strogatz:nodes=100").unwrap();
            let game = Batch::builder().network(network).observation(observation.parse().unwrap());
            let variant =
                Variant { team, in_place: index % 2 == 1, portable: team == 32, plain: false };
            let source = Plan::whole(variant, Driver::CUDA, team == 8)
                .source(&game.lower().unwrap().scenario);
            let code = translate(&source, &[], Some(variant)).unwrap().code;
            // One card is newer than any compiler.
            let target = nvrtc.target(if team == 4 { 9999 } else { 80 }).unwrap();
            let image = nvrtc.compile(&code, &target).unwrap();
            assert_eq!(image.starts_with(b"\x7fELF"), team != 4, "{variant:?}");
            // Such a load may miss what the kernel has just stored.
            assert!(!String::from_utf8_lossy(&image).contains("ld.global.nc"));
        }
    }

    #[test]
    fn every_kernel_of_a_policy_compiles_and_a_mistake_is_quoted() {
        let Some(nvrtc) = found() else { return };
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders/neural");
        let text = |file: &Path| std::fs::read_to_string(file).unwrap();
        let files = folder.read_dir().unwrap().map(|entry| text(&entry.unwrap().path()));
        for shader in files.filter(|shader| shader.contains("@compute")) {
            let source = text(&folder.join("bindings.wgsl")) + &shader;
            let unset =
                source.lines().filter_map(|line| line.strip_prefix("override ")?.split_once(':'));
            let overrides: Vec<_> = unset.map(|(name, _)| (name, 8)).collect();
            nvrtc.compile(&translate(&source, &overrides, None).unwrap().code, "sm_80").unwrap();
        }
        let error = nvrtc.compile("int x = unheard_of;", "sm_80").unwrap_err().to_string();
        assert!(error.contains("unheard_of") && nvrtc.target(35).is_none(), "{error}");
    }
}
