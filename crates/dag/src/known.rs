//! Which bits of a value are known, and how many of its top bits are equal.
//!
//! The facts hold for every lane, and for lanes of up to 64 bits. They follow from operations alone, never from flags
//! or branches, so they stay true when nodes merge. Each node's facts are computed once, and again if it changes.

use cranelift_entity::EntityRef;

use crate::{Extend, Graph, Node, Op, Reduction, Sign, Ty, low_bits};

const DEPTH_LIMIT: u32 = 8;
const OPERAND_LIMIT: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    pub zeros: u64,
    pub ones: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    known: Known,
    /// At least one, once computed.
    sign_bits: u8,
}

const NOTHING: Facts = Facts { known: Known { zeros: 0, ones: 0 }, sign_bits: 1 };

impl Known {
    fn constant(value: u64) -> Known {
        Known { zeros: !value, ones: value }
    }

    /// Only the bits of `mask` may be set.
    fn within(mask: u64) -> Known {
        Known { zeros: !mask, ones: 0 }
    }

    fn at_most(limit: u64) -> Known {
        Known::within(low_bits(64 - limit.leading_zeros()))
    }

    fn either(self, other: Known) -> Known {
        Known { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    fn inverted(self) -> Known {
        Known { zeros: self.ones, ones: self.zeros }
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Known {
        Known { zeros: change(self.zeros), ones: change(self.ones) }
    }

    fn extended(self, from: u32, extend: Extend) -> Known {
        let low = self.map(|bits| bits & low_bits(from));
        match extend {
            Extend::Any => low,
            Extend::Zero => Known { zeros: low.zeros | !low_bits(from), ..low },
            Extend::Sign => self.map(|bits| Ty::int(from).wrap(bits as i64) as u64),
        }
    }

    fn sum(self, other: Known, carry: u64) -> Known {
        let greatest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let carries = !(greatest ^ self.zeros ^ other.zeros) | (least ^ self.ones ^ other.ones);
        let known = carries & (self.zeros | self.ones) & (other.zeros | other.ones);
        Known { zeros: !greatest & known, ones: least & known }
    }

    /// The greatest unsigned value of a lane of `ty` that fits these bits.
    pub fn max(self, ty: Ty) -> u64 {
        !self.zeros & ty.lane_mask()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }
}

impl Facts {
    fn of(known: Known) -> Facts {
        Facts { known, sign_bits: 1 }
    }

    fn signs(count: u32) -> Facts {
        Facts { sign_bits: count.clamp(1, 64) as u8, ..NOTHING }
    }

    fn with_signs(self, count: u32) -> Facts {
        Facts { known: self.known, ..Facts::signs(count) }
    }

    fn sign_bits(self) -> u32 {
        self.sign_bits.into()
    }

    fn either(self, other: Facts) -> Facts {
        Facts { known: self.known.either(other.known), sign_bits: self.sign_bits.min(other.sign_bits) }
    }

    /// The facts of a `from`-bit value after extension or truncation to `to` bits.
    fn resized(self, from: u32, to: u32, extend: Extend) -> Facts {
        if to <= from {
            return self.with_signs(self.sign_bits().saturating_sub(from - to));
        }
        let facts = Facts::of(self.known.extended(from, extend));
        if extend == Extend::Sign { facts.with_signs(self.sign_bits() + to - from) } else { facts }
    }
}

impl Graph {
    pub fn known(&self, node: Node) -> Known {
        self.facts(node, 0).known
    }

    /// How many top bits of each lane are equal: at least one.
    pub fn sign_bits(&self, node: Node) -> u32 {
        self.facts(node, 0).sign_bits()
    }

    /// An upper bound on each lane as an unsigned number, if lanes have at most 64 bits.
    pub fn max_value(&self, node: Node) -> Option<u64> {
        (self.ty(node).lane_bits() <= 64).then(|| self.known(node).max(self.ty(node)))
    }

    pub fn is_non_negative(&self, node: Node) -> bool {
        self.is_extended(node, self.ty(node).lane_bits() - 1, Extend::Zero)
    }

    /// Whether each lane is zero or one.
    pub fn is_boolean(&self, node: Node) -> bool {
        self.is_extended(node, 1, Extend::Zero)
    }

    /// Whether each lane is known to be this extension of its low `bits`.
    pub fn is_extended(&self, node: Node, bits: u32, extend: Extend) -> bool {
        let width = self.ty(node).lane_bits();
        match extend {
            Extend::Any => true,
            _ if bits >= width => true,
            _ if width > 64 => match self.as_const(node) {
                Some(value) => {
                    Ty::int(bits.max(1)).wrap(value) == value && (extend == Extend::Sign || (value >= 0 && bits > 0))
                }
                None => self.op(node) == Op::Ext(extend) && self.operand_ty(node).lane_bits() <= bits,
            },
            Extend::Zero => self.known(node).max(self.ty(node)) <= low_bits(bits),
            Extend::Sign => self.sign_bits(node) > width - bits,
        }
    }

    /// Whether no bit can be set in both.
    pub fn are_disjoint(&self, one: Node, other: Node) -> bool {
        self.max_value(one).zip(self.max_value(other)).is_some_and(|(one, other)| one & other == 0)
    }

    fn facts(&self, node: Node, depth: u32) -> Facts {
        let (cell, ty) = (&self.facts[node.index()], self.ty(node));
        if cell.get().sign_bits != 0 {
            return cell.get();
        }
        if depth > DEPTH_LIMIT || !ty.is_int() || ty.lane_bits() > 64 {
            return NOTHING;
        }
        // A cycle through a phi finds this.
        cell.set(NOTHING);
        let facts = self.derive(node, ty, depth + 1);
        let known = facts.known.map(|bits| bits & ty.lane_mask());
        let spare = 64 - ty.lane_bits();
        let leading = (known.zeros << spare).leading_ones().max((known.ones << spare).leading_ones());
        cell.set(Facts::of(known).with_signs(leading.max(facts.sign_bits()).min(ty.lane_bits())));
        cell.get()
    }

    fn derive(&self, node: Node, ty: Ty, depth: u32) -> Facts {
        let bits = ty.lane_bits();
        let arg = |index: usize| self.facts(self.arg(node, index), depth);
        let as_lane = |value: Node, extend| match self.ty(value) {
            from if from.is_int() && from.lane_bits() <= 64 => {
                self.facts(value, depth).resized(from.lane_bits(), bits, extend)
            }
            _ => NOTHING,
        };
        let any_of = |values: &[Node]| match values.len() {
            1..=OPERAND_LIMIT => {
                values.iter().map(|&value| as_lane(value, Extend::Any)).reduce(Facts::either).unwrap_or(NOTHING)
            }
            _ => NOTHING,
        };
        let least_signs = || arg(0).sign_bits().min(arg(1).sign_bits());
        let amount =
            || self.as_unsigned(self.arg(node, 1)).filter(|&amount| amount < bits.into()).map(|amount| amount as u32);
        match self.op(node) {
            Op::Const(value) => Facts::of(Known::constant(value as u64)),
            Op::VScale(factor) => {
                // The architecture's limit of 2,048 bits holds whatever the function's attributes say.
                let bound = u64::try_from(factor).map_or(u64::MAX, |factor| factor.saturating_mul(16));
                Facts::of(Known { zeros: Known::at_most(bound).zeros | low_bits(factor.trailing_zeros()), ones: 0 })
            }
            Op::And | Op::Or | Op::Xor => {
                let (a, b) = (arg(0).known, arg(1).known);
                let known = match self.op(node) {
                    Op::And => Known { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
                    Op::Or => Known { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
                    _ => {
                        Known { zeros: a.zeros & b.zeros | a.ones & b.ones, ones: a.zeros & b.ones | a.ones & b.zeros }
                    }
                };
                Facts::of(known).with_signs(least_signs())
            }
            Op::Add => Facts::of(arg(0).known.sum(arg(1).known, 0)).with_signs(least_signs() - 1),
            Op::Sub if self.is_zero(self.arg(node, 0)) && arg(1).known.max(ty) <= 1 => Facts::signs(bits),
            Op::Sub => Facts::of(arg(0).known.sum(arg(1).known.inverted(), 1)).with_signs(least_signs() - 1),
            Op::Mul => {
                let (a, b) = (arg(0), arg(1));
                let high = Known::at_most(a.known.max(ty).saturating_mul(b.known.max(ty))).zeros;
                let zeros = high | low_bits(a.known.trailing_zeros() + b.known.trailing_zeros());
                Facts::of(Known { zeros, ones: 0 }).with_signs((a.sign_bits() + b.sign_bits()).saturating_sub(bits + 1))
            }
            Op::MulHigh(Sign::Unsigned) => Facts::of(Known::at_most(
                ((u128::from(arg(0).known.max(ty)) * u128::from(arg(1).known.max(ty))) >> bits) as u64,
            )),
            Op::Shl => match (arg(0), amount()) {
                (a, Some(by)) => {
                    Facts::of(Known { zeros: a.known.zeros << by | low_bits(by), ones: a.known.ones << by })
                        .with_signs(a.sign_bits().saturating_sub(by))
                }
                (a, None) => Facts::of(Known::within(!low_bits(a.known.trailing_zeros()))),
            },
            Op::Shr(sign) => match (arg(0), amount()) {
                (a, Some(by)) if sign == Sign::Signed => {
                    Facts::of(a.known.extended(bits, Extend::Sign).map(|bits| (bits as i64 >> by) as u64))
                        .with_signs(a.sign_bits() + by)
                }
                (a, Some(by)) => Facts::of(a.known.map(|bits| bits >> by).extended(bits - by, Extend::Zero)),
                (a, None) if sign == Sign::Signed => Facts::signs(a.sign_bits()),
                (a, None) => Facts::of(Known::at_most(a.known.max(ty))),
            },
            Op::Div(Sign::Unsigned) if !ty.is_vector() => {
                Facts::of(Known::at_most(arg(0).known.max(ty) / arg(1).known.ones.max(1)))
            }
            Op::SubSat(Sign::Unsigned) => Facts::of(Known::at_most(arg(0).known.max(ty))),
            Op::Rem(Sign::Unsigned) if !ty.is_vector() => {
                Facts::of(Known::at_most(arg(0).known.max(ty).min(arg(1).known.max(ty))))
            }
            Op::Min(Sign::Unsigned) => {
                Facts::of(Known::at_most(arg(0).known.max(ty).min(arg(1).known.max(ty)))).with_signs(least_signs())
            }
            Op::Min(Sign::Signed) | Op::Max(Sign::Signed) => self.clamp_facts(node, arg(0), arg(1)),
            Op::Max(Sign::Unsigned) => arg(0).either(arg(1)),
            Op::AbsDiff(Sign::Unsigned) | Op::AverageDown(Sign::Unsigned) | Op::AverageUp(Sign::Unsigned) => {
                Facts::of(Known::at_most(arg(0).known.max(ty).max(arg(1).known.max(ty))))
            }
            Op::AbsDiff(Sign::Signed) => Facts::of(Known::within(low_bits(bits + 1 - least_signs()))),
            Op::Abs => Facts::of(Known::within(low_bits(bits + 1 - arg(0).sign_bits()))),
            Op::LeadingZeros | Op::TrailingZeros | Op::Popcount => Facts::of(Known::at_most(bits.into())),
            Op::ByteSwap => Facts::of(arg(0).known.map(|known| known.swap_bytes() >> (64 - bits))),
            Op::Cmp(_) | Op::FCmp(_) | Op::Overflows(..) | Op::WideCmp(_) | Op::LanesBelow(_) => {
                if ty.is_vector() {
                    Facts::signs(bits)
                } else {
                    Facts::of(Known::within(1))
                }
            }
            Op::CountLanes | Op::FirstLane => {
                Facts::of(Known::at_most(16 * u64::from(self.operand_ty(node).min_lanes())))
            }
            Op::Select => arg(1).either(arg(2)),
            Op::Ext(extend) | Op::ExtendHalf(extend, _) => as_lane(self.arg(node, 0), extend),
            Op::SignExtendLow(low) => {
                arg(0).resized(bits, low.into(), Extend::Any).resized(low.into(), bits, Extend::Sign)
            }
            Op::Extended(sign, low) => {
                arg(0).resized(bits, low.into(), Extend::Any).resized(low.into(), bits, sign.into())
            }
            Op::FloatToIntSat(sign, low) => NOTHING.resized(low.into(), bits, sign.into()),
            Op::Trunc | Op::Splat | Op::ExtractLane | Op::ExtractSubvector(_) | Op::Reverse => {
                any_of(&self.args(node)[..1])
            }
            Op::Reduce(Reduction::And | Reduction::Or | Reduction::Min(_) | Reduction::Max(_)) => {
                any_of(self.args(node))
            }
            Op::InsertLane => any_of(&self.args(node)[..2]),
            Op::Shuffle(mask) if self.shuffle_lanes(mask).contains(&crate::ANY_LANE) => NOTHING,
            Op::Shuffle(_) if self.is_undef(self.arg(node, 1)) && self.picks_only_first(node) => arg(0),
            // While its loop is being built, a phi has only its first value.
            Op::Phi if self.args(node).len() == 1 => NOTHING,
            Op::Phi | Op::BuildVector | Op::Concat | Op::Shuffle(_) | Op::Narrow | Op::Splice(_) => {
                any_of(self.args(node))
            }
            Op::Interleave(_) | Op::Deinterleave(_) | Op::InsertSubvector(_) => any_of(self.args(node)),
            Op::Load(mem) | Op::MaskedLoad(mem) | Op::Gather(_, mem) if mem.ty.is_int() => {
                NOTHING.resized(mem.ty.lane_bits(), bits, mem.extend)
            }
            _ => NOTHING,
        }
    }

    fn picks_only_first(&self, shuffle: Node) -> bool {
        let length = self.operand_ty(shuffle).min_lanes() as i32;
        matches!(self.op(shuffle), Op::Shuffle(mask) if self.shuffle_lanes(mask).iter().all(|&lane| lane < length))
    }

    /// A signed minimum or maximum, which may be the second half of a clamp to constants.
    fn clamp_facts(&self, node: Node, left: Facts, right: Facts) -> Facts {
        let (ty, op, inner) = (self.ty(node), self.op(node), self.arg(node, 0));
        let is_non_negative = |facts: Facts| facts.known.zeros >> (ty.lane_bits() - 1) & 1 != 0;
        let opposite = if op == Op::Min(Sign::Signed) { Op::Max(Sign::Signed) } else { Op::Min(Sign::Signed) };
        if let (Some((_, one)), Some(other)) = (self.as_op_imm(inner, opposite), self.as_const(self.arg(node, 1))) {
            let significant = |bound: i64| 65 - (bound ^ bound >> 63).leading_zeros();
            return match one.min(other) {
                0.. => Facts::of(Known::at_most(one.max(other) as u64)),
                _ => Facts::signs(ty.lane_bits() + 1 - significant(one).max(significant(other))),
            };
        }
        let mut facts = left.either(right);
        if op == Op::Max(Sign::Signed) && (is_non_negative(left) || is_non_negative(right)) {
            facts.known.zeros |= !low_bits(ty.lane_bits() - facts.sign_bits());
        }
        facts
    }
}
