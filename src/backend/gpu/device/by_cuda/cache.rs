//! Compiled kernels, kept in the user's cache folder.
//!
//! A file takes its name only when it is whole, and starts with a checksum of the rest, so any number
//! of processes can share the folder. Where it can't be written, kernels are compiled each time.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_128;

use super::nvrtc::Nvrtc;
use crate::Result;

/// Beyond so many files, of up to a megabyte each, the oldest are removed.
const MOST_KEPT: usize = 500;

pub(super) fn compiled(nvrtc: &Nvrtc, code: &str, target: &str) -> Result<Vec<u8>> {
    let key = format!("{:?} {:?} {code}", nvrtc.version, nvrtc.options(target));
    let compile = || nvrtc.compile(code, target).inspect(|_| crate::host::log::done("run NVRTC"));
    match dirs::cache_dir() {
        Some(folder) => kept_in(&folder.join("netsiege/kernels"), &key, compile),
        None => compile(),
    }
}

fn kept_in(folder: &Path, key: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let file = folder.join(format!("{:032x}", xxh3_128(key.as_bytes())));
    if let Some((checksum, image)) = std::fs::read(&file).unwrap_or_default().split_first_chunk()
        && *checksum == xxh3_128(image).to_le_bytes()
    {
        return Ok(image.to_vec());
    }
    let image = make()?;
    if std::fs::create_dir_all(folder).is_ok() {
        remove_oldest(folder);
        _ = crate::host::output::save(
            &file,
            &[&xxh3_128(&image).to_le_bytes()[..], &image].concat(),
        );
    }
    Ok(image)
}

fn remove_oldest(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let dated =
        |entry: std::fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut files: Vec<_> = entries.filter_map(dated).collect();
    files.sort();
    files.iter().rev().skip(MOST_KEPT - 1).for_each(|(_, file)| _ = std::fs::remove_file(file));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_at_once_leave_a_whole_file_and_a_damaged_one_is_made_again() {
        let (scratch, image) = (tempfile::tempdir().unwrap(), vec![7; 1 << 18]);
        let folder = &scratch.path().join("kernels");
        let get = |key: &str, made: &[u8]| kept_in(folder, key, || Ok(made.to_vec())).unwrap();
        std::thread::scope(|scope| {
            (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(get("a", &image), image))));
        });
        assert_eq!(get("a", b"not made"), image);
        let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(files.len(), 1);
        std::fs::File::options().write(true).open(&files[0]).unwrap().set_len(1000).unwrap();
        assert_eq!(
            [get("a", b"again"), get("a", b"not made"), get("b", b"other")],
            [b"again", b"again", b"other"]
        );
    }
}
