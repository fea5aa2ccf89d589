//! What every phase is given besides the function that it works on.

use crate::Monitor;

/// What to optimise a function for, from the `-O` level and its attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// `-O0` or `optnone`.
    CompileTime,
    Speed,
    Size,
    MinSize,
}

impl Goal {
    pub fn optimises(self) -> bool {
        self != Goal::CompileTime
    }

    pub fn is_size(self) -> bool {
        matches!(self, Goal::Size | Goal::MinSize)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RelocationModel {
    #[default]
    Static,
    Pic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FramePointer {
    #[default]
    None,
    /// The register is left alone, but need not point to a frame record.
    Reserved,
    NonLeaf,
    /// As `NonLeaf`, and a leaf function may allocate the register.
    NonLeafNoReserve,
    All,
}

/// The choices that hold for a whole module.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub relocation_model: RelocationModel,
    /// The code goes into an executable and not a shared object.
    pub is_executable: bool,
    /// For functions without a `frame-pointer` attribute.
    pub frame_pointer: FramePointer,
    /// Check the code after each phase.
    pub verify: bool,
}

pub struct Context<'a> {
    pub module: &'a sieve_ir::Module,
    /// The function that is being compiled.
    pub function: sieve_ir::Global,
    pub options: &'a Options,
    pub monitor: &'a mut Monitor,
}

impl Context<'_> {
    /// The attributes of the function that is being compiled.
    pub fn attributes(&self) -> &sieve_ir::AttrSet {
        &self.module[self.module[self.function].attrs]
    }

    pub fn frame_pointer(&self) -> FramePointer {
        match self.attributes().string("frame-pointer") {
            None => self.options.frame_pointer,
            Some("none") => FramePointer::None,
            Some("reserved") => FramePointer::Reserved,
            Some("non-leaf") => FramePointer::NonLeaf,
            Some("non-leaf-no-reserve") => FramePointer::NonLeafNoReserve,
            Some(_) => FramePointer::All,
        }
    }
}
