// A pass visits every word of 32 nodes once, with the words shared out among a team's lanes:
//
//     for (var w = start_pass(); w < WORDS; w = next_word(w)) { ... }
//
// Its body may change word `w` of any plane, and read any word that the pass does not change.

const WORDS_A_LANE = (WORDS + TEAM - 1u) / TEAM;

// The one lane that writes what all lanes have worked out.
fn is_leader() -> bool {
    return lane == 0u;
}

// Waits until nobody reads or writes the state, and returns this lane's first word.
fn start_pass() -> u32 {
    sync();
    return lane;
}

// A lane's next item of so many. Where it has at most one, the compiler then sees that there is no loop.
fn next_item(item: u32, items: u32) -> u32 {
    return select(item + TEAM, items, items <= TEAM);
}

fn next_word(w: u32) -> u32 {
    return next_item(w, WORDS);
}

// Waits until what a pass wrote can be read. Starting a pass, or summing over one, does so too.
fn end_pass() {
    sync();
}

// A pass can skip idle words. `busy` has a bit for each word of this lane, and this is that of `w`.
fn busy_bit(w: u32) -> u32 {
    return bit(w / TEAM);
}

fn busy_from(busy: u32, w: u32) -> u32 {
    if !SKIPS_IDLE_WORDS {
        return w;
    }
    let rest = busy & ~bits_below(0u, w / TEAM);
    return select(firstTrailingBit(rest) * TEAM + lane, WORDS, rest == 0u);
}

fn first_busy(busy: u32) -> u32 {
    return busy_from(busy, lane);
}

fn next_busy(busy: u32, w: u32) -> u32 {
    return busy_from(busy, next_word(w));
}

// Where the order of nodes matters, each lane takes a run of neighbouring words instead.
fn run_start() -> u32 {
    return lane * WORDS_A_LANE;
}

fn run_end() -> u32 {
    return min(WORDS, (lane + 1u) * WORDS_A_LANE);
}

fn sum_of_pass(count: u32) -> u32 {
    return team_sum(vec3u(count, 0u, 0u)).x;
}

// The sum of the signed amounts that the lanes gathered in a pass. Parts of 22 bits can't overflow.
fn amount_of_pass(amount: vec2u) -> vec2u {
    let parts = team_sum(vec3u(amount.x, (amount.x >> 22u) | (amount.y << 10u), amount.y >> 12u) & vec3u(0x3fffffu));
    return add(vec2u(parts.x, parts.z << 12u), multiply(parts.y, 0x400000u));
}

// The lowest of the nodes that the words of a pass gave, or NONE if all gave NONE.
fn lowest_of_pass(node: u32) -> u32 {
    return ~team_max(~node);
}
