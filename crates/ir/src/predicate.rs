//! The conditions of `icmp` and `fcmp`.

use std::cmp::Ordering;

use crate::ApInt;
use crate::keywords::keywords;

keywords! {
    /// In the order of their bitcode numbers.
    IntPredicate {
        Eq = "eq", Ne = "ne",
        Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    pub const fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same test with the operands exchanged.
    pub const fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    pub const fn to_signed(self) -> Self {
        if self.is_unsigned() { Self::ALL[self as usize + 4] } else { self }
    }

    pub const fn to_unsigned(self) -> Self {
        if self.is_signed() { Self::ALL[self as usize - 4] } else { self }
    }

    /// `<` for `<=` and `<=` for `<`, and so on.
    pub const fn flip_strictness(self) -> Self {
        if self.is_equality() { self } else { Self::ALL[self as usize ^ 1] }
    }

    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    pub const fn is_unsigned(self) -> bool {
        !self.is_equality() && !self.is_signed()
    }

    /// Whether it holds for operands that compare as `order`.
    pub const fn holds_for(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ugt | Self::Sgt => order.is_gt(),
            Self::Uge | Self::Sge => order.is_ge(),
            Self::Ult | Self::Slt => order.is_lt(),
            Self::Ule | Self::Sle => order.is_le(),
        }
    }

    pub fn evaluate(self, left: &ApInt, right: &ApInt) -> bool {
        self.holds_for(if self.is_signed() { left.cmp_signed(right) } else { left.cmp_unsigned(right) })
    }
}

keywords! {
    /// As a number, a set of outcomes: 1 for equal, 2 for greater, 4 for less and 8 for unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    pub const fn from_outcomes(outcomes: u8) -> Self {
        Self::ALL[outcomes as usize & 15]
    }

    /// The predicate that holds exactly when this one does not.
    pub const fn inverse(self) -> Self {
        Self::from_outcomes(!(self as u8))
    }

    /// The same test with the operands exchanged.
    pub const fn swapped(self) -> Self {
        let outcomes = self as u8;
        Self::from_outcomes(outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1)
    }

    /// Whether it holds when an operand is a NaN.
    pub const fn is_unordered(self) -> bool {
        self.holds_for(None)
    }

    pub const fn to_ordered(self) -> Self {
        Self::from_outcomes(self as u8 & 7)
    }

    pub const fn to_unordered(self) -> Self {
        Self::from_outcomes(self as u8 | 8)
    }

    /// Whether it holds for operands that compare as `order`, which is `None` if one is a NaN.
    pub const fn holds_for(self, order: Option<Ordering>) -> bool {
        let outcome = match order {
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            Some(Ordering::Less) => 4,
            None => 8,
        };
        self as u8 & outcome != 0
    }
}
