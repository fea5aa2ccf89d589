//! The types that generated functions use.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Fixed(u32),
    Scalable(u32),
}

impl Shape {
    /// At `vscale` 1.
    pub fn lanes(self) -> u32 {
        match self {
            Shape::Scalar => 1,
            Shape::Fixed(lanes) | Shape::Scalable(lanes) => lanes,
        }
    }

    pub fn with_lanes(self, lanes: u32) -> Shape {
        if self.is_scalable() { Shape::Scalable(lanes) } else { Shape::Fixed(lanes) }
    }

    pub fn is_scalable(self) -> bool {
        matches!(self, Shape::Scalable(_))
    }

    pub fn around(self, lane: impl Display) -> String {
        match self {
            Shape::Scalar => lane.to_string(),
            Shape::Fixed(lanes) => format!("<{lanes} x {lane}>"),
            Shape::Scalable(lanes) => format!("<vscale x {lanes} x {lane}>"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub bits: u32,
    pub is_float: bool,
    pub shape: Shape,
}

impl Ty {
    pub const fn int(bits: u32) -> Ty {
        Ty { bits, is_float: false, shape: Shape::Scalar }
    }

    pub const fn float(bits: u32) -> Ty {
        Ty { is_float: true, ..Ty::int(bits) }
    }

    pub fn shaped(self, shape: Shape) -> Ty {
        Ty { shape, ..self }
    }

    pub fn lane(self) -> Ty {
        self.shaped(Shape::Scalar)
    }

    /// Integers of this width, in the same shape.
    pub fn ints(self, bits: u32) -> Ty {
        Ty::int(bits).shaped(self.shape)
    }

    pub fn is_vector(self) -> bool {
        self.shape != Shape::Scalar
    }

    /// The type in which it lies in memory without padding.
    pub fn stored(self) -> Ty {
        self.ints(if self.is_vector() { self.bits.next_power_of_two().max(8) } else { self.bits.next_multiple_of(8) })
    }

    /// At the greatest `vscale` that is run.
    pub fn most_bytes(self) -> u32 {
        self.stored().bits / 8 * self.shape.lanes() * if self.shape.is_scalable() { crate::MAX_VSCALE } else { 1 }
    }
}

impl Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match (self.is_float, self.bits) {
            (false, bits) => self.shape.around(format_args!("i{bits}")),
            (true, 16) => self.shape.around("half"),
            (true, 32) => self.shape.around("float"),
            (true, _) => self.shape.around("double"),
        })
    }
}

/// A value: its name, or the text of a constant. It prints with its type.
#[derive(Clone, Debug)]
pub struct Var {
    pub ty: Ty,
    pub name: String,
}

impl Display for Var {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}
