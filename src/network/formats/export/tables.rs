//! Writes an edge list, and the node table that holds what an edge list cannot.

use std::io::{self, Read, Write};
use std::path::Path;

use foldhash::HashSet;

use super::{arrows, facts};
use crate::network::Network;
use crate::network::formats::names::whole_number;
use crate::network::formats::node_table::COLUMNS;

fn nodes(network: &Network) -> std::ops::Range<u32> {
    0..network.node_count() as u32
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Text as a cell that no spreadsheet takes for a formula.
pub(crate) fn cell(text: &str) -> String {
    let guard = if is_formula(text) { "'" } else { "" };
    match text.contains(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter)) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}

/// Whether all names read back from an edge list as they are, and as different nodes.
pub(super) fn names_fit(network: &Network) -> bool {
    let fits = |name: &String| {
        name.trim() == name
            && !name.is_empty()
            && !is_formula(name)
            && !name.starts_with('#')
            && !name.contains(char::is_control)
            && whole_number(name).is_none_or(|number| number.to_string() == *name)
    };
    let (names, mut seen) = (&network.facts.names, HashSet::default());
    // The edge from `source` to `target` would pass for the heading again.
    let is_like_heading =
        ["source", "target"].iter().all(|word| names.iter().any(|name| name == word));
    !is_like_heading && names.iter().all(|name| fits(name) && seen.insert(name))
}

/// What each node is called in both files.
fn cells(network: &Network) -> Vec<String> {
    let by_name = names_fit(network);
    nodes(network)
        .map(|node| if by_name { cell(&network.name(node)) } else { node.to_string() })
        .collect()
}

pub(super) fn needs_node_table(network: &Network) -> bool {
    !names_fit(network)
        || nodes(network).any(|node| facts(network, node)[1..].iter().any(Option::is_some))
}

pub(super) fn has_formulas(network: &Network) -> bool {
    network.facts.names.iter().chain(&network.facts.zones.names).any(|text| is_formula(text))
}

/// A node with no edge is written as a self-loop, which readers drop while keeping the node.
fn rows(network: &Network) -> impl Iterator<Item = (u32, u32)> + '_ {
    let is_lone = |&node: &u32| network.out().degree(node) + network.incoming().degree(node) == 0;
    arrows(network).chain(nodes(network).filter(is_lone).map(|node| (node, node)))
}

/// Whether the rows first mention the nodes in the order of their numbers.
pub(super) fn keeps_order(network: &Network) -> bool {
    let mut next = 0;
    rows(network).flat_map(|(from, to)| [from, to]).all(|node| {
        next += u32::from(node == next);
        node < next
    })
}

pub(super) fn edge_list(network: &Network, separator: char, out: &mut dyn Write) -> io::Result<()> {
    let names = cells(network);
    let numbered = names.iter().all(|name| name.bytes().all(|byte| byte.is_ascii_digit()));
    let comment = if numbered && separator == '\t' { "# " } else { "" };
    writeln!(out, "{comment}source{separator}target")?;
    rows(network).try_for_each(|(from, to)| {
        writeln!(out, "{}{separator}{}", names[from as usize], names[to as usize])
    })
}

pub(super) fn node_table(network: &Network, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", COLUMNS.join(","))?;
    for (node, id) in nodes(network).zip(cells(network)) {
        let [name, zone, rest @ ..] = facts(network, node).map(Option::unwrap_or_default);
        writeln!(out, "{id},{},{},{}", cell(&name), cell(&zone), rest.join(","))?;
    }
    Ok(())
}

pub(super) fn is_node_table_of_ours(path: &Path) -> bool {
    let heading = COLUMNS.join(",") + "\n";
    let mut start = vec![0; heading.len()];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == heading.as_bytes()
}
