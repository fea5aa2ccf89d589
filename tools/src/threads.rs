//! How many threads a tool may use.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

/// The right to use some threads. Dropping it gives the jobserver its tokens back.
pub struct Threads {
    pub count: usize,
    _tokens: Vec<jobserver::Acquired>,
}

impl Threads {
    /// Takes what the module can use, within the user's limit, the cores, and what make or cargo has free now.
    pub fn reserve(module: &sieve_ir::Module, limit: Option<NonZeroUsize>) -> Threads {
        let mut count = sieve::useful_threads(module);
        if count > 1 {
            count = count.min(limit.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get));
        }
        let Some(server) = (count > 1).then(jobserver).flatten() else { return Threads { count, _tokens: Vec::new() } };
        let tokens: Vec<_> = std::iter::from_fn(|| server.try_acquire().ok().flatten()).take(count - 1).collect();
        Threads { count: tokens.len() + 1, _tokens: tokens }
    }
}

fn jobserver() -> Option<&'static jobserver::Client> {
    static CLIENT: OnceLock<Option<jobserver::Client>> = OnceLock::new();
    #[allow(unsafe_code)]
    // SAFETY: the tools hold no file open at this point, so the descriptors that the environment names are either
    // inherited or closed, and the client checks that they are pipes.
    CLIENT.get_or_init(|| unsafe { jobserver::Client::from_env_ext(true) }.client.ok()).as_ref()
}
