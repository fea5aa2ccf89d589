//! Types and constants.

use sieve_ir::*;

use super::Printer;
use super::function::Labels;
use crate::spelling::FLAGS;

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        match self.module.types.get(ty) {
            None if ty == Type::PTR => self.put("ptr"),
            None if ty.is_int() => self.put("i").number(ty.lane_bits()),
            None if ty.is_vector() => self
                .put("<")
                .put_if(ty.is_scalable(), "vscale x ")
                .number(ty.lanes())
                .put(" x ")
                .ty(ty.lane_type())
                .put(">"),
            None => self.put(ty.to_string()),
            Some(TypeData::Array { element, len }) => self.put("[").number(*len).put(" x ").ty(*element).put("]"),
            Some(TypeData::Struct(StructType { name: Some(name), .. })) => {
                self.structs.number(ty);
                if name.first().is_some_and(|&first| first != 0) {
                    return self.name("%", name);
                }
                let number = self.unnamed_structs.number(ty);
                self.put("%").number(number)
            }
            Some(TypeData::Struct(data)) => self.struct_body(data),
            Some(TypeData::Function(signature)) => {
                self.function_type(signature.result, &signature.params, signature.variadic)
            }
            Some(TypeData::Target { name, types, ints }) => {
                self.put("target(").string(name);
                types.iter().for_each(|&ty| _ = self.put(", ").ty(ty));
                ints.iter().for_each(|&int| _ = self.put(", ").number(int));
                self.put(")")
            }
        }
    }

    pub fn struct_body(&mut self, data: &StructType) -> &mut Self {
        if data.opaque {
            return self.put("opaque");
        }
        self.braces(data.packed, &data.fields, |printer, &field| printer.ty(field))
    }

    fn braces<T>(
        &mut self,
        packed: bool,
        items: &[T],
        print: impl for<'p> FnMut(&'p mut Self, &T) -> &'p mut Self,
    ) -> &mut Self {
        self.put_if(packed, "<").put("{").put_if(!items.is_empty(), " ");
        self.list(items, print).put_if(!items.is_empty(), " ").put("}").put_if(packed, ">")
    }

    pub fn function_type(&mut self, result: Type, params: &[Type], variadic: bool) -> &mut Self {
        self.ty(result)
            .put(" (")
            .list(params, |printer, &param| printer.ty(param))
            .ellipsis(variadic, params.len())
            .put(")")
    }

    pub fn ellipsis(&mut self, variadic: bool, params: usize) -> &mut Self {
        self.put_if(variadic && params > 0, ", ").put_if(variadic, "...")
    }

    /// Each with a space before it.
    pub fn flags(&mut self, mut flags: Flags) -> &mut Self {
        for &(name, flag) in FLAGS {
            if flags.is_empty() {
                break;
            }
            if flags.contains(flag) {
                flags.remove(flag);
                self.put(" ").put(name);
            }
        }
        self
    }

    pub fn global(&mut self, global: Global) -> &mut Self {
        let name = &self.module[global].name;
        if !name.is_empty() {
            return self.name("@", name);
        }
        let number = self.unnamed_globals.number(global);
        self.put("@").number(number)
    }

    pub fn typed_constant(&mut self, pool: &ConstPool, constant: Const) -> &mut Self {
        self.ty(pool.type_of(constant)).put(" ").constant(pool, constant)
    }

    pub fn constant(&mut self, pool: &ConstPool, constant: Const) -> &mut Self {
        let ty = pool.type_of(constant);
        match pool.get(constant) {
            Constant::Int(value) => self.int(value),
            Constant::Float(bits) => self.float(ty, bits),
            Constant::Zero if ty.is_ptr() => self.put("null"),
            Constant::Zero if ty == Type::TOKEN => self.put("none"),
            Constant::Zero => self.put("zeroinitializer"),
            Constant::Undef => self.put("undef"),
            Constant::Poison => self.put("poison"),
            Constant::Splat(lane) => self.put("splat (").typed_constant(pool, lane).put(")"),
            Constant::Aggregate(members) => match self.module.types.as_struct(ty) {
                Some(data) => {
                    self.braces(data.packed, members, |printer, &member| printer.typed_constant(pool, member))
                }
                None => {
                    let [open, close] = if ty.is_vector() { ["<", ">"] } else { ["[", "]"] };
                    self.put(open).list(members, |printer, &member| printer.typed_constant(pool, member)).put(close)
                }
            },
            Constant::Data(bytes) => self.data(self.module.types.member(ty, 0).unwrap_or(Type::I8), bytes),
            Constant::Global(global) => self.global(global),
            Constant::DsoLocalEquivalent(global) => self.put("dso_local_equivalent ").global(global),
            Constant::NoCfi(global) => self.put("no_cfi ").global(global),
            Constant::BlockAddress(function, block) => self.block_address(function, block),
            Constant::Expr(expr) => self.constant_expression(pool, ty, &expr),
            Constant::Metadata(node) => self.node(node),
        }
    }

    pub fn int(&mut self, value: &ApInt) -> &mut Self {
        match value.to_i64() {
            Some(bit) if value.bits() == 1 => self.put(if bit == 0 { "false" } else { "true" }),
            Some(small) => self.number(small),
            None => self.put(value.to_string()),
        }
    }

    /// In decimal if six places are exact, and otherwise as bits.
    fn float(&mut self, ty: Type, bits: u128) -> &mut Self {
        let double = match ty {
            Type::F16 => return self.put(format!("0xH{bits:04X}")),
            Type::BF16 => return self.put(format!("0xR{bits:04X}")),
            Type::F128 => return self.put(format!("0xL{:032X}", bits.rotate_left(64))),
            Type::F32 => widen_single(bits as u32),
            _ => bits as u64,
        };
        let decimal = format!("{:.6e}", f64::from_bits(double));
        let is_exact = decimal.parse().map(f64::to_bits) == Ok(double);
        match decimal.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
            Some((digits, power)) if is_exact => self.put(format!("{digits}e{power:+03}")),
            _ => self.put(format!("0x{double:016X}")),
        }
    }

    fn data(&mut self, element: Type, bytes: &[u8]) -> &mut Self {
        if element == Type::I8 {
            return self.put("c").string(bytes);
        }
        let elements =
            bytes.chunks(element.lane_bits() as usize / 8).map(|one| ApInt::from_le_bytes(element.lane_bits(), one));
        self.put("[").list(elements, |printer, value| {
            printer.ty(element).put(" ");
            if element.is_float() { printer.float(element, value.low_u128()) } else { printer.int(&value) }
        });
        self.put("]")
    }

    fn constant_expression(&mut self, pool: &ConstPool, ty: Type, expr: &ConstExpr) -> &mut Self {
        self.put(expr.opcode.name()).flags(expr.flags);
        if let Some((start, end)) = expr.in_range {
            self.put(" inrange(").number(start).put(", ").number(end).put(")");
        }
        self.put(" (");
        if expr.opcode == Opcode::Gep {
            self.ty(expr.source).put(", ");
        }
        self.list(expr.operands, |printer, &operand| printer.typed_constant(pool, operand));
        if expr.opcode.is_cast() {
            self.put(" to ").ty(ty);
        }
        self.put(")")
    }

    fn block_address(&mut self, function: Global, block: Block) -> &mut Self {
        self.put("blockaddress(").global(function).put(", %");
        let labels = self.labels.entry(function).or_insert_with(|| {
            let mut body = Body::default();
            let read = self.module.read_body(function, &mut body);
            read.map(|()| Labels::new(&body)).map_err(|error| self.error.get_or_insert(error)).unwrap_or_default()
        });
        if labels.block(block).is_empty() {
            self.error.get_or_insert_with(|| Error::new("a blockaddress names a block that is not there"));
        }
        self.out.extend_from_slice(labels.block(block));
        self.put(")")
    }
}

/// The `double` with the value of a `float`, which is how text spells one. A NaN keeps its payload as it is.
fn widen_single(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    let added = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | u64::from(bits & 0x7fff_ffff) << added
}
