//! Everything in a table but its rows: kinds of operand, features, processors and latency classes.

use std::collections::HashMap;

use crate::Result;
use crate::words::number;

pub struct Register {
    pub name: String,
    pub unit: u8,
    pub code: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Plain,
    Negated,
    UpBit(u32),
}

#[derive(Clone, Copy)]
pub struct Range {
    pub min: i64,
    pub max: i64,
    pub step: i64,
    pub bias: i64,
    pub sign: Sign,
}

pub enum Values {
    Registers { class: String, registers: Vec<Register> },
    Range(Range),
    Enum { names: Vec<(String, i64)>, numbers: i64 },
    Custom(usize),
}

#[derive(Default)]
pub struct Style {
    pub default: i64,
    pub hex: bool,
    pub fixup: Option<usize>,
}

pub struct Kind {
    pub values: Values,
    pub style: Style,
}

/// How to make a row's predicated twin.
pub struct Twin {
    pub suffix: String,
    pub syntax: String,
    pub merges: bool,
    pub words: Vec<String>,
}

#[derive(Default)]
pub struct Declarations {
    pub kinds: Vec<Kind>,
    kind_names: HashMap<String, usize>,
    pub codecs: Vec<String>,
    pub fixups: Vec<String>,
    /// Each with the features that it implies directly.
    pub features: Vec<(String, Vec<String>)>,
    pub cpus: Vec<(String, Vec<String>)>,
    pub latencies: Vec<(String, i64)>,
    pub twins: HashMap<String, Twin>,
    pub suffixes: Vec<String>,
    pub aliases: Vec<(String, String)>,
    pub halfwords: bool,
}

pub fn is_declaration(words: &[String]) -> bool {
    words[0].starts_with(|c: char| c.is_ascii_lowercase())
}

impl Declarations {
    pub fn declare(&mut self, words: &[String]) -> Result<()> {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["reg", name, class, ref runs @ ..] => {
                let registers = runs.iter().map(|run| registers(run)).collect::<Result<Vec<_>>>()?;
                let registers = registers.into_iter().flatten().collect();
                self.add(name, Values::Registers { class: class.into(), registers }, Style::default())?;
            }
            ["imm", name, ref options @ ..] => self.immediate(name, &options.join(","))?,
            ["enum", name, ref names @ ..] => self.enumeration(name, names)?,
            ["feature", name, ref implied @ ..] => add_once(&mut self.features, name, owned(implied))?,
            ["cpu", name, ref features @ ..] => add_once(&mut self.cpus, name, owned(features))?,
            ["latency", name, cycles] => add_once(&mut self.latencies, name, number(cycles)?)?,
            ["alias", name, usual] => add_once(&mut self.aliases, name, usual.into())?,
            ["twin", name, suffix, syntax, ref rest @ ..] => {
                let words = rest.iter().filter(|&&word| word != "merges").map(|&word| word.into()).collect();
                let merges = rest.contains(&"merges");
                self.twins.insert(name.into(), Twin { suffix: suffix.into(), syntax: syntax.into(), merges, words });
            }
            ["suffixes", ref names @ ..] => self.suffixes = owned(names),
            ["halfwords"] => self.halfwords = true,
            _ => return Err("not a declaration".into()),
        }
        Ok(())
    }

    /// A declared kind, or an immediate that is described in place.
    pub fn kind(&mut self, name: &str) -> Result<usize> {
        if !self.kind_names.contains_key(name) {
            self.immediate(name, name).map_err(|error| format!("`{name}` is not a kind of operand: {error}"))?;
        }
        Ok(self.kind_names[name])
    }

    pub fn feature(&self, name: &str) -> Option<usize> {
        self.features.iter().position(|feature| feature.0 == name)
    }

    /// The named features and all that they imply.
    pub fn closure(&self, names: &[String]) -> Result<u128> {
        let (mut set, mut pending) = (0, names.iter().collect::<Vec<_>>());
        while let Some(name) = pending.pop() {
            let bit = self.feature(name).ok_or_else(|| format!("there is no feature {name}"))?;
            if set >> bit & 1 == 0 {
                set |= 1 << bit;
                pending.extend(&self.features[bit].1);
            }
        }
        Ok(set)
    }

    fn add(&mut self, name: &str, values: Values, style: Style) -> Result<()> {
        if self.kind_names.insert(name.into(), self.kinds.len()).is_some() {
            return Err(format!("{name} is declared twice"));
        }
        self.kinds.push(Kind { values, style });
        Ok(())
    }

    fn immediate(&mut self, name: &str, text: &str) -> Result<()> {
        let mut options = text.split(',');
        let first = options.next().unwrap_or_default();
        let (mut style, mut bias, mut sign) = (Style::default(), 0, Sign::Plain);
        for option in options {
            match option.split_once('=').unwrap_or((option, "")) {
                ("hex", "") => style.hex = true,
                ("updown", "") => sign = Sign::UpBit(0),
                ("default", value) => style.default = number(value)?,
                ("fixup", fixup) => style.fixup = Some(intern(&mut self.fixups, fixup)),
                ("bias", value) => bias = number(value)?,
                ("from", value) => (bias, sign) = (number(value)?, Sign::Negated),
                _ => return Err(format!("unknown option `{option}`")),
            }
        }
        let values = match first.strip_prefix("codec=") {
            Some(codec) => Values::Custom(intern(&mut self.codecs, codec)),
            None => Values::Range(range(first, bias, sign)?),
        };
        self.add(name, values, style)
    }

    fn enumeration(&mut self, name: &str, words: &[&str]) -> Result<()> {
        let (mut names, mut numbers, mut style, mut next) = (Vec::new(), 0, Style::default(), 0);
        for word in words {
            match word.split_once('=') {
                Some(("numbers", count)) => numbers = number(count)?,
                Some(("default", value)) => style.default = number(value)?,
                assigned => {
                    let value = assigned.map_or(Ok(next), |assigned| number(assigned.1))?;
                    names.push((assigned.map_or(*word, |assigned| assigned.0).to_owned(), value));
                    next = value + 1;
                }
            }
        }
        self.add(name, Values::Enum { names, numbers }, style)
    }
}

fn add_once<T>(list: &mut Vec<(String, T)>, name: &str, value: T) -> Result<()> {
    if list.iter().any(|entry| entry.0 == name) {
        return Err(format!("{name} is declared twice"));
    }
    list.push((name.into(), value));
    Ok(())
}

fn intern(list: &mut Vec<String>, name: &str) -> usize {
    list.iter().position(|known| known == name).unwrap_or_else(|| {
        list.push(name.into());
        list.len() - 1
    })
}

/// `u12`, `s9` or `1..16`, perhaps with `*step`.
fn range(text: &str, bias: i64, sign: Sign) -> Result<Range> {
    let (text, step) = text.split_once('*').unwrap_or((text, "1"));
    let step = number(step)?;
    let (min, max) = match (text.split_once(".."), text.split_at_checked(1)) {
        (Some((min, max)), _) => (number(min)?, number(max)?),
        (_, Some(("u" | "s", "64"))) => (i64::MIN, i64::MAX),
        (_, Some((letter @ ("u" | "s"), bits))) => {
            let count = 1 << number(bits)?;
            let least = if letter == "s" { -count / 2 } else { 0 };
            (least * step + bias, (least + count - 1) * step + bias)
        }
        _ => return Err("expected a range such as u12, s9*4 or 1..16".into()),
    };
    let sign = match sign {
        Sign::UpBit(_) => Sign::UpBit(((max - bias) / step).max(1).ilog2() + 1),
        other => other,
    };
    Ok(Range { min, max, step, bias, sign })
}

/// `x0..30@0`, `xzr@32=31`, `d0..15@32*2` or `r0..12/2@0`.
fn registers(text: &str) -> Result<Vec<Register>> {
    let (names, place) = text.split_once('@').ok_or_else(|| format!("`{text}` needs `@unit`"))?;
    let (place, code) = place.split_once('=').map_or((place, None), |(place, code)| (place, Some(code)));
    let (unit, width) = place.split_once('*').unwrap_or((place, "1"));
    let (unit, width, code) = (number(unit)?, number(width)?, code.map(number).transpose()?);
    let Some((first, last)) = names.split_once("..") else {
        return Ok(vec![Register { name: names.into(), unit: unit as u8, code: code.unwrap_or(unit) as u8 }]);
    };
    let prefix = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let (last, stride) = last.split_once('/').unwrap_or((last, "1"));
    let first = number(&first[prefix.len()..])?;
    let register = |index: i64| Register {
        name: format!("{prefix}{index}"),
        unit: (unit + (index - first) * width) as u8,
        code: (code.unwrap_or(first) + index - first) as u8,
    };
    Ok((first..=number(last)?).step_by(number(stride)? as usize).map(register).collect())
}
