//! Gathers and scatters whose offsets go up by a constant in each iteration.
//!
//! Such an access gets a vector of its own to carry round the loop, in place of the arithmetic that derives its offsets
//! from an index. For words that vector holds whole addresses, which the instruction itself advances.

use sieve_dag::{Dag, Node, Op, Ty};
use sieve_ir::cfg::Loop;
use smallvec::SmallVec;

use crate::mve::nodes::{imm, lanes_of, machine_under};
use crate::{TABLE, op};

/// Each rewritten access takes one of the eight vector registers.
const ACCESS_LIMIT: usize = 3;
const DEPTH_LIMIT: u32 = 4;
const WORDS: Ty = lanes_of(32);

pub fn carry_offsets(dag: &mut Dag, id: Loop) {
    let is_indexed = |&node: &Node| matches!(dag.op(node), Op::Gather(indexing, _) | Op::Scatter(indexing, _) if indexing.bits == 32);
    let accesses: SmallVec<[Node; 4]> = dag.nodes_in(dag.control.header(id)).filter(is_indexed).collect();
    if accesses.len() <= ACCESS_LIMIT && dag.latch(id).is_some() {
        for access in accesses {
            rewrite(dag, id, access);
        }
    }
}

fn rewrite(dag: &mut Dag, id: Loop, access: Node) -> Option<()> {
    let (Op::Gather(indexing, mem) | Op::Scatter(indexing, mem)) = dag.op(access) else { return None };
    let (args, is_load) = (dag.arg_list(access), dag.op(access).is_load());
    let &[base, offsets, mask] = args.last_chunk().filter(|last| dag.ty(last[1]) == WORDS)?;
    dag.set_cursor(dag.terminator(dag.control.preheader(id)));
    let (start, step) = as_progression(dag, id, offsets, DEPTH_LIMIT)?;
    let (opcode, advance) = (
        if is_load { op::MVE_GATHER_AT_PRE_32 } else { op::MVE_SCATTER_AT_PRE_32 },
        Ty::I32.wrap(step << indexing.shift),
    );
    let ty = if is_load { dag.ty(access) } else { dag.operand_ty(access) };
    let is_of_words = mem.ty == ty && ty.lane_bits() == 32 && mem.align_log2 >= 2 && mem.is_simple();
    let writes_back = is_of_words && dag.is_outside(id, base) && TABLE.accepts(opcode, 3, advance);
    // A phi that others need too is advanced anyway.
    let is_phi = dag.op(offsets) == Op::Phi;
    (dag.use_count(offsets) == 1 + u32::from(is_phi) && (writes_back || !is_phi)).then_some(())?;
    let phi = dag.phi(dag.control.header(id), WORDS);
    if !writes_back {
        let next = dag.at(dag.terminator(dag.latch(id)?), |dag| dag.add_imm(phi, step));
        dag.set_args(phi, &[start, next]);
        dag.set_arg(access, args.len() - 2, phi);
        return Some(());
    }
    let (scaled, before) = (dag.shl_imm(start, indexing.shift.into()), dag.add_imm(base, -advance));
    let bases = dag.splat(WORDS, before);
    let first = dag.add(scaled, bases);
    dag.set_cursor(access);
    let advance = imm(dag, advance);
    if is_load {
        let results = machine_under(dag, opcode, Ty::NONE, &[phi, advance], Some(mask));
        let (loaded, next) = (dag.proj(results, 0, ty), dag.proj(results, 1, WORDS));
        dag.set_args(phi, &[first, next]);
        dag.replace(access, loaded);
    } else {
        let next = machine_under(dag, opcode, WORDS, &[args[0], phi, advance], Some(mask));
        dag.set_args(phi, &[first, next]);
        dag.remove(access);
    }
    Some(())
}

/// The value of a vector in the first iteration, made at the cursor, and what each iteration adds to every lane.
fn as_progression(dag: &mut Dag, id: Loop, vector: Node, depth: u32) -> Option<(Node, i64)> {
    if dag.op(vector) == Op::Phi {
        let [start, next] = (dag.block(vector) == Some(dag.control.header(id))).then(|| dag.operands(vector))?;
        return Some(dag.split_offset(next)).filter(|&(base, _)| base == vector).map(|(_, step)| (start, step));
    }
    let is_linear = dag.as_add(vector).is_some() || matches!(dag.op(vector), Op::Mul | Op::Shl);
    let [moving, fixed] = (is_linear && depth > 0).then(|| dag.operands(vector))?;
    let fixed = match dag.as_const(fixed) {
        Some(constant) => dag.constant(WORDS, constant),
        None => dag.is_outside(id, fixed).then_some(fixed)?,
    };
    let (start, step) = as_progression(dag, id, moving, depth - 1)?;
    Some(match dag.op(vector) {
        Op::Mul => (dag.mul(start, fixed), Ty::I32.wrap(step.wrapping_mul(dag.as_const(fixed)?))),
        Op::Shl => (dag.shl(start, fixed), Ty::I32.wrap(step << dag.as_shift(vector, Op::Shl)?.1)),
        _ => (dag.add(start, fixed), step),
    })
}
