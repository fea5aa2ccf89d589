//! Generated expressions. Each is made from its result down, so that all of it is used.

use crate::generate::Generator;
use crate::types::{Shape, Ty, Var};

const INT_PREDICATES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const FLOAT_PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
/// All are exact in every format, and far from the subnormal numbers that MVE flushes.
const FLOATS: [f64; 14] =
    [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 0.25, -1.5, 3.0, 31.0, 256.0, 0.375, f64::INFINITY, f64::NAN];

impl Generator {
    /// The low bits of `value` in every lane.
    pub fn number(&mut self, ty: Ty, value: i128) -> Var {
        let spare = 128 - ty.bits.min(128);
        let lane = (value << spare >> spare).to_string();
        Var { ty, name: if ty.is_vector() { format!("splat ({} {lane})", ty.lane()) } else { lane } }
    }

    fn interesting(&mut self, bits: u32) -> i128 {
        let (any, usual) =
            (self.rng.u32(..bits.min(128)), self.pick(&[7, 8, 15, 16, 31, 32, bits - 1]).min(bits.min(128) - 1));
        let power = 1i128 << if self.one_in(2) { any } else { usual };
        match self.rng.u8(..10) {
            0 | 1 => self.rng.i128(-2..4),
            2 | 3 => self.rng.i128(-130..260),
            4 => power,
            5 | 6 => power.wrapping_sub(1),
            7 => power.wrapping_neg(),
            8 => self.rng.i128(..4096).rem_euclid(4096) << any,
            _ => self.rng.i128(..),
        }
    }

    /// A constant whose lanes come from `lane`. They are mostly all the same.
    fn constant_of(&mut self, ty: Ty, mut lane: impl FnMut(&mut Self) -> String) -> Var {
        let name = match ty.shape {
            Shape::Scalar => lane(self),
            Shape::Fixed(lanes) if self.one_in(3) => format!(
                "<{}>",
                (0..lanes).map(|_| format!("{} {}", ty.lane(), lane(self))).collect::<Vec<_>>().join(", ")
            ),
            _ => format!("splat ({} {})", ty.lane(), lane(self)),
        };
        Var { ty, name }
    }

    fn integers(&mut self, ty: Ty, lane: impl Fn(&mut Self) -> i128) -> Var {
        self.constant_of(ty, |own| {
            let value = lane(own);
            own.number(ty.lane(), value).name
        })
    }

    fn constant(&mut self, ty: Ty) -> Var {
        match ty.is_float {
            true => self.constant_of(ty, |own| format!("0x{:016X}", own.pick(&FLOATS).to_bits())),
            false => self.integers(ty, |own| own.interesting(ty.bits)),
        }
    }

    /// An old value or a new one. `depth` bounds the operations below it.
    pub fn value(&mut self, ty: Ty, depth: u32) -> Var {
        let old: Vec<Var> = self.pool.iter().rev().filter(|old| old.ty == ty).take(5).cloned().collect();
        let relatives: Vec<Var> = self
            .pool
            .iter()
            .rev()
            .filter(|old| old.ty.shape == ty.shape && !old.ty.is_float && old.ty.bits > 1)
            .take(3)
            .cloned()
            .collect();
        match self.rng.u8(..10) {
            0..5 if depth > 0 => self.operation(ty, depth),
            0..8 if !old.is_empty() => self.pick(&old),
            9 => self.constant(ty),
            _ if ty.is_float => self.float_from_integer(ty, 0),
            _ if ty.bits == 1 => self.comparison(ty, 0),
            0..4 | 8 if !relatives.is_empty() => {
                let relative = self.pick(&relatives);
                self.resize(relative, ty)
            }
            _ => self.load(ty, depth > 0),
        }
    }

    fn second_operand(&mut self, ty: Ty, depth: u32) -> Var {
        match self.rng.u8(..8) {
            0..3 => self.constant(ty),
            3 if ty.is_vector() => self.splat(ty, 0),
            _ => self.value(ty, depth),
        }
    }

    pub fn cast(&mut self, opcode: &str, value: Var, to: Ty) -> Var {
        if value.ty == to { value } else { self.define(to, format!("{opcode} {value} to {to}")) }
    }

    pub fn resize(&mut self, value: Var, to: Ty) -> Var {
        let opcode = if to.bits < value.ty.bits { "trunc" } else { self.pick(&["zext", "sext"]) };
        self.cast(opcode, value, to)
    }

    fn call(&mut self, ty: Ty, name: &str, arguments: &[&dyn std::fmt::Display]) -> Var {
        let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
        self.define(ty, format!("call {ty} @llvm.{name}({})", arguments.join(", ")))
    }

    fn binary(&mut self, opcode: &str, left: &Var, right: &Var) -> Var {
        self.define(left.ty, format!("{opcode} {left}, {}", right.name))
    }

    fn binary_with(&mut self, opcode: &str, left: &Var, right: i128) -> Var {
        let right = self.number(left.ty, right);
        self.binary(opcode, left, &right)
    }

    fn any_integer(&mut self, shape: Shape) -> Ty {
        Ty::int(self.any_lane().bits).shaped(shape)
    }

    /// A new operation, whose operands have less depth.
    pub fn operation(&mut self, ty: Ty, depth: u32) -> Var {
        let depth = depth - 1;
        match self.rng.u8(..20) {
            0 | 1 => {
                let condition = if self.one_in(4) { Ty::int(1) } else { ty.ints(1) };
                let (condition, then, otherwise) =
                    (self.value(condition, depth), self.value(ty, depth), self.second_operand(ty, depth));
                self.define(ty, format!("select {condition}, {then}, {otherwise}"))
            }
            2..5 if ty.is_vector() => self.moved_lanes(ty, depth),
            2..5 if !self.shapes.is_empty() => self.scalar_from_vector(ty, depth),
            5 if self.one_in(3) => {
                let value = self.value(ty, depth);
                self.through_call(value)
            }
            _ if ty.is_float => self.float(ty, depth),
            6..15 if ty.bits == 1 => self.comparison(ty, depth),
            _ if ty.bits == 1 && !self.one_in(4) => {
                let (opcode, left, right) =
                    (self.pick(&["and", "or", "xor"]), self.value(ty, depth), self.value(ty, depth));
                self.binary(opcode, &left, &right)
            }
            6..9 => self.integer_from_other(ty, depth),
            9 => self.load(ty, true),
            10 | 11 if ty.bits <= if ty.shape.is_scalable() { 32 } else { 64 } => self.widened(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    fn comparison(&mut self, ty: Ty, depth: u32) -> Var {
        let compared = self.any_lane().shaped(ty.shape);
        let (left, right) = (self.value(compared, depth), self.second_operand(compared, depth));
        let (opcode, predicate) = if compared.is_float {
            ("fcmp", self.pick(&FLOAT_PREDICATES))
        } else {
            ("icmp", self.pick(&INT_PREDICATES))
        };
        self.define(ty, format!("{opcode} {predicate} {left}, {}", right.name))
    }

    fn shift_amount(&mut self, ty: Ty, depth: u32) -> Var {
        if !self.one_in(3) {
            return self.integers(ty, |own| {
                let any = own.rng.u32(..ty.bits);
                own.pick(&[any, any, 1 % ty.bits, ty.bits / 2, ty.bits - 1]).into()
            });
        }
        let amount = self.second_operand(ty, depth);
        self.binary_with("and", &amount, (1 << ty.bits.ilog2()) - 1)
    }

    fn integer(&mut self, ty: Ty, depth: u32) -> Var {
        let left = self.value(ty, depth);
        match self.rng.u8(..20) {
            0..9 => {
                let opcode = self.pick(&[
                    "add",
                    "add",
                    "sub",
                    "sub",
                    "mul",
                    "mul",
                    "and",
                    "and",
                    "or",
                    "xor",
                    "add nsw",
                    "sub nuw",
                    "mul nsw",
                    "or disjoint",
                ]);
                let right = self.second_operand(ty, depth);
                if self.one_in(5) { self.binary(opcode, &right, &left) } else { self.binary(opcode, &left, &right) }
            }
            9..13 => {
                let (opcode, amount) = (
                    self.pick(&["shl", "lshr", "ashr", "shl", "lshr", "ashr", "shl nuw", "ashr exact"]),
                    self.shift_amount(ty, depth),
                );
                self.binary(opcode, &left, &amount)
            }
            13 | 14 if ty.bits > 2 && ty.bits <= 128 => {
                let divisor = if self.one_in(3) {
                    let any = self.value(ty, depth);
                    let odd = self.binary_with("or", &any, 1);
                    self.binary_with("and", &odd, !2)
                } else {
                    let is_safe = |value: &i128| !matches!(value << (128 - ty.bits) >> (128 - ty.bits), -1 | 0);
                    self.integers(ty, |own| Some(own.interesting(ty.bits)).filter(is_safe).unwrap_or(3))
                };
                let opcode = self.pick(&["udiv", "sdiv", "urem", "srem"]);
                self.binary(opcode, &left, &divisor)
            }
            15 => match self.pick(&["abs", "abs", "ctlz", "cttz", "ctpop", "bitreverse", "bswap"]) {
                name @ ("abs" | "ctlz" | "cttz") => self.call(ty, name, &[&left, &"i1 false"]),
                name => {
                    self.call(ty, if name == "bswap" && !ty.bits.is_multiple_of(16) { "ctpop" } else { name }, &[&left])
                }
            },
            16 => {
                let (low, amount) =
                    (if self.one_in(2) { left.clone() } else { self.value(ty, depth) }, self.second_operand(ty, depth));
                let name = self.pick(&["fshl", "fshr"]);
                self.call(ty, name, &[&left, &low, &amount])
            }
            17 if ty.bits <= 128 => {
                let (name, right) =
                    (self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]), self.second_operand(ty, depth));
                let pair_type = format!("{{ {ty}, {} }}", ty.ints(1));
                let pair = self.define_other(format!("call {pair_type} @llvm.{name}.with.overflow({left}, {right})"));
                let overflow = self.define(ty.ints(1), format!("extractvalue {pair_type} {pair}, 1"));
                let (result, other) =
                    (self.define(ty, format!("extractvalue {pair_type} {pair}, 0")), self.second_operand(ty, 0));
                self.define(ty, format!("select {overflow}, {other}, {result}"))
            }
            _ => {
                let (name, right) = (
                    self.pick(&["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]),
                    self.second_operand(ty, depth),
                );
                self.call(ty, name, &[&left, &right])
            }
        }
    }

    /// Extends, computes, perhaps rounds, shifts and clamps, and narrows: averages, high products and saturation.
    fn widened(&mut self, ty: Ty, depth: u32) -> Var {
        let stays_wide = self.one_in(3) && ty.bits >= 16;
        let (narrow, wide) =
            if stays_wide { (ty.ints(ty.bits / self.pick(&[2, 2, 4])), ty) } else { (ty, ty.ints(ty.bits * 2)) };
        let extension = self.pick(&["zext", "sext"]);
        let [left, right] = [self.value(narrow, depth), self.value(narrow, depth)].map(|operand| {
            let own = if self.one_in(8) { "zext" } else { extension };
            self.cast(own, operand, wide)
        });
        let (opcode, shift) =
            (self.pick(&["add", "sub", "mul"]), self.pick(&[0, 0, 1, 1, narrow.bits - 1, narrow.bits]));
        let mut result = self.binary(opcode, &left, &right);
        match self.rng.u8(..5) {
            0 => result = self.call(wide, "abs", &[&result, &"i1 false"]),
            1 | 2 if shift > 0 => result = self.binary_with("add", &result, 1 << (shift - 1)),
            3 => {
                let term = self.value(wide, 0);
                result = self.binary("add", &term, &result);
            }
            _ => {}
        }
        if shift > 0 {
            let opcode = self.pick(&["lshr", "ashr"]);
            result = self.binary_with(opcode, &result, shift.into());
        }
        let top = 1i128 << (narrow.bits - 1);
        let clamps: [&[(&str, i128)]; 6] = [
            &[],
            &[],
            &[],
            &[("smax", -top), ("smin", top - 1)],
            &[("smin", 2 * top - 1), ("smax", 0)],
            &[("umin", 2 * top - 1)],
        ];
        for &(name, bound) in self.pick(&clamps) {
            let near_miss = i128::from(self.one_in(10));
            let bound = self.number(wide, bound + near_miss);
            result = self.call(wide, name, &[&result, &bound]);
        }
        self.cast("trunc", result, ty)
    }

    fn integer_from_other(&mut self, ty: Ty, depth: u32) -> Var {
        let from = if self.one_in(5) { Ty::int(1) } else { self.any_lane() }.shaped(ty.shape);
        let (value, is_signed) = (self.value(from, depth), self.one_in(2));
        if !from.is_float {
            return self.resize(value, ty);
        }
        let converted = ty.ints(ty.bits.min(64));
        let result = if self.one_in(2) || converted.bits < 9 {
            self.call(converted, if is_signed { "fptosi.sat" } else { "fptoui.sat" }, &[&value])
        } else {
            let mut clamped = value;
            for (name, bound) in [("maxnum", if is_signed { -200.0 } else { 0.0 }), ("minnum", 200.0f64)] {
                let bound = self.constant_of(from, |_| format!("0x{:016X}", bound.to_bits()));
                clamped = self.call(from, name, &[&clamped, &bound]);
            }
            self.cast(if is_signed { "fptosi" } else { "fptoui" }, clamped, converted)
        };
        self.resize(result, ty)
    }

    fn float_from_integer(&mut self, ty: Ty, depth: u32) -> Var {
        let bits = self.any_lane().bits;
        let from = ty.ints(self.pick(&[8, 16, ty.bits, bits.min(64)]));
        let (value, opcode) = (self.value(from, depth), self.pick(&["sitofp", "uitofp"]));
        self.cast(opcode, value, ty)
    }

    fn float(&mut self, ty: Ty, depth: u32) -> Var {
        let kind = self.rng.u8(..12);
        if kind == 0 {
            return self.float_from_integer(ty, depth);
        }
        let from = if kind == 1 { Ty::float(self.pick(&[16, 32, 64])).shaped(ty.shape) } else { ty };
        let left = self.value(from, depth);
        match kind {
            1 => self.cast(if from.bits < ty.bits { "fpext" } else { "fptrunc" }, left, ty),
            2 => self.define(ty, format!("fneg {left}")),
            3 => {
                let name = self.pick(&["fabs", "fabs", "floor", "ceil", "trunc", "round", "roundeven", "sqrt"]);
                self.call(ty, name, &[&left])
            }
            4 => {
                let (right, addend) = (self.second_operand(ty, depth), self.value(ty, depth));
                self.call(ty, "fma", &[&left, &right, &addend])
            }
            5 => {
                let sign = self.float_from_integer(ty, 0);
                self.call(ty, "copysign", &[&left, &sign])
            }
            6 => {
                let (name, right) =
                    (self.pick(&["minnum", "maxnum", "minimum", "maximum"]), self.second_operand(ty, depth));
                let arguments = format!("{left}, {right}");
                let result = self.define_private(ty, format!("call {ty} @llvm.{name}({arguments})"));
                self.without_negative_zero(result)
            }
            _ => {
                let (opcode, right) =
                    (self.pick(&["fadd", "fadd", "fsub", "fmul", "fmul", "fdiv"]), self.second_operand(ty, depth));
                self.binary(opcode, &left, &right)
            }
        }
    }

    /// For a result that may be either zero.
    fn without_negative_zero(&mut self, value: Var) -> Var {
        self.define(value.ty, format!("fadd {value}, {}", if value.ty.is_vector() { "zeroinitializer" } else { "0.0" }))
    }

    pub fn reduction(&mut self, vector: Var) -> Var {
        let ty = vector.ty.lane();
        if !ty.is_float {
            let name = self.pick(&["add", "add", "add", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
            return self.call(ty, &format!("vector.reduce.{name}"), &[&vector]);
        }
        if self.one_in(2) {
            let start = self.value(ty, 0);
            return self.call(ty, "vector.reduce.fadd", &[&start, &vector]);
        }
        let name = self.pick(&["fmin", "fmax", "fminimum", "fmaximum"]);
        let result = self.define_private(ty, format!("call {ty} @llvm.vector.reduce.{name}({vector})"));
        self.without_negative_zero(result)
    }

    fn lane_index(&mut self, shape: Shape) -> Var {
        if !self.one_in(4) {
            let index = self.rng.u32(..shape.lanes());
            return self.number(Ty::int(32), index.into());
        }
        let index = self.value(Ty::int(32), 0);
        self.binary_with("urem", &index, shape.lanes().into())
    }

    fn scalar_from_vector(&mut self, ty: Ty, depth: u32) -> Var {
        let shape = self.any_vector_shape().unwrap_or(Shape::Fixed(4));
        match (self.rng.u8(..5), shape) {
            (0, Shape::Fixed(lanes)) if !ty.is_float => {
                let from = if self.one_in(2) { Ty::int(1).shaped(shape) } else { Ty::int(8).shaped(shape) };
                let vector = self.value(from, depth);
                let whole = self.cast("bitcast", vector, Ty::int(lanes * from.bits));
                self.resize(whole, ty)
            }
            (1 | 2, _) => {
                let (vector, index) = (self.value(ty.shaped(shape), depth), self.lane_index(shape));
                self.define(ty, format!("extractelement {vector}, {index}"))
            }
            _ => {
                let vector = self.value(ty.shaped(shape), depth + 1);
                self.reduction(vector)
            }
        }
    }

    fn splat(&mut self, ty: Ty, depth: u32) -> Var {
        let lane = self.value(ty.lane(), depth);
        let first = self.define_private(ty, format!("insertelement {ty} poison, {lane}, i32 0"));
        self.define(ty, format!("shufflevector {first}, {ty} poison, {} zeroinitializer", ty.ints(32)))
    }

    fn shuffle(&mut self, ty: Ty, depth: u32) -> Var {
        let (lanes, other) = (ty.shape.lanes(), self.any_vector_shape().map_or(4, Shape::lanes));
        let from = self.pick(&[lanes, lanes, lanes, other, (lanes * 2).min(32), lanes.div_ceil(2)]);
        let [left, right] = [(); 2].map(|()| self.value(ty.shaped(Shape::Fixed(from)), depth));
        let (kind, start, group) = (self.rng.u8(..9), self.rng.u32(..2 * from), self.pick(&[1, 3, 7]));
        let source = |lane: u32| match kind {
            0 => start + lane,
            1 => start,
            2 => lane ^ group,
            3 => 2 * lane + start % 2,
            4 => lane / 2 + lane % 2 * from + start % 2 * from / 2,
            5 => (lane & !1) + lane % 2 * from + start % 2,
            6 => lane + self.rng.u32(..2) * from,
            _ => self.rng.u32(..),
        };
        let mask: Vec<String> = (0..lanes).map(source).map(|lane| format!("i32 {}", lane % (2 * from))).collect();
        self.define(ty, format!("shufflevector {left}, {right}, {} <{}>", ty.ints(32), mask.join(", ")))
    }

    fn moved_lanes(&mut self, ty: Ty, depth: u32) -> Var {
        let lanes = ty.shape.lanes();
        let (double, half) = (ty.shaped(ty.shape.with_lanes(lanes * 2)), ty.shaped(ty.shape.with_lanes(lanes / 2)));
        let may_double = lanes <= 16 && double.most_bytes() <= 512;
        match self.rng.u8(..14) {
            0 => self.splat(ty, depth),
            1 => {
                let (vector, lane, index) =
                    (self.value(ty, depth), self.value(ty.lane(), depth), self.lane_index(ty.shape));
                self.define(ty, format!("insertelement {vector}, {lane}, {index}"))
            }
            2 if may_double => {
                let (whole, start) = (self.value(double, depth), self.pick(&[0, lanes]));
                self.call(ty, "vector.extract", &[&whole, &format!("i64 {start}")])
            }
            3 if lanes.is_multiple_of(2) => {
                let part = if self.one_in(3) { ty.shaped(Shape::Fixed(lanes / 2)) } else { half };
                let (whole, part, start) = (self.value(ty, depth), self.value(part, depth), self.pick(&[0, lanes / 2]));
                self.call(ty, "vector.insert", &[&whole, &part, &format!("i64 {start}")])
            }
            4 if lanes.is_multiple_of(2) => {
                let (even, odd) = (self.value(half, depth), self.value(half, depth));
                self.call(ty, "vector.interleave2", &[&even, &odd])
            }
            5 if may_double => {
                let (whole, way) = (self.value(double, depth), self.rng.u8(..2));
                let pair = self.define_other(format!("call {{ {ty}, {ty} }} @llvm.vector.deinterleave2({whole})"));
                self.define(ty, format!("extractvalue {{ {ty}, {ty} }} {pair}, {way}"))
            }
            6 if !ty.is_float && ty.bits >= 8 && ty.bits.is_power_of_two() => {
                let bits = self.any_integer(ty.shape).bits;
                // A scalable vector of odd lanes has no layout in memory, so its bitcast is refused.
                let bits = if ty.shape.is_scalable() { bits.next_power_of_two().max(8) } else { bits };
                let bits =
                    if (lanes * ty.bits).is_multiple_of(bits) && lanes * ty.bits / bits <= 32 { bits } else { ty.bits };
                let value = self.value(Ty::int(bits).shaped(ty.shape.with_lanes(lanes * ty.bits / bits)), depth);
                self.cast("bitcast", value, ty)
            }
            7 if !ty.is_float && ty.bits >= 8 => self.call(ty, "stepvector", &[]),
            8 if !ty.shape.is_scalable() && self.is_scalable_allowed && lanes.is_power_of_two() && lanes <= 16 => {
                let whole = self.value(ty.shaped(Shape::Scalable(lanes)), depth);
                self.call(ty, "vector.extract", &[&whole, &"i64 0"])
            }
            _ if !ty.shape.is_scalable() => self.shuffle(ty, depth),
            9 | 10 => {
                let (left, right, count) = (self.value(ty, depth), self.value(ty, depth), self.rng.u32(..lanes));
                let name = self.pick(&["vector.splice.left", "vector.splice.right"]);
                self.call(ty, name, &[&left, &right, &format!("i32 {count}")])
            }
            _ => {
                let vector = self.value(ty, depth);
                self.call(ty, "vector.reverse", &[&vector])
            }
        }
    }
}
