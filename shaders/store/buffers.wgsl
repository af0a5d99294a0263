// The buffers, and the words of this environment's record.

// Documented with its twin, in src/scenario/launch.rs.
struct Status {
    cut_short: atomic<u32>,
    stray_index: atomic<u32>,
    faults: atomic<u32>,
    finished: atomic<u32>,
    // For each kind of action, so many counters that few environments add to the same one at once.
    // Red's traffic follows them.
    counts: array<atomic<u32>, COUNTED_KINDS * COUNTERS + TRAFFIC_WORDS>,
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage, read> graphs: array<Graph>;
@group(0) @binding(2) var<storage, read> tables: array<u32>;
@group(0) @binding(3) var<storage, read> table_quads: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> records: array<u32>;
@group(0) @binding(5) var<storage, read_write> actions: array<u32>;
@group(0) @binding(6) var<storage, read_write> observations: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> final_observations: array<vec4u>;
@group(0) @binding(8) var<storage, read_write> outcomes: array<vec4u>;
@group(0) @binding(9) var<storage, read_write> totals: array<vec4u>;
@group(0) @binding(10) var<storage, read_write> status: Status;

// Notes are the small things that follow the header in a record: three words for each decoy slot,
// each zone's latest scan, the focus lists, and the node of each single-node plane.
const SCAN_NOTES = SCANS_AT - HEADER;
const FOCUS_NOTES = FOCUS_AT - HEADER;
const RED_FOCUS_NOTES = FOCUS_NOTES + VIEWS * FOCUS;
const SINGLE_NOTES = RED_FOCUS_NOTES + RED_FOCUS;
const NOTES = SINGLE_NOTES + select(0u, 3u, SINGLE_PLANES != 0u);

// A contest sorts its contenders once so many more have gathered than it has room for.
const UNSORTED = max(TEAM, FOCUS) / 2u;
// After those come the keys that a ranked list keeps from its first class for its last. The list's
// summary passes through the same memory.
const WAITING_AT = select((FOCUS + UNSORTED + TEAM + 6u) / 4u * 4u, 2u * FOCUS, CONTESTS_IN_LANES);
const CONTENDERS = select(1u, max(WAITING_AT + FOCUS - 3u * FOCUS / 8u, 16u), IS_RANKED);

var<private> env_index: u32;
var<private> record_start: u32;
// The row of observations and outcomes that this step writes. Of fused steps, the last comes first.
var<private> row_index: u32;

// Whether an environment takes part in this launch.
fn is_covered(index: u32) -> bool {
    return index < launch.envs && launch.first + index - launch.only_first <= launch.only_count - 1u;
}

fn recorded(at: u32) -> u32 {
    return records[record_start + at * INTERLEAVE];
}

fn record(at: u32, value: u32) {
    records[record_start + at * INTERLEAVE] = value;
}

fn in_record(plane: u32, w: u32) -> u32 {
    return PLANES_AT + plane * WORDS + w;
}

// Whether a plane is copied into registers or workgroup memory for the length of a launch.
fn is_cached(plane: u32) -> bool {
    return (CACHED_PLANES & bit(plane)) != 0u;
}

fn place_in_cache(plane: u32) -> u32 {
    return countOneBits(CACHED_PLANES & (bit(plane) - 1u));
}
