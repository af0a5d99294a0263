// A feed hands the nodes of a set to the team, one to each lane at a time. It asks for the set's words
// only as it runs low, so it needs no backlog, and the set may shrink as work goes on.
//
//     var feed = new_feed(words);
//     loop {
//         while is_hungry(feed) {
//             feed = fed(feed, ...the nodes of word `wanted_word(feed)`...);
//         }
//         if feed.length == 0u { break; }
//         let node = next_node(&feed);
//     }

struct Feed {
    // The word that the first lane is at, and the end of the set's words.
    first: u32,
    end: u32,
    // The nodes of this lane's word that have not been queued yet.
    unqueued: u32,
    // The nodes in the queue.
    length: u32,
}

fn new_feed(words: u32) -> Feed {
    sync();
    return Feed(0u, words, NONE, 0u);
}

fn is_hungry(feed: Feed) -> bool {
    return (feed.length < TEAM) & (feed.first < feed.end);
}

fn wanted_word(feed: Feed) -> u32 {
    return min(feed.first + lane, WORDS - 1u);
}

// If the queue gets full, the same words are asked for again.
fn fed(feed: Feed, nodes: u32) -> Feed {
    let w = feed.first + lane;
    var rest = select(0u, nodes & feed.unqueued, w < WORDS);
    let places = team_claim(countOneBits(rest)) + vec2u(feed.length);
    let end = min(places.x + countOneBits(rest), QUEUE);
    for (var place = places.x; place < end; place++) {
        let last = firstLeadingBit(rest);
        queue_nodes[own(place)] = 32u * w + last;
        rest ^= 1u << last;
    }
    sync();
    if places.y > QUEUE {
        return Feed(feed.first, feed.end, rest, QUEUE);
    }
    return Feed(feed.first + TEAM, feed.end, NONE, places.y);
}

// This lane's node, or NONE if too few are left. Only the last lanes go without.
fn next_node(feed: ptr<function, Feed>) -> u32 {
    let count = min((*feed).length, TEAM);
    (*feed).length -= count;
    return select(NONE, queued((*feed).length + lane), lane < count);
}
