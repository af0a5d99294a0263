// Any number of nodes through the work queue. Those that don't fit wait in a plane, the backlog.
//
//     for (...each word...) { enqueue(BACKLOG, w, nodes); }
//     var queue = open_queue();
//     loop {
//         for (var place = first_place(); place < queue.length; place = next_place(place)) {
//             ... queued(place) ...
//         }
//         if !queue.has_backlog { break; }
//         refill_queue(BACKLOG, &queue);
//     }
//
// In this shape NVIDIA's compiler sees that all lanes leave together. With the test inside
// `refill_queue`, it checks at every later wait which lanes are there.

// The words of this lane that have nodes waiting.
var<private> backlogged: u32;

struct Queue {
    length: u32,
    has_backlog: bool,
    // A lane goes on from the word where it stopped, so that many refills still cost one pass.
    busy: u32,
    w: u32,
}

fn enqueue(backlog: u32, w: u32, nodes: u32) {
    let rest = add_to_queue(w, nodes);
    if !SKIPS_IDLE_WORDS || rest != 0u {
        put(backlog, w, rest);
    }
    backlogged |= select(0u, busy_bit(w), rest != 0u);
}

fn open_queue() -> Queue {
    let offered = close_queue();
    let busy = backlogged;
    backlogged = 0u;
    return Queue(min(offered, QUEUE), offered > QUEUE, busy, first_busy(busy));
}

fn refill_queue(backlog: u32, queue: ptr<function, Queue>) {
    sync();
    var rest = 0u;
    while rest == 0u && (*queue).w < WORDS {
        rest = add_to_queue((*queue).w, word(backlog, (*queue).w));
        if rest != 0u {
            put(backlog, (*queue).w, rest);
        } else {
            (*queue).w = next_busy((*queue).busy, (*queue).w);
        }
    }
    let offered = close_queue();
    (*queue).length = min(offered, QUEUE);
    (*queue).has_backlog = offered > QUEUE;
}
