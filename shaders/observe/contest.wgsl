// The best few of any number of keys. The lanes offer one key each at a time. Those that could be among
// the best gather in `contenders`, which is sorted and cut back whenever it has grown.

struct Contest {
    // The best keys go into so many notes from this one on, in order.
    first_note: u32,
    room: u32,
    // The number of contenders, and how many of them were there at the last sorting.
    length: u32,
    sorted: u32,
    // Only keys above this contend.
    floor: u32,
}

// Goes on from the sorted keys that the lanes have put into the first places.
fn resumed(first_note: u32, room: u32, length: u32) -> Contest {
    sync();
    var floor = 0u;
    if length == room {
        floor = contender(room - 1u);
    }
    return Contest(first_note, room, length, length, floor);
}

// It starts with so many of the sorted keys that wait from WAITING_AT on. The room is at least 1.
fn contest_of(first_note: u32, room: u32, carried: u32) -> Contest {
    for (var place = lane; place < carried; place += TEAM) {
        set_contender(place, contender(WAITING_AT + place));
        set_note(first_note + place, contender(place));
    }
    return resumed(first_note, room, carried);
}

// A key's place is the number of greater ones. They are counted four at a time.
fn sorted(list: Contest) -> Contest {
    for (var place = lane; place < 3u; place += TEAM) {
        set_contender(list.length + place, 0u);
    }
    sync();
    for (var place = lane; place < list.length; place += TEAM) {
        let key = contender(place);
        var greater = vec4u();
        for (var at = 0u; 4u * at < list.length; at++) {
            let others = vec4u(contender(4u * at), contender(4u * at + 1u), contender(4u * at + 2u), contender(4u * at + 3u));
            greater += vec4u(others > vec4u(key));
        }
        let rank = dot(greater, vec4u(1u));
        if rank < list.room {
            set_note(list.first_note + rank, key);
        }
    }
    sync();
    let length = min(list.length, list.room);
    for (var place = lane; place < length; place += TEAM) {
        set_contender(place, note(list.first_note + place));
    }
    return resumed(list.first_note, list.room, length);
}

// A lane that plays alone puts each key straight into its place in the notes.
fn with_lone_offer(list: Contest, key: u32) -> Contest {
    if key <= list.floor {
        return list;
    }
    let length = min(list.length + 1u, list.room);
    var at = list.first_note + length - 1u;
    for (; at > list.first_note && note(at - 1u) < key; at--) {
        set_note(at, note(at - 1u));
    }
    set_note(at, key);
    return Contest(list.first_note, list.room, length, length, select(0u, note(list.first_note + length - 1u), length == list.room));
}

// A key of 0 is no offer.
fn with_offers(before: Contest, key: u32) -> Contest {
    if TEAM == 1u {
        return with_lone_offer(before, key);
    }
    var list = before;
    let places = team_claim(u32(key > list.floor));
    if key > list.floor {
        set_contender(list.length + places.x, key);
    }
    list.length += places.y;
    if list.length > list.room + UNSORTED {
        list = sorted(list);
    }
    return list;
}

// Puts the best keys into the notes, and returns how many they are.
fn decide(list: Contest) -> u32 {
    if TEAM > 1u && list.length > list.sorted {
        return sorted(list).length;
    }
    return list.length;
}
