// A deep scan of one node never misses, but costs. A patch takes a node off line for some steps, and
// brings it back clean and hard to attack.
//
//     netsiege run --own-rules deep_scan.wgsl --policy valid \
//         --reward compromised=-1,patching=-0.5,deep_scan=-2

struct Own {
    // The steps until the node's patch lands, or 0.
    wait: u32,
    // The steps for which its latest deep scan still counts as recent.
    checked: u32,
}

override patch_steps: u32 = 3;
override patched_vulnerability: u32 = 1000;
const RECENT = 10u;

fn may_deep_scan(n: u32, me: Node) -> bool { return !me.seen && me.own.wait == 0; }

fn blue_deep_scan(n: u32, me: Node) -> Node {
    var after = me;
    after.seen = me.compromised;
    after.own.checked = RECENT;
    return after;
}

fn may_patch(n: u32, me: Node) -> bool { return me.own.wait == 0; }

fn blue_patch(n: u32, me: Node) -> Node {
    var after = me;
    after.isolated = true;
    after.own.wait = max(patch_steps, 1);
    return after;
}

fn each_step(n: u32, me: Node) -> Node {
    let own = Own(max(me.own.wait, 1) - 1, max(me.own.checked, 1) - 1);
    if me.own.wait == 1 { return Node(false, false, false, patched_vulnerability, own); }
    return Node(me.compromised, me.seen, me.isolated, me.vulnerability, own);
}

fn term_patching(n: u32, me: Node) -> i32 { return i32(me.own.wait > 0); }
fn feature_wait(n: u32, me: Node) -> u32 { return me.own.wait * 255 / max(patch_steps, 1); }
fn feature_checked(n: u32, me: Node) -> u32 { return me.own.checked * 25; }
