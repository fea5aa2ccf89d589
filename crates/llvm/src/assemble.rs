//! What both readers do as they put a module together: the checks against the limits, and the forms that need more
//! than copying.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;
use sieve_ir::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS, MAX_LANES, MAX_NESTING, MAX_TYPE_PARTS};
use sieve_ir::*;
use smallvec::SmallVec;

use crate::bail;

pub fn int_type(bits: u64) -> Result<Type> {
    if bits == 0 || bits > MAX_INT_BITS.into() {
        bail!("an integer type has from 1 to {MAX_INT_BITS} bits, not {bits}");
    }
    Ok(Type::int(bits as u32))
}

pub fn pointer_type(address_space: u64) -> Result<Type> {
    if address_space > MAX_ADDRESS_SPACE.into() {
        bail!("address space {address_space} is above the limit of {MAX_ADDRESS_SPACE}");
    }
    Ok(Type::pointer(address_space as u32))
}

pub fn vector_type(lane: Type, lanes: u64, scalable: bool) -> Result<Type> {
    if !lane.is_scalar() {
        bail!("invalid vector element type");
    }
    if lanes == 0 || lanes > MAX_LANES.into() {
        bail!("a vector has from 1 to {MAX_LANES} lanes, not {lanes}");
    }
    Ok(Type::vector_of(lane, lanes as u32, scalable))
}

pub fn compound_type(module: &Module, data: &TypeData) -> Result<Type> {
    let is_member = |ty: &Type| ty.is_scalar_or_vector() || ty.is_aggregate() || ty.is_target();
    let is_param = |ty: &Type| !ty.is_void() && !ty.is_function();
    match data {
        TypeData::Array { element, .. } if !is_member(element) => bail!("invalid array element type"),
        TypeData::Struct(data) if !data.fields.iter().all(is_member) => bail!("invalid struct field type"),
        TypeData::Function(signature) if !signature.params.iter().all(is_param) => bail!("invalid parameter type"),
        TypeData::Function(Signature { result, .. })
            if result.is_function() || matches!(*result, Type::LABEL | Type::METADATA) =>
        {
            bail!("invalid result type")
        }
        _ => {}
    }
    let ty = module.types.intern(data);
    match module.types.extent(ty) {
        TypeExtent { depth, .. } if depth > MAX_NESTING => Err(too_deep()),
        TypeExtent { words, .. } if words > MAX_TYPE_PARTS => bail!("a type has more than {MAX_TYPE_PARTS} parts"),
        _ => Ok(ty),
    }
}

pub fn too_deep() -> Error {
    Error::new(format!("nesting is deeper than the limit of {MAX_NESTING}"))
}

pub fn unsupported(what: &str) -> Error {
    Error::new(format!("{what} is not supported"))
}

pub fn alignment(bytes: u64) -> Result<Align> {
    Align::from_bytes(bytes).ok_or_else(|| Error::new("an alignment is a power of two of at most 2^32"))
}

/// The alignment of a `cmpxchg` or `atomicrmw` that states none.
pub fn atomic_alignment(module: &Module, ty: Type) -> Align {
    Align::of_offset(module.store_size(ty).at_vscale(1) as u64)
}

/// The result type and the mask of a shuffle of two `operand` vectors by a constant.
pub fn shuffle_mask(operand: Type, pool: &ConstPool, mask: Value, lanes: &mut Vec<u32>) -> Result<Type> {
    let invalid = || Error::new("a shuffle mask is a constant vector of i32");
    let mask = mask.as_const().ok_or_else(invalid)?;
    let ty = pool.type_of(mask);
    if !ty.is_vector()
        || ty.lane_type() != Type::I32
        || !operand.is_vector()
        || ty.is_scalable() != operand.is_scalable()
    {
        return Err(invalid());
    }
    let lane = |lane: Const| match pool.get(lane) {
        Constant::Int(index) => Ok((index.low_u64() as u32).min(POISON_LANE - 1)),
        Constant::Zero => Ok(0),
        Constant::Undef | Constant::Poison => Ok(POISON_LANE),
        _ => Err(invalid()),
    };
    lanes.clear();
    match pool.get(mask) {
        Constant::Aggregate(members) => members.iter().try_for_each(|&one| lane(one).map(|index| lanes.push(index)))?,
        Constant::Splat(one) => lanes.resize(ty.lanes() as usize, lane(one)?),
        _ => lanes.resize(ty.lanes() as usize, lane(mask)?),
    }
    Ok(operand.with_lanes(ty.lanes()))
}

/// A constant as a metadata operand.
pub fn metadata_constant(pool: &ConstPool, constant: Const) -> MdValue {
    match pool.get(constant) {
        Constant::Int(value) => MdValue::Int(value.clone()),
        Constant::Global(global) => MdValue::Global(global),
        _ => {
            let mut own = Box::<ConstPool>::default();
            let constant = own.import(pool, constant);
            MdValue::Const(own, constant)
        }
    }
}

/// A metadata operand as an intrinsic's argument.
pub fn metadata_argument(module: &Module, pool: &mut ConstPool, value: MdValue) -> Value {
    let wrap = |value| module.metadata.add(MdNode { kind: MdKind::Value, ..MdNode::tuple([value]) });
    let node = value.as_node().unwrap_or_else(|| wrap(value));
    pool.add(Type::METADATA, Constant::Metadata(node)).into()
}

/// Fills in what a global's other properties imply.
pub fn finish_global(module: &Module, data: &mut GlobalData) {
    data.dso_local |= data.implies_dso_local();
    if let GlobalKind::Function(function) = &mut data.kind
        && data.name.starts_with(b"llvm.")
    {
        function.intrinsic = Some(crate::upgrade::intrinsic(&data.name, &module.names));
    }
}

/// The blocks whose addresses a module's initialisers hold.
#[derive(Default)]
pub struct TakenBlocks(HashMap<Global, Vec<Block>>);

impl TakenBlocks {
    fn in_pool(pool: &ConstPool) -> impl Iterator<Item = (Global, Block)> {
        pool.iter()
            .filter_map(|id| if let Constant::BlockAddress(f, block) = pool.get(id) { Some((f, block)) } else { None })
    }

    pub fn add_pool(&mut self, pool: &ConstPool) {
        Self::in_pool(pool).for_each(|(function, block)| self.0.entry(function).or_default().push(block));
    }

    /// Marks the blocks of a finished body whose addresses it, or an initialiser, holds.
    pub fn mark(&self, function: Global, body: &mut Body) -> Result<()> {
        let own = Self::in_pool(&body.consts).filter(|&(owner, _)| owner == function).map(|(_, block)| block);
        let taken: Vec<Block> = own.chain(self.0.get(&function).into_iter().flatten().copied()).collect();
        for block in taken {
            if block.as_u32() == 0 || block.as_u32() as usize >= body.block_bound() {
                bail!("a blockaddress names the entry block, or no block");
            }
            body[block].address_taken = true;
        }
        Ok(())
    }
}

/// Tells one opened input from another, since a body's buffers outlive the module that filled its caches.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct InputId(u64);

impl InputId {
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// The instruction being read, apart from its [`InstData`].
#[derive(Default)]
pub struct Parts {
    pub operands: Vec<Value>,
    pub targets: Vec<Block>,
    pub indices: Vec<u32>,
    pub arg_attrs: Vec<Attrs>,
    pub bundles: Vec<Bundle>,
}

impl Parts {
    #[inline]
    pub fn clear(&mut self) {
        self.operands.clear();
        self.targets.clear();
        self.indices.clear();
        self.arg_attrs.clear();
        self.bundles.clear();
    }
}

/// The node being read. It grows on the stack, so that the node's arrays are allocated once, at their size.
#[derive(Default)]
pub struct NodeParts {
    pub fields: SmallVec<[Field; 32]>,
    pub operands: SmallVec<[MdValue; 16]>,
}

impl NodeParts {
    #[inline]
    pub fn finish(&mut self, kind: MdKind, distinct: bool) -> MdNode {
        MdNode { kind, distinct, operands: self.operands.drain(..).collect(), fields: self.fields[..].into() }
    }
}

/// Sets the callee of a call to a global, which may declare an intrinsic.
pub fn direct_callee(module: &Module, call: &mut Call, global: Global) {
    call.callee = Callee::Direct(global);
    if let Some(intrinsic) = module[global].as_function().and_then(|function| function.intrinsic) {
        call.declaration = Some(global);
        intrinsic_callee(module, call, intrinsic, &module[global].name);
    }
}

pub fn intrinsic_callee(module: &Module, call: &mut Call, intrinsic: Intrinsic, name: &[u8]) {
    call.callee = Callee::Intrinsic(intrinsic);
    if let Intrinsic::Target(_) = intrinsic {
        call.spelling = module.names.intern(name);
    }
}

/// Adds a constant expression. The casts that typed pointers needed vanish, and the old spelling of a scalable splat,
/// a shuffle of an `insertelement`, becomes a splat.
pub fn expression(module: &Module, pool: &mut ConstPool, ty: Type, expr: ConstExpr) -> Result<Const> {
    match (expr.opcode, expr.operands) {
        (Opcode::Bitcast, &[operand]) if pool.type_of(operand) == ty => return Ok(operand),
        (Opcode::ShuffleVector, &[first, _, mask]) if pool.is_zero(mask) && ty.is_vector() => {
            if let Constant::Expr(ConstExpr { opcode: Opcode::InsertElement, operands: &[_, lane, index], .. }) =
                pool.get(first)
                && pool.is_zero(index)
                && pool.type_of(lane) == ty.lane_type()
            {
                return Ok(pool.splat(ty, lane));
            }
        }
        _ => {}
    }
    verify_expression(module, pool, ty, &expr)?;
    Ok(pool.add(ty, Constant::Expr(expr)))
}
