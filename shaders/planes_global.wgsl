// A team's working planes, in a buffer, for graphs too large for workgroup memory.

@group(0) @binding(11) var<storage, read_write> planes: array<atomic<u32>>;

fn plane_index(plane: u32, w: u32) -> u32 {
    return (env_index * PLANES + place_of(plane)) * WORDS + w;
}

fn sync() {
    sync_record();
}
