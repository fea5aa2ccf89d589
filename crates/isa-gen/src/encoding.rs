//! A row's encoding, and the check that it has room for every value of every operand.

use crate::Result;
use crate::declare::{Declarations, Range, Sign, Values};
use crate::row::Mention;
use crate::words::number;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Field {
    pub operand: usize,
    pub second: Option<usize>,
    pub negated: bool,
    pub bias: i64,
    pub from: u32,
    pub width: u32,
    pub to: u32,
}

#[derive(Default)]
pub struct Encoding {
    pub bits: u32,
    pub fields: Vec<Field>,
    pub size: usize,
    pub pseudo: bool,
}

pub fn read(known: &Declarations, mentions: &[Mention], text: &str) -> Result<Encoding> {
    if let Some(size) = text.strip_prefix("pseudo") {
        let size = if size.is_empty() { 0 } else { number(size.trim())? as usize };
        return Ok(Encoding { size, pseudo: true, ..Encoding::default() });
    }
    let (mut bits, mut fields, mut length) = (0_u64, Vec::new(), 0);
    for word in text.split_whitespace().rev() {
        if word.bytes().all(|byte| byte == b'0' || byte == b'1') {
            let value = u64::from_str_radix(word, 2).map_err(|error| error.to_string())?;
            bits |= value.checked_shl(length).unwrap_or(0);
            length += word.len() as u32;
        } else {
            let field = Field { to: length, ..field(mentions, word)? };
            length += field.width;
            fields.push(field);
        }
    }
    if length != 32 && !(length == 16 && known.halfwords) {
        return Err(format!("the encoding has {length} bits"));
    }
    mentions.iter().try_for_each(|mention| check_room(known, mention, &fields))?;
    Ok(Encoding { bits: bits as u32, fields, size: length as usize / 8, pseudo: false })
}

/// `name:5`, `name[4]` or `name[3:0]`, where the name may be a sum such as `(lsb+width-1)`.
fn field(mentions: &[Mention], word: &str) -> Result<Field> {
    let (sum, high, low) = match word.strip_suffix(']').and_then(|word| word.split_once('[')) {
        Some((sum, slice)) => {
            let (high, low) = slice.split_once(':').unwrap_or((slice, slice));
            (sum, number(high)?, number(low)?)
        }
        None => {
            let (sum, width) = word.split_once(':').ok_or_else(|| format!("`{word}` needs a width"))?;
            (sum, number(width)? - 1, 0)
        }
    };
    if high < low {
        return Err(format!("`{word}` is empty"));
    }
    let mut field = Field { from: low as u32, width: (high - low + 1) as u32, ..Field::default() };
    let mut operands = 0;
    for term in sum.trim_matches(['(', ')']).replace('-', "+-").split('+').filter(|term| !term.is_empty()) {
        let name = term.trim_start_matches('-');
        let Some(mention) = mentions.iter().find(|mention| mention.name == name) else {
            field.bias += number(term).map_err(|_| format!("the syntax has no operand `{name}`"))?;
            continue;
        };
        match operands {
            0 => (field.operand, field.negated) = (mention.index, name != term),
            1 if name == term => field.second = Some(mention.index),
            _ => return Err(format!("`{word}` is too complicated")),
        }
        operands += 1;
    }
    if operands == 0 { Err(format!("`{word}` names no operand")) } else { Ok(field) }
}

fn check_room(known: &Declarations, mention: &Mention, fields: &[Field]) -> Result<()> {
    let own = fields.iter().filter(|field| field.operand == mention.index || field.second == Some(mention.index));
    let given = own.fold(0_u64, |given, field| given | ((1 << field.width) - 1) << field.from);
    if given == 0 && (mention.hidden || mention.follows || mention.fixed.is_some()) {
        return Ok(());
    }
    let varying = |codes: Vec<i64>| codes.iter().fold(0, |varying, code| varying | (code ^ codes[0]) as u64);
    let needed = match &known.kinds[mention.kind].values {
        Values::Registers { registers, .. } => varying(registers.iter().map(|reg| reg.code.into()).collect()),
        Values::Enum { names, numbers } => varying(names.iter().map(|name| name.1).chain(0..*numbers).collect()),
        Values::Range(Range { sign: Sign::UpBit(bit), .. }) => (2 << bit) - 1,
        Values::Range(range) => {
            let steps = range.max.abs_diff(range.min) / range.step as u64;
            let needed = u64::MAX.checked_shr(steps.leading_zeros()).unwrap_or(0);
            // A signed field with bits to spare is a mistake in its range, since the sign would fill them.
            if range.min < 0 && range.max > 0 && given != needed {
                return Err(format!("the field of `{}` does not match its range", mention.name));
            }
            needed
        }
        Values::Custom(_) => u64::from(given == 0),
    };
    match needed & !given {
        0 => Ok(()),
        lost => Err(format!("bit {} of `{}` is not in the encoding", lost.trailing_zeros(), mention.name)),
    }
}
