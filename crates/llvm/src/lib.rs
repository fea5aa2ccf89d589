//! Reads LLVM's text and bitcode into Sieve's IR, and writes text.
//!
//! [`read`] looks only at what functions share. Bodies and metadata stay in the input until the module is asked for
//! them, and their faults are reported then. Older spellings are upgraded to those of LLVM 22 on the way in.
//!
//! ```
//! use sieve_ir::{Body, Opcode};
//!
//! let module = sieve_llvm::read("define i32 @same(i32 %x) { ret i32 %x }", &Default::default())?;
//! let mut body = Body::default();
//! for function in module.definitions() {
//!     module.read_body(function, &mut body)?;
//!     assert_eq!(body[body.terminator(body.entry())].opcode, Opcode::Ret);
//! }
//! # Ok::<(), sieve_ir::Error>(())
//! ```

mod assemble;
mod bitcode;
mod dwarf;
mod print;
mod spelling;
mod text;
mod upgrade;

pub use print::{print, print_function};
use sieve_ir::limits::MAX_INPUT_BYTES;
use sieve_ir::{DataLayout, Error, Module, Result};

/// Chooses a data layout from a module's triple, which may be empty.
pub type LayoutChooser<'a> = &'a dyn Fn(&str) -> Option<DataLayout>;

#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// Keep the names of values and blocks, which only printing needs.
    pub keep_names: bool,
    /// A layout that this gives replaces the module's own, before anything is sized or aligned.
    pub layout_for: Option<LayoutChooser<'a>>,
}

impl ReadOptions<'_> {
    fn choose_layout(&self, module: &mut Module) {
        if let Some(layout) = self.layout_for.and_then(|choose| choose(&module.triple)) {
            module.layout = layout;
        }
    }
}

type Input = Box<dyn AsRef<[u8]> + Send + Sync>;

/// Whether `input` starts as bitcode does, with or without a wrapper.
pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(b"BC\xc0\xde") || input.starts_with(b"\xde\xc0\x17\x0b")
}

/// Opens a module in either format. The module keeps `input`; pass an `Arc<[u8]>` to keep it too.
pub fn read(input: impl AsRef<[u8]> + Send + Sync + 'static, options: &ReadOptions) -> Result<Module> {
    if input.as_ref().len() > MAX_INPUT_BYTES {
        return Err(Error::new("the input is larger than the limit of 2 GiB"));
    }
    let open = if is_bitcode(input.as_ref()) { bitcode::open } else { text::open };
    let mut module = open(Box::new(input), options)?;
    upgrade::branch_protection(&mut module);
    module.metadata.error().map_or(Ok(module), Err)
}

/// Returns an error with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err(sieve_ir::Error::new(format!($($message)*)))
    };
}
use bail;

/// Bytes of the input, for a message.
fn show(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(200)])
}
