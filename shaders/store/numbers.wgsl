// The game's numbers, which may differ between environments and episodes.
//
// The host works out every value that a varying number can take (src/scenario/varying.rs). They lie
// in a table that has a column for each environment's own value, and a level for each part of a range.

var<private> numbers: Numbers;
// The words of those that vary, and then the settings of a user's own rules.
var<private> drawn_words: array<u32, max(VARYING_WORDS, 1u)>;

// An episode's levels are drawn again at each launch, so that the record need not hold them.
fn load_numbers() {
    for (var index = 0u; index < VARYING_WORDS; index++) {
        let source = VARYING[index];
        let rolls = draw_at(0u, FOR_SETTING, source.group / 4u, 0u);
        let level = below(part_of(rolls, source.group % 4u), source.levels);
        drawn_words[index] = tables[source.table + env.column % source.columns * source.levels + level];
    }
    numbers = numbers_from(launch.numbers, drawn_words);
}
