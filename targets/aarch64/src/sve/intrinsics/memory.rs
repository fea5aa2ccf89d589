//! The intrinsics that touch memory.

use sieve_dag::{Extend, Flags, Indexing, Mem, Node, Nodes, Op, Sign, Ty};

use super::{Builder, Built, Fault, ensure};
use crate::feature;
use crate::sve::{Access, AccessKind, GRANULE, Own, container_bits, containers, is_packed, packed};

impl AccessKind {
    fn stores(self) -> bool {
        matches!(self, AccessKind::Store | AccessKind::StreamingStore)
    }
}

impl Builder<'_, '_> {
    /// What is stored or the kind of prefetch, the mask, and the operands that make up the address.
    fn parts<const N: usize>(&self, kind: AccessKind) -> Built<(Option<Node>, Node, [Node; N])> {
        let (extra, rest) = match (kind, self.args) {
            (AccessKind::Prefetch, [rest @ .., operation]) => {
                (self.immediate(*operation, 15).map(|_| Some(*operation))?, rest)
            }
            (_, [value, rest @ ..]) if kind.stores() => (Some(*value), rest),
            (_, args) => (None, args),
        };
        let (&mask, address) = rest.split_first().ok_or(Fault::Types)?;
        ensure(self.dag.ty(mask).is_mask() && self.is_register(self.dag.ty(mask)))?;
        Ok((extra, mask, address.try_into().map_err(|_| Fault::Types)?))
    }

    /// The type in memory.
    fn memory_ty(&self, kind: AccessKind, mask: Node) -> Built<Ty> {
        let lanes = self.dag.ty(mask);
        let ty = match (kind, self.stem.as_bytes()) {
            (AccessKind::Prefetch, [_, _, _, unit, ..]) => {
                lanes.with_int_lanes(8 << b"bhwd".iter().position(|it| it == unit).unwrap_or(0))
            }
            (AccessKind::Prefetch, _) => containers(lanes),
            _ if kind.stores() => self.arg_ty(0),
            _ => self.ty,
        };
        let fits = ty.min_bits() <= GRANULE || kind == AccessKind::Prefetch;
        ensure(ty.as_mask() == lanes && fits && matches!(ty.lane_bits(), 8 | 16 | 32 | 64)).map(|()| ty)
    }

    fn access(&mut self, kind: AccessKind, ty: Ty, indexing: Option<Indexing>, mut args: Nodes) -> Node {
        let mem = Mem::new(ty, 0);
        match (kind, indexing) {
            (AccessKind::Load, None) => return self.dag.node(Op::MaskedLoad(mem), ty, &args),
            (AccessKind::Load, Some(indexing)) => return self.dag.node(Op::Gather(indexing, mem), ty, &args),
            (AccessKind::Store, None) => return self.dag.node(Op::MaskedStore(mem), Ty::NONE, &args),
            (AccessKind::Store, Some(indexing)) => return self.dag.node(Op::Scatter(indexing, mem), Ty::NONE, &args),
            _ => {}
        }
        let own = Own::Access(Access { kind, bits: ty.lane_bits() as u8, sign: Sign::Unsigned, indexing });
        let register = if ty.is_int() { containers(ty) } else { ty };
        if kind.stores() && ty.is_int() {
            args[0] = self.dag.resize(args[0], register, Extend::Any);
        }
        if kind.stores() || kind == AccessKind::Prefetch {
            return self.pinned(own, Ty::NONE, &args, Flags::EFFECT);
        }
        let writes_faults = matches!(kind, AccessKind::FirstFault | AccessKind::NonFault);
        let loaded = self.pinned(own, register, &args, if writes_faults { Flags::EFFECT } else { Flags::PINNED });
        if register == ty {
            return loaded;
        }
        let extended = self.dag.unary(Op::Extended(Sign::Unsigned, ty.lane_bits() as u16), loaded);
        self.dag.resize(extended, ty, Extend::Any)
    }

    pub(super) fn contiguous(&mut self, kind: AccessKind) -> Built {
        use AccessKind::*;
        let (extra, mask, [address]) = self.parts(kind)?;
        let ty = self.memory_ty(kind, mask)?;
        ensure(
            self.dag.ty(address) == Ty::I64 && (is_packed(ty) || matches!(kind, Load | Store | FirstFault | NonFault)),
        )?;
        if kind == RepeatOcto {
            self.require(feature::F64MM)?;
        }
        Ok(self.access(kind, ty, None, extra.into_iter().chain([address, mask]).collect()))
    }

    /// With a scalar base, `form` gives the sign of 32-bit offsets, and whether they count lanes.
    pub(super) fn scattered(&mut self, kind: AccessKind, form: Option<(Option<Sign>, bool)>) -> Built {
        let (extra, mask, address) = self.parts::<2>(kind)?;
        let [base, mut offsets] = if form.is_some() { address } else { [address[1], address[0]] };
        let (mut ty, lanes) = (self.memory_ty(kind, mask)?, self.dag.ty(mask));
        let (sign, is_index) = form.unwrap_or((None, false));
        let (bits, wide) = (if sign.is_some() { 32 } else { container_bits(lanes) }, containers(lanes));
        ensure(
            self.dag.ty(base) == Ty::I64
                && self.dag.ty(offsets) == lanes.with_int_lanes(bits)
                && lanes.min_lanes() <= 4,
        )?;
        offsets = self.dag.resize(offsets, wide, sign.map_or(Extend::Any, Extend::from));
        let mut shift = if is_index { ty.lane_bits().trailing_zeros() - 3 } else { 0 };
        if matches!(kind, AccessKind::StreamingLoad | AccessKind::StreamingStore) {
            offsets = self.dag.shl_imm(offsets, std::mem::take(&mut shift).into());
        } else if kind == AccessKind::Prefetch && form.is_none() && !self.dag.is_constant(base) {
            // Only `prfb` takes offsets in bytes.
            ty = ty.with_int_lanes(8);
        }
        let indexing = Indexing { bits: bits as u8, sign: sign.unwrap_or(Sign::Unsigned), shift: shift as u8 };
        Ok(self.access(kind, ty, Some(indexing), extra.into_iter().chain([base, offsets, mask]).collect()))
    }

    pub(super) fn interleaved(&mut self, kind: AccessKind, count: u8) -> Built<Nodes> {
        let [values @ .., mask, address] = self.args else { return Err(Fault::Types) };
        let ty = if kind.stores() { self.arg_ty(0) } else { self.ty };
        ensure(
            self.is_register(ty)
                && ty == packed(ty.lane())
                && self.dag.ty(*mask) == ty.as_mask()
                && self.dag.ty(*address) == Ty::I64,
        )?;
        ensure(
            values.len() == if kind.stores() { count.into() } else { 0 }
                && values.iter().all(|&it| self.dag.ty(it) == ty),
        )?;
        let args: Nodes = values.iter().chain([address, mask]).copied().collect();
        if kind.stores() {
            self.dag.node(Op::StoreInterleaved(count, Mem::new(ty, 0)), Ty::NONE, &args);
            return Ok(Nodes::new());
        }
        let tuple = self.dag.node(Op::LoadInterleaved(count, Mem::new(ty, 0)), Ty::NONE, &args);
        Ok((0..count.into()).map(|index| self.dag.proj(tuple, index, ty)).collect())
    }
}
