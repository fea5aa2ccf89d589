//! Values, and those of constants.

use sieve_ir::{ApInt, Const, ConstPool, Constant, Detail, InstData, Module, Opcode, Type};

use crate::{Fault, Interpreter, Result, float, unsupported};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Val {
    /// Of a scalar type. Anything larger is poison lane by lane.
    Poison,
    /// An integer, or the bits of a float or a pointer.
    Bits(ApInt),
    /// The lanes of a vector, or the members of an aggregate. Void has none.
    Many(Vec<Val>),
}

impl Val {
    pub const VOID: Val = Val::Many(Vec::new());

    pub fn int(bits: u32, value: u64) -> Val {
        Val::Bits(ApInt::from_u64(bits, value))
    }

    pub fn bits(&self) -> Option<&ApInt> {
        if let Val::Bits(bits) = self { Some(bits) } else { None }
    }

    /// A scalar is its own only lane.
    pub fn lanes(&self) -> &[Val] {
        if let Val::Many(lanes) = self { lanes } else { std::slice::from_ref(self) }
    }

    /// A scalar that a program may not leave poison.
    pub(crate) fn defined(&self, what: &'static str) -> Result<&ApInt> {
        self.bits().ok_or(Fault::Undefined(what))
    }

    /// Whether an optimiser may give this where the program gave `original`. Any NaN stands for any other.
    pub fn refines(&self, original: &Val, module: &Module, ty: Type) -> bool {
        match (self, original) {
            (_, Val::Poison) => true,
            (Val::Bits(new), Val::Bits(old)) => {
                new == old || (ty.is_float() && float::is_nan(ty, new) && float::is_nan(ty, old))
            }
            (Val::Many(new), Val::Many(old)) => {
                let member = |index: usize| {
                    if ty.is_vector() { ty.lane_type() } else { module.types.member(ty, index as u64).unwrap_or(ty) }
                };
                new.len() == old.len()
                    && new
                        .iter()
                        .zip(old)
                        .enumerate()
                        .all(|(index, (new, old))| new.refines(old, module, member(index)))
            }
            _ => false,
        }
    }
}

impl From<Option<ApInt>> for Val {
    fn from(bits: Option<ApInt>) -> Val {
        bits.map_or(Val::Poison, Val::Bits)
    }
}

impl From<bool> for Val {
    fn from(truth: bool) -> Val {
        Val::Bits(ApInt::from_bool(truth))
    }
}

/// Applies `operation` lane by lane. A scalar operand serves every lane.
pub(crate) fn zip_lanes(operands: &[Val], mut operation: impl FnMut(&[&Val]) -> Result<Val>) -> Result<Val> {
    let mut lane = |index: usize| {
        operation(&operands.iter().map(|operand| operand.lanes().get(index).unwrap_or(operand)).collect::<Vec<_>>())
    };
    match operands.iter().find(|operand| matches!(operand, Val::Many(_))) {
        Some(vector) => (0..vector.lanes().len()).map(lane).collect::<Result<_>>().map(Val::Many),
        None => lane(0),
    }
}

/// As [`zip_lanes`], for an operation whose lane is poison if any operand's is, or if it gives none.
pub(crate) fn map_lanes(operands: &[Val], operation: impl Fn(&[&ApInt]) -> Result<Option<ApInt>>) -> Result<Val> {
    zip_lanes(operands, |lanes| match lanes.iter().map(|lane| lane.bits()).collect::<Option<Vec<_>>>() {
        Some(bits) => operation(&bits).map(Val::from),
        None => Ok(Val::Poison),
    })
}

impl Interpreter<'_> {
    pub(crate) fn lane_count(&self, ty: Type) -> usize {
        ty.lane_count().at_vscale(self.vscale) as usize
    }

    pub(crate) fn lane_bits(&self, ty: Type) -> u32 {
        self.module.layout.lane_bits(ty)
    }

    /// A value whose scalars come from `scalar`, which is given their width.
    pub(crate) fn filled(&self, ty: Type, scalar: &dyn Fn(u32) -> Val) -> Val {
        if ty.is_vector() {
            Val::Many(vec![scalar(self.lane_bits(ty)); self.lane_count(ty)])
        } else if ty.is_scalar() {
            scalar(self.lane_bits(ty))
        } else {
            let members =
                (0..self.module.types.member_count(ty)).filter_map(|index| self.module.types.member(ty, index));
            Val::Many(members.map(|member| self.filled(member, scalar)).collect())
        }
    }

    pub(crate) fn chosen(&self, ty: Type) -> Val {
        self.filled(ty, &|bits| Val::Bits(ApInt::from_le_bytes(bits, &vec![self.choice; bits.div_ceil(8) as usize])))
    }

    pub(crate) fn constant(&mut self, pool: &ConstPool, constant: Const) -> Result<Val> {
        let ty = pool.type_of(constant);
        let mut all =
            |members: &[Const]| members.iter().map(|&member| self.constant(pool, member)).collect::<Result<Vec<_>>>();
        Ok(match pool.get(constant) {
            Constant::Int(value) => Val::Bits(value.clone()),
            Constant::Float(bits) => Val::Bits(ApInt::from_u128(ty.lane_bits(), bits)),
            Constant::Zero => self.filled(ty, &|bits| Val::int(bits, 0)),
            Constant::Undef => self.chosen(ty),
            Constant::Poison => self.filled(ty, &|_| Val::Poison),
            Constant::Splat(lane) => Val::Many(vec![self.constant(pool, lane)?; self.lane_count(ty)]),
            Constant::Aggregate(members) => Val::Many(all(members)?),
            Constant::Data(bytes) => {
                let width = bytes.len() / self.module.types.member_count(ty) as usize;
                Val::Many(
                    bytes
                        .chunks(width)
                        .map(|element| Val::Bits(ApInt::from_le_bytes(width as u32 * 8, element)))
                        .collect(),
                )
            }
            Constant::Global(global) | Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => {
                let address = self.address_of(global)?;
                self.pointer(address)
            }
            Constant::Expr(expr) => {
                let operands = all(expr.operands)?;
                let detail = if expr.opcode == Opcode::Gep { Detail::Gep(expr.source) } else { Detail::None };
                let data = InstData::new(expr.opcode, ty).with_flags(expr.flags).with_detail(detail);
                self.compute(&data, pool.type_of(expr.operands[0]), &operands)?
            }
            Constant::Metadata(_) => Val::VOID,
            Constant::BlockAddress(..) => return unsupported("blockaddress"),
        })
    }
}
