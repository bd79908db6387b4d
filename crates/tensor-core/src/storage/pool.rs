//! Keeps freed blocks for the next step, within bounds.
//!
//! Small blocks wait in the thread that freed them, which needs no lock and finds them in its own
//! cache. The rest go to one shared pool.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::block::{Block, are_exact};
use super::pages::{self, HUGE_PAGE};

const SMALLEST_BLOCK: usize = 64;
const LARGEST_LOCAL_BLOCK: usize = 512 << 10;
const LOCAL_BYTES: usize = 4 << 20;
/// Larger blocks are data sets rather than activations, and go straight back to the system.
const LARGEST_KEPT_BLOCK: usize = 1 << 30;
/// The shared pool may keep this much beyond the most that was ever in use at once.
const SHARED_SLACK: usize = 32 << 20;
/// Blocks of these sizes would fill no huge page of their own, so they are cut from a slab.
const SLAB_BLOCKS: RangeInclusive<usize> = 64 << 10..=2 * HUGE_PAGE;
const SLAB: usize = 16 * HUGE_PAGE;
/// Until this much is in use, the unused part of a huge page would be a large share.
const LENT_BEFORE_SLABS: usize = 2 * HUGE_PAGE;

/// What the buffer pool holds. See [`memory_stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStats {
    /// How many blocks of tensor memory the process has asked the system for.
    pub system_allocations: usize,
    /// Bytes held by tensors or kept for reuse.
    pub reserved_bytes: usize,
}

/// Counters of tensor memory, for the whole process.
pub fn memory_stats() -> MemoryStats {
    let pool = shared();
    MemoryStats { system_allocations: pool.allocations, reserved_bytes: pool.lent + pool.idle.bytes }
}

/// Returns idle tensor memory to the system. Other threads keep up to 4 MiB each, and the pool 2 MiB.
pub fn empty_cache() {
    drop(LOCAL.try_with(RefCell::take));
    shared().idle = Shelves::new();
}

/// A block of at least `bytes`, or `None` if the system has none.
pub fn take(bytes: usize, is_scratch: bool) -> Option<Box<Block>> {
    if are_exact() {
        return Block::allocate(bytes).map(Box::new);
    }
    let size = block_size(bytes)?;
    let local = LOCAL.try_with(|local| local.borrow_mut().0[usize::from(is_scratch)].pop(size));
    local.ok().flatten().or_else(|| shared().take(size))
}

pub fn give_back(block: Box<Block>, is_scratch: bool) {
    if are_exact() {
        return drop(block);
    }
    let mut block = Some(block);
    // This fails only while the thread is exiting.
    let _ = LOCAL.try_with(|local| {
        let shelves = &mut local.borrow_mut().0;
        let kept = shelves[0].bytes + shelves[1].bytes;
        let fits = |block: &mut Box<Block>| {
            block.size() <= LARGEST_LOCAL_BLOCK && kept + block.size() <= LOCAL_BYTES
        };
        if let Some(block) = block.take_if(fits) {
            shelves[usize::from(is_scratch)].push(block);
        }
    });
    if let Some(block) = block {
        shared().give_back(block);
    }
}

/// Rounds up to one of four sizes between each power of two and the next.
fn block_size(bytes: usize) -> Option<usize> {
    let bytes = bytes.max(SMALLEST_BLOCK);
    let below_step = (1 << (bytes.ilog2() - 2)) - 1;
    Some(bytes.checked_add(below_step)? & !below_step)
}

/// Idle blocks, by size.
#[derive(Default)]
struct Shelves {
    #[expect(clippy::vec_box, reason = "a small step moves blocks about hundreds of times")]
    by_size: Vec<Vec<Box<Block>>>,
    bytes: usize,
}

impl Shelves {
    const fn new() -> Self {
        Self { by_size: Vec::new(), bytes: 0 }
    }

    fn index(size: usize) -> usize {
        let power = size.ilog2() as usize;
        4 * power + (size >> (power - 2)) % 4
    }

    #[inline]
    fn push(&mut self, block: Box<Block>) {
        let index = Self::index(block.size());
        if self.by_size.len() <= index {
            self.by_size.resize_with(index + 1, Vec::new);
        }
        self.bytes += block.size();
        self.by_size[index].push(block);
    }

    fn pop(&mut self, size: usize) -> Option<Box<Block>> {
        let block = self.by_size.get_mut(Self::index(size))?.pop()?;
        self.bytes -= size;
        Some(block)
    }
}

/// For tensors, and for scratch space.
#[derive(Default)]
struct Local([Shelves; 2]);

impl Drop for Local {
    fn drop(&mut self) {
        let blocks = self.0.iter_mut().flat_map(|shelves| shelves.by_size.drain(..).flatten());
        blocks.for_each(|block| shared().give_back(block));
    }
}

struct Shared {
    idle: Shelves,
    /// Bytes in tensors and on threads' own shelves.
    lent: usize,
    most_lent: usize,
    allocations: usize,
    /// Every size seen, the one that was asked for longest ago first.
    sizes_by_age: Vec<usize>,
    /// What is left of the latest slab. All but its first page is untouched, and takes no memory.
    slab: Option<Block>,
}

thread_local!(static LOCAL: RefCell<Local> = const { RefCell::new(Local([Shelves::new(), Shelves::new()])) });

fn shared() -> MutexGuard<'static, Shared> {
    static SHARED: Mutex<Shared> = Mutex::new(Shared {
        idle: Shelves::new(),
        lent: 0,
        most_lent: 0,
        allocations: 0,
        sizes_by_age: Vec::new(),
        slab: None,
    });
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    #[inline(never)]
    fn take(&mut self, size: usize) -> Option<Box<Block>> {
        self.sizes_by_age.retain(|&other| other != size);
        self.sizes_by_age.push(size);
        let block = self.idle.pop(size).or_else(|| self.allocate(size).map(Box::new))?;
        self.lent += size;
        self.most_lent = self.most_lent.max(self.lent);
        Some(block)
    }

    /// The pool only grows here, so this is where blocks of forgotten sizes make room.
    fn allocate(&mut self, size: usize) -> Option<Block> {
        for &old_size in &self.sizes_by_age {
            while self.idle.bytes > self.most_lent + SHARED_SLACK && self.idle.pop(old_size).is_some() {}
        }
        self.allocations += 1;
        self.cut_from_slab(size).or_else(|| Block::allocate(size)).or_else(|| {
            (self.idle, self.slab) = (Shelves::new(), None);
            Block::allocate(size)
        })
    }

    fn cut_from_slab(&mut self, size: usize) -> Option<Block> {
        if !(SLAB_BLOCKS.contains(&size) && self.lent >= LENT_BEFORE_SLABS && pages::may_be_huge()) {
            return None;
        }
        if self.slab.as_ref().is_none_or(|slab| slab.size() < size) {
            let slab = self.slab.insert(Block::allocate(SLAB)?);
            slab.split_front(slab.start().align_offset(HUGE_PAGE));
        }
        self.slab.as_mut()?.split_front(size)
    }

    fn give_back(&mut self, block: Box<Block>) {
        self.lent -= block.size();
        if block.size() <= LARGEST_KEPT_BLOCK {
            self.idle.push(block);
        }
    }
}
