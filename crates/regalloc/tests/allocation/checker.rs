//! The checker and the verifier reject what they must.

use sieve_isa::{Link, Opcode, PhysReg, RegClass};
use sieve_machine::{Function, verify_ssa};
use sieve_regalloc::Checker;

use crate::mock::*;

/// Checks a function whose register operands are given these registers, in order.
fn verdict(mut function: Function, registers: &[u8]) -> Result<(), String> {
    let checker = Checker::new(&function, CLASSES);
    let operands = function.operand_pool.iter_mut().filter_map(|operand| operand.as_reg_mut());
    operands.zip(registers).for_each(|(operand, &reg)| operand.reg = Some(PhysReg(reg)));
    function.blocks.values_mut().for_each(|block| block.phis.clear());
    checker.check(&function)
}

fn two_values(first: RegClass, second: RegClass) -> Function {
    let (mut code, _) = Builder::new([1.0]);
    let values = [first, second].map(|class| code.define(EFFECT, class, &[]));
    code.show(&values);
    code.ret();
    code.function
}

#[test]
fn a_value_must_be_where_it_is_read() {
    assert_eq!(verdict(two_values(CORE, CORE), &[0, 1, 0, 1]), Ok(()));
    assert!(verdict(two_values(CORE, CORE), &[0, 1, 1, 0]).unwrap_err().contains("does not hold"));
    assert!(verdict(two_values(CORE, CORE), &[0, 0, 0, 0]).is_err());
    assert!(verdict(two_values(CORE, CORE), &[0, 64, 0, 64]).unwrap_err().contains("class"));
}

#[test]
fn a_narrow_register_destroys_the_wide_one_around_it() {
    assert_eq!(verdict(two_values(QUAD, SINGLE), &[64, 68, 64, 68]), Ok(()));
    assert!(verdict(two_values(QUAD, SINGLE), &[64, 67, 64, 67]).is_err());
}

#[test]
fn a_call_destroys_by_extent() {
    let across_call = |class| {
        let (mut code, _) = Builder::new([1.0]);
        let value = code.define(EFFECT, class, &[]);
        code.call(&[]);
        code.show(&[value]);
        code.ret();
        code.function
    };
    assert_eq!(verdict(across_call(DOUBLE), &[80, 0, 80]), Ok(()));
    assert!(verdict(across_call(QUAD), &[80, 0, 80]).is_err());
    assert!(verdict(across_call(DOUBLE), &[80, 1, 80]).unwrap_err().contains("fixed"));
}

#[test]
fn links_must_hold() {
    let linked = |link| {
        let mut function = two_values(CORE, CORE);
        let reader = function.blocks[function.layout[0]].insts[2];
        function.operands_mut(&reader)[1].as_reg_mut().unwrap().link = link;
        function
    };
    assert_eq!(verdict(linked(Link::Follows), &[2, 3, 2, 3]), Ok(()));
    assert!(verdict(linked(Link::Follows), &[3, 2, 3, 2]).unwrap_err().contains("consecutive"));
    assert!(verify_ssa(&linked(Link::Tied(0)), &Mock).unwrap_err().contains("tie"));
}

#[test]
fn a_phi_must_arrive_on_the_back_edge_too() {
    let counting = || {
        let (mut code, [entry, body, exit]) = Builder::new([1.0, 8.0, 1.0]);
        let start = code.at(entry).define(EFFECT, CORE, &[]);
        code.jump(body);
        let count = code.value(CORE);
        let next = code.at(body).define(EFFECT, CORE, &[count]);
        code.branch(body, exit, 0.9);
        code.phi(count, &[start, next]);
        code.at(exit).ret();
        code.function
    };
    assert_eq!(verdict(counting(), &[1, 1, 1]), Ok(()));
    assert!(verdict(counting(), &[1, 2, 1]).is_err());
}

#[test]
fn the_verifier_wants_definitions_to_dominate() {
    let (mut code, [entry, side, join]) = Builder::new([1.0, 0.5, 1.0]);
    code.at(entry).branch(side, join, 0.5);
    let value = code.at(side).define(Opcode::UNDEF, CORE, &[]);
    code.jump(join);
    code.at(join).show(&[value]);
    code.ret();
    assert!(verify_ssa(&code.function, &Mock).unwrap_err().contains("dominate"));
}
