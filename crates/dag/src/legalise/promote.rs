//! Integers, and lanes of integers, that are computed in a wider type. The new high bits are arbitrary, so each
//! operation extends only those operands whose high bits it would see.

use super::{Legaliser, Outcome, action, action_of, expand, make, remake};
use crate::{Arithmetic, Cond, Dag, Extend, Flags, Node, Op, Reduction, Sign, Ty, TypeAction};

impl Legaliser {
    /// `value`, extended or truncated to `ty`.
    pub(super) fn extended(&self, dag: &mut Dag, value: Node, ty: Ty, extend: Extend) -> Node {
        let bits = dag.ty(value).lane_bits();
        let is_folded = extend != Extend::Any && bits <= 64 && matches!(dag.op(value), Op::Const(_) | Op::Undef);
        if is_folded || !matches!(action_of(dag, value), TypeAction::Promote(_)) {
            return dag.resize(value, ty, extend);
        }
        let mut wide = self.converted(dag, value);
        if extend == Extend::Sign && dag.ty(value) == Ty::I1 && dag.is_boolean(wide) && dag.is_legal_type(ty) {
            let bit = dag.resize(wide, ty, Extend::Zero);
            return dag.neg(bit);
        }
        let is_shrinking = ty.lane_bits() < dag.ty(wide).lane_bits();
        // One instruction sign-extends a byte to a whole register.
        let is_one_step = extend == Extend::Sign && ty == dag.pointer && !dag.is_extended(wide, bits, extend);
        if is_shrinking || is_one_step {
            wide = dag.resize(wide, ty, Extend::Any);
        }
        let wide = dag.extend_low(wide, bits, extend);
        dag.resize(wide, ty, extend)
    }

    /// `value` in the type that it is promoted to, if it is.
    pub(super) fn promoted(&self, dag: &mut Dag, value: Node, extend: Extend) -> Node {
        match action_of(dag, value) {
            TypeAction::Promote(to) => self.extended(dag, value, to, extend),
            _ => value,
        }
    }

    /// The step for a node whose value is in the low bits of `wide`.
    pub(super) fn deliver(&self, dag: &mut Dag, node: Node, wide: Node) -> Outcome {
        match action_of(dag, node) {
            TypeAction::Promote(to) => Outcome::Converted(dag.resize(wide, to, Extend::Any)),
            _ => Outcome::Same(dag.resize(wide, dag.ty(node), Extend::Any)),
        }
    }

    /// Where either extension would do, the one that leaves less to be done.
    fn cheaper_sign(&self, dag: &mut Dag, values: [Node; 2]) -> Sign {
        let mut saving = 0;
        for value in values {
            if !dag.is_constant(value) && matches!(action_of(dag, value), TypeAction::Promote(_)) {
                let (wide, bits) = (self.converted(dag, value), dag.ty(value).lane_bits());
                saving += i32::from(dag.is_extended(wide, bits, Extend::Sign));
                saving -= i32::from(dag.is_extended(wide, bits, Extend::Zero));
            }
        }
        if saving > 0 { Sign::Signed } else { Sign::Unsigned }
    }

    /// `to` is what the result or some operand is promoted to.
    pub(super) fn promote(&mut self, dag: &mut Dag, node: Node, to: Ty) -> Outcome {
        let (op, ty) = (dag.op(node), dag.ty(node));
        let result = if let TypeAction::Promote(wide) = action(dag, ty) { wide } else { ty };
        let first = dag.arg(node, 0);
        let wide = match op {
            Op::Cmp(_) | Op::FCmp(_) | Op::Overflows(..) => return self.promote_comparison(dag, node, result),
            Op::Branch | Op::JumpTable(_) => {
                let condition = self.promoted(dag, first, Extend::Zero);
                dag.set_arg(node, 0, condition);
                return Outcome::Same(node);
            }
            Op::Ext(extend) => self.extended(dag, first, result, extend),
            Op::Trunc | Op::Extended(..) => self.extended(dag, first, result, Extend::Any),
            Op::Select => {
                let [condition, if_true, if_false] = dag.operands(node);
                let is_scalar = !dag.ty(condition).is_vector();
                let condition = if is_scalar { self.promoted(dag, condition, Extend::Zero) } else { condition };
                let arms = [if_true, if_false].map(|arm| self.promoted(dag, arm, small_constant(dag, arm)));
                remake(dag, node, result, &[condition, arms[0], arms[1]])
            }
            Op::IntToFloat(sign) => {
                let value = self.promoted(dag, first, sign.into());
                dag.like(node, ty, &[value])
            }
            Op::FloatToInt(_) | Op::FloatToIntSat(..) | Op::CountLanes | Op::FirstLane if result != ty => {
                dag.like(node, result, &[first])
            }
            Op::Math(_) => {
                let exponent = self.promoted(dag, dag.arg(node, 1), Extend::Sign);
                dag.like(node, ty, &[first, exponent])
            }
            _ if op.is_lanewise() && ty == dag.ty(first) => match self.promote_arithmetic(dag, node, to) {
                Some(wide) => wide,
                None => return Outcome::Same(expand::surely(dag, node)),
            },
            _ => match self.promote_vector(dag, node, result) {
                Some(wide) => wide,
                None => return Outcome::Same(expand::surely(dag, node)),
            },
        };
        self.deliver(dag, node, wide)
    }

    fn promote_comparison(&mut self, dag: &mut Dag, node: Node, result: Ty) -> Outcome {
        let (op, operands) = (dag.op(node), dag.operands::<2>(node));
        let TypeAction::Promote(to) = action_of(dag, operands[0]) else {
            let truth = remake(dag, node, result, &operands);
            return self.deliver(dag, node, truth);
        };
        let sign = match op {
            Op::Cmp(cond) if cond.sign() == Some(Sign::Signed) => Sign::Signed,
            Op::Overflows(_, sign) => sign,
            _ => self.cheaper_sign(dag, operands),
        };
        let [left, right] = operands.map(|operand| self.extended(dag, operand, to, sign.into()));
        let truth = match op {
            Op::Overflows(arithmetic, _) => {
                let bits = dag.ty(operands[0]).lane_bits();
                let exact = dag.binary(arithmetic.op(), left, right);
                let wrapped = dag.extend_low(exact, bits, sign.into());
                let differs = make(dag, Op::Cmp(Cond::Ne), result, &[exact, wrapped], Flags::empty());
                if arithmetic == Arithmetic::Mul && to.lane_bits() < 2 * bits {
                    let wraps_too = remake(dag, node, result, &[left, right]);
                    dag.or(differs, wraps_too)
                } else {
                    differs
                }
            }
            _ => remake(dag, node, result, &[left, right]),
        };
        self.deliver(dag, node, truth)
    }

    /// An operation whose operands have the type of its result.
    fn promote_arithmetic(&mut self, dag: &mut Dag, node: Node, to: Ty) -> Option<Node> {
        use Op::*;
        let (op, bits) = (dag.op(node), dag.ty(node).lane_bits());
        let spare = i64::from(to.lane_bits() - bits);
        let (first, second) = (dag.arg(node, 0), dag.args(node).get(1).copied());
        let extensions = match op {
            And | Or | Xor if op != Xor || !dag.is_all_ones(second?) => [Extend::Any, small_constant(dag, second?)],
            Add | Sub | Mul | Xor | Freeze | SignExtendLow(_) | TrailingZeros | ByteSwap | BitReverse => {
                [Extend::Any; 2]
            }
            Shl | ShlSat(_) => [Extend::Any, Extend::Zero],
            Shr(sign) => [sign.into(), Extend::Zero],
            Min(Sign::Unsigned) | Max(Sign::Unsigned) => [self.cheaper_sign(dag, [first, second?]).into(); 2],
            AddSat(_) | SubSat(_) if to.is_vector() => [Extend::Any; 2],
            Div(sign) | Rem(sign) | Min(sign) | Max(sign) | AbsDiff(sign) | MulHigh(sign) => [sign.into(); 2],
            AverageDown(sign) | AverageUp(sign) | AddSat(sign) | SubSat(sign) => [sign.into(); 2],
            Abs => [Extend::Sign; 2],
            LeadingZeros | Popcount => [Extend::Zero; 2],
            _ => return None,
        };
        let a = self.extended(dag, first, to, extensions[0]);
        let b = second.map_or(a, |second| self.extended(dag, second, to, extensions[1]));
        Some(match op {
            LeadingZeros => {
                let count = dag.like(node, to, &[a]);
                dag.add_imm(count, -spare)
            }
            TrailingZeros => {
                let stop = dag.constant(to, -1);
                let stop = dag.shl_imm(stop, bits.into());
                let stopped = if dag.has(node, Flags::NON_ZERO) { a } else { dag.or(a, stop) };
                dag.node_with(op, to, &[stopped], Flags::NON_ZERO)
            }
            ByteSwap | BitReverse => {
                let reversed = dag.unary(op, a);
                dag.lshr_imm(reversed, spare)
            }
            MulHigh(sign) if spare >= bits.into() => {
                let product = dag.mul(a, b);
                dag.binary_imm(Shr(sign), product, bits.into())
            }
            MulHigh(_) => {
                let top = dag.shl_imm(a, spare);
                dag.binary(op, top, b)
            }
            SubSat(Sign::Unsigned) if !to.is_vector() => dag.binary(op, a, b),
            AddSat(sign) | SubSat(sign) if !to.is_vector() => {
                let exact = dag.binary(if op == AddSat(sign) { Add } else { Sub }, a, b);
                expand::clamp(dag, exact, sign, sign, bits)
            }
            AddSat(sign) | SubSat(sign) | ShlSat(sign) => {
                let top = dag.shl_imm(a, spare);
                let other = if op == ShlSat(sign) { b } else { dag.shl_imm(b, spare) };
                let saturated = dag.binary(op, top, other);
                dag.binary_imm(Shr(sign), saturated, spare)
            }
            _ => {
                let kept = if matches!(op, Div(_) | Shr(_)) { Flags::EXACT } else { Flags::empty() };
                dag.node_with(op, to, &[a, b][..dag.args(node).len()], dag.flags(node) & kept)
            }
        })
    }

    /// An operation that moves lanes, or takes them to or from scalars.
    fn promote_vector(&mut self, dag: &mut Dag, node: Node, result: Ty) -> Option<Node> {
        use Op::*;
        let (op, mut args) = (dag.op(node), dag.arg_list(node));
        let extend = match op {
            LanesBelow(sign) | Reduce(Reduction::Min(sign) | Reduction::Max(sign)) => sign.into(),
            Splat | BuildVector | Step | InsertLane | ExtractLane | Reduce(_) => Extend::Any,
            Reverse | Splice(_) | Interleave(_) | Deinterleave(_) => Extend::Any,
            _ => return None,
        };
        args.iter_mut().for_each(|arg| *arg = self.promoted(dag, *arg, extend));
        let scalars = match op {
            Splat | BuildVector | Step => 0..args.len(),
            InsertLane => 1..2,
            _ => 0..0,
        };
        for scalar in &mut args[scalars] {
            if dag.ty(*scalar).lane_bits() < result.lane_bits() {
                *scalar = dag.resize(*scalar, result.lane(), Extend::Any);
            }
        }
        let source = dag.ty(args[0]).lane();
        let is_too_narrow = matches!(op, ExtractLane | Reduce(_)) && result.lane_bits() < source.lane_bits();
        Some(dag.like(node, if is_too_narrow { source } else { result }, &args))
    }
}

/// Where high bits do not matter, a constant with none set lets later extensions be seen to be needless.
fn small_constant(dag: &Dag, value: Node) -> Extend {
    if matches!(dag.op(value), Op::Const(_)) { Extend::Zero } else { Extend::Any }
}
