//! Intrinsics: the integer ones and the hints here, and the dispatch to the rest.

use sieve_ir::{self as ir, Constant, Intrinsic, TypeAttr};

use super::Builder;
use super::instruction::lower_flags;
use crate::Arithmetic::{Add, Mul, Sub};
use crate::Sign::{Signed, Unsigned};
use crate::{Cond, Extend, Flags, IntrinsicCall, Mem, Node, Nodes, Op, Sign, Ty};

/// One call of an intrinsic, or of the ordinary operation behind a constrained or predicated one.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub inst: ir::Inst,
    pub intrinsic: Intrinsic,
    pub args: &'a [Node],
    pub results: &'a [Ty],
    pub flags: Flags,
}

impl Site<'_> {
    pub fn ty(&self) -> Ty {
        self.results.first().copied().unwrap_or(Ty::NONE)
    }
}

pub(super) fn one(node: Node) -> Option<Nodes> {
    Some(Nodes::from_slice(&[node]))
}

/// The operation that an intrinsic is, and how many of its arguments that takes.
fn integer_operation(intrinsic: Intrinsic) -> Option<(Op, usize)> {
    Some(match intrinsic {
        Intrinsic::Abs => (Op::Abs, 1),
        Intrinsic::SMax => (Op::Max(Signed), 2),
        Intrinsic::SMin => (Op::Min(Signed), 2),
        Intrinsic::UMax => (Op::Max(Unsigned), 2),
        Intrinsic::UMin => (Op::Min(Unsigned), 2),
        Intrinsic::SAddSat => (Op::AddSat(Signed), 2),
        Intrinsic::UAddSat => (Op::AddSat(Unsigned), 2),
        Intrinsic::SSubSat => (Op::SubSat(Signed), 2),
        Intrinsic::USubSat => (Op::SubSat(Unsigned), 2),
        Intrinsic::SShlSat => (Op::ShlSat(Signed), 2),
        Intrinsic::UShlSat => (Op::ShlSat(Unsigned), 2),
        Intrinsic::Ctpop => (Op::Popcount, 1),
        Intrinsic::Bswap => (Op::ByteSwap, 1),
        Intrinsic::BitReverse => (Op::BitReverse, 1),
        Intrinsic::Fshl => (Op::FunnelShl, 3),
        Intrinsic::Fshr => (Op::FunnelShr, 3),
        Intrinsic::Vscale => (Op::VScale(1), 0),
        _ => return None,
    })
}

impl Builder<'_, '_> {
    /// Returns whether the block goes on.
    pub(super) fn intrinsic(&mut self, inst: ir::Inst, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        match intrinsic {
            LifetimeStart | LifetimeEnd | Assume | NoAliasScopeDecl | InvariantEnd | DoNothing | SideEffect
            | FakeUse => {}
            PseudoProbe | VarAnnotation | VaEnd | InvariantStart => {}
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => return self.block_move(inst, intrinsic),
            ThreadLocalAddress
            | Expect
            | ExpectWithProbability
            | SsaCopy
            | LaunderInvariantGroup
            | StripInvariantGroup
            | Annotation
            | PtrAnnotation => {
                let nodes = self.flat(self.body.args(inst)[0]);
                self.define_flat(inst, &nodes);
            }
            _ => {
                let args: Nodes = self.body.args(inst).iter().flat_map(|&arg| self.flat(arg)).collect();
                let results: smallvec::SmallVec<[Ty; 4]> =
                    self.members(self.body[inst].ty).iter().map(|&(ty, _)| ty).collect();
                let site =
                    Site { inst, intrinsic, args: &args, results: &results, flags: lower_flags(self.body[inst].flags) };
                let nodes = self.neutral_intrinsic(site).unwrap_or_else(|| self.target_intrinsic(site));
                if !self.is_refused() && !nodes.iter().map(|&node| self.ty(node)).eq(results.iter().copied()) {
                    let name = intrinsic.name(&self.module.names);
                    self.refuse(format!("the intrinsic `{name}` with these types"));
                }
                self.define_flat(inst, &nodes);
            }
        }
        true
    }

    pub(super) fn neutral_intrinsic(&mut self, site: Site) -> Option<Nodes> {
        if matches!(site.intrinsic, Intrinsic::Target(_)) {
            return None;
        }
        (self.integer_intrinsic(site))
            .or_else(|| self.float_intrinsic(site))
            .or_else(|| self.vector_intrinsic(site))
            .or_else(|| self.other_intrinsic(site))
    }

    /// The first metadata string among a call's arguments.
    pub(super) fn text_argument(&self, inst: ir::Inst) -> Option<&str> {
        self.body.args(inst).iter().find_map(|&arg| match self.body.constant(arg)? {
            Constant::Metadata(node) => self.module.metadata_string(node),
            _ => None,
        })
    }

    fn target_intrinsic(&mut self, site: Site) -> Nodes {
        let (module, target) = (self.module, self.target);
        let spelling = self
            .body
            .call(site.inst)
            .map(|call| call.spelling)
            .filter(|_| matches!(site.intrinsic, Intrinsic::Target(_)));
        let name = match spelling {
            Some(spelling) => String::from_utf8_lossy(&module.names[spelling]),
            None => site.intrinsic.name(&module.names).into(),
        };
        let id = spelling.and_then(|spelling| {
            *self.buffers.intrinsic_ids.entry(spelling).or_insert_with(|| target.intrinsic_id(&name))
        });
        let element = (0..self.body.args(site.inst).len())
            .find_map(|index| module.arg_attrs(self.body, site.inst, index)[0].type_attr(TypeAttr::ElementType));
        let text = self.text_argument(site.inst).map(str::to_string);
        let call = IntrinsicCall {
            intrinsic: site.intrinsic,
            id,
            name: &name,
            args: site.args,
            results: site.results,
            text: text.as_deref(),
            element: element.map(|element| self.lower(element)),
        };
        target.intrinsic(self.dag, &call).unwrap_or_else(|what| {
            self.refuse(what);
            Nodes::new()
        })
    }

    fn integer_intrinsic(&mut self, site: Site) -> Option<Nodes> {
        use Intrinsic::*;
        let (args, ty) = (site.args, site.ty());
        if let Some((op, count)) = integer_operation(site.intrinsic) {
            return one(self.node(op, ty, &args[..count]));
        }
        let (arithmetic, sign) = match site.intrinsic {
            Ctlz | Cttz => {
                let flags = if self.is_zero(args[1]) { Flags::empty() } else { Flags::NON_ZERO };
                return one(self.node_with(
                    if site.intrinsic == Ctlz { Op::LeadingZeros } else { Op::TrailingZeros },
                    ty,
                    &args[..1],
                    flags,
                ));
            }
            SCmp | UCmp => {
                let sign = if site.intrinsic == SCmp { Signed } else { Unsigned };
                let (less, greater) =
                    (self.cmp(Cond::less(sign), args[0], args[1]), self.cmp(Cond::greater(sign), args[0], args[1]));
                let (minus_one, otherwise) = (self.constant(ty, -1), self.resize(greater, ty, Extend::Zero));
                return one(self.select(less, minus_one, otherwise));
            }
            SMulFix | SMulFixSat | SDivFix | SDivFixSat => return one(self.fixed_point(site, Signed)?),
            UMulFix | UMulFixSat | UDivFix | UDivFixSat => return one(self.fixed_point(site, Unsigned)?),
            Clmul => return one(self.carryless_product(args[0], args[1])),
            SAddWithOverflow => (Add, Signed),
            UAddWithOverflow => (Add, Unsigned),
            SSubWithOverflow => (Sub, Signed),
            USubWithOverflow => (Sub, Unsigned),
            SMulWithOverflow => (Mul, Signed),
            UMulWithOverflow => (Mul, Unsigned),
            _ => return None,
        };
        Some(Nodes::from_slice(&[
            self.node(arithmetic.op(), ty, args),
            self.node(Op::Overflows(arithmetic, sign), ty.as_mask(), args),
        ]))
    }

    /// Computed in twice the width, where nothing overflows. A quotient may round either way.
    fn fixed_point(&mut self, site: Site, sign: Sign) -> Option<Node> {
        use Intrinsic::*;
        let (ty, scale) = (site.ty(), self.as_const(site.args[2])?);
        let bits =
            Some(ty.lane_bits()).filter(|&bits| bits <= Ty::MAX_BITS / 2 && (0..=bits.into()).contains(&scale))?;
        let wide = ty.with_int_lanes(2 * bits);
        let [left, right] = [0, 1].map(|index| self.resize(site.args[index], wide, sign.into()));
        let mut exact = if matches!(site.intrinsic, SMulFix | UMulFix | SMulFixSat | UMulFixSat) {
            let product = self.mul(left, right);
            self.binary_imm(Op::Shr(sign), product, scale)
        } else {
            let scaled = self.shl_imm(left, scale);
            self.binary(Op::Div(sign), scaled, right)
        };
        if matches!(site.intrinsic, SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat) {
            let greatest = self.low_ones(wide, bits - u32::from(sign == Signed));
            exact = self.binary(Op::Min(sign), exact, greatest);
            if sign == Signed {
                let least = self.not(greatest);
                exact = self.binary(Op::Max(sign), exact, least);
            }
        }
        Some(self.resize(exact, ty, Extend::Any))
    }

    fn carryless_product(&mut self, left: Node, right: Node) -> Node {
        let ty = self.ty(left);
        let (zero, one) = (self.constant(ty, 0), self.constant(ty, 1));
        (0..ty.lane_bits()).fold(zero, |sum, bit| {
            let place = self.shl_imm(one, bit.into());
            let factor = self.and(right, place);
            let term = self.mul(left, factor);
            self.xor(sum, term)
        })
    }

    fn other_intrinsic(&mut self, site: Site) -> Option<Nodes> {
        let (args, ty) = (site.args, site.ty());
        one(match site.intrinsic {
            Intrinsic::IsConstant => self.dag.truth(ty, args.iter().all(|&arg| self.is_constant(arg))),
            Intrinsic::ObjectSize => self.dag.constant(ty, if self.is_zero(args[1]) { -1 } else { 0 }),
            Intrinsic::AllowRuntimeCheck | Intrinsic::AllowUbsanCheck | Intrinsic::WidenableCondition => {
                self.truth(ty, true)
            }
            Intrinsic::PtrMask => {
                let mask = self.resize(args[1], ty, Extend::Sign);
                self.and(args[0], mask)
            }
            Intrinsic::LoadRelative => {
                let offset = self.resize(args[1], ty, Extend::Sign);
                let address = self.add(args[0], offset);
                let distance = self.load(Mem::new(Ty::I32, 2), address);
                let distance = self.resize(distance, ty, Extend::Sign);
                self.add(args[0], distance)
            }
            Intrinsic::EhTypeIdFor => {
                let selector = self.type_selector(self.body.args(site.inst)[0]);
                self.constant(ty, selector.into())
            }
            Intrinsic::StackGuard => self.load_canary(),
            Intrinsic::StackSave | Intrinsic::StackAddress => self.node(Op::StackSave, ty, &[]),
            Intrinsic::StackRestore => {
                self.function.frame.has_dynamic_allocas = true;
                self.node(Op::StackRestore, Ty::NONE, args);
                return Some(Nodes::new());
            }
            Intrinsic::ClearCache => return Some(self.call_runtime_for("__clear_cache", args, &[])),
            _ => return None,
        })
    }
}
