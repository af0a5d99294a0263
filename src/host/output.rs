//! Output: files that are written whole or not at all, and text for people and pages.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::claim::Claim;
use crate::{Error, Result};

/// So many threads or processes can write the same output at once, each in a file of its own.
const MOST_WRITERS: u64 = 256;

/// Where `path` leads, through any links, whether or not the file exists yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let path = std::path::absolute(path)?;
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
            _ => Ok(path),
        }
    })
}

/// Refuses an output path that leads to one of `inputs`.
pub(crate) fn refuse_input(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let target = resolved(path).ok();
    match inputs.iter().find(|input| target.is_some() && resolved(input).ok() == target) {
        Some(input) => Err(Error::input(
            path.display(),
            format!(
                "this would overwrite {}, which is an input; choose another name",
                input.display()
            ),
        )),
        None => Ok(()),
    }
}

/// Refuses an output path that is one of `inputs`, is a folder, or can't be written.
///
/// Call it before long work, whose result would otherwise be lost. It leaves nothing behind.
pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(Error::input(path.display(), "this is a folder; name a file in it"));
    }
    match path.metadata() {
        // A pipe or a terminal holds nothing to lose, and opening a pipe would wait for its reader.
        Ok(about) if !about.is_file() => Ok(()),
        Err(source) if source.kind() != io::ErrorKind::NotFound => Err(Error::io(path, source)),
        _ => refuse_input(path, inputs).and_then(|()| Partial::new(path).map(drop)),
    }
}

/// Refuses an output whose name promises a format that is not among `endings`. A name with no
/// ending, such as `/dev/stdout`, promises none.
pub(crate) fn check_ending(path: &Path, endings: &[&str]) -> Result<()> {
    match path.extension() {
        Some(own) if !endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)) => {
            let cause = format!("the name must end in one of .{}", endings.join(", ."));
            Err(Error::input(path.display(), cause))
        }
        _ => Ok(()),
    }
}

/// A hidden file beside `target`. Its name depends only on the target's name and on `number`, so
/// the next process to want it finds whatever a killed one has left.
fn beside(target: &Path, prefix: &str, number: u64) -> PathBuf {
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    target.with_file_name(format!("{prefix}{:06x}", xxh3_64_with_seed(name, number) >> 40))
}

/// Keeps an output for this process, over any number of writes, until the claim is dropped.
pub fn lock(path: &Path) -> Result<Claim> {
    let claimed = resolved(path).and_then(|target| Claim::take(beside(&target, ".lock", 0)));
    claimed.map_err(|source| match source.kind() {
        io::ErrorKind::WouldBlock => {
            Error::input(path.display(), "another process is training there; choose another name")
        }
        _ => Error::io(path, source),
    })
}

/// Replaces `path` with `bytes`, whole or not at all.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |out| out.write_all(bytes))
}

/// A file that takes its name only when it is committed. Until then, any old one stays as it was.
pub(crate) struct Partial {
    path: PathBuf,
    /// Where `path` leads, if it is a link.
    target: PathBuf,
    out: BufWriter<Claim>,
}

impl Partial {
    pub fn new(path: &Path) -> Result<Self> {
        let attempt = || {
            let target = resolved(path)?;
            let take = |number| Claim::take(beside(&target, ".partial", number));
            let file =
                (1..MOST_WRITERS).fold(take(0), |taken, next| taken.or_else(|_| take(next)))?;
            if let Ok(old) = target.metadata() {
                // A private file stays private. Some file systems have no permissions to set.
                let _ = file.file().set_permissions(old.permissions());
            }
            Ok(Self { path: path.to_owned(), target, out: BufWriter::new(file) })
        };
        attempt().map_err(|source| Error::io(path, source))
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write(&mut self.out).map_err(|source| Error::io(&self.path, source))
    }

    pub fn commit(self) -> Result<()> {
        let attempt = || {
            let file = self.out.into_inner()?;
            file.file().sync_all()?;
            file.keep_as(&self.target)
        };
        attempt().map_err(|source| Error::io(self.path, source))
    }
}

/// Replaces `path` with what `write` gives.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if path.exists() && !path.is_file() {
        // A pipe or a device is written in place: renaming would take its name away.
        let written = std::fs::File::create(path).and_then(|mut file| write(&mut file));
        return written.map_err(|source| Error::io(path, source));
    }
    let mut file = Partial::new(path)?;
    file.write(write)?;
    file.commit()
}

/// JSON that can stand inside a page's `<script>` element, whatever its strings hold.
pub(crate) fn script_safe(value: &serde_json::Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// A number with three digits, and k, M, G or T.
pub(crate) fn rate(value: f64) -> String {
    let units = [(1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value >= *size).unwrap_or((1.0, ""));
    let scaled = value / size;
    format!("{scaled:.*}{unit}", usize::from(scaled < 100.0) + usize::from(scaled < 10.0))
}
