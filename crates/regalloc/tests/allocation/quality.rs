//! The allocator adds no code where none is needed, and puts the rest where it runs least.

use sieve_isa::{Link, Opcode, PhysReg, RegOperand, Role, VReg};
use sieve_machine::{Function, Monitor};
use sieve_regalloc::Allocator;

use crate::mock::*;

const ADDED: &[Opcode] = &[Opcode::COPY, Opcode::SPILL, Opcode::RELOAD];

fn allocated(code: Builder) -> (Function, Monitor) {
    let mut function = code.function;
    let monitor = crate::allocate(&mut Allocator::default(), &mut function);
    (function, monitor)
}

fn total(function: &Function, opcodes: &[Opcode]) -> usize {
    function.layout.iter().map(|&block| count(function, block, opcodes)).sum()
}

fn inputs<const N: usize>(code: &mut Builder, opcode: Opcode) -> [VReg; N] {
    [(); N].map(|()| code.define(opcode, CORE, &[]))
}

#[test]
fn a_loop_carried_value_stays_in_one_register_through_a_commuted_tie() {
    let (mut code, [entry, body, exit]) = Builder::new([1.0, 30.0, 1.0]);
    let [start] = inputs(code.at(entry), EFFECT);
    code.jump(body);
    let [sum, next] = [CORE; 2].map(|class| code.value(class));
    let [term] = inputs(code.at(body), EFFECT);
    let function = &code.function;
    code.push(
        ADD,
        &[function.write(next), function.read(term).linked(Link::Tied(0)), function.read(sum)].map(Into::into),
    );
    code.branch(body, exit, 0.97);
    code.phi(sum, &[start, next]);
    code.at(exit).call(&[next]);
    code.ret();
    assert_eq!(total(&allocated(code).0, ADDED), 0);
}

#[test]
fn what_a_loop_does_not_use_is_spilled_outside_it() {
    let (mut code, [entry, body, exit]) = Builder::new([1.0, 30.0, 1.0]);
    let (used, idle) = (inputs::<3>(code.at(entry), EFFECT), inputs::<5>(&mut code, EFFECT));
    code.jump(body);
    let own = inputs::<4>(code.at(body), EFFECT);
    used.iter().chain(&own).for_each(|&value| code.show(&[value]));
    code.branch(body, exit, 0.97);
    idle.iter().for_each(|&value| code.at(exit).show(&[value]));
    code.ret();
    let (function, monitor) = allocated(code);
    assert_eq!(function.blocks[body].succs[0].to, body);
    assert_eq!(count(&function, body, ADDED), 0);
    assert_eq!((monitor.counts["regalloc.spills"], monitor.counts["regalloc.reloads"]), (4, 4));
    assert!(monitor.remarks.is_empty());
}

#[test]
fn a_loop_that_must_reload_gets_a_remark_and_no_store() {
    let (mut code, [entry, body, exit]) = Builder::new([1.0, 30.0, 1.0]);
    let values = inputs::<10>(code.at(entry), EFFECT);
    code.jump(body);
    values.iter().for_each(|&value| code.at(body).show(&[value]));
    code.branch(body, exit, 0.97);
    code.at(exit).ret();
    let (_, monitor) = allocated(code);
    assert_eq!(monitor.remarks[0].message, "0 spills, 3 reloads and 0 copies in a loop");
}

#[test]
fn a_cold_call_costs_the_hot_path_nothing() {
    let (mut code, [entry, header, cold, latch, exit]) = Builder::new([1.0, 30.0, 0.01, 30.0, 1.0]);
    let values = inputs::<7>(code.at(entry), EFFECT);
    code.jump(header);
    code.at(header).show(&values[..4]);
    code.branch(cold, latch, 0.0003);
    code.at(cold).call(&[values[6]]);
    code.jump(latch);
    code.at(latch).show(&values[4..]);
    code.branch(header, exit, 0.97);
    code.at(exit).ret();
    let (function, _) = allocated(code);
    assert_eq!(total(&function, ADDED), count(&function, cold, ADDED), "{function}");
}

#[test]
fn values_that_cross_calls_are_born_in_callee_saved_registers() {
    let (mut code, _) = Builder::new([1.0]);
    let values = inputs::<4>(&mut code, EFFECT);
    code.call(&[]);
    code.show(&values);
    code.ret();
    assert_eq!(total(&allocated(code).0, ADDED), 0);
}

#[test]
fn a_constant_is_made_again_and_not_stored() {
    let (mut code, _) = Builder::new([1.0]);
    let [high] = inputs(&mut code, CONSTANT);
    let whole = code.define(CONSTANT, CORE, &[high]);
    let others = inputs::<8>(&mut code, EFFECT);
    code.show(&others);
    code.show(&[whole]);
    code.ret();
    let (function, _) = allocated(code);
    assert_eq!((total(&function, ADDED), total(&function, &[CONSTANT])), (0, 2), "{function}");
}

#[test]
fn a_list_is_born_in_order() {
    let (mut code, _) = Builder::new([1.0]);
    let values = [(); 3].map(|()| code.define(EFFECT, QUAD, &[]));
    let [third, first, second] = values.map(|value| code.function.read(value));
    code.push(EFFECT, &[first, second.linked(Link::Follows), third.linked(Link::Follows)].map(Into::into));
    code.ret();
    assert_eq!(total(&allocated(code).0, ADDED), 0);
}

#[test]
fn slots_are_shared_unless_a_call_returns_twice() {
    for (returns_twice, slots) in [(false, 1), (true, 3)] {
        let (mut code, _) = Builder::new([1.0]);
        code.function.frame.returns_twice = returns_twice;
        for _ in 0..3 {
            let value = code.define(EFFECT, QUAD, &[]);
            code.call(&[]);
            code.show(&[value]);
        }
        code.ret();
        assert_eq!(allocated(code).0.frame.slots.len(), slots);
    }
}

#[test]
fn an_impossible_instruction_is_refused() {
    let (mut code, _) = Builder::new([1.0]);
    let values = inputs::<2>(&mut code, EFFECT);
    code.push(Opcode::INLINE_ASM, &values.map(|value| RegOperand::new(Role::Use, COUNTER).holding(value).into()));
    code.push(RETURN, &[code.function.read(values[0]).at(PhysReg(0)).into()]);
    with_context(|context| Allocator::default().allocate(&mut code.function, &Mock, context));
    assert_eq!(code.function.refusal.unwrap().0, "inline assembly that needs more registers than there are");
}

#[test]
fn an_early_return_touches_no_callee_saved_register() {
    let (mut code, [entry, slow, exit]) = Builder::new([1.0, 0.5, 1.0]);
    let argument = code.value(CORE);
    code.at(entry).push(Opcode::ENTRY, &[RegOperand::new(Role::Def, CORE).holding(argument).at(PhysReg(0)).into()]);
    code.branch(slow, exit, 0.5);
    code.at(slow).call(&[]);
    code.show(&[argument]);
    code.jump(exit);
    code.at(exit).ret();
    let (mut function, _) = allocated(code);
    assert_eq!(sieve_machine::place_frame(&mut function, CLASSES, sieve_isa::RegSet(0xf0)).prologues[..], [slow]);
}

#[test]
fn a_counter_is_stepped_after_its_last_use() {
    let (mut code, [entry, body, exit]) = Builder::new([1.0, 30.0, 1.0]);
    let [start] = inputs(code.at(entry), EFFECT);
    code.jump(body);
    let counter = code.value(CORE);
    let next = code.at(body).define(SLOW, CORE, &[counter]);
    let loaded = code.define(SLOW, CORE, &[counter]);
    let result = code.define(SLOW, CORE, &[loaded, counter]);
    code.show(&[result]);
    code.branch(body, exit, 0.97);
    code.phi(counter, &[start, next]);
    code.at(exit).ret();
    assert_eq!(total(&allocated(code).0, ADDED), 0);
}

#[test]
fn values_are_computed_near_their_uses_only_when_they_do_not_fit() {
    for (terms, reordered) in [(12, Some(&1)), (4, None)] {
        let (mut code, _) = Builder::new([1.0]);
        let [base] = inputs(&mut code, EFFECT);
        let terms: Vec<VReg> = (0..terms).map(|_| code.define(SLOW, CORE, &[base])).collect();
        let sum = terms.into_iter().fold(base, |sum, term| code.define(ADD, CORE, &[sum, term]));
        code.show(&[sum]);
        code.ret();
        let (function, monitor) = allocated(code);
        assert_eq!((total(&function, ADDED), monitor.counts.get("schedule.runs-reordered")), (0, reordered));
    }
}

#[test]
fn a_constant_for_a_phi_is_made_on_its_edge_and_not_in_the_loop() {
    let (mut code, [entry, body, exit]) = Builder::new([1.0, 15.0, 1.0]);
    let [skipped] = inputs(code.at(entry), CONSTANT);
    code.branch(exit, body, 0.5);
    let [finished] = inputs(code.at(body), CONSTANT);
    code.show(&[]);
    code.branch(body, exit, 0.97);
    let result = code.value(CORE);
    code.at(exit).phi(result, &[skipped, finished]);
    code.show(&[result]);
    code.ret();
    let (function, _) = allocated(code);
    assert_eq!([entry, body].map(|block| count(&function, block, &[CONSTANT])), [1, 0]);
    assert_eq!((total(&function, &[CONSTANT]), total(&function, ADDED)), (2, 0));
}

#[test]
fn a_constant_made_for_one_edge_serves_the_next() {
    let (mut code, [entry, second, third, exit]) = Builder::new([1.0, 0.5, 0.25, 1.0]);
    let [constant] = inputs(code.at(entry), CONSTANT);
    code.branch(exit, second, 0.5);
    code.at(second).branch(exit, third, 0.5);
    let [computed] = inputs(code.at(third), EFFECT);
    code.jump(exit);
    let result = code.value(CORE);
    code.at(exit).phi(result, &[constant, constant, computed]);
    code.show(&[result]);
    code.ret();
    assert_eq!(total(&allocated(code).0, &[CONSTANT]), 1);
}

#[test]
fn a_value_for_a_full_small_class_moves_one_other_out() {
    let (mut code, _) = Builder::new([1.0]);
    let show_low =
        |code: &mut Builder, value| code.push(EFFECT, &[RegOperand::new(Role::Use, LOW).holding(value).into()]);
    let early = inputs::<4>(&mut code, EFFECT);
    early.iter().for_each(|&value| show_low(&mut code, value));
    let [late] = inputs(&mut code, EFFECT);
    show_low(&mut code, late);
    early.iter().for_each(|&value| show_low(&mut code, value));
    code.ret();
    let (function, _) = allocated(code);
    assert!(total(&function, &[Opcode::COPY]) <= 2 && total(&function, &[Opcode::SPILL]) == 0, "{function}");
}
