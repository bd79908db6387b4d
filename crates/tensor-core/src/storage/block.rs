//! Memory from the system.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use super::pages;

const ALIGNMENT: usize = 64;

/// Whether blocks are uninitialised, have no byte to spare and are never reused, so that a memory
/// checker sees every fault. Only the builds of `cargo xtask check` can switch this on.
#[inline]
pub fn are_exact() -> bool {
    static IS_ASKED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("GRADINE_EXACT_BLOCKS").is_some());
    cfg!(gradine_memory_check) && *IS_ASKED
}

/// Initialised bytes that start on a cache line: an allocation, or a part of one.
pub struct Block {
    start: NonNull<u8>,
    size: usize,
    /// How many of the first bytes are known to be 0 or 1.
    pub valid_bools: usize,
    allocation: Arc<Allocation>,
}

struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a block owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}
// SAFETY: an allocation does nothing but free itself.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Block {
    pub fn allocate(size: usize) -> Option<Self> {
        let layout = Self::layout(size)?;
        let allocate = if are_exact() { alloc::alloc } else { alloc::alloc_zeroed };
        // SAFETY: the layout's size is not zero.
        let allocation = Allocation { start: NonNull::new(unsafe { allocate(layout) })?, layout };
        let start = NonNull::new(allocation.start.as_ptr().map_addr(|at| at.next_multiple_of(ALIGNMENT)))?;
        pages::prefer_huge(start.as_ptr(), size);
        let valid_bools = if are_exact() { 0 } else { size };
        Some(Self { start, size, valid_bools, allocation: Arc::new(allocation) })
    }

    // Aligning by hand lets the allocator hand out untouched zero pages instead of writing zeros.
    fn layout(size: usize) -> Option<Layout> {
        if are_exact() {
            return Layout::from_size_align(size.max(1), ALIGNMENT).ok();
        }
        Layout::from_size_align(size.checked_add(ALIGNMENT)?, 1).ok()
    }

    /// Takes the first `size` bytes, a multiple of a cache line, away from this block.
    pub fn split_front(&mut self, size: usize) -> Option<Self> {
        assert!(size.is_multiple_of(ALIGNMENT));
        let (start, valid_bools) = (self.start, self.valid_bools.min(size));
        self.size = self.size.checked_sub(size)?;
        self.valid_bools -= valid_bools;
        // SAFETY: the block had that many bytes.
        self.start = unsafe { start.add(size) };
        Some(Self { start, size, valid_bools, allocation: Arc::clone(&self.allocation) })
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // The other parts may live on, and must not keep this one's memory.
        if Arc::strong_count(&self.allocation) > 1 {
            // SAFETY: these bytes are this block's own, and are not used again.
            unsafe { pages::release(self.start(), self.size) };
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the pointer was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
