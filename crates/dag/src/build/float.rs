//! Floating-point intrinsics, plain and constrained.

use sieve_ir::{FloatPredicate, Intrinsic, Operation};

use super::Builder;
use super::intrinsic::{Site, one};
use crate::{Cond, Extend, Flags, Math, Nans, Node, Nodes, Op, Rounding, Sign, Ty};

fn operation(intrinsic: Intrinsic, result: Ty) -> Option<Op> {
    use Intrinsic::*;
    Some(match intrinsic {
        Sqrt => Op::FSqrt,
        Fabs => Op::FAbs,
        CopySign => Op::FCopySign,
        Fma => Op::Fma,
        Floor => Op::FRound(Rounding::Down),
        Ceil => Op::FRound(Rounding::Up),
        Trunc => Op::FRound(Rounding::TowardsZero),
        Rint => Op::FRound(Rounding::CurrentInexact),
        Nearbyint => Op::FRound(Rounding::Current),
        Round => Op::FRound(Rounding::NearestAway),
        RoundEven => Op::FRound(Rounding::NearestEven),
        MinNum => Op::FMin(Nans::Ignore),
        MaxNum => Op::FMax(Nans::Ignore),
        Minimum => Op::FMin(Nans::Propagate),
        Maximum => Op::FMax(Nans::Propagate),
        MinimumNum => Op::FMin(Nans::IgnoreAll),
        MaximumNum => Op::FMax(Nans::IgnoreAll),
        FpToSiSat => Op::FloatToIntSat(Sign::Signed, result.lane_bits() as u16),
        FpToUiSat => Op::FloatToIntSat(Sign::Unsigned, result.lane_bits() as u16),
        ArithmeticFence => Op::Freeze,
        Sin => Op::Math(Math::Sin),
        Cos => Op::Math(Math::Cos),
        Tan => Op::Math(Math::Tan),
        Asin => Op::Math(Math::Asin),
        Acos => Op::Math(Math::Acos),
        Atan => Op::Math(Math::Atan),
        Atan2 => Op::Math(Math::Atan2),
        Sinh => Op::Math(Math::Sinh),
        Cosh => Op::Math(Math::Cosh),
        Tanh => Op::Math(Math::Tanh),
        Exp => Op::Math(Math::Exp),
        Exp2 => Op::Math(Math::Exp2),
        Exp10 => Op::Math(Math::Exp10),
        Log => Op::Math(Math::Log),
        Log2 => Op::Math(Math::Log2),
        Log10 => Op::Math(Math::Log10),
        Pow => Op::Math(Math::Pow),
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn float_intrinsic(&mut self, site: Site) -> Option<Nodes> {
        let Site { args, flags, .. } = site;
        let ty = site.ty();
        if let Some(op) = operation(site.intrinsic, ty) {
            return one(self.node_with(op, ty, args, flags));
        }
        one(match site.intrinsic {
            Intrinsic::FMulAdd if self.will_be_legal(Op::Fma, ty) && self.legal_ty(ty).lane() == ty.lane() => {
                self.node_with(Op::Fma, ty, args, flags)
            }
            Intrinsic::FMulAdd => {
                let product = self.node_with(Op::FMul, ty, &args[..2], flags);
                self.node_with(Op::FAdd, ty, &[product, args[2]], flags)
            }
            // Strict, so that nothing folds it away: it quiets a signalling NaN.
            Intrinsic::Canonicalize => {
                self.node_with(Op::FMin(Nans::Propagate), ty, &[args[0], args[0]], Flags::EFFECT)
            }
            Intrinsic::Powi | Intrinsic::Ldexp => {
                let exponent = self.as_c_int(args[1]);
                let exponent = if self.ty(exponent).is_vector() || !ty.is_vector() {
                    exponent
                } else {
                    self.splat(ty.with_int_lanes(32), exponent)
                };
                let function = if site.intrinsic == Intrinsic::Powi { Math::Powi } else { Math::Ldexp };
                self.node_with(Op::Math(function), ty, &[args[0], exponent], flags)
            }
            Intrinsic::Lround | Intrinsic::Llround | Intrinsic::Lrint | Intrinsic::Llrint => {
                let is_away = matches!(site.intrinsic, Intrinsic::Lround | Intrinsic::Llround);
                let rounding = if is_away { Rounding::NearestAway } else { Rounding::CurrentInexact };
                let rounded = self.dag.node_with(Op::FRound(rounding), self.ty(args[0]), args, flags);
                self.node_with(Op::FloatToInt(Sign::Signed), ty, &[rounded], flags)
            }
            Intrinsic::IsFpClass => self.is_in_classes(args[0], self.as_const(args[1])?),
            Intrinsic::ConvertToFp16 => {
                let half = self.node(Op::FTrunc, Ty::F16, args);
                self.bitcast(half, ty)
            }
            Intrinsic::ConvertFromFp16 => {
                let half = self.bitcast(args[0], Ty::F16);
                self.node(Op::FExt, ty, &[half])
            }
            Intrinsic::SinCos => {
                return Some(
                    [Math::Sin, Math::Cos].iter().map(|&function| self.unary(Op::Math(function), args[0])).collect(),
                );
            }
            Intrinsic::Frexp | Intrinsic::Modf => return self.with_second_result(site),
            _ => return self.constrained(site),
        })
    }

    /// An exponent as a C `int`. One too large for that has the same effect as the largest.
    fn as_c_int(&mut self, mut exponent: Node) -> Node {
        let ty = self.ty(exponent);
        if ty.lane_bits() > 32 {
            exponent = self.binary_imm(Op::Min(Sign::Signed), exponent, i32::MAX.into());
            exponent = self.binary_imm(Op::Max(Sign::Signed), exponent, i32::MIN.into());
        }
        self.resize(exponent, ty.with_int_lanes(32), Extend::Sign)
    }

    /// `frexp` and `modf`, whose C functions give their second result through a pointer.
    fn with_second_result(&mut self, site: Site) -> Option<Nodes> {
        let (ty, is_frexp) = (site.ty(), site.intrinsic == Intrinsic::Frexp);
        ty.fixed_lanes()?;
        let (working, suffix) = match ty.lane_bits() {
            64 => (Ty::F64, ""),
            128 => (Ty::F128, if self.pointer == Ty::I64 { "l" } else { "f128" }),
            _ => (Ty::F32, "f"),
        };
        let lanes = if ty.is_vector() { self.lanes_of(site.args[0]) } else { Nodes::from_slice(site.args) };
        let results = lanes.iter().map(|&lane| {
            let (mem, address) = self.temporary(if is_frexp { Ty::I32 } else { working });
            let value = self.node(Op::FExt, working, &[lane]);
            let first = self.call_runtime(format!("{}{suffix}", site.intrinsic.stem()), &[value, address], working);
            let second = self.load(mem, address);
            let second = if is_frexp {
                self.resize(second, site.results[1].lane(), Extend::Sign)
            } else {
                self.node(Op::FTrunc, ty.lane(), &[second])
            };
            (self.node(Op::FTrunc, ty.lane(), &[first]), second)
        });
        let (firsts, seconds): (Nodes, Nodes) = results.unzip();
        let gathered = [firsts, seconds].into_iter().zip(site.results);
        Some(
            gathered
                .map(|(lanes, &ty)| if ty.is_vector() { self.node(Op::BuildVector, ty, &lanes) } else { lanes[0] })
                .collect(),
        )
    }

    /// `llvm.is.fpclass`, on the value's bits. In order of magnitude the classes are zero, subnormal, normal, infinite,
    /// signalling NaN and quiet NaN, so each run of wanted classes is one range.
    fn is_in_classes(&mut self, value: Node, classes: i64) -> Node {
        let ty = self.ty(value).as_int();
        let (bits, fraction) = (self.bitcast(value, ty), self.ty(value).significand_bits());
        let [all, subnormals, payloads] =
            [ty.lane_bits() - 1, fraction, fraction - 1].map(|count| self.low_ones(ty, count));
        let infinity = self.xor(all, subnormals);
        let greatest =
            [self.constant(ty, 0), subnormals, self.add_imm(infinity, -1), infinity, self.or(infinity, payloads), all];
        let [positive, negative] =
            [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|order| order.map(|bit| classes >> bit & 1 != 0));
        let (magnitude, sign) = (self.and(bits, all), self.not(all));
        let negated = self.xor(bits, sign);
        let mut result = self.truth(ty.as_mask(), false);
        for (subject, signs) in [(magnitude, (true, true)), (bits, (true, false)), (negated, (false, true))] {
            let wanted: Vec<usize> = (0..6).filter(|&class| (positive[class], negative[class]) == signs).collect();
            for run in wanted.chunk_by(|&class, &next| class + 1 == next) {
                let least = if run[0] == 0 { greatest[0] } else { self.add_imm(greatest[run[0] - 1], 1) };
                let (offset, extent) = (self.sub(subject, least), self.sub(greatest[run[run.len() - 1]], least));
                let is_inside = self.cmp(Cond::Ule, offset, extent);
                result = self.or(result, is_inside);
            }
        }
        result
    }

    /// A constrained operation is the ordinary one, kept in its place on the chain.
    fn constrained(&mut self, site: Site) -> Option<Nodes> {
        let mut flags = site.flags | Flags::EFFECT;
        if matches!(site.intrinsic, Intrinsic::StrictFCmp | Intrinsic::StrictFCmpSignaling) {
            flags.set(Flags::SIGNALLING, site.intrinsic == Intrinsic::StrictFCmpSignaling);
            let predicate = FloatPredicate::from_name(self.text_argument(site.inst)?.as_bytes())?;
            return one(self.compare_floats(predicate, site.args[0], site.args[1], flags));
        }
        match site.intrinsic.unconstrained()? {
            Operation::Inst(opcode) => one(self.arithmetic(opcode, site.ty(), site.args, flags)),
            Operation::Intrinsic(intrinsic) => self.float_intrinsic(Site { intrinsic, flags, ..site }),
        }
    }
}
