//! Imports point one way: between the folders of `src`, and within those of its back ends.

use std::path::{Path, PathBuf};

/// Each folder's modules. One may import only those before it. The folder's own `mod.rs` may import
/// all, and none may import it, unless it merely passes on a name.
const LAYERS: [(&str, &str); 8] = [
    (
        "",
        "host network game scenario kernel neural backend \
         batch dataset playback config replay assess share measure cli",
    ),
    ("backend", "api columns interface cpu gpu split trial open"),
    ("backend/cpu", "math store hooks rules agents observe turns step task by_hand"),
    (
        "backend/gpu",
        "device store exposed transfer delivery neural stepper players outcomes rollout in_stream",
    ),
    ("backend/gpu/device", "trust fork about interface by_cuda by_wgpu adapters timing"),
    ("backend/gpu/device/by_cuda", "card nvrtc cache adapters memory graphs context regions"),
    ("backend/gpu/device/by_wgpu", "vulkan external visible adapters staging compile context"),
    ("backend/gpu/neural", "kernels player"),
];

/// A path from the crate's root, such as `["backend", "Rows"]`.
type Name = Vec<String>;

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// A file's code, without its comments and its tests.
fn code_of(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// Reads a path such as `a::{b, c::d}` off the start of `text`, and gives each name in it.
fn read_names(text: &mut &str, mut name: Name) -> Vec<Name> {
    *text = text.trim_start();
    if let Some(list) = text.strip_prefix('{') {
        let mut names = Vec::new();
        *text = list;
        while !text.trim_start().starts_with('}') {
            names.extend(read_names(text, name.clone()));
            *text = text[text.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        *text = &text.trim_start()[1..];
        return names;
    }
    let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap();
    match &text[..end] {
        "crate" => name.clear(),
        "super" => drop(name.pop()),
        "self" | "" => {}
        word => name.push(word.to_owned()),
    }
    *text = &text[end..];
    let Some(rest) = text.strip_prefix("::") else { return vec![name] };
    *text = rest;
    read_names(text, name)
}

/// Every name that a module's code reaches through `crate::` or `super::`.
fn imports(code: &str, module: &Name) -> Vec<Name> {
    let starts = ["crate::", "super::"].iter().flat_map(|start| code.match_indices(start));
    let whole = starts.filter(|&(at, _)| !code[..at].ends_with("::"));
    whole.flat_map(|(at, _)| read_names(&mut &code[at..], module.clone())).collect()
}

/// The module of `folder` that a name belongs to or is passed on from, or `None` for the folder's own.
fn home<'a>(word: &str, folder: &str, modules: &[&'a str]) -> Option<&'a str> {
    let find = |word: &str| modules.iter().copied().find(|&module| module == word);
    find(word).or_else(|| {
        let code =
            code_of(&src().join(folder).join(if folder.is_empty() { "lib.rs" } else { "mod.rs" }));
        let uses =
            code.split("use ").skip(1).flat_map(|mut rest| read_names(&mut rest, Name::new()));
        uses.filter(|name| name.last().is_some_and(|last| last == word))
            .find_map(|name| find(&name[0]))
    })
}

/// The imports of a module's code that point the wrong way.
fn faults(code: &str, module: &Name) -> Vec<String> {
    let mut faults = Vec::new();
    for (folder, modules) in LAYERS {
        let path: Name = folder.split_terminator('/').map(str::to_owned).collect();
        let Some([own, ..]) = module.strip_prefix(&path[..]) else { continue };
        let modules: Vec<_> = modules.split_whitespace().collect();
        let place = |module: &str| modules.iter().position(|&listed| listed == module);
        let own = place(own).unwrap_or_else(|| panic!("{own} is no layer of src/{folder}"));
        for name in imports(code, module) {
            if let Some([word, ..]) = name.strip_prefix(&path[..])
                && word != "STREAM_VERSION"
                && home(word, folder, &modules).and_then(place).is_none_or(|place| place > own)
            {
                faults.push(format!("{} uses {}", module.join("::"), name.join("::")));
            }
        }
    }
    faults
}

/// Each file under `path`, with its module.
fn files(path: &Path, module: Name) -> Vec<(PathBuf, Name)> {
    if !path.is_dir() {
        let is_code = path.extension().is_some_and(|extension| extension == "rs");
        return Vec::from_iter(
            (is_code && !path.ends_with("tests.rs")).then(|| (path.into(), module)),
        );
    }
    let of_entry = |path: PathBuf| {
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = (!["mod", "lib", "main"].contains(&stem.as_str())).then_some(stem);
        files(&path, module.iter().cloned().chain(own).collect())
    };
    path.read_dir().unwrap().flat_map(|entry| of_entry(entry.unwrap().path())).collect()
}

#[test]
fn imports_point_one_way() {
    let files = files(&src(), Name::new());
    let found: Vec<_> =
        files.iter().flat_map(|(file, module)| faults(&code_of(file), module)).collect();
    assert!(files.len() > 100 && found.is_empty(), "{found:#?}");
}

#[test]
fn an_import_that_points_back_is_found() {
    let module = ["backend", "gpu", "store"].map(str::to_owned).to_vec();
    let count = |code| faults(code, &module).len();
    assert_eq!(
        count("use super::device::{Access, by_cuda::Cuda}; use crate::{Error, backend::Rows};"),
        0
    );
    for code in [
        "use super::Gpu;",
        "use super::{device, stepper::Stepper};",
        "use crate::Batch;",
        "super::super::split::Split::new();",
    ] {
        assert_eq!(count(code), 1, "{code}");
    }
}
