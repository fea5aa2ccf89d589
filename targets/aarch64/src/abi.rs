//! The procedure call standard, with its variants for vectors and its variadic arguments.

use sieve_dag::{Assignment, Dag, Form, Location, Mem, Node, Param, ParamRole, Piece, Signature, Ty, register_pieces};
use sieve_ir::{CallConv, Size};
use sieve_isa::{PhysReg, RegSet, Slot};
use sieve_machine::{Clobbers, Extent, SlotKind};
use smallvec::SmallVec;

use crate::registers::{LR, PREDICATES, VECTORS, p, v, x};
use crate::{State, Subtarget, feature};

const RESULT_POINTER: PhysReg = x(8);
const STATIC_CHAIN: PhysReg = x(15);

/// Each kind of argument register: the first, and how many there are.
const FILES: [(PhysReg, u32); 3] = [(x(0), 8), (v(0), 8), (p(0), 4)];
const INTEGER: usize = 0;
const VECTOR: usize = 1;
const PREDICATE: usize = 2;

fn file_of(piece: Ty) -> usize {
    match () {
        () if piece.is_scalar_int() => INTEGER,
        () if piece.is_mask() => PREDICATE,
        () => VECTOR,
    }
}

/// Hands out registers and stack space in order.
#[derive(Default)]
struct Allocator {
    used: [u32; 3],
    stack: u32,
    pieces: SmallVec<[Piece; 8]>,
}

impl Allocator {
    fn fits(&self, file: usize, count: u32) -> bool {
        self.used[file] + count <= FILES[file].1
    }

    fn register(&mut self, file: usize) -> Option<Location> {
        self.fits(file, 1).then(|| {
            self.used[file] += 1;
            Location::Register(FILES[file].0.plus(self.used[file] as u8 - 1))
        })
    }

    fn memory(&mut self, bytes: u32, align: u32) -> Location {
        let offset = self.stack.next_multiple_of(align);
        self.stack = offset.saturating_add(bytes).min(1 << 31);
        Location::Stack(offset)
    }

    fn word(&mut self) -> Location {
        self.register(INTEGER).unwrap_or_else(|| self.memory(8, 8))
    }

    fn push(&mut self, value: usize, ty: Ty, form: Form, location: Location) {
        self.pieces.push(Piece { value: value as u32, ty, form, location });
    }

    fn params(&mut self, target: &Subtarget, params: &[Param]) {
        let mut index = 0;
        while let Some(param) = params.get(index) {
            let members = &params[index..index + param.members.max(1) as usize];
            let (piece, count, form) = register_pieces(target, param.ty);
            let is_block = param.is_array && piece != Ty::I32 && members.iter().all(|member| member.ty == param.ty);
            let taken = if is_block { members.len() } else { 1 };
            match param.role {
                ParamRole::StructReturn => self.push(index, piece, form, Location::Register(RESULT_POINTER)),
                ParamRole::Nest => self.push(index, piece, form, Location::Register(STATIC_CHAIN)),
                ParamRole::ByValue(bytes) => {
                    let location = self.memory(bytes.max(1).next_multiple_of(8), 1 << param.align_log2.clamp(3, 4));
                    self.push(index, Ty::I64, Form::Bytes(0), location);
                }
                ParamRole::Plain
                    if piece.is_scalable()
                        && (param.is_unnamed || !self.fits(file_of(piece), count * taken as u32)) =>
                {
                    let location = self.word();
                    self.push(index, Ty::I64, Form::Indirect(taken as u32), location);
                }
                ParamRole::Plain if is_block => self.block(index, members, piece, count, form),
                ParamRole::Plain => self.single(index, param, piece, count, form),
            }
            index += taken;
        }
    }

    /// The members of an array all go in registers, or else all in memory, where they are packed.
    fn block(&mut self, first: usize, members: &[Param], piece: Ty, count: u32, form: Form) {
        let file = file_of(piece);
        if !self.fits(file, count * members.len() as u32) {
            self.used[file] = FILES[file].1;
            let align_log2 = members[0].stack_align_log2.unwrap_or(members[0].align_log2);
            self.memory(0, 1 << align_log2.clamp(3, 4));
        }
        for index in (first..first + members.len()).flat_map(|index| std::iter::repeat_n(index, count as usize)) {
            let location = self.register(file).unwrap_or_else(|| self.memory(piece.min_bits() / 8, 1));
            self.push(index, piece, form, location);
        }
    }

    fn single(&mut self, index: usize, param: &Param, piece: Ty, count: u32, form: Form) {
        let file = file_of(piece);
        if piece == Ty::I64 && count > 1 {
            self.used[INTEGER] = self.used[INTEGER].next_multiple_of(2);
            if !self.fits(INTEGER, 1) {
                self.memory(0, 16);
            }
        }
        for _ in 0..count {
            let slot_bytes = (piece.min_bits() / 8).max(8);
            let location = self.register(file).unwrap_or_else(|| self.memory(slot_bytes, slot_bytes));
            // In memory, nothing is promised about the bytes beside a narrow integer.
            let is_narrow = matches!(location, Location::Stack(_)) && matches!(param.ty, Ty::I1 | Ty::I8 | Ty::I16);
            self.push(index, if is_narrow { Ty::int(param.ty.lane_bits().max(8)) } else { piece }, form, location);
        }
    }

    /// None if the results do not fit registers.
    fn results(mut self, target: &Subtarget, results: &[Param]) -> Option<SmallVec<[Piece; 8]>> {
        for (index, result) in results.iter().enumerate() {
            let (piece, count, form) = register_pieces(target, result.ty);
            for _ in 0..count {
                let location = self.register(file_of(piece))?;
                self.push(index, piece, form, location);
            }
        }
        Some(self.pieces)
    }
}

pub fn assign(target: &Subtarget, signature: &Signature, out: &mut Assignment) -> Result<(), String> {
    let values = || signature.params.iter().filter(|param| !param.is_unnamed).chain(signature.results);
    let is_scalable = values().any(|param| param.ty.is_scalable());
    if is_scalable && !target.has(feature::SVE) {
        return Err("a scalable vector without the feature 'sve'".into());
    }
    out.clobbers = clobbers(signature.convention, is_scalable)?;
    // A fixed vector is passed in NEON registers, however long SVE's are known to be.
    let target = &Subtarget { vector_bits: (128, 2048), ..*target };
    let mut allocator = Allocator::default();
    allocator.params(target, signature.params);
    match Allocator::default().results(target, signature.results) {
        Some(pieces) => out.results.extend(pieces),
        None => out.result_pointer = Some(RESULT_POINTER),
    }
    if signature.is_own && signature.is_variadic {
        let files = [(INTEGER, Ty::I64), (VECTOR, Ty::F128)];
        for (file, ty) in files.into_iter().filter(|&(file, _)| file == INTEGER || target.has(feature::FP_ARMV8)) {
            out.unnamed.extend((allocator.used[file]..8).map(|number| (ty, FILES[file].0.plus(number as u8))));
        }
    }
    (out.params, out.stack_bytes) = (allocator.pieces, allocator.stack.next_multiple_of(8));
    let is_reserved =
        |piece: &Piece| matches!(piece.location, Location::Register(reg) if target.reserved.contains(reg));
    if out.params.iter().chain(&out.results).any(is_reserved) {
        return Err("an argument in a reserved register".into());
    }
    Ok(())
}

/// What a callee may destroy.
fn clobbers(convention: CallConv, is_scalable: bool) -> Result<Clobbers, String> {
    let all = RegSet::run(x(0), 19) | RegSet::of(LR) | VECTORS | PREDICATES;
    let (doubles, quads, temporaries) = (RegSet::run(v(8), 8), RegSet::run(v(8), 16), RegSet::run(x(9), 7));
    let scalable = quads | RegSet::run(p(4), 12);
    let preserved = match convention {
        CallConv::C | CallConv::FAST if is_scalable => [scalable; 3],
        CallConv::AARCH64_SVE_VECTOR => [scalable; 3],
        CallConv::C | CallConv::FAST | CallConv::COLD | CallConv::CXX_FAST_TLS => {
            [doubles, RegSet::EMPTY, RegSet::EMPTY]
        }
        CallConv::AARCH64_VECTOR => [quads, quads, RegSet::EMPTY],
        CallConv::PRESERVE_MOST => [doubles | temporaries, temporaries, temporaries],
        CallConv::PRESERVE_ALL => {
            let kept = RegSet::run(v(8), 24) | temporaries;
            [kept, kept, temporaries]
        }
        _ => return Err(format!("the calling convention '{convention}'")),
    };
    Ok(Clobbers(preserved.map(|preserved| all - preserved)))
}

/// No argument may be in a register that the epilogue restores.
pub fn allows_tail_call(dag: &Dag, assignment: &Assignment) -> bool {
    let is_free = |reg| dag.function.may_clobber.of(Extent::Low).contains(reg);
    assignment.params.iter().all(|piece| !matches!(piece.location, Location::Register(reg) if !is_free(reg)))
}

/// Where a variadic function keeps the argument registers that it was not sure to need, and how many bytes of them.
#[derive(Clone, Copy)]
pub struct VarArgs {
    integers: (Slot, i64),
    vectors: (Slot, i64),
}

pub fn save_unnamed(dag: &mut Dag, unnamed: &[Node]) -> VarArgs {
    let mut save = |ty: Ty| {
        let values: SmallVec<[Node; 8]> = unnamed.iter().copied().filter(|&value| dag.ty(value) == ty).collect();
        let each = i64::from(ty.min_bits() / 8);
        let (bytes, align_log2) = (each * values.len() as i64, each.trailing_zeros() as u8);
        let slot = dag.function.frame.new_slot(SlotKind::Local, Size::fixed(bytes), align_log2);
        for (value, index) in values.into_iter().zip(0..) {
            let base = dag.slot(slot);
            let address = dag.add_imm(base, index * each);
            dag.store(Mem::new(ty, align_log2), value, address);
        }
        (slot, bytes)
    };
    VarArgs { integers: save(Ty::I64), vectors: save(Ty::F128) }
}

/// The size of a `va_list`: three pointers and two offsets.
pub const VA_LIST_BYTES: u64 = 32;

pub fn va_start(dag: &mut Dag, list: Node) -> Result<(), String> {
    let state = dag.function.state_mut::<State>();
    let (saved, incoming) =
        (state.var_args.ok_or("va_start in a function that is not variadic")?, state.incoming_bytes);
    let stack = dag.function.frame.new_slot(SlotKind::Incoming(incoming as i32), Size::ZERO, 3);
    let [stack, integers, vectors] = [(stack, 0), saved.integers, saved.vectors].map(|(slot, end)| {
        let base = dag.slot(slot);
        dag.add_imm(base, end)
    });
    let offsets = dag.constant(Ty::I64, -saved.vectors.1 << 32 | -saved.integers.1 & 0xffff_ffff);
    for (value, offset) in [stack, integers, vectors, offsets].into_iter().zip([0, 8, 16, 24]) {
        let address = dag.add_imm(list, offset);
        dag.store(Mem::new(Ty::I64, 3), value, address);
    }
    Ok(())
}
