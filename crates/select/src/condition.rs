//! The conditions that test the flags N, Z, C and V.

use sieve_dag::{Cond, FCond};
use sieve_isa::Operand;
use sieve_machine::Predicate;

/// In the order of their encodings, so that opposites differ in the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cc {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Cc {
    pub fn from_code(code: i64) -> Option<Cc> {
        use Cc::*;
        [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le].get(usize::try_from(code).ok()?).copied()
    }

    pub fn from_operand(operand: &Operand) -> Cc {
        operand.as_imm().and_then(Cc::from_code).expect("the operand is a condition")
    }

    /// None unless the instruction runs only under a condition.
    pub fn from_predicate(predicate: Predicate) -> Option<Cc> {
        Cc::from_code(i64::from(predicate.0) - 1)
    }

    pub fn predicate(self) -> Predicate {
        Predicate(self as u8 + 1)
    }

    pub fn inverse(self) -> Cc {
        Cc::from_code(self as i64 ^ 1).unwrap_or(self)
    }

    pub fn inverse_if(self, inverted: bool) -> Cc {
        if inverted { self.inverse() } else { self }
    }

    /// Whether `other` holds for all flags for which this does.
    pub fn implies(self, other: Cc) -> bool {
        use Cc::*;
        self == other || matches!((self, other), (Eq | Lo, Ls) | (Eq | Lt, Le) | (Hi, Hs | Ne) | (Gt, Ge | Ne))
    }

    /// Flags `NZCV` under which the condition holds.
    pub fn satisfying_flags(self) -> u8 {
        match self {
            Cc::Mi | Cc::Lt => 8,
            Cc::Eq | Cc::Le => 4,
            Cc::Hs | Cc::Hi => 2,
            Cc::Vs => 1,
            Cc::Ne | Cc::Lo | Cc::Pl | Cc::Vc | Cc::Ls | Cc::Ge | Cc::Gt => 0,
        }
    }

    /// The code to test after comparing floats. "Equal or unordered" and its opposite have none.
    pub fn of_float(cond: FCond) -> Option<Cc> {
        Some(match cond {
            FCond::Oeq => Cc::Eq,
            FCond::Ogt => Cc::Gt,
            FCond::Oge => Cc::Ge,
            FCond::Olt => Cc::Mi,
            FCond::Ole => Cc::Ls,
            FCond::Ord => Cc::Vc,
            FCond::Uno => Cc::Vs,
            FCond::Ugt => Cc::Hi,
            FCond::Uge => Cc::Pl,
            FCond::Ult => Cc::Lt,
            FCond::Ule => Cc::Le,
            FCond::Une => Cc::Ne,
            FCond::One | FCond::Ueq => return None,
        })
    }
}

impl From<Cond> for Cc {
    fn from(cond: Cond) -> Cc {
        match cond {
            Cond::Eq => Cc::Eq,
            Cond::Ne => Cc::Ne,
            Cond::Ugt => Cc::Hi,
            Cond::Uge => Cc::Hs,
            Cond::Ult => Cc::Lo,
            Cond::Ule => Cc::Ls,
            Cond::Sgt => Cc::Gt,
            Cond::Sge => Cc::Ge,
            Cond::Slt => Cc::Lt,
            Cond::Sle => Cc::Le,
        }
    }
}

impl From<Cc> for Operand {
    fn from(cc: Cc) -> Operand {
        Operand::Imm(cc as i64)
    }
}
