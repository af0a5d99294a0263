//! What all readers of users' files share: text, JSON, YT's databases and spelling hints.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::{Error, Result};

/// Opens a file of at most `limit` bytes.
pub(crate) fn open(path: &Path, limit: u64) -> Result<File> {
    let file = File::open(path).map_err(|source| Error::io(path, source))?;
    let about = file.metadata().map_err(|source| Error::io(path, source))?;
    if about.len() > limit {
        return Err(too_long(path, limit));
    }
    Ok(file)
}

fn too_long(path: &Path, limit: u64) -> Error {
    Error::input(path.display(), format!("is over the limit of {}", indicatif::HumanBytes(limit)))
}

/// Reads UTF-8 text, or UTF-16 with a byte-order mark. Every line end becomes `\n`.
pub(crate) fn text(path: &Path, reader: impl Read, limit: u64) -> Result<String> {
    let label = path.display().to_string();
    let allow = |length| if length > limit { Err(too_long(path, limit)) } else { Ok(()) };
    super::text::Text::new(&label, reader)?.whole(allow)
}

/// The line, counted from 1, that holds the byte at `offset`.
pub(crate) fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub(crate) fn at_line(file: &str, line: usize, cause: impl ToString) -> Error {
    Error::input(format!("{file}, line {line}"), cause)
}

/// A user's text as a message shows it: quoted, escaped and short.
pub(crate) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(60).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// A count and its noun, as in `1 edge` or `1,200 edges`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// Text with its control characters spelled out, so that none reaches a terminal. Line ends and tabs
/// stay. The spelling is JSON's, so that JSON stays JSON.
pub(crate) fn printable(text: impl ToString) -> String {
    let (text, mut shown) = (text.to_string(), String::new());
    for letter in text.chars() {
        if letter.is_control() && !matches!(letter, '\n' | '\t') {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown
}

pub(crate) fn json(file: &str, text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|cause| Error::input(file, format!("bad JSON: {cause}")))
}

/// Splits `path#name`. A `#` that is part of an existing file's name stays in the path.
pub(crate) fn split_entry(spec: &str) -> (&Path, Option<&str>) {
    if Path::new(spec).exists() {
        return (Path::new(spec), None);
    }
    spec.match_indices('#')
        .map(|(at, _)| (Path::new(&spec[..at]), Some(&spec[at + 1..])))
        .find(|(path, _)| path.is_file())
        .unwrap_or((Path::new(spec), None))
}

/// The entry of a YT database that `wanted` names, by name, `name#id`, id or uuid.
/// A document that is not a database is its own only entry.
pub(crate) fn entry<'a>(
    file: &str,
    document: &'a Value,
    wanted: Option<&str>,
) -> Result<&'a Value> {
    let all: Vec<(&str, &Value)> = match document.get("_default").and_then(Value::as_object) {
        Some(table) => table.iter().map(|(id, entry)| (id.as_str(), entry)).collect(),
        None => vec![("1", document)],
    };
    let about = |entry: &'a Value, key| entry["_doc_metadata"][key].as_str().unwrap_or_default();
    let matching = |test: &dyn Fn(&str, &'a Value) -> bool| -> Vec<(&str, &'a Value)> {
        all.iter().copied().filter(|&(id, entry)| test(id, entry)).collect()
    };
    let mut found = matching(&|_, entry| wanted.is_none_or(|name| about(entry, "name") == name));
    if let (true, Some(wanted)) = (found.is_empty(), wanted.map(str::trim)) {
        found = matching(&|id, entry| {
            let name = about(entry, "name");
            [name, id, about(entry, "uuid"), &format!("{name}#{id}")]
                .iter()
                .any(|key| key.eq_ignore_ascii_case(wanted))
        });
    }
    let list = |entries: &[(&str, &'a Value)]| {
        let shown = entries.iter().take(30).map(|&(id, entry)| {
            let name = about(entry, "name");
            let twins = entries.iter().filter(|(_, other)| about(other, "name") == name).count();
            quoted(&if twins > 1 { format!("{name}#{id}") } else { name.to_owned() })
        });
        shown.collect::<Vec<_>>().join(", ")
    };
    let cause = match (found.as_slice(), wanted) {
        ([(_, only)], _) => return Ok(only),
        ([], None) => "the database is empty".to_owned(),
        ([], Some(name)) => {
            format!("no entry is called {}; there are {}", quoted(name), list(&all))
        }
        (several, _) => format!("choose an entry, as in {file}#NAME, from {}", list(several)),
    };
    Err(Error::input(file, cause))
}

/// The known word that is spelt most like `word`.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let word: String = word.to_lowercase().chars().take(200).collect();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&word, &other.to_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

/// A heading or key with its case, spaces and punctuation removed.
pub(crate) fn plain(word: &str) -> String {
    word.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The value that `name` stands for, whatever its case and punctuation.
pub(crate) fn choice<T, const COUNT: usize>(
    what: &str,
    name: &str,
    choices: [(&str, T); COUNT],
) -> Result<T> {
    let names = choices.each_ref().map(|(name, _)| *name).join(", ");
    let found = choices.into_iter().find(|(known, _)| plain(known) == plain(name));
    found
        .map(|(_, value)| value)
        .ok_or_else(|| Error::input(what, format!("{} is not one of {names}", quoted(name))))
}
