//! The two addresses of a flow that is written as one line of JSON.

use std::borrow::Cow;

use serde::de::{self, Deserializer as _, IgnoredAny, MapAccess};
use serde_json::Value;

use super::attributes::json_text;
use super::flows::is_unused;

/// The keys of a source and a destination in the logs of Zeek, Suricata, nfdump, nProbe, AWS and
/// Elastic. Unless told otherwise, nProbe writes the numbers that NetFlow gives its fields.
const KEYS: [[&str; 2]; 13] = [
    ["id.orig_h", "id.resp_h"],
    ["id_orig_h", "id_resp_h"],
    ["src_ip", "dest_ip"],
    ["src_ip", "dst_ip"],
    ["srcaddr", "dstaddr"],
    ["src_addr", "dst_addr"],
    ["src4_addr", "dst4_addr"],
    ["src6_addr", "dst6_addr"],
    ["IPV4_SRC_ADDR", "IPV4_DST_ADDR"],
    ["IPV6_SRC_ADDR", "IPV6_DST_ADDR"],
    ["8", "12"],
    ["27", "28"],
    ["source.ip", "destination.ip"],
];

type Ends = [Option<String>; 2];

/// A record's source and destination, under the `chosen` keys or else under known ones.
pub(super) fn ends(line: &str, chosen: Option<&[String; 2]>) -> serde_json::Result<Ends> {
    // Most of a record follows its addresses. That is skipped if it can't hide a second record.
    let may_stop = line.ends_with('}') && memchr::memrchr(b'{', line.as_bytes()) == Some(0);
    let mut ends = [None, None];
    let mut parser = serde_json::Deserializer::from_str(line);
    let parsed = parser.deserialize_map(Record { chosen, may_stop, ends: &mut ends });
    if !(may_stop && are_known(&ends)) {
        parsed.and_then(|()| parser.end())?;
    }
    Ok(ends)
}

/// The keys that [`ends`] found in this line, as `check` shows them.
pub(super) fn keys(line: &str, chosen: Option<&[String; 2]>) -> [String; 2] {
    let has = |key: &&str| line.contains(&format!("\"{key}\""));
    let nested = if has(&"orig_h") { KEYS[0] } else { KEYS[KEYS.len() - 1] };
    let known = KEYS.into_iter().find(|pair| pair.iter().all(has)).unwrap_or(nested);
    chosen.cloned().unwrap_or(known.map(String::from))
}

fn is_known(end: &Option<String>) -> bool {
    end.as_deref().is_some_and(|end| !is_unused([end; 2]))
}

fn are_known(ends: &Ends) -> bool {
    ends.iter().all(is_known)
}

struct Record<'a> {
    chosen: Option<&'a [String; 2]>,
    may_stop: bool,
    ends: &'a mut Ends,
}

impl Record<'_> {
    /// Which end a key holds, if either.
    fn end_under(&self, key: &str) -> Option<usize> {
        match self.chosen {
            Some(chosen) => chosen.iter().position(|own| own == key),
            None => KEYS.as_flattened().iter().position(|&own| own == key).map(|at| at % 2),
        }
    }

    fn set(&mut self, end: usize, value: Value) {
        if !is_known(&self.ends[end]) && !value.is_null() {
            self.ends[end] = Some(match value {
                Value::String(text) => text,
                other => json_text(&other),
            });
        }
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> de::Visitor<'de> for Record<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a record")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut record: A) -> Result<(), A::Error> {
        while let Some(Key(key)) = record.next_key()? {
            match (self.end_under(&key), self.chosen, &*key) {
                (Some(end), ..) => self.set(end, record.next_value()?),
                (_, None, "source") => self.set(0, record.next_value::<Value>()?["ip"].clone()),
                (_, None, "destination") => {
                    self.set(1, record.next_value::<Value>()?["ip"].clone())
                }
                (_, None, "id") => {
                    let id: Value = record.next_value()?;
                    self.set(0, id["orig_h"].clone());
                    self.set(1, id["resp_h"].clone());
                }
                _ => drop(record.next_value::<IgnoredAny>()?),
            }
            if self.may_stop && are_known(self.ends) {
                break;
            }
        }
        Ok(())
    }
}
