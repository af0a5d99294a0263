//! networkx's node-link JSON.

use serde_json::Value;

use super::attributes::{Declared, Node, json_text};
use crate::network::draft::Draft;
use crate::{Error, Result};

pub(super) fn read(label: &str, document: &Value) -> Result<Draft> {
    let at = |list: &str, index, cause| Error::input(format!("{label}, {list}[{index}]"), cause);
    let nodes = document["nodes"].as_array().map_or(&[][..], Vec::as_slice);
    // D3's form has no ids: its edges give names, or places in the list.
    let mut declared = Declared::default();
    let list = if document["edges"].is_null() { "links" } else { "edges" };
    let by_name = document[list][0]["source"].is_string();
    for (index, node) in nodes.iter().enumerate() {
        let id = node.get("id").or(node.get("name").filter(|_| by_name));
        let id = id.map_or_else(|| index.to_string(), json_text);
        let added = Node::from_json(node).and_then(|node| declared.add(id, node));
        added.map_err(|cause| at("nodes", index, cause))?;
    }
    let mut draft = declared.draft(label, false)?;
    draft.says_directed = document["directed"] == true;
    let edges = document[list].as_array();
    let edges =
        edges.ok_or_else(|| Error::input(label, "it has no list \"edges\" or \"links\""))?;
    let into = if document["directed"] == false { &mut draft.two_way } else { &mut draft.pairs };
    for (index, edge) in edges.iter().enumerate() {
        let end = |key| {
            let id = edge.get(key).ok_or_else(|| format!("the edge has no {key}"));
            id.and_then(|id| declared.index(&json_text(id))).map_err(|cause| at(list, index, cause))
        };
        into.push((end("source")?, end("target")?));
    }
    Ok(draft)
}
