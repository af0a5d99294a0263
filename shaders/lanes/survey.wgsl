// A survey notes which words of some large sets have nodes, so that a search can skip the others.
//
//     start_survey();
//     for (var index = 0u; index < SURVEYED_WORDS; index++) {
//         busy |= select(0u, survey_bit(index), ...word `survey_start() + index` has nodes...);
//     }
//     note_busy(0u, busy);
//     ...a wait, and then any lane may call `busy_word_from`...

const SURVEYS = 3u;
// One bit stands for so many words, and each lane has so many bits, which fit one word.
const GRAIN = (WORDS_A_LANE + 31u) / 32u;
const BITS_A_LANE = (WORDS_A_LANE + GRAIN - 1u) / GRAIN;
const SURVEYED_WORDS = GRAIN * BITS_A_LANE;
const MAP_WORDS = (TEAM * BITS_A_LANE + 31u) / 32u;

var<workgroup> busy_maps: array<atomic<u32>, WORKGROUP / TEAM * SURVEYS * MAP_WORDS>;

// No lane may still be searching the last survey.
fn start_survey() {
    for (var at = lane; at < SURVEYS * MAP_WORDS; at = next_item(at, SURVEYS * MAP_WORDS)) {
        atomicStore(&busy_maps[own(at)], 0u);
    }
    sync();
}

// The last lanes' words may lie past the end of a plane.
fn survey_start() -> u32 {
    return lane * SURVEYED_WORDS;
}

fn survey_bit(index: u32) -> u32 {
    return bit(index / GRAIN);
}

fn note_busy(survey: u32, busy: u32) {
    let at = survey * MAP_WORDS + lane * BITS_A_LANE / 32u;
    let shift = lane * BITS_A_LANE % 32u;
    if busy != 0u {
        atomicOr(&busy_maps[own(at)], busy << shift);
    }
    let overhang = (busy >> 1u) >> (31u - shift);
    if 32u % BITS_A_LANE != 0u && overhang != 0u {
        atomicOr(&busy_maps[own(at + 1u)], overhang);
    }
}

// The first word from `w` on that may have nodes. With none, it is WORDS or more.
fn busy_word_from(survey: u32, w: u32) -> u32 {
    var wanted = ~(bit(w / GRAIN) - 1u);
    for (var at = w / GRAIN / 32u; at < MAP_WORDS; at++) {
        let busy = atomicLoad(&busy_maps[own(survey * MAP_WORDS + at)]) & wanted;
        if busy != 0u {
            return max(w, lowest(at, busy) * GRAIN);
        }
        wanted = NONE;
    }
    return WORDS;
}
