//! Reading a tool's input, and writing its output so that a failure leaves nothing half done.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use crate::failure::Failure;

/// From this size on, mapping a file is cheaper than copying it.
const MAPPED_BYTES: u64 = 256 << 10;

/// The bytes of an input, which its module shares.
#[derive(Clone)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
}

impl AsRef<[u8]> for Input {
    fn as_ref(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }
}

impl Input {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Input, Failure> {
        let name = if path == "-" { "<stdin>".into() } else { path.display().to_string() };
        let bytes = if path == "-" { read_all(io::stdin().lock(), 0) } else { File::open(path).and_then(read_file) };
        match bytes {
            Ok(bytes) => Ok(Input { name, bytes }),
            Err(error) => Err(Failure::new(format!("cannot read '{name}': {error}"))),
        }
    }

    pub fn is_bitcode(&self) -> bool {
        matches!(self.as_ref(), [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..])
    }
}

fn read_file(file: File) -> io::Result<Arc<dyn AsRef<[u8]> + Send + Sync>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() < MAPPED_BYTES {
        return read_all(file, metadata.len().min(MAPPED_BYTES) as usize);
    }
    #[allow(unsafe_code)]
    // SAFETY: nothing may change a compiler's input while it runs. Sieve's own output replaces a file, which is harmless.
    let map = unsafe { memmap2::Mmap::map(&file) }?;
    Ok(Arc::new(map))
}

/// Stops one byte past the limit, which the reader then reports, so that an endless stream ends.
fn read_all(stream: impl Read, expected: usize) -> io::Result<Arc<dyn AsRef<[u8]> + Send + Sync>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    stream.take(sieve_ir::limits::MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Arc::new(bytes))
}

pub fn write_standard_output(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    out.write_all(bytes)
        .and_then(|()| out.flush())
        .map_err(|error| Failure::new(format!("cannot write the output: {error}")))
}

/// `-` is standard output. A file is either replaced whole or left as it was.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == "-" {
        return write_standard_output(bytes);
    }
    replace(path, bytes).map_err(|error| Failure::new(format!("cannot write '{}': {error}", path.display())))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let resolved;
    let path = match fs::symlink_metadata(path) {
        Ok(found)
            if found.is_symlink() && path.is_file() && !path.starts_with("/dev") && !path.starts_with("/proc") =>
        {
            resolved = fs::canonicalize(path)?;
            &resolved
        }
        // A device, a pipe or an open descriptor cannot be replaced, only written to.
        Ok(found) if !found.is_file() => return fs::write(path, bytes),
        _ => path,
    };
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut temporary = tempfile::Builder::new().prefix(".sieve").make_in(folder, |name| File::create_new(name))?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}
