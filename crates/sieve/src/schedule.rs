//! Spreads jobs over threads, without letting their number show in the result.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::{Error, ErrorKind};

/// A thread pays for its start only if it gets about this many bytes of input.
const BYTES_PER_THREAD: usize = 32 << 10;
/// As much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// How many threads a module can keep busy, given the size of each of its functions.
pub(crate) fn useful_threads(sizes: impl Iterator<Item = usize>) -> usize {
    let (total, largest) = sizes.fold((0, 0), |(total, largest), size| (total + size, size.max(largest)));
    1 + (total - largest) / BYTES_PER_THREAD
}

/// Runs `job` for each index of `sizes`, with a state that each thread reuses. Gives the results in order, or the
/// error of the first job that fails.
pub(crate) fn run<S: Default, T: Send>(
    sizes: &[usize],
    threads: usize,
    job: impl Fn(&mut S, usize) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let threads = threads.min(useful_threads(sizes.iter().copied()));
    if threads <= 1 {
        let mut state = S::default();
        return (0..sizes.len()).map(|index| job(&mut state, index)).collect();
    }
    // The largest go first, so that no thread is left alone with one at the end.
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(sizes[index]));
    let (next, first_failure) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let results = Mutex::new(Vec::with_capacity(sizes.len()));
    let work = || {
        let (mut state, mut own) = (S::default(), Vec::new());
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            if index < first_failure.load(Ordering::Relaxed) {
                let result = job(&mut state, index);
                if result.is_err() {
                    first_failure.fetch_min(index, Ordering::Relaxed);
                    state = S::default();
                }
                own.push((index, result));
            }
        }
        results.lock().unwrap_or_else(PoisonError::into_inner).append(&mut own);
    };
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads - 1).stack_size(STACK_BYTES);
    let pool =
        builder.build().map_err(|error| Error::new(ErrorKind::Internal, format!("cannot start threads: {error}")))?;
    pool.in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| work());
        work();
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
