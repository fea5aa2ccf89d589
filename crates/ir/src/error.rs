//! Why an input was refused, and where.

/// A fault in the input. It is one pointer wide, so that results stay in registers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Fault>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    message: String,
    offset: Option<usize>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Fault { message: message.into(), offset: None }))
    }

    /// Places the error at a byte of the input, unless it has a place already.
    #[cold]
    pub fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte of the input that is at fault. IR made with the builder has none.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }
}
