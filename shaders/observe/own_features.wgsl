// The features that a user's hooks add to each node.

fn own_feature(index: u32, node: u32) -> u32 {
    if index < OWN_FEATURES && is_own(node) {
        return call_on(ROLE_FEATURE, index, node).built_in.x;
    }
    return 0u;
}

fn own_floats(node: u32, part: u32) -> vec4u {
    var bytes = vec4u();
    for (var index = 4u * part; index < min(4u * part + 4u, OWN_FEATURES); index++) {
        bytes = with_part(bytes, index % 4u, own_feature(index, node));
    }
    // One multiplication by 1 / 255, which every device rounds alike.
    return bitcast<vec4u>(vec4f(bytes) * 0x1.010102p-8f);
}

// Writes a node's features as floats, from the quad `first` on. Zeros fill the last quad.
fn emit_own_features(first: u32, node: u32) {
    for (var part = 0u; part < FEATURE_QUADS; part++) {
        emit(first + part, own_floats(node, part));
    }
}

// A row of bytes for each feature, after the two of the `packed` layout.
fn observe_own_rows() {
    for (var index = 0u; index < OWN_FEATURES; index++) {
        for (var chunk = lane; chunk < CHUNKS; chunk += TEAM) {
            var bytes = vec4u();
            for (var at = 0u; at < 16u; at++) {
                bytes |= with_part(vec4u(), at / 4u, own_feature(index, 16u * chunk + at) << (at % 4u * 8u));
            }
            emit((2u + index) * CHUNKS + chunk, bytes);
        }
    }
}
