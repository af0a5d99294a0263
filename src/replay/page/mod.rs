//! A replay as a page that needs nothing but a browser.

use std::io::{self, Write};

use serde_json::json;

use super::Replay;
use super::scene::visible_flags;
use crate::host::output::script_safe;

const PAGE: &str = include_str!("replay.html");
const STYLE: &str = include_str!("replay.css");
/// These run as one script, in which each may use what those before it declare.
const SCRIPT: &str = concat!(
    include_str!("episode.js"),
    include_str!("sentences.js"),
    include_str!("words.js"),
    include_str!("symbols.js"),
    include_str!("zones.js"),
    include_str!("maps.js"),
    include_str!("curves.js"),
    include_str!("history.js"),
    include_str!("controls.js"),
);
/// Beyond this many, an even sample of the edges is drawn.
const MOST_EDGES: usize = 100_000;
/// The page's coordinates are whole numbers up to this.
const EXTENT: f64 = 1e5;

impl Replay {
    pub(super) fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        let (network, shown) = (&self.network, &self.rules.shown);
        let (mut edges, mut arrows) = (Vec::new(), Vec::new());
        for (a, b) in network.edges().step_by(network.edge_count().div_ceil(MOST_EDGES).max(1)) {
            match (network.has_edge(a, b), network.has_edge(b, a)) {
                (true, true) => edges.extend([a, b]),
                (true, false) => arrows.extend([a, b]),
                (false, _) => arrows.extend([b, a]),
            }
        }
        let layout = network.layout();
        let points = layout.as_flattened().iter().map(|value| (value * EXTENT).round() as u32);
        let names = (0..network.node_count() as u32).map(|node| network.name(node));
        let zones = (0..network.node_count() as u32).map(|node| network.zone(node));
        let data = json!({
            "title": self.title,
            "subtitle": self.subtitle,
            "names": names.collect::<Vec<_>>(),
            "points": points.collect::<Vec<_>>(),
            "extent": EXTENT,
            "edges": edges,
            "arrows": arrows,
            "edge_count": network.edge_count(),
            "first_slot": self.first_slot,
            "width": self.width,
            "visible": visible_flags(shown),
            "shows_links": shown.show_links,
            "shows_vulnerability": shown.show_vulnerability,
            "defenders": self.defenders,
            "actions_per_step": self.actions_per_step,
            "zoned": self.is_zoned,
            "zone_names": network.zones(),
            "zones": self.is_zoned.then(|| zones.collect::<Vec<_>>()),
            "fields": self.fields,
            "has_own_rules": !self.rules.own.text().is_empty(),
            "goal": self.goal,
            "false_attacks": self.rules.blue.false_attacks,
            "ending": self.ending,
            "frames": self.updates,
        });
        let page = PAGE.replace("<style></style>", &format!("<style>\n{STYLE}</style>"));
        writeln!(out, "{page}<script>const replay = {};\n{SCRIPT}</script>", script_safe(&data))
    }
}
