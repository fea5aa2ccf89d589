//! Cuts assembly into statements, and statements into words and arguments.

/// A label with its colon, a directive or an instruction, without comments.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Counted from 1.
    pub line: usize,
    pub text: String,
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

/// The length of the string or character literal that `text` starts with, if it starts with one.
pub fn literal_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    match bytes {
        [b'\'', b'\\', 0..0x80, b'\'', ..] => Some(4),
        [b'\'', 0..0x80, b'\'', ..] => Some(3),
        [b'"', ..] => {
            let mut end = 1;
            while end < bytes.len() && bytes[end] != b'"' {
                end += 1 + usize::from(bytes[end] == b'\\');
            }
            Some((end + 1).min(bytes.len()))
        }
        _ => None,
    }
}

/// Takes a name, which may be in quotes, off the front.
pub fn split_name(text: &str) -> (&str, &str) {
    let plain = || text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len());
    let (name, rest) = text.split_at(literal_length(text).unwrap_or_else(plain));
    (name, rest.trim_start())
}

pub fn split(mut source: &str, comment: &str) -> Vec<Statement> {
    let (mut statements, mut text, mut line) = (Vec::new(), String::new(), 1);
    while let Some(letter) = source.chars().next() {
        let is_comment =
            source.starts_with(comment) || source.starts_with("//") || (letter == '#' && text.trim().is_empty());
        let length = if is_comment {
            source.find('\n').unwrap_or(source.len())
        } else if let Some(inside) = source.strip_prefix("/*") {
            text.push(' ');
            inside.find("*/").map_or(source.len(), |end| end + 4)
        } else if matches!(letter, '\n' | ';') {
            add(&mut statements, line, &std::mem::take(&mut text));
            1
        } else {
            // A macro's `\@` is no comment, even where `@` starts one.
            let length =
                if source.starts_with("\\@") { 2 } else { literal_length(source).unwrap_or(letter.len_utf8()) };
            text.push_str(&source[..length]);
            length
        };
        line += source[..length].matches('\n').count();
        source = &source[length..];
    }
    add(&mut statements, line, &text);
    statements
}

/// Each label becomes a statement of its own.
fn add(statements: &mut Vec<Statement>, line: usize, text: &str) {
    let mut text = text.trim();
    while let (name, rest) = split_name(text)
        && let Some(after) =
            rest.strip_prefix(':').filter(|after| !name.is_empty() && !is_modifier(rest, after, text, name))
    {
        statements.push(Statement { line, text: format!("{name}:") });
        text = after.trim_start();
    }
    if !text.is_empty() {
        statements.push(Statement { line, text: text.into() });
    }
}

/// In `b :pg_hi21:name`, the colon belongs to the operand.
fn is_modifier(rest: &str, after: &str, text: &str, name: &str) -> bool {
    name.len() + rest.len() < text.len() && split_name(after).1.starts_with(':')
}

/// The arguments between commas that are outside quotes and parentheses.
pub fn arguments(text: &str) -> Vec<&str> {
    let (mut found, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    while let Some(letter) = text[at..].chars().next() {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth <= 0 => found.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
        at += literal_length(&text[at..]).unwrap_or(letter.len_utf8());
    }
    if !text.trim().is_empty() {
        found.push(text[start..].trim());
    }
    found
}

/// A symbol's or a section's name, without any quotes.
pub fn unquoted(name: &str) -> String {
    match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        Some(inside) => inside.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"),
        None => name.into(),
    }
}

/// The bytes of a string or character literal.
pub fn string(literal: &str) -> Result<Vec<u8>, String> {
    let mut rest = match literal.as_bytes() {
        [open @ (b'"' | b'\''), inside @ .., close]
            if open == close && literal_length(literal) == Some(literal.len()) =>
        {
            inside
        }
        _ => return Err(format!("expected a string, not '{literal}'")),
    };
    let number = |digits: &mut &[u8], radix: u32, most: usize| {
        let count = digits.iter().take(most).take_while(|&&digit| char::from(digit).is_digit(radix)).count();
        let own = digits.split_off(..count).unwrap_or_default().iter();
        own.fold(0u8, |value, &digit| {
            value.wrapping_mul(radix as u8).wrapping_add(char::from(digit).to_digit(radix).unwrap_or(0) as u8)
        })
    };
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(match (byte, rest.first()) {
            (b'\\', Some(b'0'..=b'7')) => number(&mut rest, 8, 3),
            (b'\\', _) => match rest.split_off_first() {
                Some(b'x' | b'X') => number(&mut rest, 16, usize::MAX),
                Some(b'b') => 8,
                Some(b't') => b'\t',
                Some(b'n') => b'\n',
                Some(b'f') => 12,
                Some(b'r') => b'\r',
                Some(&same @ (b'"' | b'\'' | b'\\')) => same,
                _ => return Err(format!("unknown escape in {literal}")),
            },
            _ => byte,
        });
    }
    Ok(bytes)
}
