//! The translation's meaning, under a host compiler. `tests/suite/cuda.rs` plays whole games.

use std::process::Command;

use super::translate;

const HEAD: &str = "
@group(0) @binding(0) var<storage, read_write> words: array<u32>;
@compute @workgroup_size(1) fn main() {
";

/// Runs statements in which `a` and `b` are known only at run time, and gives each one's `result`.
fn results(functions: &str, cases: &[(u32, u32, &str, u32)]) -> Vec<u32> {
    let case = |(at, (_, _, code, _)): (usize, &(u32, u32, &str, u32))| {
        let (first, second) = (2 * at, 2 * at + 1);
        let code =
            if code.contains(';') { code.to_string() } else { format!("result = u32({code});") };
        format!(
            "{{ let a = words[{first}]; let b = words[{second}]; var result = 0u; {code} words[{first}] = result; }}\n"
        )
    };
    let body: String = cases.iter().enumerate().map(case).collect();
    let code = translate(&format!("{functions}{HEAD}{body}}}"), &[], None).unwrap().code;
    let words: String = cases.iter().map(|(a, b, ..)| format!("{a}u, {b}u, ")).collect();
    let main = format!(
        "extern \"C\" long write(int, const void*, unsigned long);
        int main() {{ u32 words[] = {{{words}}}; kernel(words); write(1, words, sizeof words); }}"
    );
    let folder = tempfile::tempdir().unwrap();
    let [source, program] = ["test.cpp", "test"].map(|name| folder.path().join(name));
    std::fs::write(&source, include_str!("../../../tests/cuda/lanes.h").to_owned() + &code + &main)
        .unwrap();
    let mut compiler = Command::new("g++");
    compiler.args([
        "-std=c++17",
        "-w",
        "-fsanitize=undefined,float-cast-overflow",
        "-fsanitize-undefined-trap-on-error",
    ]);
    assert!(compiler.arg(source).arg("-o").arg(&program).status().expect("g++").success());
    let ran = Command::new(program).output().unwrap();
    assert!(ran.status.success(), "it did something that C++ leaves undefined");
    bytemuck::pod_collect_to_vec::<u8, u32>(&ran.stdout).into_iter().step_by(2).collect()
}

#[test]
fn operations_mean_what_they_do_in_wgsl() {
    const MIN: u32 = 1 << 31;
    const ALL: u32 = u32::MAX;
    let functions = "
        struct Pair { kernel: u32, größe: array<vec2u, 2> }
        const TABLE = array(3u, 5u, 8u);
        var<private> calls = 40u;
        fn bump(place: ptr<function, Pair>, by: u32) -> u32 { calls++; (*place).größe[by].y += by; return calls; }";
    let cases = [
        (7, 0, "a / b", 7),
        (7, 0, "a % b", 0),
        (MIN, ALL, "i32(a) / i32(b)", MIN),
        (MIN, ALL, "i32(a) % i32(b)", 0),
        (-7i32 as u32, 2, "i32(a) % i32(b)", ALL),
        (MIN, ALL, "a / b", 0),
        (MIN - 1, 1, "i32(a) + i32(b)", MIN),
        (MIN, 3, "i32(a) * i32(b)", MIN),
        (MIN, 0, "-i32(a)", MIN),
        (MIN, 0, "abs(i32(a))", MIN),
        (3, 33, "a << b", 6),
        (ALL, 31, "i32(a) << b", MIN),
        (MIN, 63, "i32(a) >> b", ALL),
        (3, 97, "(u64(a) << b) >> 32u", 6),
        (0, 0, "firstLeadingBit(a) & firstTrailingBit(a)", ALL),
        (ALL - 4, 0, "firstLeadingBit(i32(a))", 2),
        (0, 8, "countLeadingZeros(a) + countTrailingZeros(a) + countTrailingZeros(b)", 67),
        (0xabcd_1234, 24, "extractBits(a, b, 16u)", 0xab),
        (0x0000_0f00, 8, "extractBits(i32(a), b, 4u)", ALL),
        (ALL, 28, "insertBits(a, 0x12u, b, 8u)", 0x2fff_ffff),
        (1, 2, "dot(vec3u(vec2u(a, b).yx, 4u), vec3u(100u, 10u, 1u))", 214),
        (1, 2, "select(vec3u(7u), vec3u(4u, 5u, 6u), vec3u(0u, 1u, 3u) > vec3u(a))[b]", 6),
        (1, 2, "u32(all(vec2u(a, b) == vec2u(a))) + 2u * u32(any(vec2u(a, b) == vec2u(a)))", 2),
        (5, 0, "-f32(a)", 0),
        (ALL, 0, "f32(a) * 4.0", 0xffff_ff00),
        // In doubles, the first sum would not be rounded. Fused, the second product would not be.
        (1 << 24, 0, "(f32(a) + 1.0) - f32(a)", 0),
        (4097, 0, "f32(a) * f32(a) - 16785408.0", 0),
        (4097, 0, "fma(f32(a), f32(a), -16785408.0)", 1),
        (9, 0, "bitcast<u32>(f32(a) * 0.0001f)", (9.0 * 0.0001f32).to_bits()),
        (
            2,
            1,
            "var pair = Pair(TABLE[a], array(vec2u(), vec2u(6u))); let before = pair; result = bump(&pair, b) + 100u * pair.größe[1].y + 1000u * before.größe[b].y + 10000u * pair.kernel;",
            86741,
        ),
        (
            6,
            0,
            "for (var i = 0u; i < a; i++) { switch i { case 1u, 2u: { continue; } case 3u: { break; } default: { result += 10u; } } result++; }",
            34,
        ),
        (
            3,
            0,
            "loop { let next = result + 2u; if next == 2u { continue; } continuing { result = next; break if next > a; } }",
            4,
        ),
        (3, 0, "for (var i = 0u; i < a; i++) { var fresh: u32; fresh++; result += fresh; }", 3),
    ];
    for (case, result) in cases.iter().zip(results(functions, &cases)) {
        assert_eq!(result, case.3, "{case:?}");
    }
}

#[test]
fn what_is_not_translated_is_named() {
    let source = format!("{HEAD} words[0] = u32(atan(f32(words[1]))); }}");
    let error = translate(&source, &[], None).err().unwrap().to_string();
    assert!(error.contains("Atan is not translated"), "{error}");
}

#[test]
fn a_teams_loop_stays_rolled_unless_it_is_short_and_known_or_indexes_an_array() {
    let variant = crate::Variant { team: 32, in_place: true, portable: false, plain: false };
    for (start, body, rolled) in [
        ("0u", "words[i] = 1u;", 0),
        ("words[0]", "words[i] = 1u;", 1),
        ("words[0]", "var own = array(1u, 2u); words[i] = own[i % 2u];", 0),
        ("0u", "workgroupBarrier();", 1),
        ("0u", "for (var j = 0u; j < 2u; j++) { words[i] += j; }", 1),
        ("0u", &"words[i] += 3u;".repeat(50), 1),
    ] {
        let source = format!("{HEAD} for (var i = {start}; i < 9u; i++) {{ {body} }} }}");
        let code = translate(&source, &[], Some(variant)).unwrap().code;
        assert_eq!(code.matches("#pragma unroll 1").count(), rolled, "{start}, {body}");
    }
}
