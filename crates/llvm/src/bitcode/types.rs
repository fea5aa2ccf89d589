//! The type table. A typed pointer is read as `ptr`, so no type needs one that comes after it.

use sieve_ir::*;

use super::stream::{Reader, Record, malformed};
use crate::assemble::{compound_type, int_type, pointer_type, unsupported, vector_type};

mod code {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const LABEL: u32 = 5;
    pub const OPAQUE_STRUCT: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const TYPED_POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const X86_FP80: u32 = 13;
    pub const FP128: u32 = 14;
    pub const PPC_FP128: u32 = 15;
    pub const METADATA: u32 = 16;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const TOKEN: u32 = 22;
    pub const BFLOAT: u32 = 23;
    pub const POINTER: u32 = 25;
    pub const TARGET: u32 = 26;
}

pub fn read(reader: Reader, module: &Module) -> Result<Vec<Type>> {
    let (mut types, mut name) = (Vec::new(), None);
    reader.records(&mut Vec::new(), |code, record| {
        match code {
            code::COUNT => {}
            code::NAME => name = Some(record.bytes()),
            _ => types.push(read_type(code, record, name.take(), &types, module)?),
        }
        Ok(())
    })?;
    Ok(types)
}

fn read_type(code: u32, mut record: Record, name: Option<Vec<u8>>, types: &[Type], module: &Module) -> Result<Type> {
    let list = |mut ids: Record| (0..ids.0.len()).map(|_| ids.pick(types, "type")).collect::<Result<Box<[Type]>>>();
    // As in text, a struct that has only a number is known by a zero byte and that number.
    let name = || name.unwrap_or_else(|| format!("\0{}", types.len()).into()).into_boxed_slice();
    let data = match code {
        code::VOID => return Ok(Type::VOID),
        code::HALF => return Ok(Type::F16),
        code::BFLOAT => return Ok(Type::BF16),
        code::FLOAT => return Ok(Type::F32),
        code::DOUBLE => return Ok(Type::F64),
        code::FP128 => return Ok(Type::F128),
        code::LABEL => return Ok(Type::LABEL),
        code::METADATA => return Ok(Type::METADATA),
        code::TOKEN => return Ok(Type::TOKEN),
        code::INTEGER => return int_type(record.next()?),
        code::POINTER => return pointer_type(record.next()?),
        code::TYPED_POINTER => return pointer_type(record.padded::<2>()[1]),
        code::VECTOR => {
            let (lanes, lane) = (record.next()?, record.pick(types, "type")?);
            return vector_type(lane, lanes, record.optional() != 0);
        }
        code::ARRAY => TypeData::Array { len: record.next()?, element: record.pick(types, "type")? },
        code::LITERAL_STRUCT | code::NAMED_STRUCT | code::OPAQUE_STRUCT => TypeData::Struct(StructType {
            name: (code != code::LITERAL_STRUCT).then(name),
            packed: record.next()? != 0,
            fields: list(record)?,
            opaque: code == code::OPAQUE_STRUCT,
        }),
        code::FUNCTION => TypeData::Function(Signature {
            variadic: record.next()? != 0,
            result: record.pick(types, "type")?,
            params: list(record)?,
        }),
        code::TARGET => {
            let count = record.next()?;
            let types = list(record.take(count)?)?;
            TypeData::Target { name: name(), types, ints: record.0.iter().map(|&int| int as u32).collect() }
        }
        code::X86_FP80 => return Err(unsupported("the type 'x86_fp80'")),
        code::PPC_FP128 => return Err(unsupported("the type 'ppc_fp128'")),
        _ => return Err(malformed(&format!("unknown kind of type {code}"))),
    };
    compound_type(module, &data)
}
