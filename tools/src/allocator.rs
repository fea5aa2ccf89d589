//! The memory allocator of the tools.
//!
//! mimalloc and its huge pages are the fastest choice for a large module, but clearing the first few huge pages takes a
//! third of the time of a small one. So the first megabyte comes from a static buffer, and is never reused.

#![allow(unsafe_code, reason = "a global allocator has no safe form")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

const BUFFER_BYTES: usize = 1 << 20;

pub struct Allocator {
    buffer: UnsafeCell<[u8; BUFFER_BYTES]>,
    used: AtomicUsize,
}

// SAFETY: `used` hands each byte of the buffer to at most one caller.
unsafe impl Sync for Allocator {}

impl Allocator {
    pub const fn new() -> Allocator {
        Allocator { buffer: UnsafeCell::new([0; BUFFER_BYTES]), used: AtomicUsize::new(0) }
    }

    /// Fresh bytes of the buffer, which are zero. After the first request that does not fit, there are none.
    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        if self.used.load(Relaxed) >= BUFFER_BYTES {
            return None;
        }
        let padded = (layout.size() + layout.align() - 1).min(BUFFER_BYTES + 1);
        let start = self.used.fetch_add(padded, Relaxed);
        let first = self.buffer.get().cast::<u8>().wrapping_add(start);
        (start + padded <= BUFFER_BYTES).then(|| first.wrapping_add(first.addr().wrapping_neg() & (layout.align() - 1)))
    }

    #[inline]
    fn owns(&self, pointer: *mut u8) -> bool {
        pointer.addr().wrapping_sub(self.buffer.get().addr()) < BUFFER_BYTES
    }
}

// SAFETY: a block is either an aligned range of the buffer that nothing else has been given, or mimalloc's, and `owns`
// tells which. The callers' promises about layouts pass on to mimalloc unchanged.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.take(layout).unwrap_or_else(|| unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.take(layout).unwrap_or_else(|| unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if !self.owns(pointer) {
            unsafe { MiMalloc.dealloc(pointer, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !self.owns(pointer) {
            return unsafe { MiMalloc.realloc(pointer, layout, size) };
        }
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        if !moved.is_null() {
            unsafe { moved.copy_from_nonoverlapping(pointer, layout.size().min(size)) };
        }
        moved
    }
}
