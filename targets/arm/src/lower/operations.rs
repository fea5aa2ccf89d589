//! Which scalar operations are selected as they are, and how the others that are particular to Thumb are rewritten.

use sieve_dag::{Dag, Extend, Mem, Nans, Node, Op, Sign, Ty};
use sieve_ir::{Global, TlsModel};
use sieve_isa::{Modifier, Symbol};
use sieve_machine::{AccessBase, PoolData, RelocationModel};

use super::runtime;
use crate::format::modifier;
use crate::{Arm, feature, op};

impl Arm {
    fn computes_in(&self, ty: Ty) -> bool {
        ty.is_float() && self.holds_float(ty) && self.has_row(op::VADD_F.of(ty.lane_bits()))
    }

    fn converts(&self, narrow: Ty, wide: Ty) -> bool {
        match (narrow, wide) {
            (Ty::F16, Ty::F32 | Ty::F64) => self.has_row(op::VCVTB_FROM_HALF.of(wide.lane_bits())),
            (Ty::F32, Ty::F64) => self.has(feature::VFP2),
            _ => false,
        }
    }

    fn accesses(&self, mem: Mem) -> bool {
        let bits = mem.ty.lane_bits();
        let is_aligned = 8 << mem.align_log2.min(2) >= bits.min(32) || !self.has(feature::STRICT_ALIGN);
        is_aligned && if mem.ty.is_float() { self.holds_float(mem.ty) } else { matches!(bits, 8 | 16 | 32) }
    }
}

pub fn supports(arm: &Arm, op: Op, result: Ty, operand: Ty) -> bool {
    use Op::*;
    let is_word = result == Ty::I32;
    match op {
        Const(_) | Undef | Symbol(..) | Slot(_) | Freeze | Extended(..) | Select | Bitcast | Reinterpret => true,
        Add | Sub | Mul | MulHigh(_) | And | Or | Xor | Shl | Shr(_) | FunnelShl | FunnelShr | Min(_) | Max(_)
        | Abs => is_word,
        LeadingZeros | TrailingZeros | ByteSwap | BitReverse | SignExtendLow(_) => is_word,
        Cmp(_) | Overflows(..) | WideAdd | WideSub | WideMul(_) | WideShl | WideShr(_) | WideCmp(_) => {
            operand == Ty::I32
        }
        Div(_) => is_word && arm.has(feature::HWDIV),
        AddSat(Sign::Signed) | SubSat(Sign::Signed) => is_word && arm.has(feature::DSP),
        AddSat(Sign::Unsigned) | SubSat(Sign::Unsigned) => is_word,
        FAdd | FSub | FMul | FDiv | FNeg | FAbs | FSqrt => arm.computes_in(result),
        FCopySign => arm.computes_in(result) && result != Ty::F16,
        Fma => arm.computes_in(result) && arm.has(feature::VFP4D16SP),
        FMin(Nans::Ignore) | FMax(Nans::Ignore) | FRound(_) => {
            arm.computes_in(result) && arm.has(feature::FP_ARMV8D16SP)
        }
        FCmp(_) => arm.computes_in(operand),
        FExt => arm.converts(operand, result),
        FTrunc => arm.converts(result, operand),
        IntToFloat(_) => operand == Ty::I32 && arm.computes_in(result),
        FloatToInt(_) | FloatToIntSat(_, 32) => is_word && arm.computes_in(operand),
        Load(mem) | Store(mem) => arm.accesses(mem),
        AtomicRmw(..) | CompareExchange(_) | Fence(_) | StackAlloc(_) | StackSave | StackRestore => true,
        Entry(_) | LandingPad(_) | Call(_) | InlineAsm(..) | Proj(_) | Phi | Machine(_) => true,
        _ => op.is_terminator(),
    }
}

pub fn lower(arm: &Arm, dag: &mut Dag, node: Node) -> Option<Node> {
    match dag.op(node) {
        Op::ThreadLocal(index) => Some(thread_local(dag, index)),
        Op::Rem(sign) if !arm.has(feature::HWDIV) => Some(runtime::divide(dag, node, sign)),
        Op::FCmp(cond) if dag.operand_ty(node) == Ty::F32 && !arm.computes_in(Ty::F32) => {
            Some(runtime::compare_floats(dag, node, cond))
        }
        _ => None,
    }
}

pub fn lower_illegal(arm: &Arm, dag: &mut Dag, node: Node) -> Option<Node> {
    let (result, operand) = (dag.ty(node), dag.operand_ty(node));
    match dag.op(node) {
        Op::Bitcast if arm.holds_float(result) && operand.is_scalar_int() => {
            Some(float_from_bits(dag, dag.arg(node, 0), result))
        }
        Op::Bitcast if arm.holds_float(operand) && result.is_scalar_int() => {
            Some(bits_of_float(dag, dag.arg(node, 0), result))
        }
        Op::Rem(sign) if result == Ty::I64 && dag.as_const(dag.arg(node, 1)).is_none() => {
            Some(runtime::divide(dag, node, sign))
        }
        Op::FCmp(cond) if matches!(operand, Ty::F32 | Ty::F64) && !arm.holds_float(operand) => {
            Some(runtime::compare_floats(dag, node, cond))
        }
        _ => None,
    }
}

/// The low and the high word of an `i64`.
pub fn split_words(dag: &mut Dag, value: Node) -> [Node; 2] {
    let high = dag.lshr_imm(value, 32);
    [value, high].map(|word| dag.resize(word, Ty::I32, Extend::Any))
}

pub fn join_words(dag: &mut Dag, words: [Node; 2]) -> Node {
    let [low, high] = words.map(|word| dag.resize(word, Ty::I64, Extend::Zero));
    let high = dag.shl_imm(high, 32);
    dag.or(low, high)
}

fn float_from_bits(dag: &mut Dag, bits: Node, ty: Ty) -> Node {
    if ty == Ty::F64 {
        let words = split_words(dag, bits);
        return dag.machine(op::VMOV_DRR, ty, &words);
    }
    let word = dag.resize(bits, Ty::I32, Extend::Any);
    dag.machine(op::VMOV_SR, ty, &[word])
}

fn bits_of_float(dag: &mut Dag, float: Node, ty: Ty) -> Node {
    if ty == Ty::I64 {
        let words = dag.tuple(Op::Machine(op::VMOV_RRD), Ty::I32, &[float]);
        return join_words(dag, words);
    }
    let word = dag.machine(op::VMOV_RS, Ty::I32, &[float]);
    dag.resize(word, ty, Extend::Any)
}

fn literal(dag: &mut Dag, symbol: Symbol, modifier: Modifier) -> Node {
    let entry = dag.function.pool_entry(PoolData::Address { symbol, addend: 0, modifier });
    dag.symbol(Symbol::Pool(entry))
}

/// The address of an entry of the global offset table.
fn table_entry(dag: &mut Dag, symbol: Symbol, modifier: Modifier) -> Node {
    let distance = literal(dag, symbol, modifier);
    let [address] = dag.tuple(Op::Machine(op::RELATIVE_ADDRESS), Ty::I32, &[distance]);
    address
}

fn thread_local(dag: &mut Dag, index: u32) -> Node {
    let (symbol, options) = (Symbol::Global(index), dag.context.options);
    let variable = &dag.context.module[Global::from_u32(index)];
    let least = match options.relocation_model == RelocationModel::Pic && !options.is_executable {
        true => TlsModel::GeneralDynamic,
        false if variable.dso_local || !variable.is_declaration() => TlsModel::LocalExec,
        false => TlsModel::InitialExec,
    };
    let is_either = |model| least == model || variable.tls == Some(model);
    let offset = if is_either(TlsModel::LocalExec) {
        let offset = literal(dag, symbol, modifier::THREAD_OFFSET);
        dag.machine(op::LDR_LITERAL, Ty::I32, &[offset])
    } else if is_either(TlsModel::InitialExec) {
        let entry = table_entry(dag, symbol, modifier::THREAD_OFFSET_ENTRY);
        let mem = dag.mem_of(AccessBase::Constant, Ty::I32, 2);
        dag.load(mem, entry)
    } else {
        let entry = table_entry(dag, symbol, modifier::THREAD_INDEX_ENTRY);
        return dag.call_runtime("__tls_get_addr", &[entry], Ty::I32);
    };
    let base = thread_pointer(dag);
    dag.add(base, offset)
}

pub fn thread_pointer(dag: &mut Dag) -> Node {
    dag.call_runtime("__aeabi_read_tp", &[], Ty::I32)
}
