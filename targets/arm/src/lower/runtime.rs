//! The helper functions of the run-time ABI. They all follow the base variant of the call standard.

use std::borrow::Cow;

use sieve_dag::{Cond, Dag, Extend, FCond, Node, Op, Sign, Ty};
use sieve_ir::CallConv;

/// The name that libgcc has on other targets, and the one here.
const HELPERS: &[(&str, &str)] = &[
    ("__addsf3", "__aeabi_fadd"),
    ("__subsf3", "__aeabi_fsub"),
    ("__mulsf3", "__aeabi_fmul"),
    ("__divsf3", "__aeabi_fdiv"),
    ("__adddf3", "__aeabi_dadd"),
    ("__subdf3", "__aeabi_dsub"),
    ("__muldf3", "__aeabi_dmul"),
    ("__divdf3", "__aeabi_ddiv"),
    ("__extendsfdf2", "__aeabi_f2d"),
    ("__truncdfsf2", "__aeabi_d2f"),
    ("__extendhfsf2", "__gnu_h2f_ieee"),
    ("__truncsfhf2", "__gnu_f2h_ieee"),
    ("__truncdfhf2", "__aeabi_d2h"),
    ("__fixsfsi", "__aeabi_f2iz"),
    ("__fixunssfsi", "__aeabi_f2uiz"),
    ("__fixsfdi", "__aeabi_f2lz"),
    ("__fixunssfdi", "__aeabi_f2ulz"),
    ("__fixdfsi", "__aeabi_d2iz"),
    ("__fixunsdfsi", "__aeabi_d2uiz"),
    ("__fixdfdi", "__aeabi_d2lz"),
    ("__fixunsdfdi", "__aeabi_d2ulz"),
    ("__floatsisf", "__aeabi_i2f"),
    ("__floatunsisf", "__aeabi_ui2f"),
    ("__floatdisf", "__aeabi_l2f"),
    ("__floatundisf", "__aeabi_ul2f"),
    ("__floatsidf", "__aeabi_i2d"),
    ("__floatunsidf", "__aeabi_ui2d"),
    ("__floatdidf", "__aeabi_l2d"),
    ("__floatundidf", "__aeabi_ul2d"),
    ("__divsi3", "__aeabi_idiv"),
    ("__udivsi3", "__aeabi_uidiv"),
    ("__divdi3", "__aeabi_ldivmod"),
    ("__udivdi3", "__aeabi_uldivmod"),
    ("__muldi3", "__aeabi_lmul"),
    ("__ashldi3", "__aeabi_llsl"),
    ("__lshrdi3", "__aeabi_llsr"),
    ("__ashrdi3", "__aeabi_lasr"),
];

pub fn function(name: Cow<'static, str>) -> (Cow<'static, str>, CallConv) {
    match HELPERS.iter().find(|helper| helper.0 == name) {
        Some(helper) => (helper.1.into(), CallConv::ARM_AAPCS),
        None if name.starts_with("__aeabi_") => (name, CallConv::ARM_AAPCS),
        None => (name, CallConv::C),
    }
}

/// The helpers for division give a quotient and a remainder.
pub fn divide(dag: &mut Dag, node: Node, sign: Sign) -> Node {
    let (ty, operands) = (dag.ty(node), dag.operands::<2>(node));
    let name = match (ty, sign) {
        (Ty::I32, Sign::Signed) => "__aeabi_idivmod",
        (Ty::I32, Sign::Unsigned) => "__aeabi_uidivmod",
        (_, Sign::Signed) => "__aeabi_ldivmod",
        (_, Sign::Unsigned) => "__aeabi_uldivmod",
    };
    dag.call_runtime_for(name, &operands, &[ty, ty])[usize::from(dag.op(node) == Op::Rem(sign))]
}

pub fn compare_floats(dag: &mut Dag, node: Node, cond: FCond) -> Node {
    let operands = dag.operands::<2>(node);
    let letter = if dag.ty(operands[0]) == Ty::F32 { 'f' } else { 'd' };
    let is_inverted = !matches!(cond, FCond::Uno | FCond::Ueq)
        && (cond.holds_if_unordered() || matches!(cond, FCond::Ord | FCond::One));
    let mut test = |name: &str| dag.call_runtime(format!("__aeabi_{letter}cmp{name}"), &operands, Ty::I32);
    let answer = match if is_inverted { cond.inverse() } else { cond } {
        FCond::Oeq => test("eq"),
        FCond::Olt => test("lt"),
        FCond::Ole => test("le"),
        FCond::Ogt => test("gt"),
        FCond::Oge => test("ge"),
        FCond::Uno => test("un"),
        _ => {
            let (equal, unordered) = (test("eq"), test("un"));
            dag.or(equal, unordered)
        }
    };
    let truth = dag.cmp_imm(if is_inverted { Cond::Eq } else { Cond::Ne }, answer, 0);
    dag.resize(truth, dag.ty(node), Extend::Zero)
}
