//! Seeded fuzzing: whatever is done to a good file, a reader gives a network or an error.

use std::io::{Cursor, Write};

use super::{from_text, numpy};
use crate::Result;
use crate::network::Dice;
use crate::network::draft::Draft;

const TEXTS: &[&str] = &[
    "# edges\nsource,target,weight\n\"a, b\",c,1\nc,d,2\nd,e,3\n",
    "1 2 {}\n2 3 {'w': 1}\n3 1 {}\n",
    "1|2|-1\n2|3|0\n",
    ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n",
    "0 1 0 0 1\n1 0 1 0 0\n0 1 0 1 0\n0 0 1 0 1\n1 0 0 1 0\n",
    "%%MatrixMarket matrix coordinate real symmetric\n% c\n3 3 2\n2 1 1.5\n3 2 -1\n",
    "%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n",
    "graph [ directed 1 node [ id 1 label \"a\" x 1 ] node [ id 2 entry 1 ] edge [ source 1 target 2 ] ]",
    "<graphml><key id='k' for='node' attr.name='vulnerability'><default>0.5</default></key><graph>\
     <node id='a'><data key='k'>0.1</data></node><node id='b'/><edge source='a' target='b'/></graph></graphml>",
    "2,0.0,1.0,1.0,0.0/0:1,2/1:3,4",
    r#"{"nodes":{"a":{"name":"A","vulnerability":0.5},"b":{"x_pos":1}},"edges":{"a":{"b":{}}},"num_of_random_entry_nodes":1}"#,
    r#"{"nodes":[{"id":1,"pos":[1,2]},{"id":"b"}],"links":[{"source":1,"target":"b"}]}"#,
];
const SPLINTERS: &[&str] = &[
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\"",
    "#",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "/",
    "-",
    "0",
    "1",
    "é",
    "(",
    ")",
    "99999999999999999999",
    "4294967295",
    "1e308",
    "nan",
    "null",
    "\u{0}",
];

/// `NETSIEGE_FUZZ_ROUNDS` asks for a longer run.
fn fuzz(seeds: &[Vec<u8>], read: impl Fn(&[u8]) -> Result<Draft> + std::panic::RefUnwindSafe) {
    let rounds =
        std::env::var("NETSIEGE_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let mut dice = Dice::new(1);
    for seed in seeds {
        read(seed).unwrap();
        for _ in 0..rounds {
            let mut bytes = seed.clone();
            for _ in 0..=dice.below(3) {
                let start = dice.below(bytes.len() as u32 + 1) as usize;
                let end = bytes.len().min(start + [0, 1, 1, 8, 999][dice.below(5) as usize]);
                let with = match dice.below(4) {
                    0 => Vec::new(),
                    1 => vec![dice.below(256) as u8],
                    2 => bytes[start..end].repeat(2),
                    _ => SPLINTERS[dice.below(SPLINTERS.len() as u32) as usize].into(),
                };
                bytes.splice(start..end, with);
            }
            let sound = std::panic::catch_unwind(|| {
                match read(&bytes).and_then(|draft| draft.finish(true)) {
                    Ok(network) => {
                        network.edges().all(|(a, b)| a < b && (b as usize) < network.node_count())
                    }
                    Err(error) => error.to_string().contains("file"),
                }
            });
            assert!(sound.unwrap_or(false), "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn text_formats() {
    let seeds: Vec<Vec<u8>> = TEXTS.iter().map(|&text| text.into()).collect();
    fuzz(&seeds, |bytes| from_text("file", &String::from_utf8_lossy(bytes), None));
}

fn npy(kind: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn numpy_formats() {
    fuzz(&[npy("<i2", "2, 2", &[0, 0, 1, 0, 1, 0, 0, 0])], |bytes| {
        numpy::read_dense("file", bytes)
    });
    // The members are damaged before they are zipped, or the checksums would catch it all.
    let members = [
        ("format", npy("|S3", "", b"csr")),
        ("shape", npy("|i1", "2,", &[3, 3])),
        ("indptr", npy("|i1", "4,", &[0, 1, 2, 2])),
        ("indices", npy("|i1", "2,", &[1, 2])),
        ("data", npy("|b1", "2,", &[1, 1])),
    ];
    for (damaged, seed) in &members {
        fuzz(std::slice::from_ref(seed), |bytes| {
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            for (name, content) in &members {
                let stored = zip::write::SimpleFileOptions::default()
                    .compression_method(zip::CompressionMethod::Stored);
                zip.start_file(format!("{name}.npy"), stored).unwrap();
                zip.write_all(if name == damaged { bytes } else { content }).unwrap();
            }
            numpy::read_archive("file", zip.finish().unwrap(), None)
        });
    }
}
