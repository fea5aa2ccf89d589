//! From a function's IR to machine IR in SSA form: the DAG's phases, and the part of selection that targets share.

mod condition;
mod place;
mod selector;

use sieve_dag::{Dag, Lowering, Node, Phase};
use sieve_isa::{Opcode, Operand, VReg};
use sieve_machine::{Context, Function};

pub use condition::Cc;
pub use selector::Selector;

/// A target's instruction selection.
pub trait Select: Lowering + sieve_machine::Target {
    /// Emits the instructions for a node that something needs, and gives the value that holds its result. That may be
    /// an operand's, if no instruction is needed. A node with several results calls [`Selector::define_results`].
    ///
    /// The shared code handles `Undef`, `Phi`, `Proj`, `Freeze`, `Extended`, `Jump`, `Unreachable`, `Machine`, the nodes
    /// with a binding, and a `Reinterpret` within one register. The target emits a `JUMP` after a conditional branch.
    fn select(&self, selector: &mut Selector, node: Node) -> Option<VReg>;

    /// The row for a call, and the operands that the row describes. The shared code adds registers and clobbers.
    fn call(&self, selector: &mut Selector, callee: Node, is_tail: bool) -> (Opcode, Operand);

    /// The row for a return, which describes no operand.
    fn return_opcode(&self) -> Opcode;
}

/// Buffers that are reused from one function to the next.
#[derive(Default)]
pub struct Selection {
    storage: sieve_dag::Storage,
    builder: sieve_dag::build::Buffers,
    legaliser: sieve_dag::legalise::Legaliser,
    combiner: sieve_combine::Combiner,
    selector: selector::Buffers,
    placer: place::Placer,
}

type Step = fn(&mut Selection, &mut Dag);

/// The phases of the DAG, with whether each runs only when optimising.
const STEPS: &[(&str, bool, Step)] = &[
    ("combine-early", true, |buffers, dag| _ = buffers.combiner.run(dag)),
    ("prepare-loops", true, |_, dag| dag.target.prepare(dag)),
    ("reduce-strength", true, |buffers, dag| buffers.combiner.reduce_strength(dag)),
    ("legalise-types", false, |buffers, dag| {
        buffers.legaliser.types(dag);
        dag.phase = Phase::Typed;
    }),
    ("combine-typed", true, |buffers, dag| _ = buffers.combiner.run_again(dag)),
    ("legalise-operations", false, |buffers, dag| {
        buffers.legaliser.operations(dag);
        dag.phase = Phase::Legal;
    }),
    ("combine-legal", true, |buffers, dag| {
        // A rule may have made what the target only supports by lowering it.
        if buffers.combiner.run(dag) {
            buffers.legaliser.operations(dag);
        }
    }),
    ("finish-dag", false, |_, dag| {
        dag.remove_dead_cycles();
        dag.target.finish(dag);
    }),
];

impl Selection {
    /// Fills in `function`, which is empty but for its table and goal. Stops early if it sets the function's refusal.
    pub fn run(&mut self, target: &dyn Select, body: &sieve_ir::Body, function: &mut Function, context: &mut Context) {
        let context = Context { monitor: &mut *context.monitor, ..*context };
        let mut dag = Dag::new(std::mem::take(&mut self.storage), function, target, context);
        sieve_dag::build::build(&mut dag, body, &mut self.builder);
        dag.finished("build-dag");
        let optimises = dag.goal().optimises();
        for &(name, is_optional, step) in STEPS {
            if !dag.is_refused() && (optimises || !is_optional) {
                step(self, &mut dag);
                dag.finished(name);
            }
        }
        if !dag.is_refused() {
            selector::select_function(&mut dag, target, &mut self.selector);
            dag.context.monitor.finished_on("select", dag.function);
        }
        if !dag.is_refused() && optimises {
            self.placer.run(dag.function, &dag.control);
            dag.context.monitor.finished_on("place", dag.function);
        }
        self.storage = dag.into_storage();
    }
}
