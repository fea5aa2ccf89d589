//! Rows: their names, their syntax and the operands that it mentions.

use std::collections::{BTreeMap, HashSet};

use crate::declare::{Declarations, Values};
use crate::encoding::{self, Encoding};
use crate::expand::Line;
use crate::{Result, words};

const MAX_OPERANDS: usize = 16;

const TRAITS: [&str; 14] = [
    "loads",
    "stores",
    "side_effects",
    "reads_flags",
    "writes_flags",
    "terminator",
    "barrier",
    "call",
    "return",
    "cheap",
    "anchored",
    "may_unwind",
    "glued",
    "commutes",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    Use,
    Def,
    EarlyDef,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Link {
    None,
    Tied(usize),
    Prefixed(usize),
    Follows,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spec {
    pub kind: usize,
    pub role: Role,
    pub link: Link,
    pub fixed: Option<u8>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Profile {
    pub features: u128,
    pub traits: Vec<String>,
    pub latency: usize,
    pub size: usize,
    pub has_twin: bool,
}

pub struct Row {
    pub name: String,
    /// In the form that `sieve_isa` reads.
    pub syntax: Vec<u8>,
    pub parsed: bool,
    pub operands: Vec<Spec>,
    pub encoding: Encoding,
    pub profile: Profile,
}

#[derive(Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// For each family, the index of the row in each slot.
    pub families: BTreeMap<String, [Option<usize>; 8]>,
    names: HashSet<String>,
}

/// An operand as the syntax mentions it.
#[derive(Clone)]
pub struct Mention {
    pub name: String,
    pub kind: usize,
    /// Its place among the instruction's operands: that of the definition, if it is also read.
    pub index: usize,
    pub hidden: bool,
    pub follows: bool,
    pub fixed: Option<u8>,
    def: Option<Role>,
    tie: Option<fn(usize) -> Link>,
    last_piece: usize,
}

enum Piece {
    Text(char),
    Operand { mention: usize, kind: usize },
}

impl Rows {
    pub fn add(&mut self, known: &mut Declarations, line: &Line) -> Result<()> {
        let [name, syntax, encoding, own @ ..] = &line.words[..] else {
            return Err("a row needs a name, a syntax and an encoding".into());
        };
        let mut words: Vec<&str> = line.with.iter().chain(own).flat_map(|word| word.split_whitespace()).collect();
        let twin_name = words.iter().rfind(|&&word| word == "no_twin" || known.twins.contains_key(word)).copied();
        words.retain(|&word| word != "no_twin" && !known.twins.contains_key(word));
        if let Some((family, size)) = name.rsplit_once('.') {
            let slot = &mut self.families.entry(family.replace('.', "_")).or_default()[slot(size)?];
            if slot.replace(self.rows.len()).is_some() {
                return Err("the family already has a variant of this size".into());
            }
        }
        let name = name.replace('.', "_");
        let mut row = read_row(known, name.clone(), syntax, encoding, &words)?;
        let Some(twin) = twin_name.and_then(|name| known.twins.get(name)) else { return self.push(row) };
        row.profile.has_twin = true;
        let (name, syntax) = (format!("{name}_{}", twin.suffix), format!("{syntax}{}", twin.syntax));
        let (merges, extra) = (twin.merges, twin.words.clone());
        words.extend(extra.iter().map(String::as_str));
        let mut twin = read_row(known, name, &syntax, encoding, &words)?;
        twin.parsed = false;
        if merges {
            let (first, tied) = (twin.operands[0], Link::Tied(0));
            if first.role != Role::Use && twin.operands.iter().all(|spec| spec.link != tied) {
                twin.operands.push(Spec { role: Role::Use, link: tied, fixed: None, ..first });
            }
        }
        self.push(row)?;
        self.push(twin)
    }

    fn push(&mut self, row: Row) -> Result<()> {
        if !self.names.insert(row.name.clone()) {
            return Err(format!("there is already a row {}", row.name));
        }
        self.rows.push(row);
        Ok(())
    }
}

fn slot(size: &str) -> Result<usize> {
    Ok(match size {
        "B" | "8" | "16B" => 0,
        "H" | "16" | "8H" => 1,
        "S" | "W" | "32" | "4S" => 2,
        "D" | "X" | "64" | "2D" => 3,
        "Q" | "128" | "1Q" | "8B" => 4,
        "4H" => 5,
        "2S" => 6,
        "1D" => 7,
        _ => return Err(format!("`{size}` is not a size")),
    })
}

fn read_row(known: &mut Declarations, name: String, syntax: &str, encoding: &str, words: &[&str]) -> Result<Row> {
    let (pieces, mut mentions) = read_syntax(known, syntax)?;
    let operands = order_operands(&mut mentions);
    if operands.len() > MAX_OPERANDS {
        return Err("too many operands".into());
    }
    let encoding = encoding::read(known, &mentions, encoding)?;
    let mut profile = Profile { size: encoding.size, ..Profile::default() };
    let mut parsed = !encoding.pseudo;
    for &word in words {
        if let Some(bit) = known.feature(word) {
            profile.features |= 1 << bit;
        } else if let Some(latency) = known.latencies.iter().position(|latency| latency.0 == word) {
            profile.latency = latency;
        } else if TRAITS.contains(&word) {
            profile.traits.push(words::constant(word));
        } else if word == "unparsed" {
            parsed = false;
        } else {
            return Err(format!("`{word}` is not a feature, a latency class, a trait or a twin"));
        }
    }
    profile.traits.extend(encoding.pseudo.then(|| "PSEUDO".into()));
    profile.traits.sort();
    Ok(Row { name, syntax: store_syntax(&pieces, &mentions)?, parsed, operands, encoding, profile })
}

fn read_syntax(known: &mut Declarations, mut text: &str) -> Result<(Vec<Piece>, Vec<Mention>)> {
    let (mut pieces, mut mentions) = (Vec::new(), Vec::<Mention>::new());
    while let Some(first) = text.chars().next() {
        text = &text[first.len_utf8()..];
        if first != '<' {
            pieces.push(Piece::Text(first));
            continue;
        }
        let (inside, rest) = text.split_once('>').ok_or("`<` is not closed")?;
        text = rest;
        let (marks, inside) = inside.split_at(inside.find(|c| !"!=&+~^".contains(c)).unwrap_or(0));
        let (inside, fixed) = inside.split_once('@').map_or((inside, None), |(inside, fixed)| (inside, Some(fixed)));
        let (name, kind) = inside.split_once(':').map_or((inside, None), |(name, kind)| (name, Some(kind)));
        let kind = kind.map(|kind| known.kind(kind)).transpose()?;
        let mention = match mentions.iter().position(|mention| mention.name == name) {
            Some(_) if !matches!(marks, "" | "!") => return Err(format!("`{name}` is marked after its first mention")),
            Some(mention) => mention,
            None => {
                let kind = kind.ok_or_else(|| format!("`{name}` needs a kind"))?;
                mentions.push(first_mention(known, name, kind, marks, fixed)?);
                mentions.len() - 1
            }
        };
        mentions[mention].last_piece = text.len();
        if !marks.contains('!') {
            pieces.push(Piece::Operand { mention, kind: kind.unwrap_or(mentions[mention].kind) });
        }
    }
    Ok((pieces, mentions))
}

fn first_mention(known: &Declarations, name: &str, kind: usize, marks: &str, fixed: Option<&str>) -> Result<Mention> {
    let registers = match &known.kinds[kind].values {
        Values::Registers { registers, .. } => &registers[..],
        _ if matches!(marks, "" | "!") => &[],
        _ => return Err(format!("`{name}` is not a register")),
    };
    let find = |fixed| registers.iter().find(|reg| reg.name == fixed).ok_or_else(|| format!("no register {fixed}"));
    let fixed = fixed.map(find).transpose()?.map(|register| register.unit);
    let def = if marks.contains('&') { Some(Role::EarlyDef) } else { marks.find(['=', '+', '~']).map(|_| Role::Def) };
    let tie: Option<fn(usize) -> Link> = match (marks.contains('+'), marks.contains('~')) {
        (true, _) => Some(Link::Tied),
        (_, true) => Some(Link::Prefixed),
        _ => None,
    };
    let (hidden, follows) = (marks.contains('!'), marks.contains('^'));
    Ok(Mention { name: name.into(), kind, index: 0, hidden, follows, fixed, def, tie, last_piece: 0 })
}

/// Definitions in the order of the syntax, then the rest by where the syntax last mentions them.
fn order_operands(mentions: &mut [Mention]) -> Vec<Spec> {
    let spec = |mention: &Mention, role| {
        let link = if mention.follows { Link::Follows } else { Link::None };
        Spec { kind: mention.kind, role, link, fixed: mention.fixed }
    };
    let mut operands = Vec::new();
    for mention in mentions.iter_mut() {
        if let Some(role) = mention.def {
            mention.index = operands.len();
            operands.push(spec(mention, role));
        }
    }
    let mut uses: Vec<_> = mentions.iter_mut().filter(|it| it.def.is_none() || it.tie.is_some()).collect();
    uses.sort_by_key(|mention| std::cmp::Reverse(mention.last_piece));
    for mention in uses {
        let plain = spec(mention, Role::Use);
        match mention.tie {
            Some(tie) => operands.push(Spec { link: tie(mention.index), ..plain }),
            None => {
                mention.index = operands.len();
                operands.push(plain);
            }
        }
    }
    operands
}

fn store_syntax(pieces: &[Piece], mentions: &[Mention]) -> Result<Vec<u8>> {
    let (mut out, mut open, mut spaced) = (Vec::new(), Vec::<(usize, u16)>::new(), false);
    let mut pieces = pieces.iter();
    while let Some(piece) = pieces.next() {
        match *piece {
            Piece::Operand { mention, kind } => {
                let index = mentions[mention].index;
                open.iter_mut().for_each(|group| group.1 |= 1 << index);
                out.extend([0x80, index as u8, kind as u8, (kind >> 8) as u8]);
            }
            Piece::Text('(') => {
                out.extend([0x81, 0, 0, 0]);
                open.push((out.len(), 0));
            }
            Piece::Text(')') => {
                let (start, operands) = open.pop().ok_or("`)` closes nothing")?;
                let header = [operands as u8, (operands >> 8) as u8, (out.len() - start) as u8];
                out[start - 3..start].copy_from_slice(&header);
            }
            Piece::Text('%') => match pieces.next() {
                Some(Piece::Text('c')) => out.push(0x82),
                Some(Piece::Text('s')) => out.push(0x83),
                _ => return Err("expected %c or %s".into()),
            },
            Piece::Text(' ') if !spaced => {
                spaced = true;
                out.push(b'\t');
            }
            Piece::Text(text) if text.is_ascii() => out.push(text as u8),
            Piece::Text(text) => return Err(format!("`{text}` is not ASCII")),
        }
    }
    if !open.is_empty() {
        return Err("`(` is not closed".into());
    }
    out.pop_if(|last| *last == b'\t');
    out.push(0);
    Ok(out)
}
