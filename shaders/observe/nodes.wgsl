// The features of every node.

fn observe_body() {
    const QUADS = 3u + FEATURE_QUADS;
    for (var at = lane; at < SCALARS_AT; at += TEAM) {
        if FEATURE_QUADS > 0u && at % QUADS >= 3u {
            emit(at, own_floats(at / QUADS, at % QUADS - 3u));
        } else {
            emit(at, features(at / QUADS, at % QUADS));
        }
    }
}
