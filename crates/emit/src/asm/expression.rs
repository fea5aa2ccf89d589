//! Expressions, with the operators and precedence of the GNU assembler.

use sieve_isa::Modifier;

use super::statements::{literal_length, split_name, string};
use super::{Assembler, Fault, MAX_DEPTH};
use crate::{ModifierInfo, Value};

/// Longer spellings come first. A higher number binds more tightly.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 20] = [
    ("||", 1), ("&&", 2), ("<<", 6), (">>", 6), ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<", 3), (">", 3),
    ("+", 4), ("-", 4), ("|", 5), ("&", 5), ("^", 5), ("!", 5), ("*", 6), ("/", 6), ("%", 6),
];

impl Assembler<'_> {
    pub(super) fn constant(&mut self, text: &str) -> Result<i64, Fault> {
        self.expression(text)?.as_constant().ok_or_else(|| format!("'{text}' is not a constant that is known here"))
    }

    pub(super) fn expression(&mut self, whole: &str) -> Result<Value, Fault> {
        let mut text = whole.trim();
        let modifier = self.modifier(&mut text, |info| info.prefix);
        let value = self.binary(&mut text, 1, 0)?;
        match (text.is_empty(), modifier) {
            (false, _) => Err(format!("unexpected '{text}' in an expression")),
            (_, Some(_)) if value.plus.is_none() => Err(format!("'{whole}' needs a symbol")),
            (_, Some(modifier)) => Ok(value.modified(modifier)),
            (_, None) => Ok(value),
        }
    }

    fn modifier(&self, text: &mut &str, spelling: fn(&ModifierInfo) -> &'static str) -> Option<Modifier> {
        self.unit.conventions.modifiers.iter().zip(0..).find_map(|(info, index)| {
            let own = Some(spelling(info)).filter(|own| !own.is_empty())?;
            let (_, rest) = text.split_at_checked(own.len()).filter(|(start, _)| start.eq_ignore_ascii_case(own))?;
            *text = rest.trim_start();
            Some(Modifier(index))
        })
    }

    fn binary(&mut self, text: &mut &str, least: u8, depth: u32) -> Result<Value, Fault> {
        let mut left = self.unary(text, depth)?;
        while let Some(&(operator, level)) =
            OPERATORS.iter().find(|(own, _)| text.starts_with(own)).filter(|found| found.1 >= least)
        {
            *text = text[operator.len()..].trim_start();
            let right = self.binary(text, level + 1, depth + 1)?;
            left = self
                .apply(operator, left, right)
                .ok_or_else(|| format!("'{operator}' cannot be applied to these operands"))?;
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: Value, right: Value) -> Option<Value> {
        let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) else {
            let is_distance = left.plus.and(left.minus).is_some() && left.shift == 0;
            return match (operator, right.as_constant()) {
                ("+", _) => left.sum(right).map(|sum| self.fold(sum)),
                ("-", _) => left.sum(right.negated()?).map(|sum| self.fold(sum)),
                (">>", Some(bits @ 0..64)) if is_distance => Some(Value { shift: bits as u8, ..left }),
                ("/", Some(by @ 1..)) if is_distance && by.count_ones() == 1 => {
                    Some(Value { shift: by.ilog2() as u8, ..left })
                }
                _ => None,
            };
        };
        let truth = |holds: bool| -i64::from(holds);
        Some(Value::constant(match operator {
            "||" => (left != 0 || right != 0).into(),
            "&&" => (left != 0 && right != 0).into(),
            "<<" => left.unbounded_shl(right.try_into().ok()?),
            ">>" => (left as u64).unbounded_shr(right.try_into().ok()?) as i64,
            "==" => truth(left == right),
            "!=" | "<>" => truth(left != right),
            "<=" => truth(left <= right),
            ">=" => truth(left >= right),
            "<" => truth(left < right),
            ">" => truth(left > right),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "|" => left | right,
            "&" => left & right,
            "^" => left ^ right,
            "!" => left | !right,
            "*" => left.wrapping_mul(right),
            "/" => left.checked_div(right)?,
            _ => left.checked_rem(right)?,
        }))
    }

    /// The distance between two labels that have been passed is a constant.
    fn fold(&self, value: Value) -> Value {
        let place = |symbol: Option<_>| self.state.places.get(&symbol?);
        match place(value.plus).zip(place(value.minus)) {
            Some((to, from)) if to.0 == from.0 => {
                Value::constant(value.addend.wrapping_add(to.1 as i64 - from.1 as i64))
            }
            _ => value,
        }
    }

    fn unary(&mut self, text: &mut &str, depth: u32) -> Result<Value, Fault> {
        if depth > MAX_DEPTH {
            return Err("the expression is nested too deeply".into());
        }
        let Some(operator @ ('(' | '-' | '+' | '~' | '!')) = text.chars().next() else { return self.atom(text) };
        *text = text[1..].trim_start();
        if operator == '(' {
            let value = self.binary(text, 1, depth + 1)?;
            *text = text.strip_prefix(')').ok_or("expected ')'")?.trim_start();
            return Ok(value);
        }
        let value = self.unary(text, depth + 1)?;
        match (operator, value.as_constant()) {
            ('+', _) => Some(value),
            ('-', _) => value.negated(),
            ('~', constant) => constant.map(|constant| Value::constant(!constant)),
            (_, constant) => constant.map(|constant| Value::constant((constant == 0).into())),
        }
        .ok_or_else(|| format!("'{operator}' cannot be applied to a symbol"))
    }

    fn atom(&mut self, text: &mut &str) -> Result<Value, Fault> {
        let (word, rest) = split_name(text);
        *text = rest;
        match word.as_bytes() {
            [] => Err(format!("expected an expression at '{rest}'")),
            [b'\'', ..] if literal_length(word).is_some() => Ok(Value::constant(string(word)?[0].into())),
            [b'.'] => Ok(self.here().into()),
            [digits @ .., direction @ (b'b' | b'f')] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                self.numbered_label(&word[..digits.len()], *direction == b'f').map(Value::from)
            }
            [b'0'..=b'9', ..] => number(word).map(Value::constant).ok_or_else(|| format!("'{word}' is not an integer")),
            _ => {
                let value = self.named_value(word);
                Ok(self.modifier(text, |info| info.suffix).map_or(value, |modifier| value.modified(modifier)))
            }
        }
    }
}

fn number(word: &str) -> Option<i64> {
    let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (&word[1..], 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}
