//! Calling conventions. The target says where each value goes; moving it there is the same for all.

use sieve_ir::CallConv;
use sieve_isa::{ClobberSet, PhysReg, RegOperand};
use sieve_machine::Clobbers;
use smallvec::SmallVec;

use crate::{Dag, Extend, Lowering, Node, Nodes, Op, Ty, TypeAction};

/// One scalar or vector of a parameter list or a result, after aggregates have been flattened.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub ty: Ty,
    /// From `zeroext` or `signext`.
    pub extend: Extend,
    pub role: ParamRole,
    /// It is one of a variadic call's unnamed arguments.
    pub is_unnamed: bool,
    /// On the first member of an IR value, how many members that has; zero on the others.
    pub members: u32,
    /// The IR value is an array.
    pub is_array: bool,
    /// The natural alignment of the IR value's type, or that of the object for `byval`.
    pub align_log2: u8,
    /// From `alignstack`.
    pub stack_align_log2: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamRole {
    Plain,
    StructReturn,
    /// A pointer to this many bytes, which are what is passed.
    ByValue(u32),
    Nest,
}

impl Param {
    /// A parameter that is not part of an aggregate, and has no attributes.
    pub fn plain(ty: Ty, extend: Extend) -> Param {
        let align_log2 = ty.min_bits().div_ceil(8).next_power_of_two().trailing_zeros().min(4) as u8;
        Param {
            ty,
            extend,
            role: ParamRole::Plain,
            is_unnamed: false,
            members: 1,
            is_array: false,
            align_log2,
            stack_align_log2: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    pub convention: CallConv,
    pub is_variadic: bool,
    /// It is the signature of the function being compiled, and not that of a call.
    pub is_own: bool,
    pub params: &'a [Param],
    pub results: &'a [Param],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(PhysReg),
    /// This far above the stack pointer at the call. Exactly the piece's type is stored, so that need not be legal.
    Stack(u32),
}

/// How a value is cut into its pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Its bits, extended to fill the pieces, in memory order.
    Bits,
    /// Its lanes, padded and each extended to fill the pieces, which may be vectors or scalars.
    Lanes,
    /// Its lanes in vectors of this type, and then the bits of each of those.
    Vectors(Ty),
    /// The piece is a pointer to a copy of this many parameters, from this one on, laid end to end.
    Indirect(u32),
    /// The bytes of a `byval` object from this offset on: one piece's worth in a register, or all the rest on the stack.
    Bytes(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The index of the parameter or result. A value's pieces are adjacent, and have one type and form.
    pub value: u32,
    pub ty: Ty,
    pub form: Form,
    pub location: Location,
}

#[derive(Clone, Debug, Default)]
pub struct Assignment {
    pub params: SmallVec<[Piece; 8]>,
    /// All in registers. Empty if there is a `result_pointer`.
    pub results: SmallVec<[Piece; 2]>,
    /// The results do not fit registers: they are stored end to end at the address that this register brings in.
    pub result_pointer: Option<PhysReg>,
    /// The bytes of arguments on the stack, not yet rounded up to the stack's alignment.
    pub stack_bytes: u32,
    /// What the callee may destroy, with the link register.
    pub clobbers: Clobbers,
    /// For a variadic function's own signature: the argument registers that named parameters leave over.
    pub unnamed: Vec<(Ty, PhysReg)>,
}

/// The register operands of an `Entry`, `LandingPad`, `Return`, call or assembly statement, without their values.
#[derive(Clone, Debug, Default)]
pub struct BindingData {
    /// One for each result.
    pub defs: SmallVec<[RegOperand; 2]>,
    /// One for each operand, except a callee. None for an assembly statement's constant or symbol.
    pub uses: SmallVec<[Option<RegOperand>; 6]>,
    pub clobbers: Option<ClobberSet>,
    /// Added to the traits of the instruction.
    pub traits: sieve_isa::Traits,
}

/// The legal type that `ty` comes down to, how many of those it takes, and how it is cut into them.
pub fn register_pieces(target: &dyn Lowering, ty: Ty) -> (Ty, u32, Form) {
    let (mut piece, mut count, mut form) = (ty, 1, if ty.is_vector() { Form::Lanes } else { Form::Bits });
    loop {
        match target.type_action(piece) {
            TypeAction::Legal => return (piece, count, form),
            TypeAction::Promote(to) | TypeAction::Widen(to) | TypeAction::MaskToLanes(to) => piece = to,
            TypeAction::Scalarise => piece = piece.lane(),
            TypeAction::Soften => piece = piece.as_int(),
            // No splitting ends for these. They are refused when they are legalised.
            TypeAction::Split if piece.is_scalable() && piece.lane_bits() > 64 => {
                let lanes = piece.min_lanes() * piece.lane_bits() / 64;
                (piece, form) = (Ty::I64.by_scalable(lanes), Form::Bits);
            }
            TypeAction::Split => {
                if !piece.is_vector() {
                    form = Form::Bits;
                }
                (piece, count) = (piece.half(), count * 2);
            }
        }
    }
}

impl Dag<'_> {
    pub fn new_binding(&mut self, data: BindingData) -> crate::Binding {
        self.graph.bindings.push(data)
    }

    /// Changes the width of each lane's bits, whether they are floats or not.
    fn resize_bits(&mut self, value: Node, ty: Ty, extend: Extend) -> Node {
        if self.ty(value) == ty {
            return value;
        }
        let bits = self.bitcast(value, self.ty(value).as_int());
        let bits = self.resize(bits, ty.as_int(), extend);
        self.bitcast(bits, ty)
    }

    /// Cuts `value` into `count` pieces of type `piece`.
    pub fn split_value(&mut self, value: Node, piece: Ty, count: u32, form: Form, extend: Extend) -> Nodes {
        let ty = self.ty(value);
        if let Form::Vectors(vector) = form {
            let each = vector.min_bits() / piece.min_bits();
            let vectors = self.split_value(value, vector, count / each, Form::Lanes, extend);
            let parts = vectors
                .into_iter()
                .map(|vector| self.bitcast(vector, piece.by(each * piece.min_lanes())))
                .collect::<Nodes>();
            return if each == 1 { parts } else { parts.into_iter().flat_map(|part| self.lanes_of(part)).collect() };
        }
        if count == 1 && ty == piece {
            return Nodes::from_slice(&[value]);
        }
        if form == Form::Lanes {
            return self.split_lanes(value, piece, count, extend);
        }
        if count == 1 && ty.size() == piece.size() && ty.min_bits() == piece.min_bits() {
            return Nodes::from_slice(&[self.bitcast(value, piece)]);
        }
        let (bits, word) = (self.bitcast(value, Ty::int(ty.min_bits())), Ty::int(piece.min_bits()));
        let whole = self.resize(bits, Ty::int(word.lane_bits() * count), extend);
        let pieces = (0..count).map(|nth| {
            let shifted = self.lshr_imm(whole, (self.significance(nth, count) * word.lane_bits()).into());
            let part = self.resize(shifted, word, Extend::Any);
            self.bitcast(part, piece)
        });
        pieces.collect()
    }

    /// The rank, from least significant, of the `nth` of `count` words in memory.
    pub fn significance(&self, nth: u32, count: u32) -> u32 {
        if self.is_big_endian { count - 1 - nth } else { nth }
    }

    fn split_lanes(&mut self, value: Node, piece: Ty, count: u32, extend: Extend) -> Nodes {
        let ty = self.ty(value);
        if !piece.is_vector() {
            let lanes = (0..count).map(|lane| {
                let scalar = if lane < ty.min_lanes() { self.extract_lane(value, lane) } else { self.undef(ty.lane()) };
                self.resize_bits(scalar, piece, extend)
            });
            return lanes.collect();
        }
        let part = piece.with_lane(ty);
        let padding = self.undef(part.with_lanes(part.min_lanes() * count));
        let whole = self.node(Op::InsertSubvector(0), self.ty(padding), &[padding, value]);
        let pieces = (0..count).map(|nth| {
            let lanes = self.part(whole, part, nth);
            self.resize_bits(lanes, piece, extend)
        });
        pieces.collect()
    }

    /// The reverse of [`Dag::split_value`]. `extend` is what the sender is known to have done.
    pub fn join_value(&mut self, pieces: &[Node], ty: Ty, form: Form, extend: Extend) -> Node {
        let (piece, count) = (self.ty(pieces[0]), pieces.len() as u32);
        if let Form::Vectors(vector) = form {
            let vectors = pieces.chunks((vector.min_bits() / piece.min_bits()) as usize).map(|parts| {
                let whole =
                    self.join_value(parts, piece.by(parts.len() as u32 * piece.min_lanes()), Form::Lanes, extend);
                self.bitcast(whole, vector)
            });
            let vectors: Nodes = vectors.collect();
            return self.join_value(&vectors, ty, Form::Lanes, extend);
        }
        if count == 1 && ty == piece {
            return pieces[0];
        }
        if form == Form::Lanes {
            let part = piece.with_lane(ty);
            let parts: Nodes = pieces.iter().map(|&each| self.resize_bits(each, part, Extend::Any)).collect();
            if !piece.is_vector() {
                return self.node(Op::BuildVector, ty, &parts[..ty.min_lanes() as usize]);
            }
            let whole = self.concat(&parts);
            return self.part(whole, ty, 0);
        }
        if count == 1 && ty.size() == piece.size() && ty.min_bits() == piece.min_bits() {
            return self.bitcast(pieces[0], ty);
        }
        let (word, wide) = (Ty::int(piece.min_bits()), Ty::int(piece.min_bits() * count));
        let mut whole = self.constant(wide, 0);
        for (nth, &each) in (0..).zip(pieces) {
            let bits = self.bitcast(each, word);
            let bits = self.resize(bits, wide, Extend::Zero);
            let shifted = self.shl_imm(bits, (self.significance(nth, count) * word.lane_bits()).into());
            whole = self.or(whole, shifted);
        }
        if let (Some(sign), 1) = (extend.sign(), count) {
            whole = self.unary(Op::Extended(sign, ty.min_bits() as u16), whole);
        }
        let bits = self.resize(whole, Ty::int(ty.min_bits()), Extend::Any);
        self.bitcast(bits, ty)
    }
}
