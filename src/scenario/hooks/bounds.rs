//! The limits that a file is held to before naga reads it. naga recurses along every chain of
//! operators, and copies a constant out wherever it is used, so a short file could exhaust it.

use foldhash::HashMap;
use naga::Span;

use super::subset::Fault;
use super::{MOST_NESTING, MOST_WORDS};

const MOST_OPERATORS: usize = 512;
const MOST_ELSES: usize = 1024;
/// The words that all uses of constants and types may come to, by a generous count.
const MOST_COPIED: u64 = 1 << 22;

/// A name, a number or one other character, and the byte that it starts at.
#[derive(Clone, Copy)]
pub(super) struct Token<'a>(pub &'a str, pub usize);

impl Token<'_> {
    pub fn fault(self, cause: String) -> Fault {
        Fault::in_the_file(Span::new(self.1 as u32, (self.1 + self.0.len()) as u32), cause)
    }

    fn is_word(self) -> bool {
        self.0.starts_with(is_in_a_word)
    }
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200e}' | '\u{200f}')
}

fn is_in_a_word(letter: char) -> bool {
    letter == '_' || !letter.is_ascii_punctuation() && !is_blank(letter)
}

/// The length of the comment that `text` starts with, in which others may nest.
fn block_comment(text: &str) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let ends_a_line = |letter| matches!(letter, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (length, is_code) = match first {
            _ if rest.starts_with("//") => (rest.find(ends_a_line), false),
            _ if rest.starts_with("/*") => (Some(block_comment(rest)), false),
            _ if is_in_a_word(first) => (rest.find(|letter| !is_in_a_word(letter)), true),
            _ => (Some(first.len_utf8()), !is_blank(first)),
        };
        let length = length.unwrap_or(rest.len());
        tokens.extend(is_code.then_some(Token(&rest[..length], at)));
        at += length;
    }
    tokens
}

pub(super) fn check(tokens: &[Token]) -> Result<(), Fault> {
    let (mut depth, mut operators, mut elses) = (0usize, 0, 0);
    for &token in tokens {
        match token.0 {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "else" => elses += 1,
            _ => {}
        }
        operators = match token.0 {
            ";" | "{" => 0,
            "," | ")" | "]" => operators,
            _ => operators + usize::from(!token.is_word()),
        };
        let limits = [
            (depth, MOST_NESTING, "brackets within each other"),
            (operators, MOST_OPERATORS, "operators in a statement"),
            (elses, MOST_ELSES, "`else`s in a file"),
        ];
        if let Some((_, most, what)) = limits.into_iter().find(|(count, most, _)| count > most) {
            return Err(token.fault(format!("this is over the limit of {most} {what}")));
        }
    }
    Sizes::new(tokens).check(tokens)
}

/// Bounds the words of each constant and type, from its text alone.
struct Sizes<'a> {
    /// By name, the tokens that follow it in each of its declarations.
    declared: HashMap<&'a str, Vec<&'a [Token<'a>]>>,
    known: HashMap<&'a str, u64>,
}

impl<'a> Sizes<'a> {
    fn new(tokens: &'a [Token<'a>]) -> Self {
        let mut declared = HashMap::<_, Vec<_>>::default();
        for start in 0..tokens.len() {
            if let [Token(word @ ("const" | "alias" | "struct"), _), name, rest @ ..] =
                &tokens[start..]
            {
                let end = if *word == "struct" { "}" } else { ";" };
                let text = rest
                    .split(|token| [end, "const", "alias", "struct"].contains(&token.0))
                    .next()
                    .unwrap_or_default();
                declared.entry(name.0).or_default().push(text);
            }
        }
        Self { declared, known: HashMap::default() }
    }

    /// The value of a whole number, or the most that constants of that name are set to.
    fn number(&self, text: &str) -> Option<u64> {
        let literal = |text: &str| text.trim_end_matches(['u', 'i']).parse().ok();
        let Some(declarations) = self.declared.get(text) else { return literal(text) };
        declarations.iter().try_fold(0, |most, tokens| match tokens {
            [.., Token("=", _), value] => Some(literal(value.0)?.max(most)),
            _ => None,
        })
    }

    /// The length of the array type that `tokens` start with, or 1.
    fn length(&self, tokens: &[Token]) -> Result<u64, Fault> {
        let [array @ Token("array", _), Token("<", _), rest @ ..] = tokens else { return Ok(1) };
        let mut depth = 0;
        let comma = rest.iter().position(|token| {
            depth += i32::from(token.0 == "<") - i32::from(token.0 == ">");
            depth < 0 || depth == 0 && token.0 == ","
        });
        let length = match comma.map(|comma| &rest[comma..]) {
            Some([Token(",", _), length, Token(">" | ",", _), ..]) => self.number(length.0),
            _ => None,
        };
        length.filter(|&length| length <= MOST_WORDS as u64).ok_or_else(|| {
            let cause = "an array's length is a number, or a constant that is set to one, up to";
            array.fault(format!("{cause} {MOST_WORDS}"))
        })
    }

    fn of_name(&mut self, name: &'a str) -> Result<u64, Fault> {
        if let Some(&size) = self.known.get(name) {
            return Ok(size);
        }
        // naga refuses a declaration that depends on itself.
        self.known.insert(name, 0);
        let mut size = 0u64;
        for tokens in self.declared.get(name).cloned().unwrap_or_default() {
            let (mut named, mut copies, mut commas) = (0u64, 1u64, 0);
            for (at, token) in tokens.iter().enumerate() {
                named = named.saturating_add(self.of_name(token.0)?);
                copies = copies.saturating_mul(self.length(&tokens[at..])?);
                commas += u64::from(token.0 == ",");
            }
            size = size.saturating_add(named.max(1).saturating_mul(copies)).saturating_add(commas);
        }
        self.known.insert(name, size);
        Ok(size)
    }

    fn check(mut self, tokens: &'a [Token<'a>]) -> Result<(), Fault> {
        let mut copied = 0u64;
        for (at, &token) in tokens.iter().enumerate() {
            self.length(&tokens[at..])?;
            copied = copied.saturating_add(self.of_name(token.0)?);
            if copied > MOST_COPIED {
                let cause = "with its constants and types written out, the file is too large";
                return Err(token.fault(cause.into()));
            }
        }
        Ok(())
    }
}
