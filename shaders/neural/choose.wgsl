// Turns logits into actions, with the logarithm of their chance and the value. A team of lanes takes
// one agent, and each lane a run of its logits. The twin is src/neural/choose.rs.

// A row of `input` has so many logits, then the value if there is one.
override HEAD_LOGITS: u32;
override HEAD_STRIDE: u32;
override HAS_VALUE: bool;
// The logits of each place's actions follow those, and are in `other_input`.
override PLACES: u32;
override KINDS: u32;
override PLACE_STRIDE: u32;
// The mask has a byte for each action, from this byte of the observation on.
override HAS_MASK: bool;
override MASK_AT: u32;
// A draw depends on these words of the environment's record, and on the seat. So many
// environments' records are interleaved, word by word.
override KEY_AT: u32;
override EPISODE_AT: u32;
override STEP_AT: u32;
override RECORD_WORDS: u32;
override INTERLEAVED: u32;
// An environment has so many actions, and those of these agents start at this one.
override SEATS: u32;
override FIRST_SEAT: u32;
// Each agent draws so many, without replacement, and at most one for each place.
override DRAWS: u32;
override TEAM: u32;

override HEAD_QUADS = (HEAD_LOGITS + 3u) / 4u;
override PLACE_QUADS = (KINDS + 3u) / 4u;
override QUADS = HEAD_QUADS + PLACES * PLACE_QUADS;
override QUADS_A_LANE = (QUADS + TEAM - 1u) / TEAM;

const LANES = 128u;
const SEAT_STEP = 0x9e3779b9u;
// The logits of allowed actions are kept within this distance of 0, at the very end of the floats,
// and that of a forbidden action is below all of them.
const FURTHEST = 3.4e38;
const FORBIDDEN = -3.401e38;
// That of an action which has been drawn in this step is lower still. Padding gets it too, so that
// it is not chosen even where every action is forbidden.
const TAKEN = -3.402e38;

struct Choice {
    action: u32,
    logit: f32,
}

// The first of a run's best actions, and the sum of all its actions' chances as multiples of that one's.
struct Run {
    best: Choice,
    total: f32,
}

// Each lane's best logit and total, and each team's actions so far.
var<workgroup> runs: array<vec2f, LANES>;
var<workgroup> drawn: array<u32, LANES / TEAM * DRAWS>;

struct Quad {
    first_action: u32,
    logits: vec4f,
}

fn mix_words(given: vec4u) -> vec4u {
    var words = given;
    words.x += words.y * words.w;
    words.y += words.z * words.x;
    words.z += words.x * words.y;
    words.w += words.y * words.z;
    return words;
}

// A number from 0 up to 1, by the hash pcg4d (Jarzynski and Olano, 2020).
fn uniform_draw(env: u32, seat: u32) -> f32 {
    let start = env / INTERLEAVED * INTERLEAVED * RECORD_WORDS + env % INTERLEAVED;
    let at = start + INTERLEAVED * vec4u(KEY_AT, KEY_AT + 1u, EPISODE_AT, STEP_AT);
    let coordinates = vec4u(records[at.x] + seat * SEAT_STEP, records[at.y], records[at.z], records[at.w]);
    let words = mix_words(coordinates * 1664525u + 1013904223u);
    return f32(mix_words(words ^ (words >> vec4u(16u))).w >> 8u) / 16777216.0;
}

// NaN becomes the lowest logit. Only weights that never left a GPU can give one.
fn bounded(logits: vec4f) -> vec4f {
    return min(max(logits, vec4f(-FURTHEST)), vec4f(FURTHEST));
}

// This agent's actions so far are in `drawn`, from `earlier.x` up to `earlier.y`.
fn quad_of(agent: u32, index: u32, earlier: vec2u) -> Quad {
    var quad = Quad(4u * index, vec4f());
    var end = HEAD_LOGITS;
    // A drawn action among so many before `end` takes the whole quad with it.
    var siblings = 0u;
    if index < HEAD_QUADS {
        quad.logits = input[agent * HEAD_STRIDE + index];
    } else {
        let place = (index - HEAD_QUADS) / PLACE_QUADS;
        let part = (index - HEAD_QUADS) % PLACE_QUADS;
        quad = Quad(HEAD_LOGITS + place * KINDS + 4u * part, other_input[(agent * PLACES + place) * PLACE_STRIDE + part]);
        end += (place + 1u) * KINDS;
        siblings = KINDS;
    }
    quad.logits = bounded(quad.logits);
    let numbers = quad.first_action + vec4u(0u, 1u, 2u, 3u);
    if HAS_MASK {
        let at = MASK_AT + min(numbers, vec4u(end - 1u));
        let allowed = vec4u(observed_byte(agent, at.x), observed_byte(agent, at.y), observed_byte(agent, at.z), observed_byte(agent, at.w));
        quad.logits = select(quad.logits, vec4f(FORBIDDEN), allowed == vec4u());
    }
    quad.logits = select(vec4f(TAKEN), quad.logits, numbers < vec4u(end));
    for (var at = earlier.x; at < earlier.y; at++) {
        quad.logits = select(quad.logits, vec4f(TAKEN), (numbers == vec4u(drawn[at])) | vec4(end - 1u - drawn[at] < siblings));
    }
    return quad;
}

fn largest(quad: vec4f) -> f32 {
    return max(max(quad.x, quad.y), max(quad.z, quad.w));
}

fn survey(agent: u32, member: u32, earlier: vec2u) -> Run {
    var run = Run(Choice(0u, TAKEN), 0.0);
    for (var index = member * QUADS_A_LANE; index < min((member + 1u) * QUADS_A_LANE, QUADS); index++) {
        let quad = quad_of(agent, index, earlier);
        let most = largest(quad.logits);
        if most > run.best.logit {
            run.total *= exp(run.best.logit - most);
            let first = firstTrailingBit(dot(vec4u(quad.logits == vec4f(most)), vec4u(1u, 2u, 4u, 8u)));
            run.best = Choice(quad.first_action + first, most);
        }
        run.total += dot(exp(quad.logits - run.best.logit), vec4f(1.0));
    }
    return run;
}

// The action that lies so `far` into a lane's run, where one with the logit `best` has a length of 1.
fn action_at(agent: u32, member: u32, earlier: vec2u, best: f32, far: f32) -> Choice {
    var choice = Choice();
    var before = 0.0;
    for (var index = member * QUADS_A_LANE; index < min((member + 1u) * QUADS_A_LANE, QUADS); index++) {
        let quad = quad_of(agent, index, earlier);
        let shares = exp(quad.logits - best);
        let starts = before + vec4f(0.0, shares.x, shares.x + shares.y, shares.x + shares.y + shares.z);
        let reached = dot(vec4u(shares > vec4f()) & vec4u(starts <= vec4f(far)), vec4u(1u, 2u, 4u, 8u));
        if reached != 0u {
            choice = Choice(quad.first_action + firstLeadingBit(reached), quad.logits[firstLeadingBit(reached)]);
        }
        before = starts.w + shares.w;
    }
    return choice;
}

// The run in which a draw falls, and how far into it. `best` and `total` are those of all runs.
struct Hit {
    member: u32,
    far: f32,
    best: f32,
    total: f32,
}

// A greedy policy takes the first run that has the best logit, and ignores the draw.
fn hit_of(leader: u32, draw: f32) -> Hit {
    var hit = Hit(0u, 0.0, TAKEN, 0.0);
    for (var member = 0u; member < TEAM; member++) {
        if runs[leader + member].x > hit.best {
            hit.member = member;
            hit.best = runs[leader + member].x;
        }
    }
    for (var member = 0u; member < TEAM; member++) {
        hit.total += runs[leader + member].y * exp(runs[leader + member].x - hit.best);
    }
    var far = draw * hit.total;
    for (var member = 0u; member < TEAM && job.is_greedy == 0u; member++) {
        let share = exp(runs[leader + member].x - hit.best);
        if share > 0.0 && far >= 0.0 {
            hit.member = member;
            hit.far = far;
        }
        far -= runs[leader + member].y * share;
    }
    return hit;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup_index: vec3u, @builtin(local_invocation_index) lane: u32) {
    let own_agent = (workgroup_index.x * LANES + lane) / TEAM;
    // Lanes past the last agent repeat its work, since all must reach the barriers.
    let agent = min(own_agent, job.agents - 1u);
    let row = job.first_row + agent;
    let first_seat = FIRST_SEAT + row % AGENTS * DRAWS;
    let member = lane % TEAM;
    let leader = lane - member;
    let first = lane / TEAM * DRAWS;

    var run = Run();
    var is_stale = true;
    // The logarithm of the joint chance of the actions that this lane has found.
    var log_prob = 0.0;
    for (var turn = 0u; turn < DRAWS; turn++) {
        let earlier = vec2u(first, first + turn);
        // A place that has several quads may lie in the runs of two lanes.
        if is_stale || PLACE_QUADS > 1u {
            run = survey(agent, member, earlier);
            runs[lane] = vec2f(run.best.logit, run.total);
        }
        workgroupBarrier();
        let hit = hit_of(leader, uniform_draw(row / AGENTS, first_seat + turn));
        is_stale = member == hit.member;
        if is_stale && turn > 0u && hit.best < -FURTHEST {
            // Once no allowed action is left, the last one is repeated.
            drawn[first + turn] = drawn[first + turn - 1u];
        } else if is_stale {
            var choice = run.best;
            if job.is_greedy == 0u {
                choice = action_at(agent, member, earlier, hit.best, hit.far);
            }
            drawn[first + turn] = choice.action;
            log_prob += choice.logit - hit.best - log(hit.total);
        }
        workgroupBarrier();
    }
    runs[lane] = vec2f(log_prob);
    workgroupBarrier();
    if member != 0u || agent != own_agent {
        return;
    }
    for (var turn = 0u; turn < DRAWS; turn++) {
        actions[row / AGENTS * SEATS + first_seat + turn] = drawn[first + turn];
    }
    for (var other = 1u; other < TEAM; other++) {
        log_prob += runs[leader + other].x;
    }
    log_probs[row] = log_prob;
    values[row] = 0.0;
    if HAS_VALUE {
        values[row] = input[agent * HEAD_STRIDE + HEAD_LOGITS / 4u][HEAD_LOGITS % 4u];
    }
}
