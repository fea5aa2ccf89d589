//! Loads, stores and their addresses.

use sieve_dag::{Extend, Mem, Node, Op, Ordering, Sign, Ty};
use sieve_isa::{Opcode, Operand, VReg, operands};
use sieve_select::Selector;
use smallvec::SmallVec;

use super::operand::{self, as_extension, clears_high_half, extension_code};
use super::{constant, reg_or_zero, symbol};
use crate::access::{self, Forms};
use crate::registers::ZR;
use crate::{Subtarget, TABLE, feature, op};

/// How many users of an address are looked at, to see whether they all fold it.
const USER_LIMIT: usize = 8;
/// How many nodes on each side of a store count as its neighbours.
const NEIGHBOURS: usize = 4;

type Address = (Opcode, SmallVec<[Operand; 5]>);

/// A base register, or the slot that will become one.
pub fn base(s: &mut Selector, address: Node) -> Operand {
    match s.op(address) {
        Op::Slot(slot) => slot.into(),
        _ => s.reg(address).into(),
    }
}

fn is_only_an_address(s: &Selector, address: Node) -> bool {
    let is_access =
        |(user, index)| matches!(s.op(user), Op::Load(_) | Op::Store(_)) && s.op(user).address_index() == Some(index);
    s.use_count(address) as usize <= USER_LIMIT && s.uses(address).all(is_access)
}

fn address(s: &mut Selector, forms: &Forms, bits: u32, address: Node) -> Address {
    let (start, offset) = s.split_offset(address);
    if let Op::Symbol(name, addend) = s.op(start)
        && (offset == 0 && is_only_an_address(s, start) || s.has_one_use(start))
        && let Some((page, low)) = symbol::page_and_offset(s, name, offset.wrapping_add(addend.into()), bits / 8)
    {
        return (forms.scaled.of(bits), operands![page, low][..].into());
    }
    if offset == 0
        && s.is_near(start)
        && is_only_an_address(s, start)
        && let Some(terms) = s.as_add(start)
        && !terms.iter().any(|&term| s.as_const(term).is_some())
    {
        return indexed(s, forms, bits, terms);
    }
    let with_offset = |base: Operand, offset| {
        (forms.for_offset(bits, offset).expect("the offset fits"), operands![base, offset][..].into())
    };
    if forms.for_offset(bits, offset).is_some() {
        return with_offset(base(s, start), offset);
    }
    if matches!(s.op(start), Op::Slot(_)) && (0..1 << 24).contains(&offset) {
        return (forms.scaled.of(bits), operands![base(s, start), offset][..].into());
    }
    // Neighbouring fields of a large object share the addition of the high part.
    let highs = [offset & !((i64::from(bits) << 9) - 1), offset & !0xfff, offset];
    let fits =
        |&high: &i64| operand::ADD.accepts(64, high.wrapping_abs()) && forms.for_offset(bits, offset - high).is_some();
    match highs.into_iter().find(fits) {
        _ if s.is_needed(address) => with_offset(s.reg(address).into(), 0),
        Some(high) => {
            let start = s.reg(start);
            with_offset(operand::add_constant(s, 64, start, high).into(), offset - high)
        }
        None => (forms.indexed.of(bits), operands![s.reg(start), constant(s, 64, offset), 0][..].into()),
    }
}

fn indexed(s: &mut Selector, forms: &Forms, bits: u32, [left, right]: [Node; 2]) -> Address {
    let scale = (bits / 8).trailing_zeros();
    let analyse = |term: Node| {
        if let Some((word, sign, _)) = operand::as_scaled_word(s, term).filter(|scaled| scaled.2 == scale) {
            return (term, scale, Some((word, sign)));
        }
        let (index, shift) = s.as_shift(term, Op::Shl).filter(|shift| shift.1 == scale).unwrap_or((term, 0));
        let is_free = |word| s.op(index) == Op::Ext(Extend::Zero) && clears_high_half(s, word);
        let may_fold = !s.is_needed(index) && (s.is_near(index) || s.has_one_use(index));
        let word = match (as_extension(s, index), s.as_ext(index)) {
            (Some((word, sign, 32)), _) => Some((word, sign)),
            (_, Some((extend, word))) => extend.sign().map(|sign| (word, sign)),
            _ => None,
        };
        (index, shift, word.filter(|&(word, _)| may_fold && !is_free(word)))
    };
    let worth = |(_, shift, word): (Node, u32, Option<(Node, Sign)>)| u32::from(shift != 0) + u32::from(word.is_some());
    let (start, term) = if worth(analyse(left)) > worth(analyse(right)) { (right, left) } else { (left, right) };
    let ((index, shift, word), start) = (analyse(term), s.reg(start));
    match word {
        Some((word, sign)) => {
            let extension = extension_code(sign, 32).expect("a word");
            (forms.extended.of(bits), operands![start, s.reg(word), extension, shift][..].into())
        }
        None => (forms.indexed.of(bits), operands![start, s.reg(index), shift][..].into()),
    }
}

fn load_with(s: &mut Selector, forms: &Forms, bits: u32, from: Node) -> VReg {
    let (opcode, inputs) = address(s, forms, bits, from);
    s.value(opcode, &inputs)
}

fn store_with(s: &mut Selector, forms: &Forms, bits: u32, value: Operand, to: Node) {
    let (opcode, mut inputs) = address(s, forms, bits, to);
    inputs.insert(0, value);
    s.emit(opcode, &inputs);
}

/// Loads 8 to 128 bits into a vector register, and clears the rest of it.
pub fn load_vector(s: &mut Selector, bits: u32, address: Node) -> VReg {
    load_with(s, &access::LOAD_VECTOR, bits, address)
}

pub fn store_vector(s: &mut Selector, bits: u32, value: VReg, address: Node) {
    store_with(s, &access::STORE_VECTOR, bits, value.into(), address);
}

pub fn load(target: &Subtarget, s: &mut Selector, node: Node, mem: Mem) -> Option<VReg> {
    let (ty, bits, from) = (s.ty(node), mem.ty.min_bits(), s.arg(node, 0));
    if mem.ordering.acquires() {
        let is_weaker = mem.ordering == Ordering::Acquire && target.has(feature::RCPC);
        let from = s.reg(from);
        let value = s.value(if is_weaker { op::LDAPR } else { op::LDAR }.get(bits)?, &operands![from]);
        return Some(match mem.extend {
            _ if !ty.is_scalar_int() => s.value(op::FMOV_FROM_GPR.of(bits.max(32)), &operands![value]),
            Extend::Sign if bits < ty.lane_bits() => s.value(op::SBFX.of(ty.lane_bits()), &operands![value, 0, bits]),
            _ => value,
        });
    }
    let forms = match (mem.extend, ty) {
        _ if !ty.is_scalar_int() => Some(&access::LOAD_VECTOR).filter(|_| bits == ty.min_bits())?,
        (Extend::Sign, Ty::I32) if bits < 32 => &access::LOAD_SIGNED_WORD,
        (Extend::Sign, Ty::I64) if bits < 64 => &access::LOAD_SIGNED,
        _ => &access::LOAD,
    };
    Some(load_with(s, forms, bits, from))
}

/// A store of sixteen zero bytes that has no neighbour to share a zeroed vector register with.
fn is_lone_zero_quad(s: &Selector, store: Node, mem: Mem) -> bool {
    let [value, to] = s.operands(store);
    if mem.ty.min_bits() != 128 || !mem.is_simple() || !s.is_zero(value) || operand::is_in_loop(s) {
        return false;
    }
    let later = std::iter::successors(s.next(store), |&node| s.next(node)).take(NEIGHBOURS);
    let stores_zero = |other: Node| matches!(s.op(other), Op::Store(_)) && s.arg(other, 0) == value;
    let (start, offset) = s.split_offset(to);
    TABLE.accepts(op::STP_X, 3, offset)
        && !matches!(s.op(start), Op::Symbol(..))
        && !s.chain_before(store, NEIGHBOURS).chain(later).any(stores_zero)
}

pub fn store(s: &mut Selector, node: Node, mem: Mem) -> Option<VReg> {
    let (bits, [mut value, to]) = (mem.ty.min_bits(), s.operands(node));
    if s.ty(value).is_vector() && bits != s.ty(value).min_bits() {
        return None;
    }
    if let Some([inner]) = s.as_op(value, Op::Bitcast).filter(|_| bits <= 64 && s.is_near(value)) {
        value = inner;
    }
    if is_lone_zero_quad(s, node, mem) {
        let (start, offset) = s.split_offset(to);
        let start = base(s, start);
        s.emit(op::STP_X, &operands![ZR, ZR, start, offset]);
        return None;
    }
    let is_integer = s.ty(value).is_scalar_int();
    let integer: Option<Operand> = match s.op(value) {
        _ if bits <= 64 && s.is_zero(value) => Some(ZR.into()),
        Op::Const(pattern)
            if bits <= 64 && (is_integer || crate::constant::cost(pattern as u64 & mem.ty.lane_mask()) <= 2) =>
        {
            Some(constant(s, bits, pattern & mem.ty.lane_mask() as i64).into())
        }
        _ => is_integer.then(|| reg_or_zero(s, value)),
    };
    match integer {
        _ if mem.ordering.releases() => {
            let value = integer.unwrap_or_else(|| {
                let float = s.reg(value);
                s.value(op::FMOV_TO_GPR.of(bits.max(32)), &operands![float]).into()
            });
            let to = s.reg(to);
            s.emit(op::STLR.get(bits)?, &operands![value, to]);
        }
        Some(value) => store_with(s, &access::STORE, bits, value, to),
        None => {
            let value = s.reg(value);
            store_vector(s, bits, value, to);
        }
    }
    None
}
