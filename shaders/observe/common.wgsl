// What every layout of observation uses. Rows are written a quad, which is 16 bytes, at a time.

// A row holds a view for each agent. This is where the one that is being written starts.
var<private> view_start: u32;
var<private> is_final: bool;

const FLOAT_ONE = 0x3f800000u;

// The team's lanes write each defender's view together. But where many defenders have focus lists,
// each view has one lane to itself, which then waits for no other.
const LANE_A_VIEW = FOCUS > 0u && VIEWS >= 4u && !IS_RANKED;
const WRITERS = select(TEAM, 1u, LANE_A_VIEW);

fn writer() -> u32 {
    return select(lane, 0u, LANE_A_VIEW);
}

// As `next_item`, among a view's writers.
fn next_to_write(item: u32, items: u32) -> u32 {
    return select(item + WRITERS, items, items <= WRITERS);
}

fn sum_of_writers(values: vec3u) -> vec3u {
    if LANE_A_VIEW {
        return values;
    }
    return team_sum(values);
}

// A lane that plays alone emits its row in order.
fn emit(at: u32, quad: vec4u) {
    if FINALS && is_final {
        final_observations[env_index * ROW_QUADS + view_start + at] = quad;
    } else {
        write_observation(view_start + at, quad);
    }
}

// The floats mean vulnerability, connectivity and skill.
fn scalars() -> vec3u {
    let sum = summed_vulnerabilities();
    let count = sum.z;
    let first = (sum.x >> 8u) | (sum.y << 24u);
    let second = ((first % count) << 8u) | (sum.x & 255u);
    let mean = ((first / count) << 16u) + ((second / count) << 8u) + ((second % count) << 8u) / count;
    let skill = select(env.own_skill - 1u, numbers.shown_skill, env.own_skill == 0u);
    let all = vec3u(bitcast<u32>(f32(mean) * 3.90625e-7f), graph.connectivity, float_of_units(skill));
    return select(vec3u(), all, vec3(SHOW_MEAN, SHOW_CONNECTIVITY, SHOW_SKILL));
}

// Each of the low 16 bits becomes the bit at `place` of a byte.
fn spread_bits(bits: u32, place: u32) -> vec4u {
    let nibbles = (vec4u(bits) >> vec4u(0u, 4u, 8u, 12u)) & vec4u(15u);
    return (nibbles * (0x00204081u << place)) & vec4u(0x01010101u << place);
}

// Of a chunk's 16 bytes, those of the nodes in a word.
fn only_bytes_of(nodes: u32, chunk: u32, bytes: vec4u) -> vec4u {
    return bytes & (spread_bits(field(nodes, 16u, chunk), 0u) * 255u);
}

// A float for each of four words: 1 if it has the node, and else 0.
fn ones(node: u32, words: vec4u) -> vec4u {
    return select(vec4u(), vec4u(FLOAT_ONE), (words & vec4u(bit(node))) != vec4u());
}

// A count as a share of 32, which tells one node from none on any network.
fn float_of_few(count: u32) -> u32 {
    return bitcast<u32>(f32(min(count, 32u)) * 0x1p-5f);
}

// A number of neighbours as a float that approaches 1.
fn float_of_degree(degree: u32) -> u32 {
    return float_of_share(degree, degree + 4u);
}
