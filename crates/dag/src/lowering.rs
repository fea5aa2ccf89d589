//! What the DAG needs to know about a target, and where the target takes over.

use std::borrow::Cow;

use sieve_ir::{CallConv, Intrinsic, Size};
use sieve_isa::{PhysReg, RegClass, RegSet};
use sieve_machine::Context;

use crate::{Assignment, Dag, Node, Nodes, Op, Rule, Signature, Ty};

/// One step towards a type that fits a register. The new type may need further steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeAction {
    Legal,
    /// The same number of lanes, each wider. The new bits of an integer are arbitrary.
    Promote(Ty),
    /// Two halves: of the bits of an integer, or of the lanes of a vector.
    Split,
    /// More lanes of the same type, the new ones unused. A fixed vector may go into a scalable one that is sure to be
    /// long enough.
    Widen(Ty),
    /// A fixed vector of one lane becomes that lane.
    Scalarise,
    /// A float becomes the integer with its bits.
    Soften,
    /// A mask becomes an integer vector of all-ones and all-zeros lanes: this one, unless its source suggests another.
    MaskToLanes(Ty),
}

/// `base + index * scale + offset`, with no index if the scale is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressMode {
    pub scale: i64,
    pub offset: Size,
}

/// A call of an intrinsic whose meaning depends on the target.
pub struct IntrinsicCall<'a> {
    pub intrinsic: Intrinsic,
    /// What [`Lowering::intrinsic_id`] gave, for a target's own intrinsic.
    pub id: Option<TargetIntrinsic>,
    /// With `llvm.` and any type suffixes.
    pub name: &'a str,
    /// Aggregates are flattened, and types are not yet legal.
    pub args: &'a [Node],
    pub results: &'a [Ty],
    /// The first metadata string among the arguments, such as a register's name.
    pub text: Option<&'a str>,
    /// The first `elementtype` attribute among the arguments.
    pub element: Option<Ty>,
}

/// A target's own number for one of its intrinsics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetIntrinsic(pub u32);

/// What one letter, or one `{register}`, of an inline assembly constraint asks for.
#[derive(Clone, Copy, Debug)]
pub enum AsmConstraint {
    /// `count` consecutive registers of type `ty`.
    Register { ty: Ty, count: u8, class: RegClass, fixed: Option<PhysReg> },
    /// A constant for which this holds.
    Immediate(fn(i64) -> bool),
    /// A symbol's address.
    Symbol,
    /// Memory, addressed by a register alone.
    Memory,
}

/// Where a stack protector finds its canary.
#[derive(Clone, Copy, Debug)]
pub enum StackGuard {
    /// In `__stack_chk_guard`.
    Global,
    /// At this address.
    At(Node),
}

pub trait Lowering: Sync {
    fn type_action(&self, ty: Ty) -> TypeAction;

    /// The class of the registers that hold a legal type, or a scalar integer narrower than one.
    fn class_of(&self, ty: Ty) -> RegClass;

    /// The legal type of a comparison of two values of a legal type.
    fn truth_ty(&self, ty: Ty) -> Ty;

    fn stack_align_log2(&self) -> u8;

    /// The bounds on `vscale` that the options give. A function's `vscale_range` takes their place.
    fn vscale(&self) -> crate::VScale {
        crate::VScale::ANY
    }

    /// Whether the target does `op` well on these legal types, by selecting it or through [`Lowering::lower`]. Rules ask
    /// before they form an operation, and the legaliser expands those that are not supported. `operand` is the type of
    /// the first operand, if there is one. For an access, the operation's `Mem` tells what is in memory.
    fn supports(&self, op: Op, result: Ty, operand: Ty) -> bool;

    /// Sees each node once types are legal, before [`Lowering::supports`] is asked, with the cursor at it. It may give a
    /// replacement, whose new nodes it sees in turn. The node itself means "legal as it is", None "ask `supports`".
    fn lower(&self, dag: &mut Dag, node: Node) -> Option<Node>;

    /// Sees each node with an illegal result or operand type before the type legaliser does, with the cursor at it. A
    /// replacement has the node's own type, and so is typically a `Concat` or a `Trunc` of legal nodes.
    fn lower_illegal(&self, _dag: &mut Dag, _node: Node) -> Option<Node> {
        None
    }

    /// The target's own combines for an operation, tried after the shared ones in the current [`Phase`](crate::Phase).
    fn rules(&self, _op: Op, _ty: Ty) -> &'static [Rule] {
        &[]
    }

    /// A pass over the whole function, after the first combine and before strength reduction. Loops have preheaders.
    fn prepare(&self, _dag: &mut Dag) {}

    /// A pass over the whole function just before selection. What it makes must be legal.
    fn finish(&self, _dag: &mut Dag) {}

    /// Whether `access` can compute this address for free. Its types need not be legal yet.
    fn supports_address(&self, access: Op, mode: AddressMode) -> bool;

    /// Whether `access` can add `step` to its base register for free.
    fn supports_post_increment(&self, access: Op, step: Size) -> bool;

    /// The types in which to copy or fill memory, widest first, if it has this alignment; and how many of them to use
    /// at most, before calling the library.
    fn block_move(&self, dag: &Dag, align_log2: u8) -> (&'static [Ty], u32);

    /// Whether two comparisons can share one branch cheaply, so that `a && b` need not become two.
    fn has_conditional_compare(&self) -> bool {
        false
    }

    fn max_jump_table_entries(&self) -> u32 {
        1 << 16
    }

    /// The fewest ranges of cases that are worth a jump table.
    fn min_jump_table_cases(&self) -> usize {
        4
    }

    /// The widest atomic access, in bits, that the target selects or lowers.
    fn max_atomic_bits(&self) -> u32;

    /// Says where each parameter and result goes, or names what is unsupported. `out` starts empty.
    fn assign(&self, context: &Context, signature: &Signature, out: &mut Assignment) -> Result<(), String>;

    /// Called in the entry block, with the values of [`Assignment::unnamed`]: the place to save variadic arguments, to
    /// note what `va_start` will need, and to refuse attributes of the function.
    fn enter(&self, dag: &mut Dag, assignment: &Assignment, unnamed: &[Node]);

    /// The string attributes of a call that ask for something which the target does not do.
    fn refused_call_attributes(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether the function may jump to a callee with this assignment, as far as the target is concerned.
    fn allows_tail_call(&self, dag: &Dag, callee: Node, assignment: &Assignment) -> bool;

    /// The registers in which the unwinder leaves the exception and the selector.
    fn exception_registers(&self) -> [PhysReg; 2];

    /// The name and convention that this target's library has for a function that libgcc or libm calls `name`.
    fn runtime_function(&self, name: Cow<'static, str>) -> (Cow<'static, str>, CallConv) {
        (name, CallConv::C)
    }

    fn stack_guard(&self, _dag: &mut Dag) -> StackGuard {
        StackGuard::Global
    }

    /// Looks up one of the target's own intrinsics, by its whole name. The answer is cached for each function body.
    fn intrinsic_id(&self, name: &str) -> Option<TargetIntrinsic>;

    /// Builds the results of a target's own intrinsic, or of a neutral one that the builder does not know, such as
    /// `va_start`, `va_copy`, `frameaddress`, `returnaddress`, `trap`, `prefetch` or `read_register`. The error names
    /// what is wrong: an unknown intrinsic, a missing feature, an operand of the wrong type or out of range.
    fn intrinsic(&self, dag: &mut Dag, call: &IntrinsicCall) -> Result<Nodes, String>;

    /// The meaning of one constraint code for a value of type `ty`: `r`, `w`, `Upl`, `{x0}`. The builder itself knows
    /// `i`, `n`, `m`, `X` and matching constraints.
    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint>;

    /// For an output constraint that asks for a condition, such as `{@cceq}`: the text that puts it in `$operand`.
    fn asm_condition(&self, _code: &str, _operand: usize) -> Option<String> {
        None
    }

    /// The units that `~{name}` destroys. The builder itself knows `memory` and `cc`.
    fn asm_clobber(&self, name: &str) -> Option<RegSet>;
}
