//! Numbers that a program reads or writes piece by piece, in either byte order.

use sieve_dag::{Dag, Extend, Flags, Mem, Node, Op, Phase, Sign, Ty};
use sieve_ir::Size;
use smallvec::SmallVec;

use super::memory::are_apart;

/// The most pieces in a number, and how many nodes may lie between the first access and the last.
const MAX_PIECES: usize = 8;
const REACH: usize = 64;

/// An access to the bits of a number from `shift` on.
#[derive(Clone, Copy)]
struct Piece {
    access: Node,
    mem: Mem,
    base: Node,
    offset: i64,
    shift: u32,
}

type Pieces = SmallVec<[Piece; MAX_PIECES]>;

impl Piece {
    fn new(dag: &Dag, access: Node, shift: u32) -> Option<Piece> {
        let (Op::Load(mem) | Op::Store(mem)) = dag.op(access) else { return None };
        let (base, offset) = dag.split_offset(dag.arg(access, dag.op(access).address_index()?));
        (mem.is_simple() && matches!(mem.ty, Ty::I8 | Ty::I16 | Ty::I32)).then_some(Piece {
            access,
            mem,
            base,
            offset,
            shift,
        })
    }
}

/// One access in place of the pieces.
struct Whole {
    mem: Mem,
    address: Node,
    /// The position of its lowest bit in the number.
    shift: u32,
    is_swapped: bool,
}

/// Sorts the pieces by address, and joins them if they lie side by side both in memory and in the number.
fn join(dag: &mut Dag, pieces: &mut [Piece]) -> Option<Whole> {
    pieces.sort_by_key(|piece| piece.offset);
    let (first, bits) = (pieces[0], pieces[0].mem.ty.lane_bits());
    let ty = Ty::int(bits * pieces.len() as u32);
    let is_next = |step: i64| {
        pieces.windows(2).all(|pair| {
            (pair[1].base, pair[1].mem.ty) == (first.base, first.mem.ty)
                && pair[1].offset.wrapping_sub(pair[0].offset) == i64::from(bits / 8)
                && i64::from(pair[1].shift) - i64::from(pair[0].shift) == step
        })
    };
    let ascends = is_next(bits.into());
    let is_swapped = ascends == dag.is_big_endian;
    let fits = pieces.len() > 1 && ty.lane_bits().is_power_of_two() && ty.lane_bits() <= dag.pointer.lane_bits();
    let may_swap = bits == 8 && dag.will_be_legal(Op::ByteSwap, ty);
    if !fits || !(ascends || is_next(-i64::from(bits))) || is_swapped && !may_swap {
        return None;
    }
    dag.target.block_move(dag, first.mem.align_log2).0.iter().find(|allowed| allowed.min_bits() >= ty.lane_bits())?;
    let address = dag.arg(first.access, dag.op(first.access).address_index()?);
    let mem = dag.mem_at(first.mem.with_extend(Extend::Any), Size::ZERO, ty);
    Some(Whole { mem, address, shift: pieces.iter().map(|piece| piece.shift).min()?, is_swapped })
}

/// A zero-extended load, shifted left.
fn as_loaded_piece(dag: &Dag, term: Node) -> Option<Piece> {
    let (value, shift) = dag.as_shift(term, Op::Shl).unwrap_or((term, 0));
    let load = dag.as_op(value, Op::Ext(Extend::Zero)).map_or(value, |[narrow]| narrow);
    let piece =
        Piece::new(dag, load, shift).filter(|_| [term, value, load].iter().all(|&node| dag.has_one_use(node)))?;
    let is_clean = piece.mem.ty == dag.ty(load) || piece.mem.extend == Extend::Zero;
    (is_clean && shift + piece.mem.ty.lane_bits() <= dag.ty(term).lane_bits()).then_some(piece)
}

/// `p[0] << 8 | p[1]` and the like → one load, and a byte swap if the order is not the target's.
pub fn merge_loaded_pieces(dag: &mut Dag, node: Node) -> Option<Node> {
    let ty = Some(dag.ty(node)).filter(|ty| ty.is_scalar_int() && dag.phase == Phase::Early)?;
    let is_inner = dag.only_user(node).is_some_and(|user| dag.op(user) == Op::Or);
    let (mut pieces, mut pending) = (Pieces::new(), SmallVec::<[Node; MAX_PIECES]>::from_slice(dag.args(node)));
    while let Some(term) = pending.pop().filter(|_| !is_inner) {
        match dag.as_single::<2>(term, Op::Or) {
            _ if pieces.len() + pending.len() >= MAX_PIECES => return None,
            Some(terms) => pending.extend(terms),
            None => pieces.push(as_loaded_piece(dag, term)?),
        }
    }
    let block = dag.block(pieces.first()?.access);
    pieces.iter().all(|piece| dag.block(piece.access) == block).then_some(())?;
    let last = pieces
        .iter()
        .map(|piece| piece.access)
        .reduce(|last, load| if dag.precedes(last, load) { load } else { last })?;
    let quiet = dag.chain_before(last, REACH).take_while(|&other| !dag.has(other, Flags::EFFECT));
    if quiet.filter(|&other| pieces.iter().any(|piece| piece.access == other)).count() + 1 != pieces.len() {
        return None;
    }
    let whole = join(dag, &mut pieces)?;
    let loaded = dag.at(last, |dag| dag.load(whole.mem, whole.address));
    let number = if whole.is_swapped { dag.unary(Op::ByteSwap, loaded) } else { loaded };
    let number = dag.resize(number, ty, Extend::Zero);
    Some(dag.shl_imm(number, whole.shift.into()))
}

/// The number that a store writes a part of.
fn as_stored_piece(dag: &Dag, store: Node) -> Option<(Node, Piece)> {
    let Op::Store(mem) = dag.op(store) else { return None };
    let value = dag.arg(store, 0);
    let value = dag.as_op(value, Op::Trunc).map_or(value, |[wide]| wide);
    let shifted = [Sign::Unsigned, Sign::Signed].into_iter().find_map(|sign| dag.as_shift(value, Op::Shr(sign)));
    let (number, shift) = shifted.unwrap_or((value, 0));
    let is_inside = dag.ty(number).is_scalar_int() && shift + mem.ty.lane_bits() <= dag.ty(number).lane_bits();
    Some((number, Piece::new(dag, store, shift).filter(|_| is_inside && !dag.is_constant(number))?))
}

/// `p[0] = x >> 8; p[1] = x` and the like → one store. It fires at the last store of the number.
pub fn merge_stored_pieces(dag: &mut Dag, node: Node) -> Option<Node> {
    let (number, last) = as_stored_piece(dag, node).filter(|_| dag.phase == Phase::Early)?;
    let as_sibling =
        |other| as_stored_piece(dag, other).filter(|&(its, piece)| its == number && piece.base == last.base);
    let next =
        std::iter::successors(dag.next(node), |&later| dag.next(later)).take(8).find(|&later| dag.is_pinned(later));
    if dag.has_one_use(number) || next.and_then(as_sibling).is_some_and(|(_, piece)| piece.shift != last.shift) {
        return None;
    }
    let (mut pieces, mut passed) = (Pieces::from_slice(&[last]), SmallVec::<[Node; 8]>::new());
    for other in dag.chain_before(node, REACH).take(2 * MAX_PIECES) {
        match as_sibling(other) {
            Some((_, piece)) if passed.iter().all(|&between| are_apart(dag, between, other)) => pieces.push(piece),
            None if dag.op(other).mem().is_some() => passed.push(other),
            _ => break,
        }
    }
    pieces.truncate(1 << pieces.len().min(MAX_PIECES).ilog2());
    let whole = join(dag, &mut pieces)?;
    let bits = dag.lshr_imm(number, whole.shift.into());
    let bits = dag.resize(bits, whole.mem.ty, Extend::Any);
    let bits = if whole.is_swapped { dag.unary(Op::ByteSwap, bits) } else { bits };
    let store = dag.store(whole.mem, bits, whole.address);
    pieces.iter().filter(|piece| piece.access != node).for_each(|piece| dag.remove(piece.access));
    Some(store)
}
