//! File formats, generators and spectra.

use std::f64::consts::TAU;
use std::io::Write;

use netsiege::{Batch, Device, LoadOptions, Network};

use crate::common::{Scratch, netsiege};

fn load(spec: &str) -> Network {
    Network::load(spec).unwrap()
}

fn with(change: impl FnOnce(&mut LoadOptions)) -> LoadOptions {
    let mut options = LoadOptions::default();
    change(&mut options);
    options
}

/// Every edge by its ends' names, as `from>to`.
fn arrows(network: &Network) -> String {
    let from =
        |a| network.neighbours(a).map(move |b| format!("{}>{}", network.name(a), network.name(b)));
    let mut arrows: Vec<_> = (0..network.node_count() as u32).flat_map(from).collect();
    arrows.sort();
    arrows.join(" ")
}

#[test]
fn edge_lists_and_matrices_as_people_save_them() {
    let scratch = Scratch::default();
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzipped.write_all(b"a b\nb c\nc d\n").unwrap();
    let utf16: Vec<u8> =
        "\u{feff}a\tb\r\nb\tc\r\nc\td".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "# comment\n\na b\nb c\nc d\n",
        "\u{feff}Source,Target,Weight\r\na,b,1\r\nb,c,2\r\n,,\r\nc,d,3\r\n",
        "My network\nfrom;to\n a ; b \n\"b\";\"c\"\nc;d",
        "weight\tdst\tsrc\n1\tb\ta\n1\tc\tb\n1\td\tc\n",
        "a b {}\nb c {'weight': 2}\nc d {}\n",
        "a b\rb c\rc d\r",
        "a|b|-1|bgp\nb|c|-1|bgp\nc|d|-1|mlp\n",
        ",a,b,c,d\na,0,1,0,0\nb,0,0,1,0\nc,0,0,0,1\nd,0,0,0,0\n",
        "a;b;c;d\n0;1,0;0;0\n0;0;1;0\n0;0;0;1\n0;0;0;0\n",
        "graph [ directed 1 node [ id 1 label \"a\" ] node [ id 2 label \"b\" ] node [ id 3 label \"c\" ] \
         node [ id 9 label \"d\" ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] edge [ source 3 target 9 ] ]",
        r#"{"directed": true, "nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}, {"id": "d"}], "links":
            [{"source": "a", "target": "b"}, {"source": "b", "target": "c"}, {"source": "c", "target": "d"}]}"#,
    ];
    let files = texts.map(Vec::from).into_iter().chain([utf16, gzipped.finish().unwrap()]);
    for content in files {
        let (path, shown) = (scratch.write("network", &content), String::from_utf8_lossy(&content));
        let one_way = Network::load_with(&path, &with(|options| options.directed = true));
        assert_eq!(
            one_way.map(|network| arrows(&network)).map_err(|error| error.to_string()),
            Ok("a>b b>c c>d".to_owned()),
            "{shown}"
        );
        assert_eq!(arrows(&load(&path)), "a>b b>a b>c c>b c>d d>c", "{shown}");
    }
}

#[test]
fn doubtful_files_are_refused_with_their_line() {
    let scratch = Scratch::default();
    for (content, message) in [
        ("1 2\n2 3\n4\n", "line 3"),
        ("a,b\nb,c\nNew York, NY,c\n", "line 3"),
        ("0,1,0,0,1\n1,0,x,0,0\n0,0,0,0,0\n0,0,0,0,0\n0,0,0,0,0\n", "line"),
        (",a,b,c\na,0,n/a,0\nb,1,0,1\nc,0,1,0\n", "line 2"),
        (",a,b,c,d,notes\na,0,1,0,0,x\nb,1,0,1,0,y\nc,0,1,0,1,z\nd,0,0,1,0,z\n", "line 2"),
        (",a,b,c,notes\na,0,1,1,x\nb,1,0,0,y\nc,1,0,0,z\n", "line 2: this looks like a matrix"),
        ("c,b,a,\n1,1,0,a\n0,0,1,b\n0,0,1,c\n", "line 2: this looks like a matrix"),
        ("0,1,0,0,1\nNaN,0,1,0,0\n0,1,0,1,0\n0,0,1,0,0\n1,0,0,0,0\n", "line 2"),
        ("NaN,1,0,0,1\n1,0,1,0,0\n0,1,0,1,0\n0,0,1,0,0\n1,0,0,0,0\n", "line 1"),
        ("a,b\n\"b,c\n", "line 2"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", "2"),
        ("<graphml><graph><node id='a'/><edge source='a' target='b'/>", "network"),
        ("{\"nodes\": [", "line 1"),
        ("", "no edges"),
    ] {
        let error = Network::load(&scratch.write("network", content))
            .map(drop)
            .expect_err(content)
            .to_string();
        assert!(error.contains("network") && error.contains(message), "{content}: {error}");
    }
}

#[test]
fn repeats_and_loops_are_dropped_with_a_count() {
    let network = load(&Scratch::default().write("edges.txt", "1 2\n1 2\n1 2\n2 2\n2 3\n"));
    let warnings = network.warnings().join("\n");
    assert_eq!(network.edge_count(), 2);
    assert!(warnings.contains("2 parallel") && warnings.contains("1 self-loop"), "{warnings}");
}

#[test]
fn a_node_table_marks_nodes() {
    let scratch = Scratch::default();
    let table = scratch.write(
        "nodes.csv",
        "Node;Name;Vulnerability;Entry;High Value\n7;web;0,25;yes;\n9;db;0,5;;TRUE\n8;app;1;;\n",
    );
    let options = with(|options| options.node_table = Some(table.into()));
    let network = Network::load_with(&scratch.write("edges.txt", "7 8\n8 9\n"), &options).unwrap();
    assert_eq!(arrows(&network), "app>db app>web db>app web>app");
    let mode = crate::common::mode(
        "choose_new_high_value_nodes_on_reset=false max_number_deceptive_nodes=0",
    );
    let state = Batch::builder()
        .network(network)
        .game_mode(mode)
        .device(Device::Cpu)
        .build()
        .unwrap()
        .state()
        .unwrap();
    assert_eq!(state.vulnerability.row(0).to_vec(), [0.25, 1.0, 0.5]);
    assert_eq!(
        [state.entry.row(0).to_vec(), state.high_value.row(0).to_vec()],
        [[true, false, false], [false, false, true]]
    );
}

#[test]
fn what_is_written_reads_back() {
    let scratch = Scratch::default();
    let awkward = scratch
        .write("awkward.csv", "source,target\n\"<a&b>\",\"c, d\"\n\"c, d\",é\né,\"<a&b>\"\n");
    for spec in ["enterprise:nodes=90", "directed-ring:nodes=5", &awkward] {
        for name in ["out.json", "out.graphml", "out.csv", "out.txt"] {
            netsiege(["network", spec, "--json", "--out", &scratch.path(name)]).json();
            let directed = spec.starts_with("directed");
            let read = Network::load_with(
                &scratch.path(name),
                &with(|options| options.directed = directed),
            )
            .unwrap();
            assert_eq!(read.edge_count(), load(spec).edge_count());
            if spec != awkward || name.ends_with("json") || name.ends_with("graphml") {
                assert_eq!(arrows(&read), arrows(&load(spec)), "{spec} as {name}");
            }
        }
    }
    netsiege(["network", &awkward, "--json", "--plot", &scratch.path("plot.svg")]).json();
    assert!(std::fs::read_to_string(scratch.path("plot.svg")).unwrap().contains("&lt;a&amp;b&gt;"));
}

#[test]
fn generators_have_their_shapes() {
    for (spec, nodes, edges) in [
        ("ring:nodes=50", 50, 50..=50),
        ("directed-ring:nodes=50", 50, 50..=50),
        ("torus:nodes=48", 48, 96..=96),
        ("complete:nodes=70", 70, 2415..=2415),
        ("davis", 32, 89..=89),
        ("watts-strogatz:nodes=500,k=6,p=0.3", 500, 1500..=1500),
        ("barabasi-albert:nodes=500,m=3", 500, 1491..=1491),
        ("gnp:nodes=500,p=0.001", 500, 499..=520),
        ("gnp:nodes=500,p=0.1", 500, 12_000..=13_000),
        ("mesh:nodes=100,p=0.5", 100, 2300..=2650),
        ("star:nodes=41,groups=4,p=1", 41, 184..=184),
        ("p2p:nodes=40,p=1,links=3", 40, 383..=383),
        ("enterprise:nodes=2000", 2000, 2000..=2400),
    ] {
        let network = load(spec);
        assert_eq!((network.node_count(), network.component_count()), (nodes, 1), "{spec}");
        assert!(edges.contains(&network.edge_count()), "{spec}: {}", network.edge_count());
    }
    assert!((420..580).contains(&load("ring:nodes=1000,p=0.5").edge_count()));
    let [one, again, other] =
        [1, 1, 2].map(|seed| arrows(&load(&format!("watts-strogatz:seed={seed}"))));
    assert!(one == again && one != other);
}

#[test]
fn pools_come_from_ranges_and_folders() {
    let pool =
        Network::load_pool(&["gnp:nodes=20..60,count=400", "davis"], &Default::default()).unwrap();
    let sizes = || pool.iter().map(Network::node_count);
    assert_eq!((pool.len(), sizes().min(), sizes().max()), (401, Some(20), Some(60)));
    let scratch = Scratch::default();
    for (name, content) in
        [("b.txt", "1 2\n2 3\n"), ("a.txt", "1 2\n"), ("README.md", "Two networks")]
    {
        scratch.write(name, content);
    }
    let pool = Network::load_pool(&[scratch.path("")], &Default::default()).unwrap();
    assert_eq!(pool.iter().map(Network::node_count).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn spectral_gaps_match_closed_forms() {
    let dip = |nodes: f64| 1.0 - (TAU / nodes).cos();
    for (spec, gap, symmetric) in [
        ("ring:nodes=7", 2.0 / 3.0 * dip(7.0), true),
        ("ring:nodes=9000", 2.0 / 3.0 * dip(9000.0), true),
        ("directed-ring:nodes=300", 0.5 * dip(300.0), false),
        ("torus:nodes=600", 2.0 / 5.0 * dip(25.0), true),
        ("complete:nodes=40", 1.0, true),
        ("ring:nodes=50,p=0.5", 0.0, true),
    ] {
        let spectrum = load(spec).spectrum();
        assert!((spectrum.gap - gap).abs() <= 0.001 * gap, "{spec}: {}, not {gap}", spectrum.gap);
        assert_eq!((spectrum.symmetric, spectrum.doubly_stochastic), (symmetric, true), "{spec}");
    }
    let fan = Network::from_edges(4, &[(0, 1), (0, 2), (0, 3), (1, 2)], true).unwrap();
    assert_eq!(
        [fan.weight(0, 1), fan.weight(1, 2), fan.weight(1, 0)],
        [Some(0.25), Some(0.5), None]
    );
    assert!(!fan.spectrum().doubly_stochastic);
}
