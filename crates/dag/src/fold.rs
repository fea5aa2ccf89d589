//! Constant folding and identities: what every constructor tries before it makes a node.
//!
//! Nothing here makes an operation other than a constant or the one asked for, so it is safe in every phase.

use smallvec::SmallVec;

use crate::{Arithmetic, Dag, Extend, Flags, Kind, Node, Nodes, Op, Sign, Ty};

impl Dag<'_> {
    /// A simpler or more canonical node for `op args`, if there is one.
    pub fn fold(&mut self, op: Op, ty: Ty, args: &[Node], flags: Flags) -> Option<Node> {
        match *args {
            [] => self.fold_leaf(op, ty),
            [value] if op.is_lanewise() => self.fold_unary(op, ty, value),
            [left, right] if op.is_lanewise() => self.fold_binary(op, ty, left, right, flags),
            [condition, if_true, if_false] if op == Op::Select => self.fold_select(condition, if_true, if_false),
            _ => self.fold_vector(op, ty, args),
        }
    }

    fn fold_leaf(&mut self, op: Op, ty: Ty) -> Option<Node> {
        match op {
            Op::VScale(0) => Some(self.constant(ty, 0)),
            Op::VScale(factor) => Some(self.constant(ty, factor.wrapping_mul(self.vscale.exact()?.into()))),
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: Op, ty: Ty, value: Node) -> Option<Node> {
        let from = self.ty(value);
        match (op, self.op(value)) {
            (Op::Ext(_) | Op::Trunc | Op::FExt | Op::FTrunc, _) if from == ty => Some(value),
            (Op::SignExtendLow(bits) | Op::Extended(_, bits), _) if u32::from(bits) >= ty.lane_bits() => Some(value),
            (Op::Ext(Extend::Any) | Op::Trunc | Op::FNeg | Op::FExt | Op::FTrunc, Op::Undef) => Some(self.undef(ty)),
            (Op::Ext(_) | Op::Freeze | Op::SignExtendLow(_) | Op::Extended(..), Op::Undef) => {
                Some(self.constant(ty, 0))
            }
            (Op::Freeze, Op::Const(_) | Op::Symbol(..) | Op::Slot(_) | Op::Freeze) => Some(value),
            (Op::Trunc, Op::Ext(_)) if self.operand_ty(value) == ty => Some(self.arg(value, 0)),
            (Op::Trunc | Op::Ext(_), Op::VScale(factor))
                if (0..1 << 20).contains(&factor) && from.lane_bits().min(ty.lane_bits()) >= 32 =>
            {
                Some(self.node(Op::VScale(factor), ty, &[]))
            }
            (_, Op::Const(_) | Op::Splat) => {
                Some(self.constant(ty, evaluate_unary(op, from, ty, self.as_const(value)?)?))
            }
            (_, Op::BuildVector) => {
                let lanes = self.as_const_lanes(value)?;
                let folded = lanes.iter().map(|lane| evaluate_unary(op, from, ty, lane.unwrap_or(0)));
                Some(self.constant_vector(ty, &folded.collect::<Option<SmallVec<[i64; 16]>>>()?))
            }
            _ => None,
        }
    }

    /// A fixed vector with these lanes.
    pub fn constant_vector(&mut self, ty: Ty, lanes: &[i64]) -> Node {
        let lanes: Nodes = lanes.iter().map(|&lane| self.constant(ty.lane(), lane)).collect();
        self.node(Op::BuildVector, ty, &lanes)
    }

    fn fold_binary(&mut self, op: Op, ty: Ty, left: Node, right: Node, flags: Flags) -> Option<Node> {
        if self.is_constant(left) {
            if self.is_constant(right) {
                if let Some(folded) = self.fold_constants(op, ty, left, right) {
                    return Some(folded);
                }
            } else {
                match op {
                    Op::Cmp(cond) => return Some(self.node_with(Op::Cmp(cond.swapped()), ty, &[right, left], flags)),
                    Op::FCmp(cond) => return Some(self.node_with(Op::FCmp(cond.swapped()), ty, &[right, left], flags)),
                    Op::Shl | Op::Shr(_) if self.is_zero(left) => return Some(left),
                    _ if op.is_commutative() => return Some(self.node_with(op, ty, &[right, left], flags)),
                    _ => {}
                }
            }
        }
        if let Some(constant) = self.as_const(right) {
            return self.fold_with_constant(op, ty, left, right, constant);
        }
        match (op, self.op(left), self.op(right)) {
            (Op::Add | Op::Sub | Op::Xor, Op::Undef, _) | (Op::Add | Op::Sub | Op::Xor, _, Op::Undef)
                if left != right =>
            {
                Some(self.undef(ty))
            }
            (Op::And | Op::Or, Op::Undef, _) => Some(right),
            (Op::And | Op::Or, _, Op::Undef) => Some(left),
            (Op::Add, Op::VScale(one), Op::VScale(other)) => {
                Some(self.node(Op::VScale(one.checked_add(other)?), ty, &[]))
            }
            (Op::Sub, Op::VScale(one), Op::VScale(other)) => {
                Some(self.node(Op::VScale(one.checked_sub(other)?), ty, &[]))
            }
            (Op::Sub, Op::Const(0), Op::VScale(factor)) => Some(self.node(Op::VScale(factor.checked_neg()?), ty, &[])),
            _ if left != right => None,
            (Op::And | Op::Or | Op::Min(_) | Op::Max(_), ..) => Some(left),
            (Op::Sub | Op::Xor | Op::AbsDiff(_) | Op::SubSat(_), ..) => Some(self.constant(ty, 0)),
            (Op::Cmp(cond), ..) => Some(self.truth(ty, cond.holds_if_equal())),
            _ => None,
        }
    }

    fn fold_constants(&mut self, op: Op, ty: Ty, left: Node, right: Node) -> Option<Node> {
        let from = self.ty(left);
        // In a vector, truth is all ones.
        let scale = if ty.is_vector() && matches!(op, Op::Cmp(_) | Op::Overflows(..)) { -1 } else { 1 };
        if let (Some(left), Some(right)) = (self.as_const(left), self.as_const(right)) {
            return Some(self.constant(ty, scale * evaluate_binary(op, from, left, right)?));
        }
        let pairs = self.as_const_lanes(left)?.into_iter().zip(self.as_const_lanes(right)?);
        let lanes =
            pairs.map(|(left, right)| Some(scale * evaluate_binary(op, from, left.unwrap_or(0), right.unwrap_or(0))?));
        Some(self.constant_vector(ty, &lanes.collect::<Option<SmallVec<[i64; 16]>>>()?))
    }

    fn fold_with_constant(&mut self, op: Op, ty: Ty, left: Node, right: Node, constant: i64) -> Option<Node> {
        match (op, constant, self.op(left)) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr(_) | Op::AddSat(_) | Op::SubSat(_), 0, _) => {
                Some(left)
            }
            (Op::Mul | Op::Div(_), 1, _)
            | (Op::And | Op::Min(Sign::Unsigned), -1, _)
            | (Op::Max(Sign::Unsigned), 0, _) => Some(left),
            (Op::And | Op::Mul | Op::MulHigh(_) | Op::Min(Sign::Unsigned), 0, _) | (Op::Or, -1, _) => Some(right),
            (Op::Rem(_), 1, _) | (Op::And | Op::Mul | Op::Shl | Op::Shr(_), _, Op::Undef) => Some(self.constant(ty, 0)),
            (Op::FAdd, ..0, _) if ty.lane_bits() <= 64 && constant == ty.wrap(1 << (ty.lane_bits() - 1)) => Some(left),
            (Op::Or, _, Op::Undef) => Some(right),
            // Adding −0 changes nothing.
            (Op::FAdd, ..) if ty.lane_bits() <= 64 && constant == -1 << (ty.lane_bits() - 1) => Some(left),
            (Op::Add | Op::Sub | Op::Xor, _, Op::Undef) => Some(left),
            (Op::Mul, _, Op::VScale(factor)) => Some(self.node(Op::VScale(factor.checked_mul(constant)?), ty, &[])),
            (Op::Shl, 0..32, Op::VScale(factor)) => {
                Some(self.node(Op::VScale(factor.checked_mul(1 << constant)?), ty, &[]))
            }
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Option<Node> {
        match self.as_const(condition) {
            Some(constant) => Some(if constant != 0 { if_true } else { if_false }),
            None if if_true == if_false || self.is_undef(if_false) || self.is_undef(condition) => Some(if_true),
            None => self.is_undef(if_true).then_some(if_false),
        }
    }

    /// The scalar `value` as a `ty`, where the two may differ in width because `value` went through a lane.
    fn through_lane(&mut self, value: Node, ty: Ty) -> Option<Node> {
        match self.op(value) {
            _ if self.ty(value) == ty => Some(value),
            Op::Const(bits) => Some(self.constant(ty, bits)),
            Op::Undef => Some(self.undef(ty)),
            _ => None,
        }
    }

    fn fold_vector(&mut self, op: Op, ty: Ty, args: &[Node]) -> Option<Node> {
        let (first, from) = (args[0], self.ty(args[0]));
        let moves_lanes = matches!(
            op,
            Op::Bitcast
                | Op::Reinterpret
                | Op::Splat
                | Op::BuildVector
                | Op::Shuffle(_)
                | Op::Concat
                | Op::ExtractSubvector(_)
                | Op::InsertSubvector(_)
                | Op::Reverse
                | Op::Interleave(_)
                | Op::Deinterleave(_)
                | Op::Narrow
        );
        if moves_lanes && args.iter().all(|&arg| self.is_undef(arg)) {
            return Some(self.undef(ty));
        }
        let is_uniform = |dag: &Self| dag.op(first) == Op::Splat && args.iter().all(|&arg| arg == first);
        match (op, self.op(first)) {
            (Op::Bitcast | Op::Reinterpret | Op::Concat | Op::ExtractSubvector(0), _) if from == ty => Some(first),
            (Op::InsertSubvector(0), _) if self.ty(args[1]) == ty => Some(args[1]),
            (Op::InsertSubvector(_) | Op::InsertLane, _) if self.is_undef(args[1]) => Some(first),
            (Op::Bitcast, Op::Bitcast) if self.operand_ty(first) == ty => Some(self.arg(first, 0)),
            (Op::Bitcast, Op::Const(_) | Op::Splat) => {
                let value = self.as_const(first)?;
                let same_lanes = from.lane_bits() == ty.lane_bits() && ty.lane_bits() <= 64;
                (same_lanes || value == 0 || (value == -1 && ty.lane() != Ty::F128)).then(|| self.constant(ty, value))
            }
            (Op::Splat, Op::Const(value)) if from != ty.lane() => Some(self.constant(ty, value)),
            (Op::BuildVector, Op::Const(_)) if args.iter().all(|&arg| arg == first) => Some(self.splat(ty, first)),
            (Op::ExtractLane, Op::Undef) => Some(self.undef(ty)),
            (Op::ExtractLane, Op::Splat) => self.through_lane(self.arg(first, 0), ty),
            (Op::ExtractLane, Op::BuildVector) => {
                let lane = *self.args(first).get(usize::try_from(self.as_const(args[1])?).ok()?)?;
                self.through_lane(lane, ty)
            }
            (Op::ExtractSubvector(start), Op::Concat)
                if self.operand_ty(first) == ty && start % ty.min_lanes() == 0 =>
            {
                self.args(first).get((start / ty.min_lanes()) as usize).copied()
            }
            (Op::ExtractSubvector(start), Op::InsertSubvector(at))
                if start == at && self.ty(self.arg(first, 1)) == ty =>
            {
                Some(self.arg(first, 1))
            }
            (Op::Reverse, Op::Reverse) => Some(self.arg(first, 0)),
            (Op::Reverse | Op::Splice(_) | Op::Interleave(_) | Op::Deinterleave(_), _) if is_uniform(self) => {
                Some(first)
            }
            (Op::ExtractSubvector(_) | Op::Concat, _) if is_uniform(self) => {
                Some(self.constant(ty, self.as_const(first)?))
            }
            _ => None,
        }
    }
}

fn unsigned(ty: Ty, value: i64) -> u64 {
    value as u64 & ty.lane_mask()
}

fn widened(ty: Ty, value: i64, sign: Sign) -> i128 {
    if sign == Sign::Signed { value.into() } else { unsigned(ty, value).into() }
}

fn clamped(ty: Ty, value: i128, sign: Sign) -> i128 {
    let top = i128::from(ty.lane_mask());
    if sign == Sign::Signed { value.clamp(-(top >> 1) - 1, top >> 1) } else { value.clamp(0, top) }
}

/// One lane of a unary operation on a constant, where the result has the form of a constant.
pub fn evaluate_unary(op: Op, from: Ty, to: Ty, value: i64) -> Option<i64> {
    let bits = from.lane_bits();
    if bits.max(to.lane_bits()) > 64 {
        let keeps_value = matches!(op, Op::Trunc | Op::Ext(Extend::Any | Extend::Sign));
        return match op {
            Op::Ext(Extend::Zero) if bits < 64 => Some(unsigned(from, value) as i64),
            _ => (keeps_value || (op == Op::Ext(Extend::Zero) && value >= 0)).then_some(value),
        };
    }
    let (spare, raw) = (64 - bits, unsigned(from, value));
    Some(match op {
        Op::Trunc | Op::Ext(Extend::Sign) | Op::Freeze | Op::Extended(..) => value,
        Op::Ext(_) => raw as i64,
        Op::SignExtendLow(low) => Ty::int(low.into()).wrap(value),
        Op::Abs => value.wrapping_abs(),
        Op::LeadingZeros => (raw.leading_zeros() - spare).into(),
        Op::TrailingZeros => raw.trailing_zeros().min(bits).into(),
        Op::Popcount => raw.count_ones().into(),
        Op::ByteSwap => (raw.swap_bytes() >> spare) as i64,
        Op::BitReverse => (raw.reverse_bits() >> spare) as i64,
        Op::FNeg => value ^ 1 << (bits - 1),
        Op::FAbs => (raw & from.lane_mask() >> 1) as i64,
        Op::IntToFloat(sign) if to.kind() == Kind::Float => match to.lane_bits() {
            32 => (widened(from, value, sign) as f32).to_bits().into(),
            64 => (widened(from, value, sign) as f64).to_bits() as i64,
            _ => return None,
        },
        _ => return None,
    })
}

/// One lane of a binary integer operation on constants, where that is defined. Truth is one.
pub fn evaluate_binary(op: Op, ty: Ty, left: i64, right: i64) -> Option<i64> {
    let bits = ty.lane_bits();
    let wide = |sign| (widened(ty, left, sign), widened(ty, right, sign));
    let in_range = (0..i64::from(bits.min(64))).contains(&right);
    Some(match op {
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::Cmp(cond) => cond.holds(left, right).into(),
        Op::Shr(Sign::Signed) if in_range => left >> right,
        Op::Add if bits > 64 => left.checked_add(right)?,
        Op::Sub if bits > 64 => left.checked_sub(right)?,
        _ if bits > 64 => return None,
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::Shl if in_range => left << right,
        Op::Shr(Sign::Unsigned) if in_range => (unsigned(ty, left) >> right) as i64,
        Op::MulHigh(sign) => (wide(sign).0.wrapping_mul(wide(sign).1) >> bits) as i64,
        Op::Div(sign) => wide(sign).0.checked_div(wide(sign).1)? as i64,
        Op::Rem(sign) => wide(sign).0.checked_rem(wide(sign).1)? as i64,
        Op::Min(sign) => wide(sign).0.min(wide(sign).1) as i64,
        Op::Max(sign) => wide(sign).0.max(wide(sign).1) as i64,
        Op::AddSat(sign) => clamped(ty, wide(sign).0 + wide(sign).1, sign) as i64,
        Op::SubSat(sign) => clamped(ty, wide(sign).0 - wide(sign).1, sign) as i64,
        Op::Overflows(arithmetic, sign) => {
            let (left, right) = wide(sign);
            let exact = match arithmetic {
                Arithmetic::Add => left + right,
                Arithmetic::Sub => left - right,
                Arithmetic::Mul => left.saturating_mul(right),
            };
            (clamped(ty, exact, sign) != exact).into()
        }
        _ => return None,
    })
}
