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
fn contest_of(first_note: u32, room: u32, length: u32) -> Contest {
    sync();
    var floor = 0u;
    if length == room && room > 0u {
        floor = contender(room - 1u);
    }
    return Contest(first_note, room, length, length, floor);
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
    return contest_of(list.first_note, list.room, length);
}

// A key of 0 is no offer. After the last ones, the notes hold the `length` best.
fn with_offers(before: Contest, key: u32, are_last: bool) -> Contest {
    var list = before;
    if key > list.floor {
        set_contender(list.length + claim(1u), key);
    }
    list.length += claimed();
    if list.length > select(list.room + UNSORTED, list.sorted, are_last) {
        list = sorted(list);
    }
    return list;
}
