//! An assessment's tables, which the page shows and which are written as CSV.

use serde::Serialize;
use serde_json::{Value, json};

use crate::assess::findings::{Assessment, Risk};
use crate::assess::simple_rules::RANDOM;
use crate::assess::summary::change_in_words;
use crate::network::csv_cell;

/// How the page shows a column. A share is from 0 to 1, and has a bar if it is the table's main one.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Text,
    /// Several names, which need a wide column.
    Names,
    Count,
    Steps,
    Share,
    Bar,
}

/// Its name in CSV, its heading on the page, and its kind.
type Column = (&'static str, &'static str, Kind);

#[derive(Serialize)]
pub(super) struct Table {
    pub name: &'static str,
    columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
}

pub(super) const NAMES: [&str; 5] = ["plan", "baselines", "routes", "nodes", "edges"];

const RISK: [Column; 4] = [
    ("risk", "Risk", Kind::Bar),
    ("risk_low", "At least", Kind::Share),
    ("risk_high", "At most", Kind::Share),
    ("steps", "Steps lasted", Kind::Steps),
];

/// No figure is surer than this, and the rest would only fill files.
pub(super) fn rounded(value: f64) -> Value {
    json!((value * 1e6).round() / 1e6)
}

fn with_risk(first: [Value; 2], risk: &Risk) -> Vec<Value> {
    let figures = [risk.risk, risk.risk_low, risk.risk_high, risk.steps].map(rounded);
    first.into_iter().chain(figures).collect()
}

/// The rows whose value in a column is highest come first.
fn sorted(rows: impl Iterator<Item = Vec<Value>>, column: usize) -> Vec<Vec<Value>> {
    let (mut rows, value) = (Vec::from_iter(rows), |row: &[Value]| row[column].as_f64());
    rows.sort_by(|a, b| value(b).partial_cmp(&value(a)).unwrap_or(std::cmp::Ordering::Equal));
    rows
}

impl Assessment {
    fn plan_table(&self) -> (Vec<Column>, Vec<Vec<Value>>) {
        let changes = (1..).zip(&self.plan).map(|(number, change)| {
            with_risk([json!(number), json!(change_in_words(change))], &change.after)
        });
        let today = with_risk([json!(0), json!("as it is today")], &self.today);
        let columns = [("number", "No.", Kind::Count), ("change", "Change", Kind::Names)];
        ([&columns[..], &RISK].concat(), [today].into_iter().chain(changes).collect())
    }

    fn baselines_table(&self) -> (Vec<Column>, Vec<Vec<Value>>) {
        let plan = self.plan.last().map(|last| ("the plan", "see the plan".into(), &last.after));
        let rules = self.baselines.iter().map(|rule| match rule.rule {
            RANDOM => (rule.rule, "others in every attack".to_owned(), &rule.after),
            _ if rule.changes.is_empty() => (rule.rule, "none is allowed".into(), &rule.after),
            _ => (rule.rule, rule.changes.join("; "), &rule.after),
        });
        let row = |(rule, changes, risk): (&str, String, _)| {
            let mut row = with_risk([json!(rule), json!(changes)], risk);
            row[1..].rotate_left(1);
            row
        };
        let [rule, changes] =
            [("rule", "Chosen by", Kind::Text), ("changes", "Changes", Kind::Names)];
        (
            [&[rule][..], &RISK, &[changes]].concat(),
            plan.into_iter().chain(rules).map(row).collect(),
        )
    }

    fn routes_table(&self) -> (Vec<Column>, Vec<Vec<Value>>) {
        let rows =
            self.routes.iter().map(|it| vec![json!(it.nodes.join(" → ")), rounded(it.share)]);
        (vec![("route", "Route", Kind::Names), ("share", "Share", Kind::Bar)], rows.collect())
    }

    fn nodes_table(&self) -> (Vec<Column>, Vec<Vec<Value>>) {
        let columns = vec![
            ("name", "Host", Kind::Text),
            ("falls", "Falls", Kind::Bar),
            ("falls_after", "After the plan", Kind::Share),
            ("falls_at", "At step", Kind::Steps),
            ("role", "Role", Kind::Text),
        ];
        let rows = self.nodes.iter().map(|host| {
            let roles = [(host.entry, "entry point"), (host.high_value, "high value")];
            let roles: Vec<_> = roles.iter().filter(|role| role.0).map(|role| role.1).collect();
            let [falls, after] = [host.falls, host.falls_after].map(rounded);
            vec![
                json!(host.name),
                falls,
                after,
                json!(host.falls_at.map(rounded)),
                json!(roles.join(", ")),
            ]
        });
        (columns, sorted(rows, 1))
    }

    fn edges_table(&self) -> (Vec<Column>, Vec<Vec<Value>>) {
        let columns = vec![
            ("from", "From", Kind::Text),
            ("to", "To", Kind::Text),
            ("crossed", "Crossed", Kind::Bar),
            ("crossed_back", "Backwards", Kind::Share),
        ];
        let rows = self.edges.iter().map(|link| {
            let [from, to] = &link.nodes;
            vec![json!(from), json!(to), rounded(link.crossed), rounded(link.crossed_back)]
        });
        (columns, sorted(rows, 2))
    }

    /// In the order of [`NAMES`].
    pub(super) fn tables(&self) -> Vec<Table> {
        let makers = [
            Self::plan_table,
            Self::baselines_table,
            Self::routes_table,
            Self::nodes_table,
            Self::edges_table,
        ];
        let table = |(name, (columns, rows))| Table { name, columns, rows };
        NAMES.into_iter().zip(makers.map(|make| make(self))).map(table).collect()
    }
}

impl Table {
    pub fn csv(&self) -> String {
        let cell = |value: &Value| match value {
            Value::String(text) => csv_cell(text),
            Value::Null => String::new(),
            number => number.to_string(),
        };
        let headings = self.columns.iter().map(|column| column.0.to_owned()).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>());
        let text: String =
            [headings].into_iter().chain(rows).map(|row| row.join(",") + "\n").collect();
        // Excel reads a file as UTF-8 only after this mark.
        if text.is_ascii() { text } else { format!("\u{feff}{text}") }
    }
}
