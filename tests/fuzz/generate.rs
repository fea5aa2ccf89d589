//! Makes a random function `void (ptr %in, ptr %work, ptr %out, ptr %edge)` from a seed: its statements and control flow.
//!
//! It reads `%in`, reads and writes `%work`, writes each result to a place of its own in `%out`, and uses masks to stay
//! below `%edge`, where memory ends. Operands are made safe where they are used, so nearly every function is well defined;
//! the interpreter rejects the rest.

use fastrand::Rng;

use crate::types::{Shape, Ty, Var};
use crate::{OUT_BYTES, WORK_BYTES};

#[derive(Clone)]
pub struct Line {
    pub text: String,
    /// What it defines, if that is a number or a vector of numbers.
    pub result: Option<Var>,
}

#[derive(Clone)]
pub struct Function {
    pub seed: u64,
    pub attributes: &'static str,
    pub lines: Vec<Line>,
}

pub struct Generator {
    pub rng: Rng,
    lines: Vec<Line>,
    /// The values that dominate the current place.
    pub pool: Vec<Var>,
    /// The counters of the loops around it, each below 64.
    pub counters: Vec<Var>,
    /// A function keeps to a few shapes and lanes, so that its values meet each other.
    pub shapes: Vec<Shape>,
    pub lanes: Vec<Ty>,
    pub is_scalable_allowed: bool,
    block: String,
    names: u32,
    out_used: u32,
}

pub fn function(seed: u64, is_scalable_allowed: bool) -> Function {
    let mut rng = Rng::with_seed(seed);
    let is_odd = rng.u8(..4) == 0;
    let mut shape = || match (rng.u8(..4), is_scalable_allowed) {
        (1.., true) => {
            Shape::Scalable(if is_odd { [1, 2, 3, 4, 6, 16][rng.usize(..6)] } else { [2, 4, 4, 8, 16][rng.usize(..5)] })
        }
        _ => Shape::Fixed(if is_odd {
            [1, 2, 3, 5, 6, 7, 12, 32][rng.usize(..8)]
        } else {
            [2, 4, 4, 4, 8, 8, 16][rng.usize(..7)]
        }),
    };
    let mut shapes = vec![shape(), shape()];
    shapes.truncate([0, 1, 1, 1, 2][rng.usize(..5)]);
    let odd_widths: &[u32] = match (shapes.is_empty(), is_scalable_allowed) {
        (true, _) => &[3, 7, 13, 24, 31, 33, 48, 65, 100, 128, 128, 160],
        (false, true) => &[4, 7, 12, 24, 33],
        (false, false) => &[4, 7, 12, 24, 33, 128],
    };
    let lane = |_| match rng.u8(..12) {
        0..3 if is_odd || shapes.is_empty() => Ty::int(odd_widths[rng.usize(..odd_widths.len())]),
        3 | 4 => Ty::float([16, 32, 32, 64][rng.usize(..4)]),
        _ => Ty::int([8, 16, 32, 32, 64][rng.usize(..5)]),
    };
    let lanes = (0..3).map(lane).collect();
    let attributes = ["", "", "", "", "optsize", "minsize optsize"][rng.usize(..6)];
    let (lines, pool, counters) = Default::default();
    let mut generator = Generator {
        rng,
        lines,
        pool,
        counters,
        shapes,
        lanes,
        is_scalable_allowed,
        block: "entry".into(),
        names: 0,
        out_used: 0,
    };
    generator.statements(2);
    generator.report_something();
    Function { seed, attributes, lines: generator.lines }
}

impl Generator {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn emit(&mut self, text: String) {
        self.lines.push(Line { text, result: None });
    }

    /// Defines a pointer or an aggregate, and gives its name.
    pub fn define_other(&mut self, text: String) -> String {
        let name = self.fresh("%v");
        self.emit(format!("{name} = {text}"));
        name
    }

    /// Defines a value that only its maker uses.
    pub fn define_private(&mut self, ty: Ty, text: String) -> Var {
        let result = Var { ty, name: self.fresh("%v") };
        self.lines.push(Line { text: format!("{} = {text}", result.name), result: Some(result.clone()) });
        result
    }

    pub fn define(&mut self, ty: Ty, text: String) -> Var {
        let result = self.define_private(ty, text);
        self.pool.push(result.clone());
        result
    }

    pub fn any_lane(&mut self) -> Ty {
        self.lanes[self.rng.usize(..self.lanes.len())]
    }

    pub fn any_vector_shape(&mut self) -> Option<Shape> {
        self.rng.choice(&self.shapes).copied()
    }

    pub fn any_type(&mut self) -> Ty {
        let shape = self.any_vector_shape().filter(|_| !self.one_in(4)).unwrap_or(Shape::Scalar);
        if self.one_in(12) { Ty::int(1) } else { self.any_lane() }.shaped(shape)
    }

    fn begin(&mut self, block: String) {
        self.emit(format!("{block}:"));
        self.block = block;
    }

    fn statements(&mut self, nesting: u32) {
        for _ in 0..self.rng.u32(1..=nesting + 2) {
            match self.rng.u8(..if nesting == 0 { 8 } else { 13 }) {
                0..4 => {
                    let ty = self.any_type();
                    let value = self.operation(ty, 3);
                    self.report(value);
                }
                4..7 => self.store(),
                7 => self.report_something(),
                8 | 9 => self.branches(nesting - 1),
                10 | 11 => self.counted_loop(nesting - 1),
                _ => self.pressure(),
            }
        }
    }

    fn report_something(&mut self) {
        if let Some(value) = self.rng.choice(&self.pool).cloned() {
            self.report(value);
        }
    }

    /// Stores a value where it will be compared.
    fn report(&mut self, value: Var) {
        let (value, offset) = (self.storable(value), self.out_used);
        if offset + value.ty.most_bytes() <= OUT_BYTES {
            self.out_used = (offset + value.ty.most_bytes()).next_multiple_of(8);
            let address = self.define_other(format!("getelementptr i8, ptr %out, i32 {offset}"));
            self.emit(format!("store {value}, ptr {address}, align 8"));
        }
    }

    /// Keeps many values alive at once, perhaps across a call.
    fn pressure(&mut self) {
        let ty = self.any_type();
        let values: Vec<Var> = (0..self.rng.usize(6..if ty.most_bytes() > 128 { 10 } else { 36 }))
            .map(|_| self.operation(ty, 1))
            .collect();
        let mut total = self.through_call(values[0].clone());
        for value in values.iter().rev() {
            let operation = if ty.is_float { "fadd" } else { self.pick(&["add", "xor", "sub"]) };
            total = self.define(ty, format!("{operation} {total}, {}", value.name));
        }
        self.report(total);
    }

    /// A two-way branch or a switch, whose arms meet in phis.
    fn branches(&mut self, nesting: u32) {
        let arms: Vec<String> = (0..self.pick(&[2, 2, 2, 3, 5])).map(|_| self.fresh("b")).collect();
        if let [then, otherwise] = &arms[..] {
            let condition = self.value(Ty::int(1), 2);
            self.emit(format!("br {condition}, label %{then}, label %{otherwise}"));
        } else {
            let (bits, step, first) =
                (self.pick(&[8, 16, 32, 32, 64]), self.pick(&[1, 1, 1, 2, 7]), self.rng.i64(-20..20));
            let (number, bound) = (self.value(Ty::int(bits), 1), self.pick(&[7, 15]));
            let number = self.define(number.ty, format!("and {number}, {bound}"));
            let number = self.define(number.ty, format!("mul {number}, {step}"));
            let number = self.define(number.ty, format!("add {number}, {first}"));
            let case = |index: i64| {
                (!self.one_in(4))
                    .then(|| format!(" i{bits} {}, label %{}", first + index * step, self.pick(&arms[1..])))
            };
            let cases: String = (0..bound - 1).filter_map(case).collect();
            self.emit(format!("switch {number}, label %{} [{cases} ]", arms[0]));
        }
        let (join, known) = (self.fresh("b"), self.pool.len());
        let mut phis: Vec<(Ty, Vec<String>)> =
            (0..self.rng.usize(1..4)).map(|_| (self.any_type(), Vec::new())).collect();
        for arm in arms {
            self.begin(arm);
            if self.one_in(3) {
                self.statements(nesting);
            }
            let values: Vec<Var> = phis.iter().map(|phi| self.value(phi.0, 1)).collect();
            phis.iter_mut()
                .zip(values)
                .for_each(|(phi, value)| phi.1.push(format!("[ {}, %{} ]", value.name, self.block)));
            self.emit(format!("br label %{join}"));
            self.pool.truncate(known);
        }
        self.begin(join);
        let merged: Vec<Var> = phis
            .into_iter()
            .map(|(ty, incoming)| self.define(ty, format!("phi {ty} {}", incoming.join(", "))))
            .collect();
        merged.into_iter().for_each(|value| self.report(value));
    }

    /// A loop that carries values, and whose values outlive it. With a vector shape its tail is folded into a mask.
    fn counted_loop(&mut self, nesting: u32) {
        let shape =
            self.any_vector_shape().filter(|shape| shape.lanes() <= 16 && !self.one_in(3)).unwrap_or(Shape::Scalar);
        let counter =
            Ty::int(if shape == Shape::Scalar { self.pick(&[8, 32, 32, 64]) } else { self.pick(&[32, 32, 64]) });
        let (count, bound) = (self.value(counter, 1), if shape == Shape::Scalar { 3 } else { 31 });
        let count = self.define(counter, format!("and {count}, {bound}"));
        let count = self.define(counter, format!("add nuw nsw {count}, 1"));
        let mut step = self.number(counter, shape.lanes().into());
        if shape.is_scalable() {
            let vscale = self.define(counter, format!("call {counter} @llvm.vscale()"));
            step = self.define(counter, format!("mul nuw nsw {vscale}, {}", step.name));
        }
        let mut end = count.clone();
        if let Shape::Fixed(lanes @ (2 | 4 | 8 | 16)) = shape {
            end = self.define(counter, format!("add {end}, {}", lanes - 1));
            end = self.define(counter, format!("and {end}, -{lanes}"));
        }
        let mut starts = vec![self.number(counter, 0)];
        for _ in 0..self.rng.usize(1..4) {
            let ty = if self.one_in(2) { self.any_lane().shaped(shape) } else { self.any_type() };
            starts.push(self.value(ty, 1));
        }
        let (before, head, exit) = (self.block.clone(), self.fresh("b"), self.fresh("b"));
        self.emit(format!("br label %{head}"));
        self.begin(head.clone());
        let first_phi = self.lines.len();
        let phis: Vec<Var> = starts
            .iter()
            .map(|start| self.define(start.ty, format!("phi {} [ {}, %{before} ]", start.ty, start.name)))
            .collect();
        self.counters.push(phis[0].clone());
        let mask = (shape != Shape::Scalar).then(|| self.folded_body(shape, &phis[0], &count));
        if mask.is_none() || self.one_in(4) {
            self.statements(nesting.min(u32::from(mask.is_none())));
        }
        let mut nexts = vec![self.define(counter, format!("add nuw {}, {}", phis[0], step.name))];
        for phi in &phis[1..] {
            let (term, operation) = (
                self.value(phi.ty, 2),
                if phi.ty.is_float { "fadd" } else { self.pick(&["add", "add", "xor", "sub", "mul"]) },
            );
            let mut next =
                if self.one_in(5) { term } else { self.define(phi.ty, format!("{operation} {phi}, {}", term.name)) };
            if let Some(mask) = mask.as_ref().filter(|_| phi.ty.shape == shape && !self.one_in(3)) {
                next = self.define(phi.ty, format!("select {mask}, {next}, {phi}"));
            }
            nexts.push(next);
        }
        let is_exact = (shape == Shape::Scalar || end.name != count.name) && !self.one_in(3);
        let done =
            self.define(Ty::int(1), format!("icmp {} {}, {}", if is_exact { "eq" } else { "uge" }, nexts[0], end.name));
        self.emit(format!("br {done}, label %{exit}, label %{head}"));
        for (line, next) in self.lines[first_phi..].iter_mut().zip(&nexts) {
            line.text += &format!(", [ {}, %{} ]", next.name, self.block);
        }
        self.counters.pop();
        self.begin(exit);
        for next in nexts.into_iter().skip(1) {
            let is_reduced = next.ty.is_vector() && self.one_in(2);
            let value = if is_reduced { self.reduction(next) } else { next };
            self.report(value);
        }
    }

    /// Loads and stores under the mask of a tail-folded loop, and gives the mask.
    fn folded_body(&mut self, shape: Shape, index: &Var, count: &Var) -> Var {
        let mask_type = Ty::int(1).shaped(shape);
        let mask = self.define(mask_type, format!("call {mask_type} @llvm.get.active.lane.mask({index}, {count})"));
        for is_store in [false, self.one_in(2), true] {
            let ty = self.any_lane().shaped(shape).stored();
            let start = match self.rng.u8(..3) {
                0 => {
                    let back = self.define(count.ty, format!("sub {} 0, {}", count.ty, count.name));
                    self.define_other(format!("getelementptr {}, ptr %edge, {back}", ty.lane()))
                }
                1 if !is_store => "%in".into(),
                _ => {
                    let offset = self.rng.u32(..WORK_BYTES / 64) * 16;
                    self.define_other(format!("getelementptr i8, ptr %work, i32 {offset}"))
                }
            };
            let address = self.define_other(format!("getelementptr {}, ptr {start}, {index}", ty.lane()));
            let address = format!("ptr align {} {address}", ty.bits / 8);
            if is_store {
                let value = self.operation(ty, 2);
                self.emit(format!("call void @llvm.masked.store({value}, {address}, {mask})"));
            } else {
                let other = if self.one_in(4) { self.value(ty, 0) } else { self.number(ty, 0) };
                self.define(ty, format!("call {ty} @llvm.masked.load({address}, {mask}, {other})"));
            }
        }
        mask
    }
}
