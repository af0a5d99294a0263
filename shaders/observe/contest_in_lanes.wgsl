// `contest.wgsl` for a list that has no more places than the team has lanes. Each lane holds one of the
// best keys, the first lane the greatest.

// So few offers are quicker to put in place one by one than to sort.
const FEW_OFFERS = 6u;

struct Contest {
    first_note: u32,
    room: u32,
    floor: u32,
    // This lane's key, or 0.
    best: u32,
}

fn with_best(list: Contest, best: u32) -> Contest {
    return Contest(list.first_note, list.room, team_read(best, list.room - 1u), best);
}

fn contest_of(first_note: u32, room: u32, carried: u32) -> Contest {
    let waiting = contender(min(WAITING_AT + lane, CONTENDERS - 1u));
    return with_best(Contest(first_note, room, 0u, 0u), select(0u, waiting, lane < carried));
}

// Of the keys of two lanes, the one whose number has the bit `apart` gets the smaller.
fn exchanged(key: u32, other: u32, apart: u32) -> u32 {
    let theirs = team_read(key, other);
    return select(max(key, theirs), min(key, theirs), (lane & apart) != 0u);
}

// Batcher's bitonic sort of each run of so many lanes, given the sorted halves of each.
fn merged_runs(sorted_halves: u32, run: u32) -> u32 {
    if run > TEAM {
        return sorted_halves;
    }
    return untangled(exchanged(sorted_halves, lane ^ (run - 1u), run / 2u), run / 2u);
}

// Sorts each run of so many lanes, whose keys fall and then rise, or rise and then fall.
fn untangled(bitonic: u32, run: u32) -> u32 {
    var key = bitonic;
    if run > 16u { key = exchanged(key, lane ^ 16u, 16u); }
    if run > 8u { key = exchanged(key, lane ^ 8u, 8u); }
    if run > 4u { key = exchanged(key, lane ^ 4u, 4u); }
    if run > 2u { key = exchanged(key, lane ^ 2u, 2u); }
    if run > 1u { key = exchanged(key, lane ^ 1u, 1u); }
    return key;
}

fn with_offers(list: Contest, key: u32) -> Contest {
    var offer = select(0u, key, key > list.floor);
    var best = list.best;
    var count = team_count(offer != 0u);
    if count > FEW_OFFERS {
        let sorted = merged_runs(merged_runs(merged_runs(merged_runs(merged_runs(offer, 2u), 4u), 8u), 16u), 32u);
        best = untangled(max(best, team_read(sorted, TEAM - 1u - lane)), TEAM);
    } else {
        for (; count > 0u; count--) {
            let greatest = team_max(offer);
            best = max(best, min(greatest, select(team_read(best, lane - 1u), NONE, lane == 0u)));
            offer = select(offer, 0u, offer == greatest);
        }
    }
    return with_best(list, best);
}

fn decide(list: Contest) -> u32 {
    if lane < list.room {
        set_note(list.first_note + lane, list.best);
    }
    return min(team_count(list.best != 0u), list.room);
}
