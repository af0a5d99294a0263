// Ransomware encrypts a node some steps after red takes it. Cleaning the node in time prevents that.
// Afterwards only a backup brings it back, and backups go stale. Blue loses when a high-value node is
// encrypted and has none.
//
//     netsiege run --own-rules ransomware.wgsl --policy valid --reward encrypted=-1,back_up=-0.2 \
//         --set game_rules.blue_loss_condition.high_value_node_lost=false

struct Own {
    // The steps until a compromised node is encrypted.
    fuse: u32,
    encrypted: u32,
    // The steps for which its backup is still good.
    backup: u32,
}

override fuse_steps: u32 = 5;
override backup_steps: u32 = 40;

fn when_taken(n: u32, me: Node) -> Node {
    var after = me;
    after.own.fuse = fuse_steps;
    return after;
}

// Encryption is noticed at once.
fn each_step(n: u32, me: Node) -> Node {
    var after = me;
    after.own.fuse = select(0, max(me.own.fuse, 1) - 1, me.compromised);
    after.own.backup = max(me.own.backup, 1) - 1;
    if me.compromised && me.own.fuse <= 1 {
        after.own.encrypted = 1;
        after.seen = true;
    }
    return after;
}

fn may_back_up(n: u32, me: Node) -> bool { return me.own.encrypted == 0; }

fn blue_back_up(n: u32, me: Node) -> Node {
    var after = me;
    after.own.backup = backup_steps;
    return after;
}

fn may_recover(n: u32, me: Node) -> bool { return me.own.encrypted == 1 && me.own.backup > 0; }

fn blue_recover(n: u32, me: Node) -> Node {
    return Node(false, false, me.isolated, me.vulnerability, Own(0, 0, me.own.backup));
}

fn loses(n: u32, me: Node) -> bool {
    return is_high_value(n) && me.own.encrypted == 1 && me.own.backup == 0;
}

fn needs_attention(n: u32, me: Node) -> bool { return may_recover(n, me); }
fn term_encrypted(n: u32, me: Node) -> i32 { return i32(me.own.encrypted); }
fn feature_encrypted(n: u32, me: Node) -> u32 { return 255 * me.own.encrypted; }
fn feature_backup(n: u32, me: Node) -> u32 { return me.own.backup * 255 / max(backup_steps, 1); }
