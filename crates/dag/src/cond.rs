//! The conditions of comparisons, as the set of outcomes for which each holds.

use crate::Sign;

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

const fn swap_order(outcomes: u8) -> u8 {
    outcomes & !(GREATER | LESS) | (outcomes & GREATER) << 1 | (outcomes & LESS) >> 1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl Cond {
    const fn outcomes(self) -> u8 {
        match self {
            Cond::Eq => EQUAL,
            Cond::Ne => GREATER | LESS,
            Cond::Ugt | Cond::Sgt => GREATER,
            Cond::Uge | Cond::Sge => GREATER | EQUAL,
            Cond::Ult | Cond::Slt => LESS,
            Cond::Ule | Cond::Sle => LESS | EQUAL,
        }
    }

    fn of(outcomes: u8, sign: Option<Sign>) -> Cond {
        let unsigned = [Cond::Eq, Cond::Ugt, Cond::Uge, Cond::Ult, Cond::Ule, Cond::Ne];
        let signed = [Cond::Eq, Cond::Sgt, Cond::Sge, Cond::Slt, Cond::Sle, Cond::Ne];
        (if sign == Some(Sign::Signed) { signed } else { unsigned })[usize::from(outcomes) - 1]
    }

    pub fn less(sign: Sign) -> Cond {
        Cond::of(LESS, Some(sign))
    }

    pub fn greater(sign: Sign) -> Cond {
        Cond::of(GREATER, Some(sign))
    }

    /// None for equality and inequality.
    pub fn sign(self) -> Option<Sign> {
        match self {
            Cond::Eq | Cond::Ne => None,
            Cond::Ugt | Cond::Uge | Cond::Ult | Cond::Ule => Some(Sign::Unsigned),
            Cond::Sgt | Cond::Sge | Cond::Slt | Cond::Sle => Some(Sign::Signed),
        }
    }

    pub fn is_equality(self) -> bool {
        self.sign().is_none()
    }

    pub fn with_sign(self, sign: Sign) -> Cond {
        Cond::of(self.outcomes(), Some(sign))
    }

    pub fn inverse(self) -> Cond {
        Cond::of(self.outcomes() ^ (EQUAL | GREATER | LESS), self.sign())
    }

    /// The condition for the operands in the other order.
    pub fn swapped(self) -> Cond {
        Cond::of(swap_order(self.outcomes()), self.sign())
    }

    /// `<` for `<=` and the reverse, and so for `>`. Not for equalities.
    pub fn toggle_equal(self) -> Cond {
        Cond::of(self.outcomes() ^ EQUAL, self.sign())
    }

    pub fn holds_if_equal(self) -> bool {
        self.outcomes() & EQUAL != 0
    }

    pub fn holds_if_less(self) -> bool {
        self.outcomes() & LESS != 0
    }

    pub fn holds_if_greater(self) -> bool {
        self.outcomes() & GREATER != 0
    }

    /// Compares two sign-extended constants of one width.
    pub fn holds(self, left: i64, right: i64) -> bool {
        let order =
            if self.sign() == Some(Sign::Signed) { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) };
        self.outcomes() & [LESS, EQUAL, GREATER][(order as i8 + 1) as usize] != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FCond {
    Oeq = 1,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
}

impl FCond {
    /// The condition with this number in LLVM's order. There is none for "never" and "always".
    pub fn from_outcomes(outcomes: u8) -> Option<FCond> {
        use FCond::*;
        let all = [Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une];
        all.get(usize::from(outcomes).wrapping_sub(1)).copied()
    }

    fn map(self, change: impl FnOnce(u8) -> u8) -> FCond {
        FCond::from_outcomes(change(self as u8)).unwrap_or(self)
    }

    pub fn inverse(self) -> FCond {
        self.map(|outcomes| outcomes ^ 15)
    }

    /// The condition for the operands in the other order.
    pub fn swapped(self) -> FCond {
        self.map(swap_order)
    }

    pub fn holds_if_unordered(self) -> bool {
        self as u8 & UNORDERED != 0
    }

    /// The condition that agrees with this one except that it fails on a NaN. `Uno` stays as it is.
    pub fn ordered(self) -> FCond {
        self.map(|outcomes| outcomes & !UNORDERED)
    }
}
