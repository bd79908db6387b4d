//! Advice to the operating system about pages. Only Linux takes it.

pub const HUGE_PAGE: usize = 2 << 20;

/// Whether this process may have huge pages.
pub fn may_be_huge() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: this only reads a flag.
    return unsafe { libc::prctl(libc::PR_GET_THP_DISABLE, 0_usize, 0_usize, 0_usize, 0_usize) } == 0;
    #[cfg(not(target_os = "linux"))]
    false
}

/// Memory in huge pages takes far fewer page faults and TLB misses, and fills a cache's sets evenly.
pub fn prefer_huge(start: *mut u8, size: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes no contents.
    unsafe {
        advise(start, size, HUGE_PAGE, libc::MADV_HUGEPAGE);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (start, size);
}

/// Gives memory back while the allocation around it stays.
///
/// # Safety
/// The bytes must be the caller's own, which loses their contents.
pub unsafe fn release(start: *mut u8, size: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's promise.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        // Otherwise the kernel would fill the gap again, to make a huge page.
        advise(start, size, page, libc::MADV_NOHUGEPAGE);
        advise(start, size, page, libc::MADV_DONTNEED);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (start, size);
}

/// Advises on the whole pages among these bytes.
#[cfg(target_os = "linux")]
unsafe fn advise(start: *mut u8, size: usize, page: usize, advice: libc::c_int) {
    let skipped = start.align_offset(page);
    let len = size.saturating_sub(skipped) / page * page;
    if len > 0 {
        // SAFETY: the range lies among the caller's bytes.
        unsafe { libc::madvise(start.add(skipped).cast(), len, advice) };
    }
}
