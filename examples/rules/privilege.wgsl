// User and root privilege. An attack gives red only a user's rights, from which it attacks weakly. It
// must escalate to root, which survives an ordinary clean-up, and it wins with root on a high-value node.
//
//     netsiege run --own-rules privilege.wgsl --red valid --policy valid \
//         --set game_rules.blue_loss_condition.high_value_node_lost=false

struct Own { root: u32 }

// The chance that an escalation works, in millionths.
override escalation: u32 = 500000;
// How well a user attacks, as a percentage of how well root does.
override user_strength: u32 = 25;

fn has_root(it: Node) -> bool {
    return it.compromised && it.own.root == 1;
}

fn with_root(it: Node, root: bool) -> Node {
    return Node(it.compromised, it.seen, it.isolated, it.vulnerability, Own(u32(root)));
}

fn when_taken(n: u32, me: Node) -> Node { return with_root(me, false); }

fn may_escalate(n: u32, me: Node) -> bool { return me.compromised && !has_root(me); }
fn red_escalate(n: u32, me: Node) -> Node { return with_root(me, chance(escalation)); }

fn attack_chance(source: u32, victim: u32, millionths: u32) -> u32 {
    if source == NONE || has_root(node(source)) { return millionths; }
    return millionths * user_strength / 100;
}

// Blue learns that the clean-up failed.
fn blue_make_node_safe(n: u32, me: Node) -> Node {
    return Node(has_root(me), has_root(me), me.isolated, me.vulnerability, me.own);
}

// Give this a price, as in --reward rooted=-1,reimage=-3.
fn blue_reimage(n: u32, me: Node) -> Node {
    return Node(false, false, me.isolated, me.vulnerability, Own(0));
}

fn loses(n: u32, me: Node) -> bool { return is_high_value(n) && has_root(me); }
fn term_rooted(n: u32, me: Node) -> i32 { return i32(has_root(me)); }

// Blue is shown root only where it has seen red.
fn feature_root(n: u32, me: Node) -> u32 { return select(0u, 255u, me.seen && has_root(me)); }
