//! Which scalar types and operations are legal, and what becomes of some that are not.

use sieve_dag::{AddressMode, Dag, Extend, Kind, Mem, Nans, Node, Op, Rule, Sign, TargetOp, Ty, TypeAction};

use crate::{Subtarget, TABLE, atomic, feature, op};

/// The address of the thread-local variable that the constant numbers, where that takes no call.
pub const THREAD_LOCAL: TargetOp = TargetOp(0);
/// The register whose unit is the constant.
pub const READ_REGISTER: TargetOp = TargetOp(1);
/// `value`, into the register whose unit is the constant.
pub const WRITE_REGISTER: TargetOp = TargetOp(2);
/// `expected_low, expected_high, low, high, address`, giving the old halves. The constant is an [`atomic::Loop`].
pub const ATOMIC_PAIR: TargetOp = TargetOp(3);

#[inline]
pub fn type_action(target: &Subtarget, ty: Ty) -> TypeAction {
    match (ty.kind(), ty.lane_bits()) {
        (Kind::None, _) | (Kind::Int, 32 | 64) => TypeAction::Legal,
        (Kind::Int, bits @ 128..) if bits.is_power_of_two() => TypeAction::Split,
        (Kind::Int, bits) => TypeAction::Promote(Ty::int(bits.next_power_of_two().max(32))),
        _ if target.has(feature::FP_ARMV8) => TypeAction::Legal,
        _ => TypeAction::Soften,
    }
}

pub fn truth_ty(_: &Subtarget, _: Ty) -> Ty {
    Ty::I32
}

/// Whether there are instructions that compute in this floating-point type.
pub fn computes_in(target: &Subtarget, ty: Ty) -> bool {
    matches!(ty, Ty::F32 | Ty::F64) || ty == Ty::F16 && target.has(feature::FULLFP16)
}

pub fn supports(target: &Subtarget, op: Op, result: Ty, operand: Ty) -> bool {
    use Op::*;
    let is_ieee = |ty| matches!(ty, Ty::F16 | Ty::F32 | Ty::F64);
    match op {
        Rem(_) | AverageDown(_) | AverageUp(_) | ShlSat(_) | TruncSat(_) | WideMul(_) | WideShl | WideShr(_)
        | Math(_) => false,
        Popcount => target.has(feature::NEON) || target.has(feature::CSSC),
        FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | FSqrt | FRound(_) | IntToFloat(_) => {
            computes_in(target, result)
        }
        FMin(nans) | FMax(nans) => nans != Nans::IgnoreAll && computes_in(target, result),
        FCopySign => target.has(feature::NEON) && result != Ty::F128,
        FCmp(_) | FloatToInt(_) => computes_in(target, operand),
        FloatToIntSat(_, bits) => computes_in(target, operand) && u32::from(bits) == result.lane_bits(),
        FTrunc if result == Ty::BF16 => operand == Ty::F32 && target.has(feature::BF16),
        FExt | FTrunc => is_ieee(result) && is_ieee(operand),
        Load(mem) | Store(mem) => is_accessible(target, mem),
        _ => true,
    }
}

/// Whether one `ldr` or `str` makes the access.
pub fn is_accessible(target: &Subtarget, mem: Mem) -> bool {
    let bits = mem.ty.min_bits();
    let is_aligned = 8 << mem.align_log2.min(4) >= bits || !target.has(feature::STRICT_ALIGN);
    bits.is_power_of_two() && (8..=128).contains(&bits) && is_aligned
}

pub fn supports_address(_: &Subtarget, access: Op, mode: AddressMode) -> bool {
    let (Op::Load(mem) | Op::Store(mem)) = access else { return mode == AddressMode::default() };
    let bits = mem.ty.min_bits().next_power_of_two().clamp(8, 128);
    match (mode.scale, mode.offset.as_fixed()) {
        (0, Some(0)) => true,
        _ if mem.ordering.acquires() || mem.ordering.releases() => false,
        (0, Some(offset)) => [op::LDRF_UI, op::LDRF_UR].iter().any(|form| TABLE.accepts(form.of(bits), 2, offset)),
        (scale, Some(0)) => mem.ty.min_bits() <= 128 && (scale == 1 || scale == i64::from(bits / 8)),
        _ => false,
    }
}

pub fn rules(_: &Subtarget, _: Op, _: Ty) -> &'static [Rule] {
    &[]
}

pub fn lower(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    match dag.op(node) {
        Op::MulHigh(sign) if dag.ty(node) == Ty::I32 => Some(high_word_of_product(dag, node, sign)),
        Op::ThreadLocal(index) if !crate::select::needs_descriptor(&dag.context, index) => {
            Some(dag.node(Op::Target(THREAD_LOCAL, index.into()), Ty::I64, &[]))
        }
        Op::AtomicRmw(..) | Op::CompareExchange(_) => atomic::outline(target, dag, node),
        _ => None,
    }
}

/// As a 64-bit product and a shift, which later shifts can join.
fn high_word_of_product(dag: &mut Dag, node: Node, sign: Sign) -> Node {
    let [left, right] = dag.operands(node).map(|operand| dag.resize(operand, Ty::I64, sign.into()));
    let product = dag.mul(left, right);
    let high = dag.binary_imm(Op::Shr(sign), product, 32);
    dag.resize(high, Ty::I32, Extend::Any)
}

pub fn lower_illegal(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    match dag.op(node) {
        Op::Bitcast if target.has(feature::FP_ARMV8) => move_between_banks(dag, node),
        op if op.mem().is_some_and(|mem| mem.ordering.is_atomic() && mem.ty == Ty::I128) => {
            Some(atomic::pair(dag, node))
        }
        _ => None,
    }
}

/// A bitcast between a float and an integer that has no register of its width.
fn move_between_banks(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, ty) = (dag.arg(node, 0), dag.ty(node));
    Some(match (dag.ty(value), ty) {
        (Ty::I16, Ty::F16 | Ty::BF16) => {
            let word = dag.resize(value, Ty::I32, Extend::Any);
            let single = dag.bitcast(word, Ty::F32);
            dag.reinterpret(single, ty)
        }
        (Ty::F16 | Ty::BF16, Ty::I16) => {
            let single = dag.reinterpret(value, Ty::F32);
            let word = dag.bitcast(single, Ty::I32);
            dag.resize(word, ty, Extend::Any)
        }
        (Ty::I128, Ty::F128) => {
            let [low, high] = halves(dag, value);
            let double = dag.bitcast(low, Ty::F64);
            let quad = dag.reinterpret(double, ty);
            dag.machine(op::FMOV_HIGH_FROM_GPR, ty, &[quad, high])
        }
        (Ty::F128, Ty::I128) => {
            let double = dag.reinterpret(value, Ty::F64);
            let halves = [dag.bitcast(double, Ty::I64), dag.machine(op::FMOV_HIGH_TO_GPR, Ty::I64, &[value])];
            join_halves(dag, halves)
        }
        _ => return None,
    })
}

/// The low and high halves of an `i128`.
pub fn halves(dag: &mut Dag, value: Node) -> [Node; 2] {
    [value, dag.lshr_imm(value, 64)].map(|half| dag.resize(half, Ty::I64, Extend::Any))
}

pub fn join_halves(dag: &mut Dag, halves: [Node; 2]) -> Node {
    let [low, high] = halves.map(|half| dag.resize(half, Ty::I128, Extend::Zero));
    let high = dag.shl_imm(high, 64);
    dag.or(low, high)
}
