//! An assessment as one page that needs nothing but a browser, and as CSV files.

mod tables;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use self::tables::{NAMES, Table, rounded};
use super::findings::{Assessment, Link};
use super::summary::change_in_words;
use crate::host::input::counted;
use crate::host::output::{check, check_ending, replace, script_safe};
use crate::{Error, Result};

const PAGE: &str = include_str!("report.html");
const STYLE: &str = include_str!("report.css");
/// These run as one script, in which each may use what those before it declare.
const SCRIPT: &str =
    concat!(include_str!("words.js"), include_str!("tables.js"), include_str!("map.js"));
/// A page holds so many rows of a table, and draws so many links. Red's favourites come first.
const MOST_ROWS: usize = 50_000;

fn csv_file(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.csv"))
}

impl Assessment {
    /// Refuses outputs that can't be written, or that would replace one of `inputs`. Call it before
    /// the work. It makes the folder for the CSV files.
    #[doc(hidden)]
    pub fn check_outputs(
        page: Option<&Path>,
        csv: Option<&Path>,
        inputs: &[PathBuf],
    ) -> Result<()> {
        if let Some(page) = page {
            check_ending(page, &["html", "htm"])?;
            check(page, inputs)?;
        }
        let Some(folder) = csv else { return Ok(()) };
        if folder.is_file() || folder.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")) {
            return Err(Error::input(
                folder.display(),
                "there are several tables, so name a folder",
            ));
        }
        std::fs::create_dir_all(folder).map_err(|source| Error::io(folder, source))?;
        NAMES.iter().try_for_each(|name| check(&csv_file(folder, name), inputs))
    }

    /// Writes the report as a page, and its tables as CSV files in a folder.
    pub fn save(&self, page: Option<&Path>, csv: Option<&Path>) -> Result<()> {
        Self::check_outputs(page, csv, &[])?;
        let tables = if page.or(csv).is_some() { self.tables() } else { Vec::new() };
        for (folder, table) in
            csv.iter().flat_map(|folder| tables.iter().map(move |it| (folder, it)))
        {
            replace(&csv_file(folder, table.name), |out| out.write_all(table.csv().as_bytes()))?;
        }
        page.map_or(Ok(()), |page| replace(page, |out| self.write_page(tables, out)))
    }

    fn write_page(&self, tables: Vec<Table>, out: &mut dyn Write) -> io::Result<()> {
        let on_the_page = |mut table: Table| {
            let whole = table.rows.len();
            table.rows.truncate(MOST_ROWS);
            json!({ "csv": table.csv(), "left_out": whole - table.rows.len(), "table": table })
        };
        let mut links: Vec<_> = self.edges.iter().collect();
        links.sort_by(|a, b| b.crossed.total_cmp(&a.crossed));
        let link = |link: &&Link| json!([link.numbers[0], link.numbers[1], rounded(link.crossed)]);
        let hosts = self.nodes.iter().zip(self.network.even_layout()).map(|(host, [x, y])| {
            let [x, y, falls, after] = [x, y, host.falls, host.falls_after].map(rounded);
            json!([host.name, x, y, falls, after, u8::from(host.entry), u8::from(host.high_value)])
        });
        let plan =
            self.plan.iter().map(|it| json!({ "ends": it.fix.0, "text": change_in_words(it) }));
        let [nodes, edges] = [(self.nodes.len(), "host"), (self.edges.len(), "link")];
        let [nodes, edges, episodes] = [nodes, edges, (self.episodes, "simulated attack")]
            .map(|(count, noun)| counted(count, noun));
        let data = json!({
            "title": self.network.label(),
            "subtitle": format!("{nodes} and {edges}. Each figure rests on {episodes}."),
            "summary": self.summary,
            "assumptions": self.assumptions,
            "warnings": self.network.warnings(),
            "hosts": hosts.collect::<Vec<_>>(),
            "links": links.iter().take(MOST_ROWS).map(link).collect::<Vec<_>>(),
            "plan": plan.collect::<Vec<_>>(),
            "route": self.routes.first().map(|route| &route.numbers),
            "tables": tables.into_iter().map(on_the_page).collect::<Vec<_>>(),
        });
        let page = PAGE.replace("<style></style>", &format!("<style>\n{STYLE}</style>"));
        writeln!(out, "{page}<script>const report = {};\n{SCRIPT}</script>", script_safe(&data))
    }
}
