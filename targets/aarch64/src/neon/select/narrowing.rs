//! Instructions that halve the width of lanes, into either half of a register.

use sieve_dag::{Flags, Node, Nodes, Op, Saturation, Sign, Ty};
use sieve_isa::{Family, Operand, VReg};
use sieve_select::Selector;

use super::{Operands, emit};
use crate::neon::shapes::uncast;
use crate::neon::{arranged, filling};
use crate::op;

/// One such instruction, with the type of its narrow lanes.
pub struct Narrowing {
    family: Family,
    lane: Ty,
    registers: Nodes,
    distance: Option<i64>,
}

/// The rows that intrinsics are made into.
const ROWS: [Family; 12] = [
    op::RADDHN_V,
    op::RSUBHN_V,
    op::ADDHN_V,
    op::SUBHN_V,
    op::FCVTXN_V,
    op::RSHRN_I,
    op::SQSHRN_I,
    op::SQRSHRN_I,
    op::SQSHRUN_I,
    op::SQRSHRUN_I,
    op::UQSHRN_I,
    op::UQRSHRN_I,
];

impl Narrowing {
    fn new(family: Family, lane: Ty, registers: &[Node], distance: Option<u32>) -> Narrowing {
        Narrowing { family, lane, registers: registers.into(), distance: distance.map(i64::from) }
    }

    /// The instruction that computes a 64-bit vector.
    pub fn of(s: &Selector, node: Node) -> Option<Narrowing> {
        let (lane, value) = (s.ty(node).lane(), *s.args(node).first()?);
        Some(match s.op(node) {
            Op::Trunc => Narrowing::truncating(s, value),
            Op::TruncSat(saturation) => Narrowing::saturating(s, value, saturation),
            Op::FTrunc => {
                Narrowing::new(if lane == Ty::BF16 { op::BFCVTN_V } else { op::FCVTN_V }, lane, &[value], None)
            }
            Op::Machine(opcode) => {
                let family = ROWS.into_iter().find(|family| family.contains(opcode))?;
                let (registers, immediates) =
                    s.arg_list(node).into_iter().partition::<Nodes, _>(|&arg| s.ty(arg).is_vector());
                Narrowing {
                    family,
                    lane,
                    registers,
                    distance: immediates.first().and_then(|&distance| s.as_const(distance)),
                }
            }
            _ => return None,
        })
    }

    fn truncating(s: &Selector, value: Node) -> Narrowing {
        let lane = s.ty(value).lane().half();
        let Some((_, source, distance)) = as_shift(s, value) else {
            return Narrowing::new(op::XTN_V, lane, &[value], None);
        };
        if let Some(unrounded) = without_rounding(s, source, distance) {
            return Narrowing::new(op::RSHRN_I, lane, &[unrounded], Some(distance));
        }
        match s.op(source) {
            op @ (Op::Add | Op::Sub)
                if distance == lane.lane_bits()
                    && s.can_fold(source)
                    && s.args(source).iter().all(|&term| is_plain(s, term)) =>
            {
                Narrowing::new(if op == Op::Add { op::ADDHN_V } else { op::SUBHN_V }, lane, s.args(source), None)
            }
            _ => Narrowing::new(op::SHRN_I, lane, &[source], Some(distance)),
        }
    }

    fn saturating(s: &Selector, value: Node, saturation: Saturation) -> Narrowing {
        let lane = s.ty(value).lane().half();
        let (sign, [plain, shifting, rounding]) = match saturation {
            Saturation::Unsigned => (Sign::Unsigned, [op::UQXTN_V, op::UQSHRN_I, op::UQRSHRN_I]),
            Saturation::Signed => (Sign::Signed, [op::SQXTN_V, op::SQSHRN_I, op::SQRSHRN_I]),
            Saturation::SignedToUnsigned => (Sign::Signed, [op::SQXTUN_V, op::SQSHRUN_I, op::SQRSHRUN_I]),
        };
        match as_shift(s, value).filter(|shift| shift.0 == sign) {
            // The instruction's own addition never wraps.
            Some((_, source, distance)) => {
                match without_rounding(s, source, distance).filter(|_| s.has(source, Flags::no_wrap(sign))) {
                    Some(unrounded) => Narrowing::new(rounding, lane, &[unrounded], Some(distance)),
                    None => Narrowing::new(shifting, lane, &[source], Some(distance)),
                }
            }
            None => Narrowing::new(plain, lane, &[value], None),
        }
    }

    /// Into the high half of a register whose low half is given, or else into the low half.
    pub fn emit(&self, s: &mut Selector, low: Option<VReg>) -> Option<VReg> {
        let opcode = arranged(self.family, filling(self.lane, if low.is_some() { 128 } else { 64 }))?;
        let mut operands: Operands =
            low.into_iter().chain(self.registers.iter().map(|&node| s.reg(node))).map(Operand::from).collect();
        operands.extend(self.distance.map(Operand::Imm));
        Some(s.value(opcode, &operands))
    }

    /// The vector whose lanes' low or high halves it takes as they are, and the unzip that takes the same.
    pub fn as_unzip(&self) -> Option<(Family, Node)> {
        let takes_high = self.family == op::SHRN_I && self.distance == Some(self.lane.lane_bits().into());
        (takes_high || self.family == op::XTN_V)
            .then(|| (if takes_high { op::UZP2_V } else { op::UZP1_V }, self.registers[0]))
    }
}

/// Whether a term would not be folded into the addition anyway.
fn is_plain(s: &Selector, term: Node) -> bool {
    !(matches!(s.op(term), Op::Mul | Op::Machine(_)) && s.can_fold(term))
}

/// A right shift that only brings bits down from the high half of each lane.
fn as_shift(s: &Selector, value: Node) -> Option<(Sign, Node, u32)> {
    let Op::Shr(sign) = s.op(value) else { return None };
    let (source, distance) = s.as_shift(value, Op::Shr(sign))?;
    ((1..=s.ty(value).lane_bits() / 2).contains(&distance) && s.is_near(value)).then_some((sign, source, distance))
}

fn without_rounding(s: &Selector, sum: Node, distance: u32) -> Option<Node> {
    s.as_op_imm(sum, Op::Add).filter(|&(_, half)| half == 1 << (distance - 1) && s.is_near(sum)).map(|(value, _)| value)
}

/// Two results side by side.
pub fn pair(s: &mut Selector, low: &Narrowing, high: &Narrowing) -> Option<VReg> {
    match (low.as_unzip(), high.as_unzip()) {
        (Some((family, a)), Some((other, b))) if family == other && low.lane == high.lane => {
            emit(s, family, filling(low.lane, 128), &[a, b], &[])
        }
        _ => {
            let first = low.emit(s, None)?;
            high.emit(s, Some(first))
        }
    }
}

/// The instruction for one half of a concatenation, if nothing else needs that half.
pub fn foldable(s: &Selector, half: Node) -> Option<Narrowing> {
    let inner = uncast(s, half);
    (s.can_fold(half) && s.can_fold(inner)).then(|| Narrowing::of(s, inner))?
}

pub fn select(s: &mut Selector, node: Node) -> Option<VReg> {
    if s.op(node) != Op::Narrow {
        return Narrowing::of(s, node)?.emit(s, None);
    }
    let (ty, operands) = (s.ty(node), s.operands::<2>(node));
    let [low, high] = operands.map(|value| Narrowing::truncating(s, value));
    if ty.min_bits() == 128 && s.is_undef(operands[1]) {
        return low.emit(s, None);
    }
    let is_plain = |&value: &Node| !s.can_fold(value) || as_shift(s, value).is_none();
    if ty.min_bits() == 64 || operands.iter().all(is_plain) {
        return emit(s, op::UZP1_V, ty, &operands, &[]);
    }
    pair(s, &low, &high)
}
