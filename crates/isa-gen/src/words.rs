//! Words, numbers and arithmetic.

use crate::Result;

/// Splits a line at spaces. Quotes keep spaces in a word, and `//` outside them starts a comment.
pub fn split(line: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with("//") {
        let (word, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or("a quote is not closed")?,
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    Ok(words)
}

pub fn number(text: &str) -> Result<i64> {
    let parsed = match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
        (Some(digits), _) => i64::from_str_radix(digits, 16),
        (_, Some(digits)) => i64::from_str_radix(digits, 2),
        _ => text.parse(),
    };
    parsed.map_err(|_| format!("`{text}` is not a number"))
}

/// The letters and digits that start `text`, and the rest.
pub fn identifier(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len()))
}

/// Evaluates sums of products, where `value` gives each name's meaning.
pub fn evaluate(text: &str, value: &dyn Fn(&str) -> Result<i64>) -> Result<i64> {
    for operators in [['+', '-'], ['*', '/']] {
        let Some(at) = text.rfind(operators) else { continue };
        let left = if at == 0 { 0 } else { evaluate(&text[..at], value)? };
        let right = evaluate(&text[at + 1..], value)?;
        return match text.as_bytes()[at] {
            b'+' => Ok(left + right),
            b'-' => Ok(left - right),
            b'*' => Ok(left * right),
            _ => left.checked_div(right).ok_or_else(|| "division by zero".into()),
        };
    }
    number(text.trim()).or_else(|_| value(text.trim()))
}

/// The name of the Rust constant for a feature or a latency class.
pub fn constant(name: &str) -> String {
    let lead = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    lead.to_owned() + &name.to_ascii_uppercase().replace(['-', '.'], "_")
}
