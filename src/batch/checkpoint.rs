//! Snapshots as files: safetensors with the tensor `states`, and a header that names the format.
//! A batch with the `ranked` layout adds the tensor `history`.

use std::collections::HashMap;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use xxhash_rust::xxh3::Xxh3;

use super::Snapshot;
use crate::{Error, Result, STREAM_VERSION};

const FORMAT: &str = "netsiege-checkpoint";
const VERSION: u32 = 1;

impl Snapshot {
    /// Writes a checkpoint file. A failure or a crash leaves any earlier file as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::host::output::replace(path.as_ref(), |out| out.write_all(&self.to_bytes()))
    }

    /// The contents of a checkpoint file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let about = [
            ("format", FORMAT.to_owned()),
            ("version", VERSION.to_string()),
            ("stream", STREAM_VERSION.to_string()),
            ("fingerprint", self.fingerprint.to_string()),
            ("settings", self.settings.to_string()),
            ("checksum", self.checksum().to_string()),
        ];
        let about: HashMap<String, String> =
            about.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let has_history = !self.history.is_empty();
        let tensors = [("states", &self.words)].into_iter();
        let tensors = tensors.chain(has_history.then_some(("history", &self.history)));
        let views = tensors.map(|(name, words)| {
            let shape = vec![self.envs, words.len() / self.envs.max(1)];
            Ok((name, TensorView::new(Dtype::U32, shape, bytemuck::cast_slice(words))?))
        });
        views
            .collect::<Result<Vec<_>, _>>()
            .and_then(|views| safetensors::serialize(views, Some(about)))
            .expect("the shapes are those of the words")
    }

    fn checksum(&self) -> u64 {
        let mut hash = Xxh3::new();
        hash.update(bytemuck::cast_slice(&self.words));
        hash.update(bytemuck::cast_slice(&self.history));
        hash.digest()
    }

    /// Reads a checkpoint file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(path, &std::fs::read(path).map_err(|source| Error::io(path, source))?)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(Path::new("the snapshot"), bytes)
    }

    fn parse(path: &Path, file: &[u8]) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::input(path.display(), format!("this is not a whole checkpoint: {cause}"))
        };
        let (_, header) = SafeTensors::read_metadata(file).map_err(|cause| refuse(&cause))?;
        let about = |key: &str| {
            header.metadata().as_ref().and_then(|about| about.get(key)).map_or("", String::as_str)
        };
        let number =
            |key: &str| about(key).parse::<u64>().map_err(|_| refuse(&format!("it has no {key}")));
        if about("format") != FORMAT {
            return Err(refuse(&"it is some other safetensors file"));
        }
        if number("version")? > VERSION.into() || number("stream")? > STREAM_VERSION.into() {
            return Err(Error::input(
                path.display(),
                "a later netsiege wrote this checkpoint; upgrade to read it",
            ));
        }
        let tensors = SafeTensors::deserialize(file).map_err(|cause| refuse(&cause))?;
        let states = tensors.tensor("states").map_err(|cause| refuse(&cause))?;
        let history = tensors.tensor("history").map_or(&[][..], |history| history.data());
        let envs = match *states.shape() {
            [envs, words] if states.dtype() == Dtype::U32 && (words > 0 || envs == 0) => envs,
            _ => return Err(refuse(&"its states have the wrong type or shape")),
        };
        let snapshot = Self {
            fingerprint: number("fingerprint")?,
            settings: serde_json::from_str(about("settings")).map_err(|cause| refuse(&cause))?,
            envs,
            words: bytemuck::pod_collect_to_vec(states.data()),
            history: bytemuck::pod_collect_to_vec(history),
        };
        if snapshot.checksum() != number("checksum")? {
            return Err(refuse(&"its checksum is wrong"));
        }
        Ok(snapshot)
    }
}
