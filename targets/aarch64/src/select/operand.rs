//! The second operand of an arithmetic or logical instruction: an immediate, or a register that is shifted or extended.

use sieve_dag::{Extend, Flags, Node, Op, Sign, low_bits};
use sieve_isa::{Family, Operand, VReg, operands};
use sieve_select::Selector;
use smallvec::SmallVec;

use crate::registers::ZR;
use crate::{TABLE, constant, op};

pub const LSL: u8 = 0;
pub const LSR: u8 = 1;
pub const ASR: u8 = 2;
pub const ROR: u8 = 3;

/// An instruction's rows, by the form of its second operand. Only arithmetic has the last, and only logic rotates.
#[derive(Clone, Copy)]
pub struct Forms {
    pub immediate: Family,
    pub register: Family,
    pub shifted: Family,
    pub extended: Option<Family>,
}

macro_rules! forms {
    ($($name:ident = $immediate:ident $register:ident $shifted:ident $($extended:ident)?;)*) => {$(
        pub const $name: Forms = Forms {
            immediate: op::$immediate,
            register: op::$register,
            shifted: op::$shifted,
            extended: [$(Some(op::$extended),)? None][0],
        };
    )*};
}

forms! {
    ADD = ADD_RI ADD_RR ADD_RS ADD_RX;
    ADDS = ADDS_RI ADDS_RR ADDS_RS ADDS_RX;
    SUB = SUB_RI SUB_RR SUB_RS SUB_RX;
    SUBS = SUBS_RI SUBS_RR SUBS_RS SUBS_RX;
    CMP = CMP_RI CMP_RR CMP_RS CMP_RX;
    CMN = CMN_RI CMN_RR CMN_RS CMN_RX;
    AND = AND_RI AND_RR AND_RS;
    ORR = ORR_RI ORR_RR ORR_RS;
    EOR = EOR_RI EOR_RR EOR_RS;
    TST = TST_RI TST_RR TST_RS;
    BIC = BIC_RI BIC_RR BIC_RS;
    ORN = ORN_RI ORN_RR ORN_RS;
    EON = EON_RI EON_RR EON_RS;
}

#[derive(Clone, Copy)]
pub enum Second {
    Plain,
    Shifted(Node, u8, u32),
    /// With the code of the extension, and a left shift.
    Extended(Node, u8, u32),
}

impl Second {
    /// How many instructions it does the work of.
    fn worth(self) -> u32 {
        match self {
            Second::Plain => 0,
            Second::Shifted(..) | Second::Extended(_, _, 0) => 1,
            Second::Extended(..) => 2,
        }
    }
}

impl Forms {
    pub fn accepts(self, bits: u32, value: i64) -> bool {
        let opcode = self.immediate.of(bits);
        TABLE.accepts(opcode, TABLE.operands(opcode).len() - 1, value)
    }

    pub fn second(self, s: &Selector, node: Node) -> Second {
        let folded =
            self.extended.and_then(|_| as_extended(s, node)).or_else(|| as_shifted(s, node, self.extended.is_none()));
        folded.unwrap_or(Second::Plain)
    }

    /// Whether `left` would make the better second operand.
    pub fn prefers_swapped(self, s: &Selector, left: Node, right: Node) -> bool {
        let worth = |node| self.second(s, node).worth() * if s.has_one_use(node) { 2 } else { 1 };
        s.as_const(right).is_none() && worth(left) > worth(right)
    }

    /// Emits the instruction, and gives its result if it has one.
    pub fn emit(self, s: &mut Selector, left: Node, right: Node) -> SmallVec<[VReg; 4]> {
        let bits = s.ty(left).lane_bits();
        if let Some(value) = s.as_const(right).filter(|&value| self.accepts(bits, value)) {
            let value = if self.extended.is_none() { (value as u64 & low_bits(bits)) as i64 } else { value };
            let left = s.reg(left);
            return s.values(self.immediate.of(bits), &operands![left, value]);
        }
        match (self.second(s, right), self.extended) {
            (Second::Extended(source, code, amount), Some(extended)) => {
                let inputs = operands![s.reg(left), s.reg(source), code, amount];
                s.values(extended.of(bits), &inputs)
            }
            (Second::Shifted(source, kind, amount), _) => {
                let inputs = operands![reg_or_zero(s, left), s.reg(source), kind, amount];
                s.values(self.shifted.of(bits), &inputs)
            }
            _ => {
                let inputs = [reg_or_zero(s, left), reg_or_zero(s, right)];
                s.values(self.register.of(bits), &inputs)
            }
        }
    }

    pub fn emit_commuted(self, s: &mut Selector, left: Node, right: Node) -> SmallVec<[VReg; 4]> {
        if self.prefers_swapped(s, left, right) { self.emit(s, right, left) } else { self.emit(s, left, right) }
    }
}

/// Whether to repeat the work of `node` in an operand. With a few users, they may all do so and leave it unneeded.
pub fn is_worth_folding(s: &Selector, node: Node) -> bool {
    s.is_near(node) && !s.is_needed(node) && s.use_count(node) <= 4
}

pub fn as_shifted(s: &Selector, node: Node, may_rotate: bool) -> Option<Second> {
    let (op, bits) = (s.op(node), s.ty(node).lane_bits());
    let shifted = match op {
        Op::Shl | Op::Shr(_) => {
            let (source, amount) = s.as_shift(node, op)?;
            let kind = [LSL, LSR, ASR][usize::from(op != Op::Shl) + usize::from(op == Op::Shr(Sign::Signed))];
            Second::Shifted(source, kind, amount)
        }
        Op::FunnelShl | Op::FunnelShr if may_rotate && s.arg(node, 0) == s.arg(node, 1) => {
            let amount = s.as_const(s.arg(node, 2))? as u32;
            Second::Shifted(
                s.arg(node, 0),
                ROR,
                if op == Op::FunnelShl { amount.wrapping_neg() } else { amount } % bits,
            )
        }
        _ => return None,
    };
    is_worth_folding(s, node).then_some(shifted)
}

pub fn extension_code(sign: Sign, bits: u32) -> Option<u8> {
    let size = [8, 16, 32].iter().position(|&size| size == bits)? as u8;
    Some(if sign == Sign::Signed { size + 4 } else { size })
}

/// An extension of the low 8, 16 or 32 bits of a register: that register's node, the sign and the bits.
pub fn as_extension(s: &Selector, node: Node) -> Option<(Node, Sign, u32)> {
    let low = |node| s.as_low_extension(node).filter(|&(sign, _, bits)| extension_code(sign, bits).is_some());
    let Some((extend, word)) = s.as_ext(node) else {
        return low(node).map(|(sign, source, bits)| (source, sign, bits));
    };
    match (extend.sign()?, low(word).filter(|_| s.can_fold(word))) {
        (outer, Some((sign, source, bits))) if sign == outer || sign == Sign::Unsigned => Some((source, sign, bits)),
        (outer, _) => Some((word, outer, 32)),
    }
}

/// Whether the instruction that computes a 32-bit node is sure to clear the high half of its register.
pub fn clears_high_half(s: &Selector, node: Node) -> bool {
    !matches!(s.op(node), Op::Trunc | Op::Proj(_) | Op::Phi | Op::Freeze | Op::Extended(..) | Op::Undef)
}

/// An extension of a 32-bit left shift that loses no bits, which may as well come before the shift.
pub fn as_scaled_word(s: &Selector, node: Node) -> Option<(Node, Sign, u32)> {
    let (extend, shifted) =
        s.as_ext(node).filter(|&(_, shifted)| is_worth_folding(s, node) && is_worth_folding(s, shifted))?;
    let ((word, amount), sign) = (s.as_shift(shifted, Op::Shl)?, extend.sign()?);
    (s.has(shifted, Flags::no_wrap(sign)) || s.is_extended(word, 32 - amount, extend)).then_some((word, sign, amount))
}

fn as_extended(s: &Selector, node: Node) -> Option<Second> {
    if let Some((word, sign, amount @ ..=4)) = as_scaled_word(s, node) {
        return Some(Second::Extended(word, extension_code(sign, 32)?, amount));
    }
    let (inner, amount) = s.as_shift(node, Op::Shl).filter(|shift| shift.1 <= 4).unwrap_or((node, 0));
    let (source, sign, bits) = as_extension(s, inner)?;
    let is_free = s.op(inner) == Op::Ext(Extend::Zero) && bits == 32 && clears_high_half(s, source);
    let is_worthwhile = is_worth_folding(s, node) && is_worth_folding(s, inner) && !is_free;
    Some(Second::Extended(source, extension_code(sign, bits)?, amount)).filter(|_| is_worthwhile)
}

/// For an operand that accepts the zero register.
pub fn reg_or_zero(s: &mut Selector, node: Node) -> Operand {
    if s.is_zero(node) && s.ty(node).is_scalar_int() { ZR.into() } else { s.reg(node).into() }
}

pub fn constant(s: &mut Selector, bits: u32, value: i64) -> VReg {
    let value = value as u64 & low_bits(bits.max(32));
    let pseudo = (if value >> 32 == 0 { op::MOV_CONSTANT_W } else { op::MOV_CONSTANT_X }, value as i64);
    let (opcode, immediate) = constant::single(value).unwrap_or(pseudo);
    s.value(opcode, &operands![immediate])
}

/// Whether the block being selected is in a loop, out of which a constant will be hoisted.
pub fn is_in_loop(s: &Selector) -> bool {
    s.dag.control.loop_of(s.current_block()).is_some()
}

pub fn add_constant(s: &mut Selector, bits: u32, value: VReg, addend: i64) -> VReg {
    let (forms, magnitude) = (if addend < 0 { SUB } else { ADD }, addend.wrapping_abs());
    let add = |s: &mut Selector, value: VReg, part: i64| s.value(forms.immediate.of(bits), &operands![value, part]);
    if addend == 0 {
        value
    } else if forms.accepts(bits, magnitude) {
        add(s, value, magnitude)
    } else if magnitude >> 24 == 0 && !is_in_loop(s) && constant::single(addend as u64 & low_bits(bits)).is_none() {
        let high = add(s, value, magnitude & !0xfff);
        add(s, high, magnitude & 0xfff)
    } else {
        let addend = constant(s, bits, addend);
        s.value(op::ADD_RR.of(bits), &operands![value, addend])
    }
}
