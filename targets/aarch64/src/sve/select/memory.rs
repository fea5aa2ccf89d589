//! Loads, stores and their addresses.

use sieve_dag::{Extend, Indexing, Node, Op, Sign, Ty};
use sieve_isa::{Family, Opcode, Operand, VReg};
use sieve_select::Selector;
use smallvec::SmallVec;

use super::{as_vscale, everything, fits, lanes, widening};
use crate::feature;
use crate::op::*;
use crate::registers::ZR;
use crate::sve::{Access, AccessKind, container_bits, is_packed};

type Inputs = SmallVec<[Operand; 8]>;

const NONE: Family = Family([0; 8]);

/// Families for 8, 16, 32 and 64 bits in memory, and then for the first three with sign extension.
type ByMemory = [Family; 7];

fn by_memory(families: ByMemory, access: Access, lane_bits: u32) -> Option<Opcode> {
    let extends = access.sign == Sign::Signed && u32::from(access.bits) < lane_bits;
    families[access.bits.trailing_zeros() as usize - 3 + 4 * usize::from(extends)].get(lane_bits)
}

const fn unsigned([b, h, w, d]: [Family; 4]) -> ByMemory {
    [b, h, w, d, b, h, w]
}

/// The rows of a contiguous access, with a constant offset and with a register.
fn contiguous_rows(access: Access, lane_bits: u32) -> [Option<Opcode>; 2] {
    let families = match access.kind {
        AccessKind::Load => [
            [LD1B_RI, LD1H_RI, LD1W_RI, LD1D_RI, LD1SB_RI, LD1SH_RI, LD1SW_RI],
            [LD1B_RR, LD1H_RR, LD1W_RR, LD1D_RR, LD1SB_RR, LD1SH_RR, LD1SW_RR],
        ],
        AccessKind::Store => [[ST1B_RI, ST1H_RI, ST1W_RI, ST1D_RI], [ST1B_RR, ST1H_RR, ST1W_RR, ST1D_RR]].map(unsigned),
        AccessKind::FirstFault => [
            [LDFF1B_R, LDFF1H_R, LDFF1W_R, LDFF1D_R, LDFF1SB_R, LDFF1SH_R, LDFF1SW_R],
            [LDFF1B_RR, LDFF1H_RR, LDFF1W_RR, LDFF1D_RR, LDFF1SB_RR, LDFF1SH_RR, LDFF1SW_RR],
        ],
        AccessKind::NonFault => {
            [[LDNF1B_RI, LDNF1H_RI, LDNF1W_RI, LDNF1D_RI, LDNF1SB_RI, LDNF1SH_RI, LDNF1SW_RI], [NONE; 7]]
        }
        AccessKind::StreamingLoad => [[LDNT1_RI; 7], [LDNT1_RR; 7]],
        AccessKind::StreamingStore => [[STNT1_RI; 7], [STNT1_RR; 7]],
        AccessKind::RepeatQuad => [[LD1RQ_RI; 7], [LD1RQ_RR; 7]],
        AccessKind::RepeatOcto => [[LD1RO_RI; 7], [LD1RO_RR; 7]],
        AccessKind::Prefetch => [[PRF_RI; 7], [PRF_RR; 7]],
    };
    families.map(|families| by_memory(families, access, lane_bits))
}

/// The forms of address that a gather or a scatter has.
#[derive(Clone, Copy)]
enum Scattered {
    Extended,
    ExtendedScaled,
    Wide,
    WideScaled,
    Vector,
}

#[rustfmt::skip]
fn scattered_families(kind: AccessKind, form: Scattered) -> ByMemory {
    let forms = match kind {
        AccessKind::FirstFault => &[
            [LDFF1B_RZX, LDFF1H_RZX, LDFF1W_RZX, LDFF1D_RZX, LDFF1SB_RZX, LDFF1SH_RZX, LDFF1SW_RZX],
            [NONE, LDFF1H_RZXS, LDFF1W_RZXS, LDFF1D_RZXS, NONE, LDFF1SH_RZXS, LDFF1SW_RZXS],
            [LDFF1B_RZ, LDFF1H_RZ, LDFF1W_RZ, LDFF1D_RZ, LDFF1SB_RZ, LDFF1SH_RZ, LDFF1SW_RZ],
            [NONE, LDFF1H_RZS, LDFF1W_RZS, LDFF1D_RZS, NONE, LDFF1SH_RZS, LDFF1SW_RZS],
            [LDFF1B_ZI, LDFF1H_ZI, LDFF1W_ZI, LDFF1D_ZI, LDFF1SB_ZI, LDFF1SH_ZI, LDFF1SW_ZI],
        ],
        AccessKind::Store => const { &[
            unsigned([ST1B_RZX, ST1H_RZX, ST1W_RZX, ST1D_RZX]),
            unsigned([NONE, ST1H_RZXS, ST1W_RZXS, ST1D_RZXS]),
            unsigned([ST1B_RZ, ST1H_RZ, ST1W_RZ, ST1D_RZ]),
            unsigned([NONE, ST1H_RZS, ST1W_RZS, ST1D_RZS]),
            unsigned([ST1B_ZI, ST1H_ZI, ST1W_ZI, ST1D_ZI]),
        ] },
        AccessKind::Prefetch => const { &[
            [PRFB_RZXS; 7],
            unsigned([NONE, PRFH_RZXS, PRFW_RZXS, PRFD_RZXS]),
            [PRFB_RZS; 7],
            unsigned([NONE, PRFH_RZS, PRFW_RZS, PRFD_RZS]),
            unsigned([PRFB_ZI, PRFH_ZI, PRFW_ZI, PRFD_ZI]),
        ] },
        AccessKind::StreamingLoad => &[[LDNT1B_ZR, LDNT1H_ZR, LDNT1W_ZR, LDNT1D_ZR, LDNT1SB_ZR, LDNT1SH_ZR, LDNT1SW_ZR]; 5],
        AccessKind::StreamingStore => const { &[unsigned([STNT1B_ZR, STNT1H_ZR, STNT1W_ZR, STNT1D_ZR]); 5] },
        _ => &[
            [LD1B_RZX, LD1H_RZX, LD1W_RZX, LD1D_RZX, LD1SB_RZX, LD1SH_RZX, LD1SW_RZX],
            [NONE, LD1H_RZXS, LD1W_RZXS, LD1D_RZXS, NONE, LD1SH_RZXS, LD1SW_RZXS],
            [LD1B_RZ, LD1H_RZ, LD1W_RZ, LD1D_RZ, LD1SB_RZ, LD1SH_RZ, LD1SW_RZ],
            [NONE, LD1H_RZS, LD1W_RZS, LD1D_RZS, NONE, LD1SH_RZS, LD1SW_RZS],
            [LD1B_ZI, LD1H_ZI, LD1W_ZI, LD1D_ZI, LD1SB_ZI, LD1SH_ZI, LD1SW_ZI],
        ],
    };
    forms[form as usize]
}

pub fn select(s: &mut Selector, node: Node) -> Option<VReg> {
    let op = s.op(node);
    let (mem, at) = (op.mem()?, op.address_index()?);
    let kind = if op.is_load() { AccessKind::Load } else { AccessKind::Store };
    let sign = if mem.extend == Extend::Sign { Sign::Signed } else { Sign::Unsigned };
    let access = Access { kind, bits: mem.ty.lane_bits() as u8, sign, indexing: None };
    match op {
        Op::Load(_) | Op::Store(_) if is_packed(mem.ty) || mem.ty.is_mask() => whole(s, node, access, at),
        Op::MaskedLoad(_) | Op::MaskedStore(_) if is_packed(mem.ty) && s.is_all_ones(s.arg(node, at + 1)) => {
            whole(s, node, access, at)
        }
        Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_) => special(s, node, access),
        Op::Gather(indexing, _) | Op::Scatter(indexing, _) => {
            special(s, node, Access { indexing: Some(indexing), ..access })
        }
        Op::LoadInterleaved(count, _) | Op::StoreInterleaved(count, _) => {
            let loads = [[LD2_RI, LD2_RR], [LD3_RI, LD3_RR], [LD4_RI, LD4_RR]];
            let stores = [[ST2_RI, ST2_RR], [ST3_RI, ST3_RR], [ST4_RI, ST4_RR]];
            let families = if op.is_load() { loads } else { stores }[usize::from(count) - 2];
            let mut inputs: Inputs = (0..at).map(|index| s.reg(s.arg(node, index)).into()).collect();
            inputs.push(mask(s, node, at + 1));
            let rows = families.map(|family| family.get(mem.ty.lane_bits()));
            // Structure accesses are slower with an index, so that must save an instruction.
            let is_own_shift = |&it: &Node| {
                s.op(it) == Op::Shl
                    && s.has_one_use(it)
                    && s.as_const(s.arg(it, 1)) != Some((access.bits.trailing_zeros() - 3).into())
            };
            let rows = [
                rows[0],
                rows[1].filter(|_| !s.as_add(s.arg(node, at)).is_some_and(|terms| terms.iter().any(is_own_shift))),
            ];
            let opcode = contiguous(s, rows, access, Some(16), s.arg(node, at), &mut inputs)?;
            let values = s.values(opcode, &inputs);
            s.define_results(node, &values)
        }
        _ => None,
    }
}

fn mask(s: &mut Selector, node: Node, index: usize) -> Operand {
    match s.args(node).get(index) {
        Some(&mask) => s.reg(mask).into(),
        None => everything(s).into(),
    }
}

/// `address` as a node plus a multiple of `unit` times `vscale` bytes, which the row's last operand holds.
fn vectors_from(s: &Selector, address: Node, opcode: Opcode, unit: i64) -> Option<(Node, i64)> {
    let [a, b] = s.as_add(address)?;
    [[a, b], [b, a]].into_iter().find_map(|[base, offset]| {
        let bytes = as_vscale(s, offset)?;
        (bytes % unit == 0 && fits(opcode, bytes / unit)).then_some((base, bytes / unit))
    })
}

/// `address` as a node plus another that is shifted left by `shift`.
fn indexed(s: &Selector, address: Node, shift: u32) -> Option<[Node; 2]> {
    let [a, b] = s.as_add(address).filter(|_| s.is_near(address))?;
    [[a, b], [b, a]].into_iter().find_map(|[base, offset]| match shift {
        0 => Some([base, offset]),
        _ => s.as_shift(offset, Op::Shl).filter(|&(_, amount)| amount == shift).map(|(index, _)| [base, index]),
    })
}

/// Picks between the rows with a constant offset and with a register, and appends the address. The constant counts
/// `unit` times `vscale` bytes, or without a unit plain bytes.
fn contiguous(
    s: &mut Selector,
    rows: [Option<Opcode>; 2],
    access: Access,
    unit: Option<i64>,
    address: Node,
    inputs: &mut Inputs,
) -> Option<Opcode> {
    let (plain, shift) = (rows[0]?, access.bits.trailing_zeros() - 3);
    let has_offset = access.kind != AccessKind::FirstFault;
    let near = match unit {
        Some(unit) => vectors_from(s, address, plain, unit),
        None => Some(s.split_offset(address)).filter(|&(base, offset)| base != address && fits(plain, offset)),
    };
    if let (Some(opcode), None) = (rows[1], near.filter(|_| has_offset)) {
        if let Some([base, index]) = indexed(s, address, shift) {
            inputs.extend([s.reg(base).into(), s.reg(index).into()]);
            return Some(opcode);
        }
        // Records are longer than their lanes, and accesses to records of one length share the index.
        let longer = |[base, offset]: [Node; 2]| {
            Some((base, s.as_shift(offset, Op::Shl).filter(|it| it.1 > shift && !s.has_one_use(offset))?))
        };
        if let Some((base, (index, amount))) = s.as_add(address).filter(|_| s.can_fold(address)).and_then(longer) {
            inputs.extend([s.reg(base).into(), emit!(s, LSL_RI_X, index, amount - shift).into()]);
            return Some(opcode);
        }
        // A constant index can be shared and hoisted, which the sum cannot.
        let (base, offset) = s.split_offset(address);
        if offset != 0 && offset.trailing_zeros() >= shift && s.can_fold(address) {
            inputs.extend([s.reg(base).into(), lanes::integer(s, 64, offset >> shift).into()]);
            return Some(opcode);
        }
    }
    let (base, offset) = near.filter(|_| has_offset).unwrap_or((address, 0));
    inputs.push(s.reg(base).into());
    inputs.extend(has_offset.then_some(offset.into()));
    Some(plain)
}

/// A whole register needs no predicate, unless the order or the alignment of its lanes matters.
fn whole(s: &mut Selector, node: Node, access: Access, at: usize) -> Option<VReg> {
    let (address, is_mask) = (s.arg(node, at), access.bits == 1);
    let (opcode, unit) = match (access.kind, is_mask) {
        (AccessKind::Load, false) => (LDR_Z, 16),
        (AccessKind::Load, true) => (LDR_P, 2),
        (_, false) => (STR_Z, 16),
        (_, true) => (STR_P, 2),
    };
    let near = vectors_from(s, address, opcode, unit);
    if !is_mask {
        let is_bytes = access.bits == 8 || !s.dag.is_big_endian;
        let is_aligned = s.op(node).mem()?.align_log2 >= 4 || !crate::features_of(s.dag).has(feature::STRICT_ALIGN);
        let is_indexed =
            |shift| near.is_none() && indexed(s, address, shift).is_some_and(|[_, index]| !s.is_constant(index));
        if !is_bytes || !is_aligned || is_indexed(access.bits.trailing_zeros() - 3) {
            return special(s, node, access);
        }
        if is_indexed(0) {
            return with_lanes(s, node, Access { bits: 8, ..access }, 8);
        }
    }
    let (base, offset) = near.unwrap_or((address, 0));
    let mut inputs: Inputs = (0..at).map(|index| s.reg(s.arg(node, index)).into()).collect();
    inputs.extend([crate::select::base(s, base), offset.into()]);
    s.values(opcode, &inputs).first().copied()
}

pub fn special(s: &mut Selector, node: Node, access: Access) -> Option<VReg> {
    let shape = if s.ty(node) != Ty::NONE {
        s.ty(node)
    } else {
        s.args(node).iter().map(|&it| s.ty(it)).find(|ty| ty.is_vector())?
    };
    with_lanes(s, node, access, container_bits(shape))
}

fn with_lanes(s: &mut Selector, node: Node, access: Access, lane_bits: u32) -> Option<VReg> {
    let mut inputs = Inputs::new();
    let first = s.arg(node, 0);
    match access.kind {
        AccessKind::Store if u32::from(access.bits) * 2 == lane_bits && s.ty(first).is_int() => {
            inputs.push(widening::low_halves(s, first).into());
        }
        AccessKind::Store | AccessKind::StreamingStore => inputs.push(s.reg(first).into()),
        AccessKind::Prefetch => inputs.push(s.as_const(first)?.into()),
        _ => {}
    }
    let at = inputs.len();
    let address = s.arg(node, at);
    inputs.push(mask(s, node, at + 1 + usize::from(access.indexing.is_some())));
    let opcode = match access.indexing {
        Some(indexing) => scattered(s, access, indexing, lane_bits, [address, s.arg(node, at + 1)], &mut inputs)?,
        None => {
            let repeats = matches!(access.kind, AccessKind::RepeatQuad | AccessKind::RepeatOcto);
            let unit = (!repeats).then_some(16 * i64::from(access.bits) / i64::from(lane_bits));
            contiguous(s, contiguous_rows(access, lane_bits), access, unit, address, &mut inputs)?
        }
    };
    s.values(opcode, &inputs).first().copied()
}

fn scattered(
    s: &mut Selector,
    access: Access,
    mut indexing: Indexing,
    lane_bits: u32,
    [base, mut offsets]: [Node; 2],
    inputs: &mut Inputs,
) -> Option<Opcode> {
    let row = |form| by_memory(scattered_families(access.kind, form), access, lane_bits);
    if matches!(access.kind, AccessKind::StreamingLoad | AccessKind::StreamingStore) {
        inputs.extend([s.reg(offsets).into(), if s.is_zero(base) { ZR.into() } else { s.reg(base).into() }]);
        return row(Scattered::Vector);
    }
    let is_address = indexing.shift == 0
        && u32::from(indexing.bits) == lane_bits
        && (lane_bits == 64 || indexing.sign == Sign::Unsigned);
    if let Some(offset) =
        s.as_const(base).filter(|&offset| is_address && row(Scattered::Vector).is_some_and(|row| fits(row, offset)))
    {
        inputs.extend([s.reg(offsets).into(), offset.into()]);
        return row(Scattered::Vector);
    }
    if let (64, Some((sign, low, 32))) = (indexing.bits, s.as_low_extension(offsets)) {
        (indexing, offsets) = (Indexing { bits: 32, sign, ..indexing }, low);
    }
    if indexing.shift != 0 && 8 << indexing.shift != access.bits {
        return None;
    }
    inputs.extend([s.reg(base).into(), s.reg(offsets).into()]);
    inputs.extend((indexing.bits == 32).then_some((indexing.sign as u8).into()));
    row(match (indexing.bits, indexing.shift) {
        (32, 0) => Scattered::Extended,
        (32, _) => Scattered::ExtendedScaled,
        (64, 0) => Scattered::Wide,
        (64, _) => Scattered::WideScaled,
        _ => return None,
    })
}

/// A scalar that is loaded straight into every lane.
pub fn broadcast(s: &mut Selector, ty: Ty, scalar: Node) -> Option<VReg> {
    let Op::Load(mem) = s.op(scalar) else { return None };
    let sign = if mem.extend == Extend::Sign { Sign::Signed } else { Sign::Unsigned };
    let access = Access { kind: AccessKind::Load, bits: mem.ty.lane_bits() as u8, sign, indexing: None };
    let families = [LD1RB_RI, LD1RH_RI, LD1RW_RI, LD1RD_RI, LD1RSB_RI, LD1RSH_RI, LD1RSW_RI];
    let opcode = matches!(access.bits, 8 | 16 | 32 | 64).then(|| by_memory(families, access, ty.lane_bits()))??;
    let address = s.arg(scalar, 0);
    let (base, offset) =
        Some(s.split_offset(address)).filter(|&(_, offset)| fits(opcode, offset)).unwrap_or((address, 0));
    s.fold_load(scalar).then(|| emit!(s, opcode, everything(s), base, offset))
}
