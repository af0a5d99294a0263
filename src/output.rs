//! Writes files whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// Replaces `path` with what `write` gives. A failure or a crash leaves the old file as it was.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        if path.exists() && !path.is_file() {
            // A pipe or a device is written in place: renaming would take its name away.
            return write(&mut std::fs::File::create(path)?);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut out =
            BufWriter::new(builder.prefix(".partial").tempfile_in(path.parent().unwrap_or(&path))?);
        write(&mut out)?;
        let file = out.into_inner()?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(|source| Error::io(path, source))
}
