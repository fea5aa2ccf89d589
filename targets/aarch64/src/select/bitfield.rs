//! Bit fields: one instruction for a chain of shifts, masks, extensions and truncations.

use sieve_dag::{Extend, Node, Op, Sign, low_bits};
use sieve_isa::{VReg, operands};
use sieve_select::Selector;

use crate::op;

const CHAIN_LIMIT: u32 = 4;

/// `width` bits of `source` from bit `from` on, moved to bit `to`, with zeros below and an extension above.
#[derive(Clone, Copy)]
struct Field {
    source: Node,
    from: u32,
    width: u32,
    to: u32,
    sign: Sign,
}

impl Field {
    fn whole(s: &Selector, source: Node) -> Field {
        Field { source, from: 0, width: s.ty(source).lane_bits(), to: 0, sign: Sign::Unsigned }
    }

    fn end(self) -> u32 {
        self.to + self.width
    }

    fn is_encodable(self) -> bool {
        self.from == 0 || self.to == 0
    }

    /// Clears the bits below `start`.
    fn starting_at(self, start: u32) -> Option<Field> {
        let cut = start.saturating_sub(self.to);
        (cut < self.width).then(|| Field { from: self.from + cut, width: self.width - cut, to: self.to + cut, ..self })
    }

    /// Replaces the bits from `end` on by an extension of those below.
    fn ending_at(self, end: u32, sign: Sign) -> Option<Field> {
        match end {
            _ if end <= self.to => None,
            _ if end <= self.end() => Some(Field { width: end - self.to, sign, ..self }),
            _ => (self.sign == Sign::Unsigned || sign == Sign::Signed).then_some(self),
        }
    }

    /// Forgets the bits from `end` on.
    fn within(self, end: u32) -> Option<Field> {
        self.ending_at(end, self.sign)
    }

    /// The result of `node`, if this is its first operand.
    fn through(self, s: &Selector, node: Node) -> Option<Field> {
        let (op, bits) = (s.op(node), s.ty(node).lane_bits());
        match op {
            Op::Shl => Field { to: self.to + s.as_shift(node, op)?.1, ..self }.within(bits),
            Op::Shr(sign) => {
                let amount = s.as_shift(node, op)?.1;
                let field = self.ending_at(bits, sign)?.starting_at(amount)?;
                Some(Field { to: field.to - amount, ..field })
            }
            Op::And => {
                let (start, width) = as_run(s.as_unsigned(s.arg(node, 1))?)?;
                let field = if start + width == bits { self } else { self.ending_at(start + width, Sign::Unsigned)? };
                field.starting_at(start)
            }
            Op::SignExtendLow(low) => self.ending_at(low.into(), Sign::Signed),
            Op::Ext(extend) => self.ending_at(32, extend.sign().unwrap_or(self.sign)),
            Op::Trunc => self.within(bits),
            _ => None,
        }
    }
}

/// The start and length of a mask that is one run of ones.
fn as_run(mask: u64) -> Option<(u32, u32)> {
    let (start, width) = (mask.trailing_zeros(), mask.count_ones());
    (mask != 0 && mask >> start == low_bits(width)).then_some((start, width))
}

fn is_link(s: &Selector, node: Node) -> bool {
    match s.op(node) {
        Op::Ext(Extend::Any) | Op::Trunc => true,
        Op::Shl | Op::Shr(_) | Op::And | Op::SignExtendLow(_) | Op::Ext(_) => super::operand::is_worth_folding(s, node),
        _ => false,
    }
}

/// `node` as a field of the node `depth` links before it.
fn field_at(s: &Selector, node: Node, depth: u32) -> Option<Field> {
    if depth == 0 {
        return Some(Field::whole(s, node));
    }
    let operand = *s.args(node).first().filter(|&&operand| s.ty(operand).is_scalar_int())?;
    if depth > 1 && !is_link(s, operand) {
        return None;
    }
    field_at(s, operand, depth - 1)?.through(s, node)
}

/// The longest chain that one instruction can replace, and its length.
fn longest(s: &Selector, node: Node) -> Option<(Field, u32)> {
    (1..=CHAIN_LIMIT)
        .rev()
        .find_map(|depth| Some((field_at(s, node, depth).filter(|field| field.is_encodable())?, depth)))
}

/// None for a lone `and`, and for a shift by a register.
pub fn extract(s: &mut Selector, node: Node) -> Option<VReg> {
    let (field, depth) = longest(s, node)?;
    let is_mask = field.from == 0 && field.to == 0 && field.sign == Sign::Unsigned;
    if s.op(node) == Op::And && depth == 1
        || is_mask && field.width == 32 && s.op(node) == Op::Ext(Extend::Zero) && depth == 1
    {
        return None;
    }
    Some(emit(s, field, s.ty(node).lane_bits()))
}

fn emit(s: &mut Selector, field: Field, result_bits: u32) -> VReg {
    let Field { from, width, to, sign, .. } = field;
    let (source, is_signed) = (s.reg(field.source), sign == Sign::Signed);
    let fits_word = from + width <= 32 && field.end() <= 32 && (result_bits == 32 || !is_signed);
    let bits = if fits_word { 32 } else { 64 };
    let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
    match (from, to, width) {
        (0, 0, _) if width == result_bits => source,
        (0, 0, 32) => s.value(if is_signed { op::SXTW_X } else { op::MOV_RR_W }, &operands![source]),
        (0, 0, 8 | 16) if is_signed => {
            s.value(if width == 8 { op::SXTB } else { op::SXTH }.of(bits), &operands![source])
        }
        (0, 0, _) if !is_signed => s.value(op::AND_RI.of(bits), &operands![source, low_bits(width) as i64]),
        (_, 0, _) if from + width == bits => {
            s.value(by_sign(op::ASR_RI, op::LSR_RI).of(bits), &operands![source, from])
        }
        (_, 0, _) => s.value(by_sign(op::SBFX, op::UBFX).of(bits), &operands![source, from, width]),
        _ if to + width == bits => s.value(op::LSL_RI.of(bits), &operands![source, to]),
        _ => s.value(by_sign(op::SBFIZ, op::UBFIZ).of(bits), &operands![source, to, width]),
    }
}

/// An `or` that puts a field into a value which has, or is masked to have, zeros there.
pub fn insert(s: &mut Selector, node: Node) -> Option<VReg> {
    let bits = s.ty(node).lane_bits();
    let insertions =
        s.commuted(node).into_iter().filter_map(|[rest, part]| Some((rest, part, insertion(s, rest, part)?)));
    let saved = |&(rest, part, (background, field)): &(Node, Node, (Node, Field))| {
        u8::from(background != rest) + u8::from(field.source != part)
    };
    let (_, _, (background, field)) = insertions.max_by_key(saved)?;
    let (opcode, position) = if field.to == 0 { (op::BFXIL, field.from) } else { (op::BFI, field.to) };
    let bits = if field.from + field.width > 32 { 64 } else { bits };
    let mut source = s.reg(field.source);
    if !field.is_encodable() {
        source = s.value(op::LSR_RI.of(bits), &operands![source, field.from]);
    }
    let inputs = operands![s.reg(background), source, position, field.width];
    Some(s.value(opcode.of(bits), &inputs))
}

fn insertion(s: &Selector, rest: Node, part: Node) -> Option<(Node, Field)> {
    let all = s.ty(rest).lane_mask();
    let chain = Some(part).filter(|&part| s.can_fold(part) && is_link(s, part)).and_then(|part| longest(s, part));
    let field =
        chain.map(|chain| chain.0).filter(|field| field.sign == Sign::Unsigned).unwrap_or(Field::whole(s, part));
    if let Some((background, mask)) =
        s.as_op_imm(rest, Op::And).filter(|_| s.can_fold(rest) && s.as_const(part).is_none())
    {
        // The hole may take in bits of the background that are zero anyway.
        let (hole, spare) = (!mask as u64 & all, s.known(background).zeros);
        // With the background's mask gone too, a field is worth inserting even if it must first be shifted down.
        let moved = field_at(s, part, 1).filter(|field| s.can_fold(part) && field.sign == Sign::Unsigned);
        let fits = |field: &Field| hole & !spare == low_bits(field.width) << field.to & !spare;
        if let Some(field) = [Some(field), moved].into_iter().flatten().find(fits) {
            return Some((background, field));
        }
        let fills = |&(start, width): &(u32, u32)| {
            start == field.to && width <= field.width && s.known(part).max(s.ty(part)) & !hole == 0
        };
        if let Some((_, width)) = as_run(hole).filter(fills) {
            return Some((background, Field { width, ..field }));
        }
    }
    // An `orr` can shift its operand, but not mask it as well.
    let wanted = low_bits(field.width) << field.to;
    let is_masked = field.source != part
        && super::operand::as_shifted(s, part, false).is_none_or(|_| s.arg(part, 0) != field.source);
    let is_free =
        s.op(part) == Op::Ext(Extend::Zero) && super::operand::clears_high_half(s, field.source) && field.width == 32;
    let is_spare = s.has_one_use(rest) && s.is_near(rest) && s.as_const(rest).is_none();
    (is_masked && !is_free && is_spare && s.known(rest).zeros & wanted == wanted).then_some((rest, field))
}
