//! Writes a network to a file, and says what that file's format cannot hold.

mod documents;
mod tables;

pub(crate) use tables::cell as csv_cell;

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::host::output::replace;
use crate::network::{Network, Placement};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Stored,
    Yt,
    GraphMl,
    /// With this separator.
    EdgeList(char),
}

/// A file to be written, in the format that its extension names.
pub(crate) struct Export {
    path: PathBuf,
    format: Format,
}

impl Export {
    pub fn to(path: &Path) -> Result<Self> {
        let format =
            match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
                "safetensors" => Format::Stored,
                "json" => Format::Yt,
                "graphml" | "xml" => Format::GraphMl,
                "csv" => Format::EdgeList(','),
                "txt" | "tsv" | "edges" | "edgelist" => Format::EdgeList('\t'),
                _ => {
                    let cause =
                        "the name must end in .safetensors, .json, .graphml, .csv, .tsv or .txt";
                    return Err(Error::input(path.display(), cause));
                }
            };
        Ok(Self { path: path.to_owned(), format })
    }

    /// The node table that goes beside an edge list, if this network needs one. The user did not
    /// name that file, so one that is there already must be an earlier table of ours.
    pub fn node_table(&self, network: &Network) -> Option<PathBuf> {
        let needed =
            matches!(self.format, Format::EdgeList(_)) && tables::needs_node_table(network);
        let path = self.path.with_extension("nodes.csv");
        let is_ours = !path.exists() || tables::is_node_table_of_ours(&path);
        let is_stream = self.path.exists() && !self.path.is_file();
        (needed && is_ours && !is_stream).then_some(path)
    }

    /// Writes the file, and `node_table` if one is given. Returns what is lost.
    pub fn save(&self, network: &Network, node_table: Option<&Path>) -> Result<Vec<String>> {
        let path = &self.path;
        match self.format {
            Format::Stored => replace(path, |out| out.write_all(&network.to_bytes())),
            Format::Yt => {
                replace(path, |out| Ok(serde_json::to_writer(out, &documents::yt_json(network))?))
            }
            Format::GraphMl => replace(path, |out| documents::graphml(network, out)),
            Format::EdgeList(separator) => {
                replace(path, |out| tables::edge_list(network, separator, out))
            }
        }?;
        if let Some(table) = node_table {
            replace(table, |out| tables::node_table(network, out))?;
        }
        Ok(self
            .losses(network, node_table)
            .into_iter()
            .map(|loss| format!("{}: {loss}", path.display()))
            .collect())
    }

    fn losses(&self, network: &Network, node_table: Option<&Path>) -> Vec<String> {
        let mut lost = Vec::new();
        let mut say = |when: bool, loss: &str| lost.extend(when.then(|| loss.to_owned()));
        let nodes = || 0..network.node_count() as u32;
        match self.format {
            Format::Stored => return lost,
            Format::Yt => {
                say(
                    network.is_directed(),
                    "YT plays one-way edges as two-way; netsiege keeps them under --directed",
                );
                let has_gaps = network
                    .vulnerabilities()
                    .is_some_and(|all| all.iter().any(|value| value.is_nan()));
                say(
                    has_gaps,
                    "a node with no vulnerability is given the middle of the range, not a random one",
                );
                return lost;
            }
            Format::GraphMl => {
                let names: HashSet<_> = nodes().map(|node| network.name(node)).collect();
                say(
                    names.len() < network.node_count(),
                    "some names repeat, so netsiege will name its nodes by number",
                );
            }
            Format::EdgeList(_) => {
                say(
                    !tables::names_fit(network),
                    "some names repeat or are not plain cells, so nodes are written by number",
                );
                let kept = match node_table {
                    Some(table) => format!("they are in {}, for --node-table", table.display()),
                    None => format!(
                        "they are lost, as {} could not be used for them",
                        self.path.with_extension("nodes.csv").display()
                    ),
                };
                say(
                    tables::needs_node_table(network),
                    &format!(
                        "an edge list has no room for marks, zones and other facts about nodes; {kept}"
                    ),
                );
                say(
                    node_table.is_some() && tables::has_formulas(network),
                    "a name or zone that a spreadsheet would run as a formula is written after a '",
                );
                say(
                    !tables::keeps_order(network),
                    "its nodes will be numbered in another order, so a seed will give other games",
                );
            }
        }
        say(network.is_directed(), "read it with --directed to keep its one-way edges");
        say(
            !network.leaves_placement_open(),
            "YT's settings for placing nodes at random are lost; .json keeps them",
        );
        say(!network.facts.yt_nodes.is_sorted(), "YT's order of actions is lost; .json keeps it");
        lost
    }
}

/// The facts that are written about each node, with their GraphML types.
const FACTS: [(&str, &str); 8] = [
    ("name", "string"),
    ("zone", "string"),
    ("value", "double"),
    ("vulnerability", "double"),
    ("entry", "boolean"),
    ("high_value", "boolean"),
    ("x", "double"),
    ("y", "double"),
];

/// A node's [`FACTS`]. What is drawn at loading is not a fact.
fn facts(network: &Network, node: u32) -> [Option<String>; 8] {
    // Without settings of its own, a network draws only what it does not state.
    let drawn = |which: fn(Placement) -> bool| network.facts.placement.is_some_and(which);
    let number =
        |value: Option<f64>| value.filter(|value| value.is_finite()).map(|value| value.to_string());
    let mark = |drawn: bool, nodes: &[u32]| {
        (!drawn && nodes.binary_search(&node).is_ok()).then(|| "true".to_owned())
    };
    let vulnerabilities =
        network.vulnerabilities().filter(|_| !drawn(|own| own.random_vulnerabilities));
    let position = network.facts.positions.get(node as usize);
    [
        Some(network.name(node).replace(char::is_control, " ")),
        network.zone_name(node).map(|zone| zone.replace(char::is_control, " ")),
        number(network.stated_value(node)),
        number(vulnerabilities.map(|all| all[node as usize])),
        mark(drawn(|own| own.random_entry), network.entry_nodes()),
        mark(drawn(|own| own.random_high_value), network.high_value_nodes()),
        number(position.map(|point| point[0])),
        number(position.map(|point| point[1])),
    ]
}

/// Each edge once or, if any is one-way, each direction of each edge.
fn arrows(network: &Network) -> impl Iterator<Item = (u32, u32)> + '_ {
    let both_ways = |(a, b)| std::iter::once((a, b)).chain(network.is_directed().then_some((b, a)));
    network.edges().flat_map(both_ways).filter(|&(from, to)| network.has_edge(from, to))
}
