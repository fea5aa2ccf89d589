//! Building a body and changing it in place.

use sieve_ir::*;

/// `sum(p, n)`: a loop with two phis.
fn sum() -> (Module, Global, Body) {
    let mut module = Module::default();
    let function = module.add_function("sum", Type::I32, &[Type::PTR, Type::I64]).unwrap();
    let mut b = Builder::new(&module, function);
    let (entry, header, exit) = (b.block(), b.add_block(), b.add_block());
    b.jump(header);
    b.switch_to(header);
    let (zero, start, one) = (b.int(Type::I32, 0), b.int(Type::I64, 0), b.int(Type::I64, 1));
    let (index, total) = (b.phi(Type::I64, &[(entry, start)]), b.phi(Type::I32, &[(entry, zero)]));
    let address = b.gep(Type::I32, b.arg(0), &[index]);
    let element = b.load(Type::I32, address);
    let (next_total, next_index) = (b.add(total, element), b.add(index, one));
    b.add_incoming(index, header, next_index);
    b.add_incoming(total, header, next_total);
    let more = b.icmp(IntPredicate::Ult, next_index, b.arg(1));
    b.branch(more, header, exit);
    b.switch_to(exit);
    b.ret(next_total);
    let body = b.finish();
    (module, function, body)
}

fn find(body: &Body, opcode: Opcode) -> Inst {
    body.all_insts().find(|&inst| body[inst].opcode == opcode).unwrap()
}

#[test]
fn the_verifier_sees_each_bad_edit() {
    let (module, function, good) = sum();
    let verify = |edit: fn(&mut Body)| {
        let mut body = good.clone();
        edit(&mut body);
        Verifier::default()
            .verify_body(&module, function, &body)
            .map_or_else(|error| error.to_string(), |()| "good".into())
    };
    assert_eq!(verify(|_| {}), "good");
    assert!(verify(|body| body.remove(find(body, Opcode::Load))).contains("has been removed"));
    assert!(verify(|body| body.remove_incoming(find(body, Opcode::Phi), 0)).contains("one entry for each edge"));
    assert!(verify(|body| body.remove(find(body, Opcode::Ret))).contains("empty or removed block"));
    assert!(verify(|body| body.retain_blocks(|block| block.as_u32() != 2)).contains("empty or removed block"));
    assert!(verify(|body| body.map_values(|_| Value::arg(9))).contains("not a value of this function"));
}

#[test]
fn a_duplicate_shares_nothing_that_can_change() {
    let (module, _, mut body) = sum();
    let (phi, node) = (find(&body, Opcode::Phi), module.metadata.add(MdNode::tuple([])));
    body.set_attachment(phi, AttachmentKind::Prof, node);
    let (before, copy) = (body.incoming(phi).collect::<Vec<_>>(), body.duplicate(phi));
    body.remove_incoming(copy, 0);
    body.retain_attachments(copy, |_, _| false);
    assert_eq!(body.incoming(phi).collect::<Vec<_>>(), before);
    assert_eq!(body.incoming(copy).collect::<Vec<_>>(), before[1..]);
    assert_eq!([phi, copy].map(|inst| body.attachment(inst, AttachmentKind::Prof)), [Some(node), None]);
}

#[test]
fn debug_records_stay_in_place_and_in_order_when_an_instruction_moves() {
    let (module, _, mut body) = sum();
    let [gep, load, add] = [Opcode::Gep, Opcode::Load, Opcode::Add].map(|opcode| find(&body, opcode));
    let variables = [(); 4].map(|()| module.metadata.add(MdNode::tuple([])));
    for (inst, variable) in [gep, gep, load, add].into_iter().zip(variables) {
        body.add_record(inst, DebugRecord::new(RecordKind::Value, variable, Loc::NONE));
    }
    body.remove(gep);
    body.remove(load);
    body.insert_after(add, load);
    assert_eq!(body.records_before(add).map(|id| body.record(id).variable).collect::<Vec<_>>(), variables);
    assert_eq!((body.records_before(load).count(), body.previous_inst(load)), (0, Some(add)));
}
