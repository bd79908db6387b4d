//! One allocation from the system.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::LazyLock;

const ALIGNMENT: usize = 64;

/// Whether blocks are uninitialised, have no byte to spare and are never reused, so that a memory
/// checker sees every fault. Only the builds of `cargo xtask check` can switch this on.
#[inline]
pub fn are_exact() -> bool {
    static IS_ASKED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("GRADINE_EXACT_BLOCKS").is_some());
    cfg!(gradine_memory_check) && *IS_ASKED
}

/// Initialised bytes that start on a cache line.
pub struct Block {
    allocation: NonNull<u8>,
    size: usize,
}

// SAFETY: a block owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub fn allocate(size: usize) -> Option<Self> {
        let allocate = if are_exact() { alloc::alloc } else { alloc::alloc_zeroed };
        // SAFETY: the layout's size is not zero.
        let allocation = NonNull::new(unsafe { allocate(Self::layout(size)?) })?;
        let block = Self { allocation, size };
        #[cfg(target_os = "linux")]
        block.ask_for_huge_pages();
        Some(block)
    }

    // Aligning by hand lets the allocator hand out untouched zero pages instead of writing zeros.
    fn layout(size: usize) -> Option<Layout> {
        if are_exact() {
            return Layout::from_size_align(size.max(1), ALIGNMENT).ok();
        }
        Layout::from_size_align(size.checked_add(ALIGNMENT)?, 1).ok()
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.allocation.as_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT))
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Large tensors then take far fewer page faults and TLB misses.
    #[cfg(target_os = "linux")]
    fn ask_for_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = self.start().align_offset(HUGE_PAGE);
        let len = self.size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies inside the block, and the advice changes no contents.
            unsafe { libc::madvise(self.start().add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let layout = Self::layout(self.size).expect("`allocate` made the same layout");
        // SAFETY: the pointer was allocated with this layout.
        unsafe { alloc::dealloc(self.allocation.as_ptr(), layout) };
    }
}
