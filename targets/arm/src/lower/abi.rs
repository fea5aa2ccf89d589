//! The procedure call standard, in its base and VFP variants.

use sieve_dag::{Assignment, Dag, Form, Location, Node, Op, Param, ParamRole, Piece, Signature, Ty, register_pieces};
use sieve_ir::{AttrFlags, CallConv, Global, Linkage};
use sieve_isa::Symbol;
use sieve_machine::Clobbers;

use crate::registers::{IP, VOLATILE, r, s};
use crate::{Arm, State, feature};

const CORE_REGISTERS: u32 = 4;
const FLOAT_UNITS: u32 = 16;

/// How one scalar or vector is cut up.
#[derive(Clone, Copy)]
struct Shape {
    ty: Ty,
    count: u32,
    form: Form,
    /// Zero for core registers. Otherwise how many S registers each of its natural parts takes: 1, 2 or 4.
    float_units: u32,
}

impl Shape {
    fn piece_words(self) -> u32 {
        self.ty.min_bits().div_ceil(32)
    }

    fn words(self) -> u32 {
        self.count * self.piece_words()
    }
}

struct Allocator<'a> {
    arm: &'a Arm,
    uses_vfp: bool,
    next_core: u32,
    /// A bit for each S register that is taken. A later single may fill a gap.
    taken_floats: u32,
    stack: u32,
}

impl<'a> Allocator<'a> {
    fn new(arm: &'a Arm, uses_vfp: bool) -> Self {
        Allocator { arm, uses_vfp, next_core: 0, taken_floats: 0, stack: 0 }
    }

    fn shape(&self, ty: Ty) -> Shape {
        let (piece, count, form) = register_pieces(self.arm, ty);
        if piece.is_vector() {
            return self.vector_shape(piece, count);
        }
        let words = count * piece.min_bits().div_ceil(32);
        if self.uses_vfp && ty.is_float() && ty.lane_bits() <= 64 {
            let float_units = ty.lane_bits().div_ceil(32);
            // A format without registers of its own travels as the singles that hold its bits.
            return Shape { ty: if piece.is_float() { piece } else { Ty::F32 }, count, form, float_units };
        }
        Shape { ty: Ty::I32, count: words, form: if words > count { Form::Bits } else { form }, float_units: 0 }
    }

    /// A Q register holds a vector as `vldm` would load it, and core registers hold it as `ldm` would.
    fn vector_shape(&self, piece: Ty, count: u32) -> Shape {
        let vector = if piece.is_mask() { piece.with_int_lanes(128 / piece.min_lanes()) } else { piece };
        match (self.uses_vfp, self.arm.big_endian) {
            (true, false) => Shape { ty: vector, count, form: Form::Lanes, float_units: 4 },
            (true, true) => Shape { ty: Ty::I64.by(2), count, form: Form::Vectors(vector), float_units: 4 },
            (false, _) => Shape { ty: Ty::I32, count: 4 * count, form: Form::Vectors(vector), float_units: 0 },
        }
    }

    fn take_stack(&mut self, bytes: u32, align_log2: u8) -> u32 {
        let offset = self.stack.next_multiple_of(1 << align_log2.clamp(2, 3));
        self.stack = offset.saturating_add(bytes.next_multiple_of(4));
        offset
    }

    /// The first of `units` free S registers in a row. After one failure there are none.
    fn take_floats(&mut self, units: u32, align: u32) -> Option<u32> {
        let run = (1 << units) - 1;
        let first =
            (0..=FLOAT_UNITS - units).step_by(align as usize).find(|first| self.taken_floats >> first & run == 0);
        self.taken_floats |= first.map_or(u32::MAX, |first| run << first);
        first
    }

    /// Places the members of one value of the IR, of which the first has the index `first`.
    fn place_value(&mut self, first: u32, members: &[Param], out: &mut impl Extend<Piece>) {
        let (head, shape) = (members[0], self.shape(members[0].ty));
        let align_log2 = head.stack_align_log2.unwrap_or(head.align_log2);
        let is_uniform = members.iter().all(|member| member.ty == head.ty);
        if is_uniform && (2..=4).contains(&members.len()) && shape.float_units == shape.words() {
            return self.place_floats(first..first + members.len() as u32, shape, align_log2, out);
        }
        if head.is_array && is_uniform && head.ty.is_scalar_int() {
            self.align_core(align_log2, members.len() as u32 * shape.words());
        }
        for (value, member) in (first..).zip(members) {
            let shape = self.shape(member.ty);
            let natural =
                if shape.words() > 1 && (member.ty.lane_bits() > 32 || shape.form != Form::Lanes) { 3 } else { 2 };
            match member.role {
                ParamRole::ByValue(size) => self.place_object(value, size, align_log2, out),
                ParamRole::Nest => {
                    out.extend([Piece { value, ty: Ty::I32, form: Form::Bits, location: Location::Register(IP) }])
                }
                _ if shape.float_units == 0 => self.place_words(value, shape, natural, out),
                _ => {
                    let parts = shape.words() / shape.float_units;
                    let part = Shape { count: shape.count / parts, ..shape };
                    let align_log2 = if shape.float_units > 1 { 3 } else { 2 };
                    (0..parts).for_each(|_| self.place_floats(value..value + 1, part, align_log2, out));
                }
            }
        }
    }

    /// Puts all of `values` in consecutive registers, or all on the stack.
    fn place_floats(
        &mut self,
        values: std::ops::Range<u32>,
        shape: Shape,
        align_log2: u8,
        out: &mut impl Extend<Piece>,
    ) {
        let words = values.len() as u32 * shape.words();
        let register = self.take_floats(words, shape.float_units);
        let offset = if register.is_none() { self.take_stack(4 * words, align_log2) } else { 0 };
        // The low word of a double is in the even register, whatever the byte order.
        let swapped = u32::from(self.arm.big_endian && shape.count == 2);
        for (nth, value) in (0..).zip(values) {
            out.extend((0..shape.count).map(|piece| {
                let word = nth * shape.words() + piece * shape.piece_words();
                let (ty, location) = match register {
                    Some(first) => (shape.ty, Location::Register(s((first + (word ^ swapped)) as u8))),
                    None => (if shape.ty == Ty::F16 { Ty::I32 } else { shape.ty }, Location::Stack(offset + 4 * word)),
                };
                Piece { value, ty, form: shape.form, location }
            }));
        }
    }

    /// An object may lie partly in registers only if the rest can be first on the stack.
    fn align_core(&mut self, align_log2: u8, words: u32) {
        self.next_core = self.next_core.next_multiple_of(if align_log2 > 2 { 2 } else { 1 });
        if self.stack > 0 && self.next_core + words > CORE_REGISTERS {
            self.next_core = CORE_REGISTERS;
        }
        if self.next_core == CORE_REGISTERS {
            self.take_stack(0, align_log2);
        }
    }

    fn next_word(&mut self) -> Location {
        if self.next_core == CORE_REGISTERS {
            return Location::Stack(self.take_stack(4, 2));
        }
        self.next_core += 1;
        Location::Register(r(self.next_core as u8 - 1))
    }

    fn place_words(&mut self, value: u32, shape: Shape, align_log2: u8, out: &mut impl Extend<Piece>) {
        self.align_core(align_log2, 0);
        out.extend((0..shape.count).map(|_| Piece {
            value,
            ty: shape.ty,
            form: shape.form,
            location: self.next_word(),
        }));
    }

    fn place_object(&mut self, value: u32, size: u32, align_log2: u8, out: &mut impl Extend<Piece>) {
        self.align_core(align_log2, size.div_ceil(4));
        let in_registers = size.div_ceil(4).min(CORE_REGISTERS - self.next_core);
        let piece = |word: u32, location| Piece { value, ty: Ty::I32, form: Form::Bytes(4 * word), location };
        out.extend((0..in_registers).map(|word| piece(word, self.next_word())));
        if size > 4 * in_registers || size == 0 {
            out.extend([piece(in_registers, Location::Stack(self.take_stack(size - 4 * in_registers, 2)))]);
        }
    }

    fn place_all(&mut self, params: &[Param], out: &mut impl Extend<Piece>) {
        let mut first = 0;
        for members in params.chunk_by(|_, next| next.members == 0) {
            self.place_value(first, members, out);
            first += members.len() as u32;
        }
    }
}

pub fn assign(arm: &Arm, signature: &Signature, out: &mut Assignment) -> Result<(), String> {
    let wants_vfp = match signature.convention {
        CallConv::C | CallConv::COLD | CallConv::PRESERVE_MOST | CallConv::PRESERVE_ALL => arm.hard_float,
        CallConv::FAST | CallConv::ARM_AAPCS_VFP => true,
        CallConv::ARM_AAPCS => false,
        other => return Err(format!("the calling convention `{other}`")),
    };
    let uses_vfp = wants_vfp && !signature.is_variadic && arm.has(feature::FPREGS);
    if signature.params.iter().chain(signature.results).any(|param| param.ty.is_scalable()) {
        return Err("scalable vectors on this target".into());
    }
    let mut results = Allocator::new(arm, uses_vfp);
    results.place_all(signature.results, &mut out.results);
    let mut params = Allocator::new(arm, uses_vfp);
    if results.stack > 0 {
        out.results.clear();
        (out.result_pointer, params.next_core) = (Some(r(0)), 1);
    }
    params.place_all(signature.params, &mut out.params);
    out.stack_bytes = params.stack;
    out.clobbers = Clobbers::whole(VOLATILE);
    if signature.is_own && signature.is_variadic {
        out.unnamed.extend((params.next_core..CORE_REGISTERS).map(|number| (Ty::I32, r(number as u8))));
    }
    Ok(())
}

/// Attributes that ask for something which this target does not do, with the value that asks for nothing.
const REFUSED_ATTRIBUTES: [(&str, &str); 4] = [
    ("cmse_nonsecure_entry", "false"),
    ("save-fp", "false"),
    ("sign-return-address", "none"),
    ("branch-target-enforcement", "false"),
];

/// The prologue pushes the unnamed arguments' registers, right below those that came on the stack.
pub fn enter(dag: &mut Dag, assignment: &Assignment) {
    let module = dag.context.module;
    let attrs = &module[module[dag.context.function].attrs];
    for (name, off) in REFUSED_ATTRIBUTES {
        if attrs.string(name).is_some_and(|value| value != off) {
            dag.refuse(format!("the attribute \"{name}\" on this target"));
        }
    }
    let state = dag.function.state_mut::<State>();
    state.unnamed_registers = assignment.unnamed.len() as u8;
    state.unnamed_offset = assignment.stack_bytes as i32 - 4 * i32::from(state.unnamed_registers);
    // An exception may be taken while the stack is aligned to only four bytes.
    let stated = attrs.align_stack().map(|align| align.log2() as u8).or(attrs.string("interrupt").map(|_| 3));
    state.forced_align_log2 = stated.filter(|_| !attrs.has(AttrFlags::NAKED)).unwrap_or(0);
}

pub fn allows_tail_call(dag: &Dag, callee: Node, assignment: &Assignment) -> bool {
    match dag.op(callee) {
        // The linker turns a branch to a missing weak function into a no-op, which would not return.
        Op::Symbol(Symbol::Global(index), 0) => {
            dag.context.module[Global::from_u32(index)].linkage != Linkage::ExternWeak
        }
        _ => !assignment.params.iter().any(|piece| piece.location == Location::Register(IP)),
    }
}
