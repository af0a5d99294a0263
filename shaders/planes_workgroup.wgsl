// A team's working planes, in workgroup memory.

var<workgroup> planes: array<atomic<u32>, PLANES * WORDS>;

fn plane_index(plane: u32, w: u32) -> u32 {
    return place_of(plane) * WORDS + w;
}

fn sync() {
    workgroupBarrier();
}
