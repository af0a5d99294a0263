//! Well-known formats that are not read, and what to export instead.

use serde_json::Value;

use super::tables::is_remark;
use crate::{Error, Result};

const UNPACK: &str = "unpack it, or compress it with gzip or bzip2";
const AS_CSV: &str = "save the edges as CSV, under the heading source,target";
const AS_FLOWS: &str =
    "export its connections as CSV with a heading, or as JSON or key=value lines";
const AS_GRAPHML: &str = "export it as GraphML";
const AS_XLSX: &str = "save it as .xlsx or CSV";
const FROM_DRAWING: &str = "redraw it in yEd and save GraphML, or list its links as CSV";
const FROM_PACKETS: &str =
    "turn the capture into a flow log with `zeek -r FILE`, and give conn.log";
const FROM_PYTHON: &str = "load it in Python, and pass the graph itself to netsiege.make_vec";
const FROM_NMAP: &str = "scan with `nmap --traceroute -oX FILE`, and give that XML";

fn refuse(label: &str, found: Option<(&str, &str)>) -> Result<()> {
    found.map_or(Ok(()), |(format, advice)| {
        Err(Error::input(label, format!("this is {format}, which is not read; {advice}")))
    })
}

pub(super) fn refuse_binary(label: &str, start: &[u8]) -> Result<()> {
    let has = |magic: &[u8]| start.starts_with(magic);
    let found = match start {
        [0, 0, 0, 0, ..] => {
            return Err(Error::input(
                label,
                "this is not a network file: it starts with zero bytes",
            ));
        }
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => (
            "a safetensors file with no networks",
            "give a policy with --policy, or take its game with --config",
        ),
        [0xd4, 0xc3, 0xb2, 0xa1, ..]
        | [0x4d, 0x3c, 0xb2, 0xa1, ..]
        | [0xa1, 0xb2, 0xc3 | 0x3c, ..]
        | [0x0a, 0x0d, 0x0d, 0x0a, _, _, 0, ..] => ("a packet capture", FROM_PACKETS),
        [0x0c, 0xa5, ..] => ("an nfcapd file", "export it with `nfdump -r FILE -o csv`"),
        [0, 5 | 9 | 10, _, _, ..] => {
            ("raw NetFlow or IPFIX", "collect it with nfcapd, and export it with `nfdump -o csv`")
        }
        [0x83, 0x10 | 0x20, 0, ..] => ("an Argus file", "export it with `ra -n -r FILE -c ,`"),
        [0xde, 0xad, 0xbe, 0xef, ..] => ("a SiLK file", "export it with `rwcut --delimited=,`"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("compressed with xz", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed with zstd", UNPACK),
        [0x1f, 0x8b, ..] => ("compressed twice", UNPACK),
        [0x80, 2..=5, ..] => ("a Python pickle", FROM_PYTHON),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an old or encrypted Office file", AS_XLSX),
        [0xff, 0xd8, 0xff, ..] | [0x89, b'P', b'N', b'G', ..] => ("a picture", FROM_DRAWING),
        _ if has(b"%PDF-") => ("a PDF document", FROM_DRAWING),
        _ if has(b"7z\xbc\xaf") || has(b"Rar!\x1a") => ("a 7z or RAR archive", UNPACK),
        _ if start.get(257..262) == Some(b"ustar") && start.contains(&0) => {
            ("a tar archive", UNPACK)
        }
        _ if has(b"PAR1\x15") || has(b"ARROW1\0") => (
            "a Parquet or Arrow table",
            "export it as CSV with its heading, or give netsiege.make_vec the DataFrame of pandas.read_parquet",
        ),
        _ if has(b"ElfFile\0") => ("a Windows event log", AS_FLOWS),
        _ if has(b"Obj\x01") || has(b"ORC\x0a") => ("an Avro or ORC table", AS_FLOWS),
        _ if has(b"SQLite format 3\0") => ("an SQLite database", AS_CSV),
        _ if has(b"\x89HDF") || has(b"MATLAB 5.0") || has(b"MATLAB 7.3") => {
            ("an HDF5 or MATLAB file", "save the matrix as .npy or Matrix Market")
        }
        _ if has("⛾ gt".as_bytes()) => ("a graph-tool file", AS_GRAPHML),
        _ => return Ok(()),
    };
    refuse(label, Some(found))
}

/// Formats that are zip archives inside, by a member that each must have.
pub(super) fn refuse_archive(label: &str, members: &[String]) -> Result<()> {
    let known = [
        ("visio/document.xml", "a Visio drawing", FROM_DRAWING),
        ("word/document.xml", "a Word document", AS_CSV),
        ("ppt/presentation.xml", "a PowerPoint presentation", FROM_DRAWING),
        ("xl/workbook.bin", "a binary Excel workbook", AS_XLSX),
        ("META-INF/manifest.xml", "an OpenDocument file", AS_XLSX),
        ("/data.pkl", "a PyTorch file", FROM_PYTHON),
        ("Project_xml", "a Gephi project", "export it as GEXF"),
        ("cysession.xml", "a Cytoscape session", AS_GRAPHML),
    ];
    let found = known.iter().find(|(end, ..)| members.iter().any(|name| name.ends_with(end)));
    refuse(label, found.map(|&(_, format, advice)| (format, advice)))
}

pub(super) fn refuse_xml(label: &str, root: &str) -> Result<()> {
    let found = match root.to_lowercase().as_str() {
        "graphml" | "" => return Ok(()),
        "mxfile" | "mxgraphmodel" => ("a draw.io diagram", FROM_DRAWING),
        "svg" | "visiodocument" => ("an SVG or Visio drawing", FROM_DRAWING),
        "html" => ("a web page", "download the raw file that it shows"),
        "graph" | "gxl" => ("XGMML or GXL", AS_GRAPHML),
        "network" => ("SNDlib's XML", "give the network in SNDlib's native format"),
        "nessusclientdata_v2" => ("a Nessus report", FROM_NMAP),
        "workbook" => ("an XML spreadsheet", AS_XLSX),
        _ => (&*format!("XML whose root is <{root}>"), AS_GRAPHML),
    };
    refuse(label, Some(found))
}

/// Text formats that announce themselves in their first lines.
pub(super) fn refuse_text(label: &str, start: &str) -> Result<()> {
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty()).take(8);
    let found = lines.find_map(|line| {
        let line = line.chars().take(300).collect::<String>().to_lowercase();
        let words: Vec<_> = line.split_whitespace().collect();
        let has = |opening: &str| line.starts_with(opening);
        Some(match words[..] {
            ["version", address] if address.contains("git-lfs") => {
                ("a Git LFS pointer", "fetch the file itself with `git lfs pull`")
            }
            ["#", "nmap", _, "scan", ..]
            | ["starting", "nmap", _, ..]
            | ["nmap", "scan", "report", ..] => ("nmap's text output", FROM_NMAP),
            ["traceroute" | "tracing", "to" | "route", _, _, ..] => {
                ("traceroute's output", FROM_NMAP)
            }
            _ if line.contains("src ip addr:port")
                || has("date first seen ")
                || has("date flow start ") =>
            {
                ("nfdump's display of flows", "export them with `nfdump -o csv`")
            }
            ["starttime", ..] if words.contains(&"flgs") && !line.contains('\t') => {
                ("Argus's display of flows", "export them with `ra -c ,`")
            }
            [_, "ip" | "ip6", _, ">", ..] => ("tcpdump's output", FROM_PACKETS),
            ["graph" | "flowchart", "td" | "tb" | "lr" | "rl" | "bt" | "td;" | "lr;"]
                if !start.contains('{') =>
            {
                ("a Mermaid diagram", "write its links as Graphviz DOT or CSV")
            }
            ["@startuml" | "nwdiag", ..] => {
                ("a PlantUML diagram", "write its links as Graphviz DOT or CSV")
            }
            ["%", "bip", _] => (
                "a two-sided KONECT network",
                "its sides reuse each other's numbers, so rename one side",
            ),
            ["*node", "data"] => ("a NetDraw file", "export it as Pajek"),
            _ if has("\x1b[") => ("a terminal's coloured output", "save it without colours"),
            _ if has(">>graph6<<") || has(">>sparse6<<") => ("graph6", AS_GRAPHML),
            _ if has("nodedef>") => ("GDF", "export it as GEXF"),
            _ if has("leda.graph") || has("(tlp ") => ("a LEDA or Tulip graph", "export it as GML"),
            _ if has("topology: (") => ("a BRITE topology", AS_CSV),
            _ if has("link l") && line.contains(": ") => ("CAIDA's list of router links", AS_CSV),
            _ => return None,
        })
    });
    refuse(label, found)
}

/// Logs whose fields have no names. Each has marks that every one of its flows carries.
pub(super) fn refuse_log(label: &str, start: &str) -> Result<()> {
    const BY_NUMBER: &str =
        "export it as CSV with a heading, or choose its two columns of addresses with --columns";
    const KNOWN: [(&[&str], &str, &str); 11] = [
        (
            &["%ASA-"],
            "Cisco ASA's syslog",
            "export NSEL from the firewall, and that with `nfdump -o csv`",
        ),
        (&["CheckPoint", "src:\""], "Check Point's syslog", "export it as CEF or LEEF"),
        (
            &[",", " vpc-", " eni-"],
            "a custom AWS flow log with no heading",
            "export it to S3, which writes one",
        ),
        (&["%FTD-"], "Cisco Firepower's syslog", AS_FLOWS),
        (
            &["%SEC-6-IPACCESSLOG"],
            "the log of a Cisco access list",
            "export NetFlow, and that with `nfdump -o csv`",
        ),
        (&[",TRAFFIC,", "vsys"], "Palo Alto's syslog", BY_NUMBER),
        (&["filterlog", ",match,"], "pfSense's or OPNsense's filter log", BY_NUMBER),
        (&["RT_FLOW_SESSION", "->"], "Juniper's plain syslog", "set its format to structured-data"),
        (
            &["[**] [", " -> "],
            "a log of Snort's or Suricata's alerts",
            "give eve.json with its flow events",
        ),
        (&["Local Address", "Foreign Address"], "netstat's output", AS_CSV),
        (&["Local Address:Port", "Peer Address:Port"], "the output of ss", AS_CSV),
    ];
    let lines = || start.lines().take(50);
    let found = KNOWN
        .iter()
        .find(|(marks, ..)| lines().any(|line| marks.iter().all(|mark| line.contains(mark))));
    refuse(label, found.map(|&(_, format, advice)| (format, advice)))
}

/// Other tools' JSON, by a key that each must have.
pub(super) fn refuse_json(label: &str, document: &Value) -> Result<()> {
    let has = |path: &str| document.pointer(path).is_some();
    let found = if has("/meta/type") && has("/data/0/ObjectIdentifier") {
        (
            "a BloodHound collection",
            "export the paths between computers as CSV, under the heading source,target",
        )
    } else if has("/0/model") && has("/0/pk") || has("/results/0/a_terminations") {
        ("a dump of NetBox or another Django application", "export its table of cables as CSV")
    } else if has("/terraform_version") {
        ("Terraform's state", "give the flow logs of the network that it made")
    } else {
        return Ok(());
    };
    refuse(label, Some(found))
}

/// Whether most of the first lines are `key: value`, `key = value` or items of a list.
pub(super) fn is_settings(text: &str) -> bool {
    let is_key = |key: &str| {
        !key.is_empty()
            && key.chars().all(|letter| letter.is_alphanumeric() || "_-.\"'".contains(letter))
    };
    let is_setting = |line: &str| {
        let assigned = line.split_once('=').filter(|(_, value)| !value.contains('='));
        line.starts_with("- ")
            || line.split_once(": ").is_some_and(|(key, _)| is_key(key))
            || line.strip_suffix(':').is_some_and(is_key)
            || assigned.is_some_and(|(key, _)| is_key(key.trim_end()))
    };
    let lines =
        || text.lines().map(str::trim).filter(|line| !is_remark(line) && *line != "---").take(50);
    2 * lines().filter(|line| is_setting(line)).count() > lines().count()
}

pub(super) fn settings(label: &str) -> Error {
    let cause = "this is a file of settings, not a network; the scenarios that are read are \
                 CybORG's, NASim's, Cyberwheel's, PrimAITE's and containerlab's, and a game mode \
                 goes after --game-mode";
    Error::input(label, cause)
}
