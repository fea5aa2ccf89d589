//! The scalar intrinsics of `arm_acle.h`, and the neutral ones whose meaning depends on the target.

use sieve_dag::{Dag, Extend, Flags, IntrinsicCall, Mem, Node, Nodes, Op, Ty};
use sieve_ir::{Intrinsic, Size};
use sieve_isa::{Family, Opcode, PhysReg, RegSet};
use sieve_machine::SlotKind;

use crate::codec::system_register;
use crate::registers::{FP, SP, VECTORS, x};
use crate::scalar::{READ_REGISTER, WRITE_REGISTER};
use crate::{State, Subtarget, TABLE, abi, op};

/// The furthest caller whose frame or return address a function may ask for.
const MAX_FRAME_DEPTH: i64 = 1024;

#[derive(Clone, Copy)]
enum Meaning {
    /// One row with the call's arguments.
    Row(Opcode),
    /// The same, in the variant for the width of the first argument.
    Sized(Family),
    /// The same, in the variant for the `elementtype` of the address.
    Exclusive(Family),
    ClearExclusive,
    Read(&'static str),
    Write(&'static str),
    Prefetch,
}

const ACLE: &[(&str, Meaning)] = {
    use Meaning::*;
    &[
        ("crc32b", Row(op::CRC32B)),
        ("crc32h", Row(op::CRC32H)),
        ("crc32w", Row(op::CRC32W)),
        ("crc32x", Row(op::CRC32X)),
        ("crc32cb", Row(op::CRC32CB)),
        ("crc32ch", Row(op::CRC32CH)),
        ("crc32cw", Row(op::CRC32CW)),
        ("crc32cx", Row(op::CRC32CX)),
        ("dmb", Row(op::DMB)),
        ("dsb", Row(op::DSB)),
        ("isb", Row(op::ISB)),
        ("hint", Row(op::HINT)),
        ("break", Row(op::BRK)),
        ("hlt", Row(op::HLT)),
        ("cls", Row(op::CLS_R_W)),
        ("cls64", Row(op::CLS_R_X)),
        ("fjcvtzs", Row(op::FJCVTZS)),
        ("frint32z", Sized(op::FRINT32Z_R)),
        ("frint32x", Sized(op::FRINT32X_R)),
        ("frint64z", Sized(op::FRINT64Z_R)),
        ("frint64x", Sized(op::FRINT64X_R)),
        ("sdiv", Sized(op::SDIV_RR)),
        ("udiv", Sized(op::UDIV_RR)),
        ("ldxr", Exclusive(op::LDXR)),
        ("ldaxr", Exclusive(op::LDAXR)),
        ("stxr", Exclusive(op::STXR)),
        ("stlxr", Exclusive(op::STLXR)),
        ("ldxp", Row(op::LDXP_X)),
        ("ldaxp", Row(op::LDAXP_X)),
        ("stxp", Row(op::STXP_X)),
        ("stlxp", Row(op::STLXP_X)),
        ("clrex", ClearExclusive),
        ("get.fpcr", Read("fpcr")),
        ("get.fpsr", Read("fpsr")),
        ("set.fpcr", Write("fpcr")),
        ("set.fpsr", Write("fpsr")),
        ("prefetch", Prefetch),
    ]
};

pub fn id(name: &str) -> Option<u32> {
    let is_named = |known: &str| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    ACLE.iter().position(|row| is_named(row.0)).map(|index| index as u32)
}

pub fn acle(target: &Subtarget, dag: &mut Dag, id: u32, call: &IntrinsicCall) -> Result<Nodes, String> {
    let sized =
        |family: Family, ty: Option<Ty>| ty.and_then(|ty| family.get(ty.min_bits())).ok_or_else(|| misused(call));
    let (opcode, args) = match ACLE[id as usize].1 {
        Meaning::Row(opcode) => (opcode, call.args.into()),
        Meaning::Sized(family) => (sized(family, call.results.first().copied())?, call.args.into()),
        Meaning::Exclusive(family) => (sized(family, call.element)?, call.args.into()),
        Meaning::ClearExclusive => (op::CLREX, Nodes::from_slice(&[dag.index(15)])),
        Meaning::Read(name) => (op::MRS, Nodes::from_slice(&[system(dag, name)?])),
        Meaning::Write(name) => (op::MSR, [system(dag, name)?].iter().chain(call.args).copied().collect()),
        Meaning::Prefetch => {
            let [is_write, level, is_stream, is_data] = constants(dag, call, 1)?;
            return prefetch(dag, call, is_write, level, is_stream, is_data);
        }
    };
    row(target, dag, call, opcode, &args)
}

fn misused(call: &IntrinsicCall) -> String {
    format!("the intrinsic '{}' with these operands", call.name)
}

/// Checks the features and operands of a row, and makes its node.
fn row(
    target: &Subtarget,
    dag: &mut Dag,
    call: &IntrinsicCall,
    opcode: Opcode,
    args: &[Node],
) -> Result<Nodes, String> {
    if let Some(feature) = TABLE.missing_feature(opcode, target.features) {
        return Err(format!("the intrinsic '{}' without the feature '{feature}'", call.name));
    }
    let specs = TABLE.operands(opcode);
    let is_in = |class, ty: Ty| !ty.is_vector() && ty.min_bits() <= 64 && (class == crate::class::X) == ty.is_int();
    let types = call.results.iter().copied().chain(args.iter().map(|&arg| dag.ty(arg)));
    let defs = specs.iter().filter(|spec| spec.register().is_some_and(|reg| reg.is_def())).count();
    if (defs, specs.len() - defs) != (call.results.len(), args.len())
        || specs
            .iter()
            .zip(types)
            .any(|(spec, ty)| spec.register().is_some_and(|reg| !is_in(reg.class, ty) || ty.min_bits() < 32))
    {
        return Err(misused(call));
    }
    for (index, &arg) in (defs..).zip(args).filter(|&(index, _)| specs[index].register().is_none()) {
        if !dag.as_const(arg).is_some_and(|value| TABLE.accepts(opcode, index, value)) {
            return Err(format!("the intrinsic '{}' with an immediate that is out of range", call.name));
        }
    }
    let node = dag.machine(opcode, if let [ty] = call.results { *ty } else { Ty::NONE }, args);
    Ok(match call.results {
        [_] => Nodes::from_slice(&[node]),
        results => results.iter().enumerate().map(|(index, &ty)| dag.proj(node, index, ty)).collect(),
    })
}

fn constants<const N: usize>(dag: &Dag, call: &IntrinsicCall, first: usize) -> Result<[i64; N], String> {
    let values = call.args.iter().skip(first).map(|&arg| dag.as_unsigned(arg).map(|value| value as i64));
    values.collect::<Option<Vec<_>>>().and_then(|values| values.try_into().ok()).ok_or_else(|| misused(call))
}

fn system(dag: &mut Dag, name: &str) -> Result<Node, String> {
    Ok(dag.index(system_register(name).ok_or_else(|| format!("the register '{name}'"))?))
}

fn prefetch(
    dag: &mut Dag,
    call: &IntrinsicCall,
    is_write: i64,
    level: i64,
    is_stream: i64,
    is_data: i64,
) -> Result<Nodes, String> {
    if (is_write | is_stream | is_data) & !1 != 0 || level & !3 != 0 || dag.ty(call.args[0]) != Ty::I64 {
        return Err(misused(call));
    }
    let (base, offset) = Some(dag.split_offset(call.args[0]))
        .filter(|it| TABLE.accepts(op::PRFM_UI, 2, it.1))
        .unwrap_or((call.args[0], 0));
    let [operation, offset] =
        [is_write << 4 | (1 - is_data) << 3 | level << 1 | is_stream, offset].map(|imm| dag.index(imm));
    dag.machine(op::PRFM_UI, Ty::NONE, &[operation, base, offset]);
    Ok(Nodes::new())
}

pub fn neutral(target: &Subtarget, dag: &mut Dag, call: &IntrinsicCall) -> Result<Nodes, String> {
    let trap = |dag: &mut Dag, code: i64| {
        let code = dag.index(code);
        dag.machine(op::BRK, Ty::NONE, &[code])
    };
    let result = match call.intrinsic {
        Intrinsic::VaStart => return abi::va_start(dag, call.args[0]).map(|()| Nodes::new()),
        Intrinsic::VaCopy => {
            let mem = Mem::new(Ty::I8, 3);
            dag.copy_bytes((call.args[0], mem), (call.args[1], mem), abi::VA_LIST_BYTES);
            return Ok(Nodes::new());
        }
        Intrinsic::Trap => trap(dag, 1),
        Intrinsic::DebugTrap => trap(dag, 0xf000),
        Intrinsic::UbsanTrap => trap(dag, 0x5500 | constants::<1>(dag, call, 0)?[0]),
        Intrinsic::Prefetch => {
            let [is_write, locality, is_data] = constants(dag, call, 1)?;
            return prefetch(
                dag,
                call,
                is_write,
                if locality == 0 { 0 } else { 3 - locality },
                (locality == 0).into(),
                is_data,
            );
        }
        Intrinsic::ClearCache => dag.call_runtime("__clear_cache", call.args, Ty::NONE),
        Intrinsic::FrameAddress => frame_record(dag, call)?,
        Intrinsic::AddressOfReturnAddress => {
            let record = own_frame_record(dag);
            dag.add_imm(record, 8)
        }
        Intrinsic::ReturnAddress => {
            let record = frame_record(dag, call)?;
            let address = dag.add_imm(record, 8);
            let signed = dag.load(Mem::new(Ty::I64, 3), address);
            dag.machine(op::STRIP_ADDRESS, Ty::I64, &[signed])
        }
        Intrinsic::SpOnEntry | Intrinsic::EhDwarfCfa => {
            let slot = dag.function.frame.new_slot(SlotKind::Incoming(0), Size::ZERO, 4);
            let entry = dag.slot(slot);
            let offset = call.args.first().map(|&offset| dag.resize(offset, Ty::I64, Extend::Sign));
            offset.map_or(entry, |offset| dag.add(entry, offset))
        }
        Intrinsic::StackAddress => read(dag, SP),
        Intrinsic::ThreadPointer => dag.machine(op::THREAD_POINTER, Ty::I64, &[]),
        Intrinsic::ReadCycleCounter | Intrinsic::ReadSteadyCounter => read_system(dag, "cntvct_el0")?,
        Intrinsic::ReadRegister | Intrinsic::ReadVolatileRegister | Intrinsic::WriteRegister => {
            named_register(target, dag, call)?
        }
        Intrinsic::EhUnwindInit => {
            dag.function.state_mut::<State>().forced_saves = RegSet::run(x(19), 12) | VECTORS;
            return Ok(Nodes::new());
        }
        Intrinsic::GetRounding | Intrinsic::SetRounding => rounding_mode(dag, call.args.first().copied())?,
        _ => return Err(format!("the intrinsic '{}'", call.name)),
    };
    Ok(call.results.iter().map(|_| result).collect())
}

fn read(dag: &mut Dag, reg: PhysReg) -> Node {
    dag.node_with(Op::Target(READ_REGISTER, reg.0.into()), Ty::I64, &[], Flags::EFFECT)
}

fn read_system(dag: &mut Dag, name: &str) -> Result<Node, String> {
    let register = system(dag, name)?;
    Ok(dag.machine(op::MRS, Ty::I64, &[register]))
}

fn own_frame_record(dag: &mut Dag) -> Node {
    dag.function.frame.needs_frame_record = true;
    read(dag, FP)
}

fn frame_record(dag: &mut Dag, call: &IntrinsicCall) -> Result<Node, String> {
    let [depth @ ..=MAX_FRAME_DEPTH] = constants(dag, call, 0)? else { return Err(misused(call)) };
    Ok((0..depth).fold(own_frame_record(dag), |record, _| dag.load(Mem::new(Ty::I64, 3), record)))
}

/// Reads or writes the stack pointer, a reserved register or a system register.
fn named_register(target: &Subtarget, dag: &mut Dag, call: &IntrinsicCall) -> Result<Node, String> {
    let name = call.text.unwrap_or_default();
    let value =
        call.args.last().filter(|_| call.results.is_empty()).map(|&value| dag.resize(value, Ty::I64, Extend::Zero));
    let general =
        TABLE.register_named(name).map(|named| named.0).filter(|&reg| reg == SP || target.reserved.contains(reg));
    let read = match (general, value) {
        (Some(reg), Some(value)) => {
            return Ok(dag.node_with(Op::Target(WRITE_REGISTER, reg.0.into()), Ty::NONE, &[value], Flags::EFFECT));
        }
        (None, Some(value)) => {
            let register = system(dag, name)?;
            return Ok(dag.machine(op::MSR, Ty::NONE, &[register, value]));
        }
        (Some(reg), None) => read(dag, reg),
        (None, None) => read_system(dag, name)?,
    };
    Ok(dag.resize(read, call.results[0], Extend::Zero))
}

/// Gets the rounding mode, or sets it. C numbers the modes one higher, modulo four, than bits 22 and 23 of FPCR.
fn rounding_mode(dag: &mut Dag, new: Option<Node>) -> Result<Node, String> {
    let control = read_system(dag, "fpcr")?;
    let Some(new) = new else {
        let shifted = dag.lshr_imm(control, 22);
        let mode = dag.add_imm(shifted, 1);
        let mode = dag.and_imm(mode, 3);
        return Ok(dag.resize(mode, Ty::I32, Extend::Any));
    };
    let mode = dag.resize(new, Ty::I64, Extend::Any);
    let mode = dag.add_imm(mode, -1);
    let mode = dag.and_imm(mode, 3);
    let (field, rest) = (dag.shl_imm(mode, 22), dag.and_imm(control, !(3 << 22)));
    let args = [system(dag, "fpcr")?, dag.or(rest, field)];
    Ok(dag.machine(op::MSR, Ty::NONE, &args))
}
