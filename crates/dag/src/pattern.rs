//! Recognisers for the shapes that rules and selectors ask about most.

use smallvec::SmallVec;

use crate::{Cond, Extend, Flags, Graph, Node, Op, Sign, low_bits};

impl Graph {
    /// The operands of `node`, if it is this operation and not a strict one.
    #[inline]
    pub fn as_op<const N: usize>(&self, node: Node, op: Op) -> Option<[Node; N]> {
        (self.op(node) == op && !self.is_pinned(node)).then(|| self.operands(node))
    }

    /// As [`Graph::as_op`], for a node that has no other use.
    #[inline]
    pub fn as_single<const N: usize>(&self, node: Node, op: Op) -> Option<[Node; N]> {
        self.as_op(node, op).filter(|_| self.has_one_use(node))
    }

    /// The bits of a constant or of a constant splat, sign-extended. Floats count.
    #[inline]
    pub fn as_const(&self, node: Node) -> Option<i64> {
        match self.op(node) {
            Op::Const(value) => Some(value),
            Op::Splat => match self.op(self.arg(node, 0)) {
                Op::Const(value) => Some(self.ty(node).wrap(value)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The same, zero-extended, if that fits.
    #[inline]
    pub fn as_unsigned(&self, node: Node) -> Option<u64> {
        let (value, ty) = (self.as_const(node)?, self.ty(node));
        (value >= 0 || ty.lane_bits() <= 64).then_some(value as u64 & ty.lane_mask())
    }

    /// The exponent of a constant power of two.
    pub fn as_power_of_two(&self, node: Node) -> Option<u32> {
        self.as_unsigned(node).filter(|value| value.is_power_of_two()).map(u64::trailing_zeros)
    }

    #[inline]
    pub fn is_zero(&self, node: Node) -> bool {
        self.as_const(node) == Some(0)
    }

    #[inline]
    pub fn is_all_ones(&self, node: Node) -> bool {
        self.as_const(node) == Some(-1)
    }

    #[inline]
    pub fn is_undef(&self, node: Node) -> bool {
        self.op(node) == Op::Undef
    }

    /// The lanes of a fixed vector of constants, sign-extended. An undefined lane is None.
    pub fn as_const_lanes(&self, node: Node) -> Option<SmallVec<[Option<i64>; 16]>> {
        let ty = self.ty(node);
        let lane = |scalar: Node| match self.op(scalar) {
            Op::Const(value) => Some(Some(ty.wrap(value))),
            Op::Undef => Some(None),
            _ => None,
        };
        match self.op(node) {
            Op::BuildVector => self.args(node).iter().map(|&scalar| lane(scalar)).collect(),
            Op::Splat => Some(SmallVec::from_elem(lane(self.arg(node, 0))?, ty.fixed_lanes()? as usize)),
            _ => None,
        }
    }

    /// Whether the node is a constant scalar or vector.
    pub fn is_constant(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Const(_) => true,
            Op::Splat | Op::BuildVector => {
                self.args(node).iter().all(|&lane| matches!(self.op(lane), Op::Const(_) | Op::Undef))
            }
            _ => false,
        }
    }

    /// `op value, constant`.
    #[inline]
    pub fn as_op_imm(&self, node: Node, op: Op) -> Option<(Node, i64)> {
        let [value, constant] = self.as_op(node, op)?;
        Some((value, self.as_const(constant)?))
    }

    /// A shift by a constant that is less than the width.
    #[inline]
    pub fn as_shift(&self, node: Node, op: Op) -> Option<(Node, u32)> {
        let (value, amount) = self.as_op_imm(node, op)?;
        (0..i64::from(self.ty(node).lane_bits())).contains(&amount).then_some((value, amount as u32))
    }

    /// An `Add`, or an `Or` of operands that share no bit.
    #[inline]
    pub fn as_add(&self, node: Node) -> Option<[Node; 2]> {
        match self.op(node) {
            Op::Add => Some(self.operands(node)),
            Op::Or if self.has(node, Flags::DISJOINT) => Some(self.operands(node)),
            _ => None,
        }
    }

    /// `address` as a node plus a constant, which may be zero.
    pub fn split_offset(&self, address: Node) -> (Node, i64) {
        self.as_add(address).and_then(|[base, offset]| Some((base, self.as_const(offset)?))).unwrap_or((address, 0))
    }

    /// `xor value, -1`.
    pub fn as_not(&self, node: Node) -> Option<Node> {
        self.as_op_imm(node, Op::Xor).filter(|&(_, bits)| bits == -1).map(|(value, _)| value)
    }

    /// `sub 0, value`.
    pub fn as_neg(&self, node: Node) -> Option<Node> {
        self.as_op(node, Op::Sub).filter(|&[zero, _]| self.is_zero(zero)).map(|[_, value]| value)
    }

    pub fn as_splat(&self, node: Node) -> Option<Node> {
        self.as_op(node, Op::Splat).map(|[scalar]| scalar)
    }

    pub fn as_cmp(&self, node: Node) -> Option<(Cond, Node, Node)> {
        let Op::Cmp(cond) = self.op(node) else { return None };
        Some((cond, self.arg(node, 0), self.arg(node, 1)))
    }

    /// A widening of any kind.
    pub fn as_ext(&self, node: Node) -> Option<(Extend, Node)> {
        let Op::Ext(extend) = self.op(node) else { return None };
        Some((extend, self.arg(node, 0)))
    }

    /// An extension within a register: `and value, low_bits` or `SignExtendLow`, with the number of bits kept.
    pub fn as_low_extension(&self, node: Node) -> Option<(Sign, Node, u32)> {
        match self.op(node) {
            Op::SignExtendLow(bits) => Some((Sign::Signed, self.arg(node, 0), bits.into())),
            Op::And => {
                let mask = self.as_unsigned(self.arg(node, 1))?;
                (mask == low_bits(mask.count_ones()) && mask != 0)
                    .then(|| (Sign::Unsigned, self.arg(node, 0), mask.count_ones()))
            }
            _ => None,
        }
    }

    /// The operands in both orders, to match a commutative operation.
    pub fn commuted(&self, node: Node) -> [[Node; 2]; 2] {
        let [left, right] = self.operands(node);
        [[left, right], [right, left]]
    }

    /// The mask of a masked load, gather or interleaved load.
    pub fn load_mask(&self, node: Node) -> Option<Node> {
        match self.op(node) {
            Op::MaskedLoad(_) | Op::Gather(..) => self.args(node).last().copied(),
            Op::LoadInterleaved(..) => self.args(node).get(1).copied(),
            _ => None,
        }
    }
}
