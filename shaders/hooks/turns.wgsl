// What keeps the loops of a user's hooks from holding a device. Each call has a limit on its turns, and
// so has each step. A hook that passes either has *run away*.

// This lane's turns in this step, or NONE once any hook has run away. The run is then over, so later
// calls get no turns, and it ends quickly.
var<private> turns_taken: u32;

fn has_run_away() -> bool {
    return HAS_LOOPS && turns_taken == NONE;
}

fn renew_turns() {
    if HAS_LOOPS && !has_run_away() {
        turns_taken = 0u;
    }
}

fn most_turns() -> u32 {
    return select(MOST_TURNS, 0u, has_run_away());
}

// After each call. `fault` is the hook's bit in the status.
fn count_turns(turns: u32, fault: u32) {
    if has_run_away() {
        return;
    }
    turns_taken += turns;
    if turns > MOST_TURNS || turns_taken > TURNS_A_STEP + TURNS_A_NODE * min(graph.nodes + graph.edges, 1u << 25u) {
        turns_taken = NONE;
        if is_covered(env_index) {
            atomicOr(&status.faults, fault);
        }
    }
}

// A hook that all lanes call must give them one answer, or they would not meet at the next wait. So
// their counts are made equal between a pass that calls hooks and any such call.
fn agree_on_runaways() {
    if HAS_LOOPS {
        let elsewhere = is_leader() && atomicLoad(&status.faults) > 1u;
        turns_taken = team_max(select(turns_taken, NONE, elsewhere));
    }
}
