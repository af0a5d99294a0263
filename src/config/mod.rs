//! Configs: a whole game in a YAML or JSON file, or in a policy file or a dataset.

mod schema;

use std::io::Read;
use std::path::Path;

pub(crate) use self::schema::schema;
use crate::host::{input, output};
use crate::playback::game_of;
use crate::{Error, GameSpec, NeuralPolicy, Result};

/// A config can hold whole networks.
const MOST_BYTES: u64 = 1 << 30;

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Such a file starts with the length of its header, in eight bytes. Text has no run of zeros.
fn is_safetensors(path: &Path) -> bool {
    let mut start = [0; 8];
    // A pipe can be read only once.
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
    file.is_some_and(|mut file| file.read_exact(&mut start).is_ok()) && start[4..] == [0; 4]
}

impl GameSpec {
    /// Reads the game of a config, a policy file or a dataset's folder. The paths in a config start
    /// from its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, place) = (path.as_ref(), &path.as_ref().display().to_string());
        if path.is_dir() {
            return game_of(path);
        }
        if is_safetensors(path) {
            let cause =
                "this policy file holds no game, as it is of version 1; give the game's options";
            return Self::of_policy(&NeuralPolicy::load(path)?)?.ok_or(Error::input(place, cause));
        }
        let text = input::text(path, input::open(path, MOST_BYTES)?, MOST_BYTES)?;
        let parse = if has_extension(path, "json") { input::json } else { crate::game::yaml };
        let document = parse(place, &text)?;
        if document.get("format").is_some() && path.ends_with(crate::dataset::MANIFEST) {
            return game_of(folder_of(path));
        }
        if ["game_rules", "GAME_RULES", "_default"].iter().any(|key| document.get(key).is_some()) {
            let cause = "this is a game mode, and no config; give it with --game-mode";
            return Err(Error::input(place, cause));
        }
        let (mut spec, folder) = (Self::default().with(place, &document)?, folder_of(path));
        spec.rename_files(&mut |name| folder.join(name).display().to_string());
        Ok(spec)
    }

    /// The game that a policy was made in, if its file says.
    pub fn of_policy(policy: &NeuralPolicy) -> Result<Option<Self>> {
        let Some(document) = policy.game() else { return Ok(None) };
        let spec = Self::default().with(&format!("{policy}, its game"), document)?;
        match spec.files().first() {
            Some(_) => Err(Error::input(policy, "its game names a file, which no policy's may")),
            None => Ok(Some(spec)),
        }
    }

    /// Writes a config: YAML, or JSON if the name ends in `.json`. Files in or under its
    /// folder get paths from there, so that the folder can be moved.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        output::check_ending(path, &["yaml", "yml", "json"])?;
        let whole = std::path::absolute(path).map_err(|source| Error::io(path, source))?;
        let mut spec = self.clone();
        spec.rename_files(&mut |name| match Path::new(name).strip_prefix(folder_of(&whole)) {
            Ok(inside) => Path::new(".").join(inside).display().to_string(),
            Err(_) => name.to_owned(),
        });
        let text = match has_extension(path, "json") {
            true => format!("{:#}\n", spec.to_json()),
            false => serde_saphyr::to_string(&spec.to_json())
                .map_err(|cause| Error::input(path.display(), cause))?,
        };
        output::save(path, text.as_bytes())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}
