//! Turns naga's errors into messages for someone who is new to WGSL.

use std::error::Error as _;
use std::ops::Range;

use naga::front::wgsl::ParseError;
use naga::valid::ValidationError;

use super::bounds::{Token, tokens};
use super::subset::{Fault, is_the_engines};
use crate::host::input::nearest;

/// naga's words, and what takes their place.
const REWORDED: [(&str, &str); 15] = [
    ("`me` with `var` instead of `let`", "a copy to change, as in `var after = me;`"),
    (
        "global item (`struct`, `const`, `var`, `alias`, `fn`, `diagnostic`, `enable`, `requires`, `;`) or the end of the file",
        "`fn`, `struct`, `const` or `override`",
    ),
    ("found \"\"", "found the end of the file; is a `}` missing?"),
    ("automatic conversions cannot convert elements of", "automatic conversions cannot convert"),
    ("a value with elements of type", "a value of type"),
    (
        "The type of doesn't match the type stored in",
        "this value has the wrong type; `&&` and `||`, for one, take truths, as in `x > 0`",
    ),
    ("Abstract types may only appear in constant expressions", "a number does not fit here"),
    (
        "accepts the following types for argument #1:",
        "takes another type, and most such functions take only floats, which rules don't have",
    ),
    ("{AbstractFloat}", "float"),
    ("{AbstractInt}", "integer"),
    ("Scalar(Scalar { kind: Uint, width: 4 })", "`u32`"),
    ("Scalar(Scalar { kind: Sint, width: 4 })", "`i32`"),
    ("Scalar(Scalar { kind: Bool, width: 1 })", "`bool`"),
    ("Scalar(Scalar { kind: Float, width: 4 })", "`f32`"),
    ("(of type ", "a value (of type "),
];

/// What naga's labels say where they add nothing.
const IDLE_LABELS: [&str; 5] =
    ["see msg", "unknown identifier", "invalid accessor", "definition of", "allowed type"];

const NO_FLOATS: &str = "rules have no floats, so a chance is in millionths, a vulnerability is from 0 \
                         to 10000, and half of `x` is `x / 2`";

/// What a newcomer needs to know, given the cause and the text that it is about.
fn advice(cause: &str, marked: &str, source: &str) -> Option<String> {
    let says = |words: &str| cause.contains(words);
    let words = tokens(source);
    let near = |names: Vec<&str>| format!("the nearest is `{}`", nearest(marked, names));
    Some(if says("no definition in scope") {
        let declares = |pair: &&[Token]| {
            ["fn", "const", "override", "struct", "alias", "let", "var"].contains(&pair[0].0)
        };
        let declared = words.windows(2).filter(declares).map(|pair| pair[1].0);
        let arguments = words.windows(2).filter(|pair| pair[1].0 == ":").map(|pair| pair[0].0);
        near(declared.chain(arguments).filter(|&name| name != marked).collect())
    } else if says("invalid field accessor `own`") && !words.iter().any(|word| word.0 == "Own") {
        "a node has fields of its own only if the file has a `struct Own`".into()
    } else if says("invalid field accessor") {
        fields_of(&words, "Node") + &fields_of(&words, "Own")
    } else if says("Composing expects") || says("does not fit here") {
        format!(
            "a struct takes one value for each field: {}",
            fields_of(&words, "Node") + &fields_of(&words, "Own")
        )
    } else if says("`float`") || says("`f32`") {
        NO_FLOATS.into()
    } else if says("`i32`") && says("`u32`") {
        "`var i = 0` makes an i32 and `var i = 0u` a u32; `u32(x)` and `i32(x)` convert".into()
    } else if says("not a boolean") || says("`bool`") && (says("`u32`") || says("`i32`")) {
        "`x > 0` makes a truth of a number, and `u32(truth)` makes a number of a truth".into()
    } else if says("found \"?\"") {
        "write `select(if_false, if_true, condition)`".into()
    } else if says("found \"#\"") {
        "a comment starts with `//`".into()
    } else if says("reserved keyword") {
        "WGSL keeps this word for itself, so choose another".into()
    } else if says("found \"") && !marked.is_ascii() {
        "this character is not ASCII, as happens when text is pasted; type it again".into()
    } else {
        return None;
    })
}

/// As in "a Node has a, b", or nothing if there is no such struct.
fn fields_of(words: &[Token], name: &str) -> String {
    let start = words.windows(2).position(|pair| [pair[0].0, pair[1].0] == ["struct", name]);
    let Some(start) = start else { return String::new() };
    let pairs = words[start..].windows(2).take_while(|pair| pair[0].0 != "}");
    let fields: Vec<_> = pairs.filter(|pair| pair[1].0 == ":").map(|pair| pair[0].0).collect();
    format!("{}`{name}` has {}", if name == "Node" { "" } else { ", and " }, fields.join(", "))
}

fn fault(span: naga::Span, cause: &str, source: &str) -> Fault {
    let cause = REWORDED.iter().fold(cause.to_owned(), |cause, (from, to)| cause.replace(from, to));
    let marked = span.to_range().and_then(|bytes| source.get(bytes)).unwrap_or_default();
    let advice = advice(&cause, marked, source);
    Fault(span, [cause].into_iter().chain(advice).collect::<Vec<_>>().join("; "))
}

/// `source` is what naga was given, with the engine's declarations.
pub(super) fn of_parsing(error: &ParseError, source: &str) -> Fault {
    let (span, label) = error.labels().find(|&(span, _)| !is_the_engines(span)).unwrap_or_default();
    if error.message().starts_with("Incompatible operands") {
        let cause = "an operator in this statement can't take its operands: comparisons and `*` take \
                     numbers, not structs or arrays, and `&&` and `||` take truths, as in `x > 0`";
        return Fault(first_misfit(source).unwrap_or_default(), cause.into());
    }
    if error.message().contains("global directive") {
        return Fault(span, "rules have no directives; remove this line".into());
    }
    let adds = |more: &&str| {
        !error.message().contains(more) && !IDLE_LABELS.iter().any(|idle| more.contains(idle))
    };
    let more = [label].into_iter().chain(error.notes()).filter(adds);
    fault(span, &[error.message()].into_iter().chain(more).collect::<Vec<_>>().join("; "), source)
}

/// naga's validator speaks of expressions and types by numbers, as in `[4]`, which tell a user nothing.
pub(super) fn of_validation(error: &naga::WithSpan<ValidationError>, source: &str) -> Fault {
    let spans = error.spans().map(|&(span, _)| span).filter(|&span| !is_the_engines(span));
    let causes = std::iter::successors(error.as_inner().source(), |&cause| cause.source());
    let (span, cause) = (
        spans.last().unwrap_or_default(),
        causes.last().map_or_else(|| error.to_string(), ToString::to_string),
    );
    if cause.starts_with("The `return` expression None") {
        return Fault(span, "this function can reach its end without a `return`".into());
    }
    let is_handle = |word: &&str| word.strip_prefix('[').is_some_and(|rest| rest.contains(']'));
    let words: Vec<_> = cause.split(' ').filter(|word| !is_handle(word)).collect();
    fault(span, &words.join(" "), source)
}

/// The inside of each function, and the first token of each statement with the blocks that it is within.
fn statements(source: &str) -> (Vec<Range<usize>>, Vec<(Token<'_>, usize)>) {
    let (mut bodies, mut starts) = (Vec::<Range<usize>>::new(), Vec::new());
    let (mut blocks, mut brackets, mut is_in_a_function) = (0usize, 0usize, false);
    for pair in tokens(source).windows(2) {
        let [Token(last, at), next] = [pair[0], pair[1]];
        match last {
            "fn" | "struct" if blocks == 0 => is_in_a_function = last == "fn",
            "(" => brackets += 1,
            ")" => brackets = brackets.saturating_sub(1),
            "{" => blocks += 1,
            "}" => blocks = blocks.saturating_sub(1),
            _ => {}
        }
        if is_in_a_function && blocks > 0 && brackets == 0 {
            bodies.extend((last == "{" && blocks == 1).then_some(at + 1..at + 1));
            bodies.last_mut().into_iter().for_each(|body| body.end = next.1);
            starts.extend(
                ([";", "{", "}"].contains(&last) && next.0 != "}").then_some((next, blocks)),
            );
        }
    }
    (bodies, starts)
}

/// naga gives no place for operands that don't fit their operator. This finds the first statement
/// that has any, by halving: it blanks all from one on, and asks naga again.
fn first_misfit(source: &str) -> Option<naga::Span> {
    let (bodies, starts) = statements(source);
    let all_fit_before = |&(Token(_, at), blocks): &(Token, usize)| {
        let mut bytes = source.as_bytes().to_vec();
        for body in bodies.iter().filter(|body| body.end > at) {
            bytes[body.start.max(at)..body.end].fill(b' ');
        }
        bytes[at..][..blocks - 1].fill(b'}');
        let parsed = naga::front::wgsl::parse_str(&String::from_utf8_lossy(&bytes));
        !parsed.is_err_and(|error| error.message().starts_with("Incompatible operands"))
    };
    let (Token(word, at), _) = starts[starts.partition_point(all_fit_before).checked_sub(1)?];
    Some(naga::Span::new(at as u32, (at + word.len()) as u32))
}
