//! The DAG of one function, with everything that a phase needs to change it.

use std::ops::{Deref, DerefMut};

use sieve_ir::Loc;
use sieve_isa::Block;
use sieve_machine::{Context, Function, Goal};

use crate::{Control, Graph, Lowering, Node, Op, Ty, TypeAction};

/// What the nodes must look like, and so what a rule may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Any type and any operation.
    Early,
    /// Every type is legal.
    Typed,
    /// Every node can be selected.
    Legal,
}

/// The bounds on `vscale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VScale {
    pub min: u32,
    pub max: u32,
}

impl VScale {
    pub const ANY: VScale = VScale { min: 1, max: 16 };

    pub fn exact(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min)
    }
}

/// Where new nodes go.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub block: Block,
    /// None: at the end.
    pub before: Option<Node>,
}

/// Dereferences to its [`Graph`].
pub struct Dag<'a> {
    pub(crate) graph: Graph,
    /// Dominators and loops, once the DAG is built.
    pub control: Control,
    /// Holds the control-flow graph, the frame and the pools.
    pub function: &'a mut Function,
    pub target: &'a dyn Lowering,
    pub context: Context<'a>,
    pub phase: Phase,
    pub cursor: Cursor,
    /// The source location of new nodes.
    pub loc: Loc,
    pub pointer: Ty,
    pub is_big_endian: bool,
    pub vscale: VScale,
    /// Where the function stores results that do not fit registers.
    pub(crate) result_pointer: Option<Node>,
    /// The loads of the arguments that came on the stack.
    pub(crate) received: Vec<Node>,
    pub(crate) knows_dominators: bool,
}

/// The buffers of a DAG, kept from one function to the next.
#[derive(Default)]
pub struct Storage {
    graph: Graph,
    control: Control,
}

impl<'a> Dag<'a> {
    pub fn new(
        mut storage: Storage,
        function: &'a mut Function,
        target: &'a dyn Lowering,
        context: Context<'a>,
    ) -> Self {
        storage.graph.clear();
        let layout = &context.module.layout;
        Dag {
            graph: storage.graph,
            control: storage.control,
            function,
            target,
            phase: Phase::Early,
            cursor: Cursor { block: Function::ENTRY, before: None },
            loc: Loc::default(),
            pointer: Ty::int(layout.pointer_bits),
            is_big_endian: layout.big_endian,
            vscale: target.vscale(),
            context,
            result_pointer: None,
            received: Vec::new(),
            knows_dominators: false,
        }
    }

    pub fn into_storage(self) -> Storage {
        Storage { graph: self.graph, control: self.control }
    }

    pub fn goal(&self) -> Goal {
        self.function.goal
    }

    pub fn has_legal_types(&self) -> bool {
        self.phase >= Phase::Typed
    }

    pub fn is_legal_type(&self, ty: Ty) -> bool {
        ty == Ty::NONE || self.target.type_action(ty) == TypeAction::Legal
    }

    /// Whether the target does `op` well on `ty`, which must be legal as it is.
    pub fn is_legal(&self, op: Op, ty: Ty) -> bool {
        self.is_legal_type(ty) && self.target.supports(op, ty, ty)
    }

    /// The type that legalisation will turn `ty`, or each part of it, into.
    pub fn legal_ty(&self, ty: Ty) -> Ty {
        crate::register_pieces(self.target, ty).0
    }

    /// Whether the target does `op` well on whatever `ty` becomes.
    pub fn will_be_legal(&self, op: Op, ty: Ty) -> bool {
        let legal = self.legal_ty(ty);
        legal.is_vector() == ty.is_vector() && legal.is_int() == ty.is_int() && self.target.supports(op, legal, legal)
    }

    /// Whether a rule may make `op` now, although the target may have to expand it.
    pub fn may_make(&self, op: Op, ty: Ty) -> bool {
        match self.phase {
            Phase::Early => true,
            Phase::Typed => self.is_legal_type(ty),
            Phase::Legal => self.is_legal(op, ty),
        }
    }

    /// New nodes go just before `node`, and take its source location.
    pub fn set_cursor(&mut self, node: Node) {
        self.cursor = Cursor { block: self.block(node).expect("a leaf has no place"), before: Some(node) };
        self.loc = self.graph.loc(node);
    }

    /// New nodes go just after `node`, or after the phis or results that follow it.
    pub fn set_cursor_after(&mut self, node: Node) {
        let mut next = self.next(node).expect("a terminator follows");
        while matches!(self.op(next), Op::Phi | Op::Proj(_) | Op::LandingPad(_)) {
            next = self.next(next).expect("a terminator follows");
        }
        self.set_cursor(next);
    }

    /// Runs `make` with the cursor before `node`, and then puts the cursor back.
    pub fn at<T>(&mut self, node: Node, make: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (self.cursor, self.loc);
        self.set_cursor(node);
        let made = make(self);
        (self.cursor, self.loc) = saved;
        made
    }

    /// Refuses the function, at the current source location. The caller carries on with any placeholder.
    pub fn refuse(&mut self, what: impl Into<String>) {
        self.function.refuse(what, self.loc);
    }

    pub fn is_refused(&self) -> bool {
        self.function.refusal.is_some()
    }
}

impl Deref for Dag<'_> {
    type Target = Graph;

    #[inline]
    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Dag<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}
