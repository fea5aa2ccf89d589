//! The passes after allocation, on a mock target.

mod mock;

use mock::run::{refines, trace};
use mock::*;
use sieve_isa::*;
use sieve_machine::*;

fn laid_out(code: Builder) -> Function {
    let mut function = code.function;
    let expected = trace(&function, true);
    with_context(|context| {
        lay_out_blocks(&mut function, &Mock, context);
        Mock.after_layout(&mut function, context);
    });
    assert!(refines(&trace(&function, true), &expected), "{function}");
    function
}

fn total(function: &Function, opcodes: &[Opcode]) -> usize {
    function.layout.iter().map(|&block| count(function, block, opcodes)).sum()
}

fn work(code: &mut Builder, length: usize) -> &mut Builder {
    (0..length).for_each(|_| code.show(&[]));
    code
}

fn on_registers(code: &mut Builder, opcode: Opcode, result: u8, inputs: &[u8]) {
    let operand = |role, reg| Operand::from(RegOperand::new(role, CORE).at(PhysReg(reg)));
    let operands: Vec<_> =
        [operand(Role::Def, result)].into_iter().chain(inputs.iter().map(|&reg| operand(Role::Use, reg))).collect();
    code.push(opcode, &operands);
}

#[test]
fn a_loop_is_rotated_and_aligned() {
    let (mut code, [entry, test, body, exit]) = Builder::new([1.0, 20.0, 19.0, 1.0]);
    code.at(entry).jump(test);
    work(code.at(test), 5).branch(exit, body, 0.05);
    work(code.at(body), 5).jump(test);
    code.at(exit).ret();
    let function = laid_out(code);
    assert_eq!(function.layout, [entry, body, test, exit]);
    assert_eq!((count(&function, body, &[GOTO]), count(&function, test, &[GOTO])), (0, 0));
    assert_eq!(
        function.layout.iter().map(|&block| function.blocks[block].align_log2).collect::<Vec<_>>(),
        [0, 4, 0, 0]
    );
}

#[test]
fn only_a_rare_arm_moves_out_of_line() {
    for (chance, is_inline) in [(0.4, true), (0.01, false)] {
        let (mut code, [entry, arm, join]) = Builder::new([1.0, chance, 1.0]);
        code.at(entry).branch(arm, join, chance);
        work(code.at(arm), 2).jump(join);
        work(code.at(join), 5).ret();
        assert_eq!(laid_out(code).layout, if is_inline { [entry, arm, join] } else { [entry, join, arm] });
    }
}

#[test]
fn empty_blocks_vanish_with_the_branch_between_them() {
    let (mut code, [entry, left, right, join]) = Builder::new([1.0, 0.5, 0.5, 1.0]);
    code.at(entry).branch(left, right, 0.5);
    code.at(left).jump(join);
    code.at(right).jump(join);
    code.at(join).ret();
    let function = laid_out(code);
    assert_eq!((&function.layout[..], total(&function, &[BRANCH, BRANCH_NOT, GOTO])), (&[entry, join][..], 0));
}

#[test]
fn a_ring_of_empty_blocks_stays_a_loop() {
    let (mut code, [entry, one, other]) = Builder::new([1.0; 3]);
    code.at(entry).jump(one);
    code.at(one).jump(other);
    code.at(other).jump(one);
    assert_eq!(total(&laid_out(code), &[GOTO]), 1);
}

/// A diamond whose arms end in `shared` equal instructions, before a return block of `after` more.
fn diamond(goal: Goal, shared: i64, after: usize) -> Function {
    let (mut code, [entry, left, right, join]) = Builder::new([1.0, 0.5, 0.5, 1.0]);
    code.function.goal = goal;
    code.at(entry).branch(left, right, 0.5);
    for arm in [left, right] {
        work(code.at(arm), 1);
        (0..shared).for_each(|index| code.push(EFFECT, &operands![100 + index]));
        code.jump(join);
    }
    work(code.at(join), after).ret();
    laid_out(code)
}

#[test]
fn equal_tails_are_merged_when_they_are_long_enough() {
    assert_eq!(total(&diamond(Goal::Speed, 4, 6), &[EFFECT]), 2 + 4 + 6);
    assert_eq!(total(&diamond(Goal::Speed, 1, 6), &[EFFECT]), 2 + 2 + 6);
}

#[test]
fn a_short_return_is_duplicated_for_speed_alone() {
    assert_eq!(total(&diamond(Goal::Speed, 0, 1), &[RETURN]), 2);
    assert_eq!(total(&diamond(Goal::Speed, 0, 6), &[RETURN]), 1);
    assert_eq!(total(&diamond(Goal::Size, 0, 1), &[RETURN]), 1);
}

#[test]
fn a_branch_grows_only_as_far_as_it_must() {
    for (distance, jumps) in [(15, [0, 0]), (16, [1, 0]), (100, [0, 1])] {
        let (mut code, [entry, skipped, end]) = Builder::new([1.0, 0.5, 1.0]);
        code.at(entry).branch(end, skipped, 0.5);
        work(code.at(skipped), distance).jump(end);
        work(code.at(end), 5).ret();
        let function = laid_out(code);
        assert_eq!([GOTO, FAR_GOTO].map(|opcode| total(&function, &[opcode])), jumps);
    }
}

#[test]
fn liveness_goes_round_loops_and_dead_code_goes() {
    let (mut code, [entry, body, exit]) = Builder::new([1.0, 8.0, 1.0]);
    on_registers(code.at(entry), CONSTANT, 0, &[]);
    on_registers(&mut code, CONSTANT, 1, &[]);
    on_registers(&mut code, ADD, 2, &[1]);
    code.jump(body);
    on_registers(code.at(body), EFFECT, 3, &[0]);
    code.branch(body, exit, 0.9);
    code.at(exit).ret();
    let mut function = code.function;
    let liveness = Liveness::new(&function, CLASSES);
    let core = CLASSES[CORE.index()].members;
    assert_eq!(liveness.live_out(body).regs & core, RegSet(0b1111_0001));
    assert_eq!(liveness.live_in(entry).regs & core, RegSet(0b1111_0000));
    remove_dead_code(&mut function, CLASSES, core);
    assert_eq!(total(&function, &[CONSTANT, ADD, EFFECT]), 2);
}

#[test]
fn the_frame_wraps_only_the_path_that_calls() {
    for calls_later in [false, true] {
        let (mut code, [entry, slow, join]) = Builder::new([1.0, 0.3, 1.0]);
        code.at(entry).branch(slow, join, 0.3);
        code.at(slow).call(&[]);
        code.jump(join);
        if calls_later {
            code.at(join).call(&[]);
        }
        code.at(join).ret();
        let placement = place_frame(&mut code.function, CLASSES, RegSet::EMPTY);
        assert_eq!(placement.prologues[..], [if calls_later { entry } else { slow }]);
        assert_eq!(placement.epilogues.len(), 1);
        assert_eq!(placement.epilogues[0] == join, calls_later);
        assert_eq!(count(&code.function, placement.epilogues[0], &[RETURN]), 1);
    }
}

#[test]
fn the_frame_is_never_made_in_a_loop_and_each_dead_end_makes_its_own() {
    let (mut code, [entry, header, slow, latch, exit]) = Builder::new([1.0, 2.0, 0.01, 2.0, 1.0]);
    code.at(entry).jump(header);
    code.at(header).branch(slow, latch, 0.005);
    code.at(slow).call(&[]);
    code.jump(latch);
    code.at(latch).branch(header, exit, 0.5);
    code.at(exit).ret();
    assert_eq!(place_frame(&mut code.function, CLASSES, RegSet::EMPTY).prologues[..], [entry]);

    let (mut code, [entry, second, exit, one, other]) = Builder::new([1.0, 1.0, 1.0, 0.001, 0.001]);
    code.at(entry).branch(one, second, 0.001);
    code.at(second).branch(other, exit, 0.001);
    code.at(exit).ret();
    for dead_end in [one, other] {
        code.at(dead_end).call(&[]);
        code.push(Opcode::UNREACHABLE, &[]);
    }
    let mut placement = place_frame(&mut code.function, CLASSES, RegSet::EMPTY);
    placement.prologues.sort();
    assert_eq!((&placement.prologues[..], placement.epilogues.len()), (&[one, other][..], 0));
}

#[test]
fn the_scheduler_fills_a_wait_unless_a_register_forbids_it() {
    for (filler, expected) in [(2, [SLOW, CONSTANT, ADD]), (1, [SLOW, ADD, CONSTANT])] {
        let (mut code, [entry]) = Builder::new([1.0]);
        on_registers(&mut code, SLOW, 0, &[3]);
        on_registers(&mut code, ADD, 1, &[0]);
        on_registers(&mut code, CONSTANT, filler, &[]);
        code.ret();
        let issue =
            |function: &Function, inst: &Inst| Issue { unit: 0, busy: 1, latency: function.table.latency(inst.opcode) };
        schedule_for_latency(&mut code.function, CLASSES, entry, issue);
        assert_eq!(
            code.function.blocks[entry].insts.iter().take(3).map(|inst| inst.opcode).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn equal_landing_pads_become_one() {
    let (mut code, [first, second, exit, one, other, handler]) = Builder::new([1.0, 1.0, 1.0, 0.001, 0.001, 0.002]);
    for (block, normal, pad) in [(first, second, one), (second, exit, other)] {
        code.function.add_edge(block, normal, 0.999);
        code.function.add_edge(block, pad, 0.001);
        let serial = code.serial();
        code.at(block).push(INVOKE, &[serial]);
        code.push(Opcode::JUMP, &operands![normal]);
        code.function.blocks[pad].is_landing_pad = true;
        code.at(pad).push(Opcode::LANDING_PAD, &[]);
        code.jump(handler);
    }
    code.at(exit).ret();
    work(code.at(handler), 5).ret();
    let function = laid_out(code);
    let pad = function.blocks[first].succs[1].to;
    assert!(function.blocks[pad].is_landing_pad && function.blocks[second].succs[1].to == pad);
    assert_eq!(total(&function, &[Opcode::LANDING_PAD]), 1);
}
