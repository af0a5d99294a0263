//! Flow logs, as tables or as lines of JSON. Every address is a node, and every record an edge.

use std::ops::ControlFlow;

use super::attributes::Checked;
use super::hosts::{Hosts, address, is_mac};
use super::tables::layout::{self, Layout};
use super::tables::{Column, Dialect, Kind, Row, SAMPLE, Splitter, Table, headings, is_remark};
use super::{Request, flow_records};
use crate::Result;
use crate::host::input::{at_line, plain};
use crate::host::text::Text;
use crate::network::draft::Draft;

pub(super) enum Log {
    Table { dialect: Dialect, layout: Layout, first_line: usize },
    JsonLines { keys: [String; 2] },
}

/// The form of the flow log that starts with this text, if one does.
pub(super) fn recognise(Request { label, options, .. }: Request, start: &str) -> Option<Log> {
    let mut lines = start.lines().map(str::trim).filter(|line| !is_remark(line)).peekable();
    if lines.peek()?.starts_with(['{', '[', '<']) {
        let chosen = options.columns.as_ref();
        let is_flow = |line: &&str| match flow_records::ends(line, chosen) {
            Ok([Some(from), Some(to)]) => address(&from).or(address(&to)).is_some(),
            _ => false,
        };
        let first = lines.take(SAMPLE).take_while(|line| line.starts_with('{')).find(is_flow)?;
        return Some(Log::JsonLines { keys: flow_records::keys(first, chosen) });
    }
    let table = &Table::new(label, start);
    // The start may end within a quoted cell.
    let head = &table.head(200).or_else(|_| table.head(25)).ok()?;
    let layout = match layout::stated(table, head, options.columns.as_ref()).ok()? {
        Some(layout) => {
            let body = &head[layout.skipped..];
            let names_flows = layout
                .heading
                .as_ref()
                .is_some_and(|(_, cells)| headings::of_flows(cells).contains(&layout.ends));
            let narrow = if layout.chosen { 2 } else { 4 };
            let is_wide = body.iter().any(|(_, cells)| cells.len() > narrow);
            let cells = || {
                body.iter()
                    .flat_map(|(_, cells)| layout.ends.iter().filter_map(|&end| cells.get(end)))
            };
            let has_addresses =
                cells().any(|cell| address(cell).is_some()) || cells().all(|cell| cell == "-");
            (has_addresses && (names_flows || is_wide || !options.inside.is_empty()))
                .then_some(layout)?
        }
        None if table.dialect.zeek => return None,
        None => unheaded(head, !options.inside.is_empty())?,
    };
    let first_line = head.get(layout.skipped).map_or(usize::MAX, |(line, _)| *line);
    Some(Log::Table { dialect: table.dialect, layout, first_line })
}

/// With no heading, a log has just two columns of addresses, beside two or more of whole numbers.
fn unheaded(head: &[Row], has_inside: bool) -> Option<Layout> {
    let titles = head.iter().take_while(|(_, cells)| cells.len() == 1).count();
    // AWS writes these for a time in which it has no flows.
    let is_gap =
        |(_, cells): &&Row| cells.iter().any(|cell| cell == "NODATA" || cell == "SKIPDATA");
    let body: &[Row] =
        &head[titles..].iter().filter(|row| !is_gap(row)).cloned().collect::<Vec<_>>();
    let width = body.first()?.1.len();
    let columns: Vec<_> = (0..width.min(64)).map(|column| Column::of(body, column)).collect();
    let of_kind = |kind| {
        (0..columns.len()).filter(|&column| columns[column].kind == kind).collect::<Vec<_>>()
    };
    let ends: [usize; 2] = of_kind(Kind::Address).try_into().ok()?;
    let starts_with_a_record =
        ends.iter().all(|&end| is_blank(&body[0].1[end]) || address(&body[0].1[end]).is_some());
    if ends == [0, 1] {
        return (starts_with_a_record && (has_inside || width > 4))
            .then(|| Layout::bare(titles, ends));
    }
    // A list of cables may give each end's address after the two devices.
    let are_devices = columns[0].kind == Kind::Word && columns[0].shared(&columns[1]) > 0;
    let [from, to] = ends.map(|end| end + 1);
    let assumed = format!(
        "it has no heading, so the addresses in columns {from} and {to} are taken as each flow's source and destination"
    );
    (starts_with_a_record && !are_devices && of_kind(Kind::Integer).len() > 1)
        .then(|| Layout { assumed: Some(assumed), ..Layout::bare(titles, ends) })
}

/// Whether a cell says that there is no address. Argus puts counts there in its own status records.
fn is_blank(cell: &str) -> bool {
    cell == "-" || cell == "(empty)" || cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a pair of columns is unused in a record, as that for IPv4 is in a flow of IPv6.
pub(super) fn is_unused(ends: [&str; 2]) -> bool {
    ends.iter().all(|&end| is_blank(end) || end == "0.0.0.0" || end == "::")
}

struct Tally<'a> {
    label: &'a str,
    hosts: Hosts,
    records: u64,
    /// How many records lack an address, and the first one's line.
    blank: Option<(u64, usize)>,
    /// A line that could not be read, and why. Only the last may be so, as when a log is still open.
    cut: Option<(usize, String)>,
}

impl Tally<'_> {
    fn take(&mut self, line: usize, ends: Checked<[&str; 2]>) -> Result<()> {
        if let Some((line, cause)) = &self.cut {
            return Err(at_line(self.label, *line, cause));
        }
        match ends {
            Err(cause) => self.cut = Some((line, cause)),
            Ok(ends) if ends.iter().any(|end| is_blank(end)) => {
                self.blank.get_or_insert((0, line)).0 += 1
            }
            Ok([from, to]) => {
                self.records += 1;
                self.hosts.reached(from, to).map_err(|cause| at_line(self.label, line, cause))?;
            }
        }
        Ok(())
    }

    fn draft(self, format: &str) -> Result<Draft> {
        let mut draft = self.hosts.draft(self.label, format)?;
        draft.reading.records = Some(self.records);
        if let Some((count, line)) = self.blank {
            draft.warn(format!(
                "{count} records lack an address and are left out; the first is on line {line}"
            ));
        }
        if let Some((line, cause)) = self.cut {
            draft.warn(format!("the last line, {line}, is left out: {cause}"));
        }
        Ok(draft)
    }
}

pub(super) fn read(request: Request, log: Log, text: Text) -> Result<Draft> {
    let Request { label, options, .. } = request;
    let tally = Tally { label, hosts: Hosts::new(request)?, records: 0, blank: None, cut: None };
    match log {
        Log::Table { dialect, layout, first_line } => {
            let (columns, spaced) = (Columns::of(&layout), dialect.separator.is_none());
            let rows = Rows { tally, layout, columns, first_line, spaced, in_summary: false };
            read_table(rows, dialect, text)
        }
        Log::JsonLines { keys } => read_json(tally, keys, options.columns.as_ref(), text),
    }
}

/// The kind of log whose sources are under this heading.
fn format_of(heading: &str) -> &'static str {
    match (plain(heading).as_str(), heading) {
        ("idorigh", _) => "Zeek flow log",
        (_, "SrcAddr") => "Argus flow log",
        (_, "sa" | "srcAddr" | "src4_addr" | "src6_addr") => "nfdump flow log",
        (_, "srcaddr") => "AWS VPC flow log",
        ("ipv4srcaddr" | "ipv6srcaddr", _) => "nProbe flow log",
        _ => "flow log",
    }
}

fn read_json(
    mut tally: Tally,
    keys: [String; 2],
    chosen: Option<&[String; 2]>,
    text: Text,
) -> Result<Draft> {
    let parse = |line: &str| {
        let line = line.trim();
        (!is_remark(line)).then(|| flow_records::ends(line, chosen))
    };
    text.each_parsed(parse, |number, ends| match ends {
        None => Ok(()),
        Some(Ok(ends)) => {
            tally.take(number, Ok(ends.each_ref().map(|end| end.as_deref().unwrap_or_default())))
        }
        Some(Err(cause)) => tally.take(number, Err(format!("bad JSON: {cause}"))),
    })?;
    let mut draft = tally.draft(&format!("{} as lines of JSON", format_of(&keys[0])))?;
    draft.reading.columns = Some(keys);
    Ok(draft)
}

fn read_table(mut rows: Rows, dialect: Dialect, text: Text) -> Result<Draft> {
    let label = rows.tally.label;
    let mut splitter = Splitter::new(label, dialect);
    text.each_line(|number, line| {
        if dialect.zeek && line.trim_start().starts_with("#fields") {
            // Logs that were joined may have their fields in different orders.
            rows.take_heading(&layout::comment_cells(&Table { label, text: "", dialect }, line));
        } else if let Some(ends) =
            rows.plain_ends(dialect, number, line).filter(|_| !splitter.is_within_a_row())
        {
            return rows.tally.take(number, Ok(ends));
        }
        let mut visit =
            |number, cells: &[&str]| rows.take(number, cells).map(ControlFlow::Continue);
        splitter.take(number, line, &mut Vec::new(), &mut visit).map(drop)
    })?;
    splitter.finish()?;
    let names = rows.layout.column_names();
    let mut draft = rows.tally.draft(format_of(&names[0]))?;
    rows.layout.assumed.iter().for_each(|assumed| draft.warn(assumed));
    draft.reading.columns = Some(names);
    Ok(draft)
}

/// Where a table's addresses are.
struct Columns {
    /// The usual pair, then any for the other version of IP.
    pairs: Vec<[usize; 2]>,
    /// Whether other cells follow, so that a row which ends at an address was cut short.
    more_follow: bool,
}

impl Columns {
    fn of(Layout { ends, heading, chosen, .. }: &Layout) -> Self {
        let titles = heading.as_ref().map_or(&[][..], |(_, cells)| cells);
        let others =
            headings::of_flows(titles).into_iter().filter(|other| other != ends && !chosen);
        Self {
            pairs: std::iter::once(*ends).chain(others).collect(),
            more_follow: titles.len() > ends[0].max(ends[1]) + 1,
        }
    }
}

struct Rows<'a> {
    tally: Tally<'a>,
    layout: Layout,
    columns: Columns,
    first_line: usize,
    /// Whether spaces part the cells, so that an empty one can't be seen.
    spaced: bool,
    /// Whether these are the totals that nfdump ends with.
    in_summary: bool,
}

impl Rows<'_> {
    /// The ends of an ordinary record, found without splitting all of its line.
    fn plain_ends<'l>(
        &self,
        dialect: Dialect,
        number: usize,
        line: &'l str,
    ) -> Option<[&'l str; 2]> {
        let [from, to] = self.columns.pairs[0];
        if number < self.first_line
            || self.in_summary
            || is_remark(line.trim_start())
            || !dialect.zeek && line.contains('"')
        {
            return None;
        }
        let pick = |cells: &mut dyn Iterator<Item = &'l str>| {
            let [first, second] =
                [cells.nth(from.min(to))?.trim(), cells.nth(from.abs_diff(to) - 1)?.trim()];
            (!self.columns.more_follow || cells.next().is_some()).then_some(if from < to {
                [first, second]
            } else {
                [second, first]
            })
        };
        let ends = match dialect.separator {
            Some(separator) => pick(&mut line.split(separator)),
            None => pick(&mut line.split_whitespace()),
        }?;
        let is_plain = |end: &&str| {
            end.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'.' || byte == b':')
                && end.len() > 2
        };
        (ends.iter().all(is_plain) && !is_unused(ends)).then_some(ends)
    }

    /// Takes the columns from a heading, if these cells are one.
    fn take_heading(&mut self, cells: &[impl AsRef<str>]) -> bool {
        let titles: Vec<String> = cells.iter().map(|cell| cell.as_ref().to_owned()).collect();
        let known = self.layout.heading.as_ref().map(|_| self.layout.column_names());
        let column = |name: &String| titles.iter().position(|title| title == name);
        let ends = known
            .and_then(|[from, to]| Some([column(&from)?, column(&to)?]))
            .filter(|[from, to]| from != to);
        let Some(ends) = ends else { return false };
        self.layout = Layout { ends, heading: Some((0, titles)), ..self.layout.clone() };
        (self.columns, self.in_summary) = (Columns::of(&self.layout), false);
        true
    }

    fn take(&mut self, line: usize, cells: &[&str]) -> Result<()> {
        let at = |pair: &[usize; 2]| pair.map(|end| cells.get(end).copied().unwrap_or_default());
        let usual = at(&self.columns.pairs[0]);
        let ends =
            self.columns.pairs.iter().map(at).find(|&ends| !is_unused(ends)).unwrap_or(usual);
        if line < self.first_line || address(ends[0]).is_none() && self.take_heading(cells) {
            return Ok(());
        }
        self.in_summary |= cells[0].starts_with("Summary") || cells[0].starts_with("No match");
        if self.in_summary {
            return Ok(());
        }
        let is_short = self.columns.pairs[0].iter().any(|&end| end >= cells.len()) && ends == usual;
        let width = self.layout.heading.as_ref().map_or(cells.len(), |(_, titles)| titles.len());
        let is_stray = |end: &&str| address(end).is_none() && !is_mac(end) && !is_blank(end);
        let is_shifted = (cells.len() > width || self.spaced && cells.len() < width)
            && ends.iter().any(is_stray);
        let ends = match cells.len() {
            count if is_short => Err(format!("it has only {count} cells")),
            count if is_shifted => {
                Err(format!("it has {count} cells, but the heading has {width}"))
            }
            _ => Ok(ends),
        };
        self.tally.take(line, ends)
    }
}
