//! Setting the flags. Each function here emits a comparison, and gives the condition that then holds if the node does.

use sieve_dag::{Arithmetic, Cond, FCond, Flags, Node, Op, Sign};
use sieve_isa::{Traits, VReg};
use sieve_select::Cc;

use super::Thumb;
use super::bits::EOR;
use super::integer::{Forms, Second, Shift};
use crate::codec::is_modified;
use crate::op;

const CMP: Forms = Forms(op::CMP_RI, op::CMP_RR, op::CMP_RS);
const CMN: Forms = Forms(op::CMN_RI, op::CMN_RR, op::CMN_RS);
const TST: Forms = Forms(op::TST_RI, op::TST_RR, op::TST_RS);
const SBCS: Forms = Forms(op::SBCS_RI, op::SBCS_RR, op::SBCS_RS);
const ORRS: Forms = Forms(op::ORRS_RI, op::ORRS_RR, op::ORRS_RS);

/// How deep a tree of conditions is taken apart.
const DEPTH_LIMIT: u32 = 4;

/// One instruction that compares.
#[derive(Clone, Copy)]
struct Comparison {
    forms: Forms,
    first: Node,
    second: Second,
    cc: Cc,
}

/// The same test against the next constant up or down, if that does not wrap.
fn neighbour(cond: Cond, constant: u32) -> Option<(Cond, u32)> {
    let step = if cond.holds_if_less() == cond.holds_if_equal() { 1 } else { -1 };
    let next = match cond.sign()? {
        Sign::Signed => (constant as i32).checked_add(step)? as u32,
        Sign::Unsigned => constant.checked_add_signed(step)?,
    };
    Some((cond.toggle_equal(), next))
}

impl Thumb<'_, '_, '_> {
    /// Tests whether `node` is not zero.
    pub(super) fn test(&mut self, node: Node) -> Cc {
        self.test_within(node, DEPTH_LIMIT)
    }

    fn test_within(&mut self, node: Node, depth: u32) -> Cc {
        // A comparison from outside the loop costs one register, and is repeated only if its operands cost no more.
        let is_cheap = self.as_cmp(node).is_some_and(|(_, _, right)| self.as_word(right).is_some_and(is_modified));
        if (is_cheap || self.is_near(node))
            && !self.is_pinned(node)
            && let Some(cc) = self.test_directly(node, depth)
        {
            return cc;
        }
        let comparison = self.against_zero(node, Cond::Ne);
        self.compare(comparison)
    }

    /// Sets the flags from the operands of a node that gives a truth value.
    pub(super) fn test_directly(&mut self, node: Node, depth: u32) -> Option<Cc> {
        Some(match self.op(node) {
            Op::Cmp(cond @ (Cond::Eq | Cond::Ne))
                if depth > 0 && self.is_zero(self.arg(node, 1)) && self.is_test(self.arg(node, 0)) =>
            {
                self.test_within(self.arg(node, 0), depth - 1).inverse_if(cond == Cond::Eq)
            }
            Op::Cmp(cond) => self.compare(self.comparison(cond, self.operands(node))),
            Op::FCmp(cond) => self.compare_floats(node, cond, self.operands(node)),
            Op::WideCmp(cond) => self.compare_wide(cond, self.operands(node)),
            Op::Overflows(arithmetic, sign) => self.overflows(arithmetic, sign, self.operands(node)),
            Op::Xor if depth > 0 && self.as_const(self.arg(node, 1)) == Some(1) && self.is_test(self.arg(node, 0)) => {
                self.test_within(self.arg(node, 0), depth - 1).inverse()
            }
            Op::And | Op::Or if depth > 0 && self.has_one_use(node) => return self.chain(node),
            _ => return None,
        })
    }

    pub(super) fn is_test(&self, node: Node) -> bool {
        matches!(self.op(node), Op::Cmp(_) | Op::FCmp(_) | Op::WideCmp(_) | Op::Overflows(..))
    }

    fn compare(&mut self, comparison: Comparison) -> Cc {
        self.binary(comparison.forms, comparison.first, comparison.second);
        comparison.cc
    }

    /// Makes the last instruction, a comparison, conditional.
    fn only_if(&mut self, cc: Cc) {
        let inst = self.last_inst();
        (inst.predicate, inst.traits) = (cc.predicate(), inst.traits | Traits::READS_FLAGS);
    }

    fn against_zero(&self, value: Node, cond: Cond) -> Comparison {
        let cc = match cond {
            Cond::Slt => Cc::Mi,
            Cond::Sge => Cc::Pl,
            other => other.into(),
        };
        if matches!(cc, Cc::Eq | Cc::Ne | Cc::Mi | Cc::Pl)
            && let Some([left, right]) = self.as_op(value, Op::And).filter(|_| self.can_fold(value))
            && self.as_word(right).is_none_or(|mask| is_modified(mask) && cond.is_equality())
        {
            let (first, second) = if self.second(left).is_register() { (left, right) } else { (right, left) };
            let (first, second) = if self.as_const(first).is_some() { (second, first) } else { (first, second) };
            return Comparison { forms: TST, first, second: self.second(second), cc };
        }
        Comparison { forms: CMP, first: value, second: Second::Immediate(0), cc }
    }

    fn comparison(&self, cond: Cond, [left, right]: [Node; 2]) -> Comparison {
        if let Some(constant) = self.as_word(right) {
            let mut options = [Some((cond, constant)), neighbour(cond, constant)];
            // Zero and small constants have short encodings, and zero often needs no instruction.
            options.sort_by_key(|option| {
                option.map_or(u32::MAX, |(_, constant)| u32::from(constant != 0) + u32::from(constant > 255))
            });
            for (cond, constant) in options.into_iter().flatten() {
                let (forms, immediate) = match (cond, constant) {
                    (Cond::Ugt, 0) => return self.against_zero(left, Cond::Ne),
                    (Cond::Ule, 0) => return self.against_zero(left, Cond::Eq),
                    (_, 0) => return self.against_zero(left, cond),
                    _ if is_modified(constant) => (CMP, constant),
                    _ if is_modified(constant.wrapping_neg()) => (CMN, constant.wrapping_neg()),
                    _ => continue,
                };
                return Comparison { forms, first: left, second: Second::Immediate(immediate), cc: cond.into() };
            }
        }
        match (self.second(left), self.second(right)) {
            (second, Second::Register(_)) if !second.is_register() => {
                Comparison { forms: CMP, first: right, second, cc: cond.swapped().into() }
            }
            (_, second) => Comparison { forms: CMP, first: left, second, cc: cond.into() },
        }
    }

    /// The ways to make one comparison, which differ in the condition to test.
    fn variants(&self, node: Node) -> Option<[Comparison; 2]> {
        let (cond, left, right) = self.as_cmp(node).filter(|_| self.can_fold(node))?;
        let usual = self.comparison(cond, [left, right]);
        let other = match self.as_word(right) {
            Some(constant) => neighbour(cond, constant).filter(|&(_, next)| is_modified(next)).map(|(cond, next)| {
                Comparison { forms: CMP, first: left, second: Second::Immediate(next), cc: cond.into() }
            }),
            None => Some(Comparison {
                forms: CMP,
                first: right,
                second: Second::Register(left.into()),
                cc: cond.swapped().into(),
            }),
        };
        Some([usual, other.unwrap_or(usual)])
    }

    /// Two comparisons, of which the second is skipped if the first decides. The flags of the first must then give the
    /// right answer for the condition of the second.
    fn chain(&mut self, node: Node) -> Option<Cc> {
        let ([left, right], is_or) = (self.operands(node), self.op(node) == Op::Or);
        let (left, right) = (self.variants(left)?, self.variants(right)?);
        let pairs =
            left.into_iter().flat_map(|one| right.into_iter().flat_map(move |other| [(one, other), (other, one)]));
        let mut pairs = pairs
            .filter(|(first, second)| if is_or { first.cc.implies(second.cc) } else { second.cc.implies(first.cc) });
        let (first, second) = pairs.next()?;
        self.compare(first);
        self.compare(second);
        self.only_if(first.cc.inverse_if(is_or));
        Some(second.cc)
    }

    pub(super) fn compare_words(&mut self, cond: Cond, operands: [Node; 2]) -> Cc {
        self.compare(self.comparison(cond, operands))
    }

    pub(super) fn compare_floats(&mut self, node: Node, cond: FCond, [left, right]: [Node; 2]) -> Cc {
        let (ty, signals) = (self.ty(left), self.has(node, Flags::SIGNALLING));
        if self.as_const(right).is_some_and(|bits| bits as u64 & ty.lane_mask() >> 1 == 0) {
            make_all!(self, if signals { op::VCMPE_FZ } else { op::VCMP_FZ }.of(ty.lane_bits()), left);
        } else {
            make_all!(self, if signals { op::VCMPE_F } else { op::VCMP_F }.of(ty.lane_bits()), left, right);
        }
        self.emit(op::VMRS_FLAGS, &[]);
        Cc::of_float(cond).unwrap_or_else(|| {
            // Unordered operands are made to look equal.
            if !self.has(node, Flags::NO_NANS) {
                let any = self.word(0);
                make_all!(self, op::CMP_RR, any, any);
                self.only_if(Cc::Vs);
            }
            Cc::Eq.inverse_if(cond == FCond::One)
        })
    }

    fn compare_wide(&mut self, cond: Cond, [low, high, other_low, other_high]: [Node; 4]) -> Cc {
        if cond.is_equality() {
            let mut difference = |one: Node, other: Node| {
                if self.is_zero(other) { self.reg(one) } else { self.commutative(EOR, one, other)[0] }
            };
            let (low, high): (VReg, VReg) = (difference(low, other_low), difference(high, other_high));
            self.binary(ORRS, low, Second::Register(high.into()));
            return cond.into();
        }
        // A subtraction with borrow tells only whether its first operand is less.
        if cond.holds_if_less() == cond.holds_if_equal() {
            return self.compare_wide(cond.swapped(), [other_low, other_high, low, high]);
        }
        let high = self.reg(high);
        self.binary(CMP, low, self.second(other_low));
        self.binary(SBCS, high, self.second(other_high));
        cond.into()
    }

    fn overflows(&mut self, arithmetic: Arithmetic, sign: Sign, [left, right]: [Node; 2]) -> Cc {
        let is_signed = sign == Sign::Signed;
        match arithmetic {
            Arithmetic::Add => {
                self.commutative(CMN, left, right);
                if is_signed { Cc::Vs } else { Cc::Hs }
            }
            Arithmetic::Sub => {
                self.binary(CMP, left, self.second(right));
                if is_signed { Cc::Vs } else { Cc::Lo }
            }
            Arithmetic::Mul => {
                let [low, high] = self.long_multiply(sign, left, right);
                self.binary(
                    CMP,
                    high,
                    if is_signed { Second::Shifted(low.into(), Shift::Asr, 31) } else { Second::Immediate(0) },
                );
                Cc::Ne
            }
        }
    }
}
