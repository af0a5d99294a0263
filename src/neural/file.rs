//! Policies as files: safetensors whose metadata holds the design and the origin as JSON.

use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::design::{Design, MOST_WEIGHTS, Tensor};
use super::tensor_file::TensorFile;
use super::{NeuralPolicy, Origin};
use crate::host::input::{open, quoted};
use crate::{Error, Result};

const FORMAT: &str = "netsiege-policy";
/// Version 1 holds the design and the weights. Version 2 adds the origin, `greedy` and a digest.
const VERSION: u32 = 2;
/// The most weights, and the longest header that safetensors allows.
const LARGEST_FILE: u64 = 4 * MOST_WEIGHTS + 100_000_008;

impl NeuralPolicy {
    /// Reads a policy file. The file holds only numbers and text, so no code is run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut file) = (path.as_ref(), Vec::new());
        let read = open(path, LARGEST_FILE)?.take(LARGEST_FILE).read_to_end(&mut file);
        read.map_err(|source| Error::io(path, source))?;
        Self::from_file(&path.display().to_string(), &file)
    }

    /// Writes a policy file. A failure or a crash leaves any earlier file as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::host::output::save(path.as_ref(), &self.to_file()?)
    }

    /// The policy in the bytes of a file. Messages and reports call it `name`.
    #[doc(hidden)]
    pub fn from_file(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |cause: String| Error::input(name, cause);
        let mut file = checked(bytes).map_err(refuse)?;
        let design: Option<Design> = json_in(&file, "design").map_err(refuse)?;
        let design = design.ok_or_else(|| refuse(broken("it has no design")))?;
        let origin = Origin {
            game: json_in(&file, "config").map_err(refuse)?,
            training: json_in(&file, "training").map_err(refuse)?,
            version: file.about.get("netsiege").cloned(),
        };
        let is_greedy = json_in(&file, "greedy").map_err(refuse)?.unwrap_or(false);
        let parameters = take_parameters(&design, &mut file).map_err(refuse)?;
        Ok(Self::new(name, design, Some(&parameters))?.with_origin(origin).greedy(is_greedy))
    }

    /// The bytes of its file, which are the same whenever the policy is the same.
    #[doc(hidden)]
    pub fn to_file(&self) -> Result<Vec<u8>> {
        let (mut file, origin) = (self.network_file(VERSION), self.origin());
        let texts = [
            ("config", origin.game.as_ref().map(ToString::to_string)),
            ("training", origin.training.as_ref().map(ToString::to_string)),
            ("netsiege", origin.version.clone()),
            ("greedy", Some(self.is_greedy.to_string())),
        ];
        file.about.extend(texts.into_iter().filter_map(|(key, text)| Some((key.into(), text?))));
        file.sealed().to_bytes().map_err(|cause| Error::input(self, cause))
    }

    /// Its design and weights alone, as a file of version 1. This is what a dataset keeps, since
    /// the manifest has the game, the digest and whether the policy was greedy.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        self.network_file(1).to_bytes().map_err(|cause| Error::input(self, cause))
    }

    /// 16 hexadecimal digits that tell its design and weights from any others.
    pub fn digest(&self) -> String {
        self.network_file(1).digest()
    }

    fn network_file(&self, version: u32) -> TensorFile {
        let about = [
            ("format".into(), FORMAT.into()),
            ("version".into(), version.to_string()),
            ("design".into(), json!(self.design()).to_string()),
        ];
        let mut numbers = self.parameters().into_iter();
        let tensors = self.design().tensors().into_iter().map(|tensor| {
            let own = numbers.by_ref().take(tensor.count()).collect();
            (tensor.name, (tensor.shape, own))
        });
        TensorFile { about: about.into(), tensors: tensors.collect() }
    }
}

fn broken(cause: &str) -> String {
    format!("this is not a whole policy file: {cause}")
}

/// The contents of an undamaged policy file whose version is known.
fn checked(bytes: &[u8]) -> Result<TensorFile, String> {
    const IMPORT: &str = "Policy.from_torch or Policy.from_sb3 makes a policy file in Python";
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(format!("this is a zip archive, as PyTorch and SB3 save; {IMPORT}"));
    }
    let file = TensorFile::parse(bytes, "policy file")?;
    match (file.text("format"), file.text("version").parse()) {
        (FORMAT, Ok(1)) if !file.is_sealed() => Ok(file),
        (FORMAT, Ok(1..=VERSION)) => file.check_digest().map(|()| file),
        (FORMAT, Ok(0) | Err(_)) => Err(broken("it has no version")),
        (FORMAT, _) => Err("a later netsiege wrote this policy; upgrade to read it".into()),
        ("netsiege-training", _) => {
            Err("this is the trainer's checkpoint; give the policy file that lies beside it".into())
        }
        ("netsiege-model", _) => Err("this holds a PyTorch module's weights, which the engine \
            can't play; netsiege.train.ModelPolicy.load reads it in Python"
            .into()),
        _ if file.about.contains_key("netsiege-networks") => {
            Err("this is a file of networks; give it with --network".into())
        }
        _ => Err(format!("this is some other safetensors file; {IMPORT}")),
    }
}

fn json_in<T: DeserializeOwned>(file: &TensorFile, key: &str) -> Result<Option<T>, String> {
    let parsed = file.about.get(key).map(|text| serde_json::from_str(text)).transpose();
    parsed.map_err(|cause| broken(&format!("its {key} is wrong: {cause}")))
}

/// The tensors that a design needs, one after another. The file must have no others.
fn take_parameters(design: &Design, file: &mut TensorFile) -> Result<Vec<f32>, String> {
    design.check()?;
    let mut parameters = Vec::new();
    for Tensor { name, shape } in design.tensors() {
        let missing = || broken(&format!("it has no {name}"));
        let (found, numbers) = file.tensors.remove(&name).ok_or_else(missing)?;
        if found != shape {
            return Err(format!("{name} must be F32 {shape:?}, but is F32 {found:?}"));
        }
        parameters.extend(numbers);
    }
    match file.tensors.keys().next() {
        Some(name) => Err(format!("its architecture has no use for the tensor {}", quoted(name))),
        None => Ok(parameters),
    }
}
