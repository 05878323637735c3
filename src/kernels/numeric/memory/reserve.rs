//! Address space that each thread holds back for the allocations that cannot report a failure.
//!
//! When one of those fails, the allocator gives up the thread's reserve and tries again. Every
//! running call then ends at its next `check`, so the reserve need only last until then. It is
//! never touched, and so costs no physical memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use memmap2::{MmapMut, MmapOptions};

use super::Shortage;
use crate::kernels::numeric::buffer::release_spares;

/// In bytes. A thread keeps this much from one call to the next.
pub const STANDING: usize = 4 << 20;
/// How long, in milliseconds, the allocator waits for other threads to unwind.
const PATIENCE: usize = 5000;

/// How often a reserve has been given up. Unlike a lock or a flag, a fork cannot catch it held.
static SHORTAGES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static RESERVE: Cell<Option<MmapMut>> = const { Cell::new(None) };
    /// The part that `make_room` adds until the end of the scope.
    static ROOM: Cell<Option<MmapMut>> = const { Cell::new(None) };
    /// `SHORTAGES` at the start of the running call.
    static SEEN: Cell<usize> = const { Cell::new(usize::MAX) };
    /// Whether the allocation in progress can report its failure.
    static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// One call, on any of the threads that work for it.
#[derive(Clone, Copy)]
pub struct Scope(usize);

impl Scope {
    pub fn begin() -> Self {
        Self(SHORTAGES.load(Ordering::SeqCst))
    }

    /// Puts this thread's reserve in place, for work that lasts as long as the result is kept.
    pub fn enter(self) -> Entered {
        let entered = Entered { outer: SEEN.replace(self.0) };
        check();
        RESERVE.with(|reserve| reserve.set(reserve.take().or_else(|| Some(hold(STANDING)))));
        entered
    }
}

pub struct Entered {
    outer: usize,
}

impl Drop for Entered {
    fn drop(&mut self) {
        if self.outer == usize::MAX {
            ROOM.take();
        }
        SEEN.set(self.outer);
    }
}

/// Ends the running call if a reserve has been given up since it began.
#[inline]
pub fn check() {
    let shortages = SHORTAGES.load(Ordering::Relaxed);
    if shortages > 0 && shortages > SEEN.get() {
        Shortage::default().raise();
    }
}

/// Lets libraries allocate this many bytes between two checks, for the rest of this thread's task.
#[inline]
pub fn make_room(bytes: usize) {
    check();
    if bytes > STANDING / 2 {
        ROOM.set(ROOM.take().filter(|room| room.len() >= bytes).or_else(|| Some(hold(bytes))));
    }
}

/// How much `make_room` has added on this thread.
pub fn room() -> usize {
    let room = ROOM.take();
    let bytes = room.as_ref().map_or(0, |room| room.len());
    ROOM.set(room);
    bytes
}

pub fn has_address_space(bytes: usize) -> bool {
    map(bytes).is_some()
}

/// Ends the call unless C or Python could allocate this many bytes. A few pages are not worth
/// asking for.
pub fn require_address_space(bytes: usize) {
    if bytes > 64 << 10 {
        hold(bytes + (1 << 20));
    }
}

fn map(bytes: usize) -> Option<MmapMut> {
    MmapOptions::new().len(bytes).no_reserve_swap().map_anon().ok()
}

#[cold]
fn hold(bytes: usize) -> MmapMut {
    let held = map(bytes).or_else(|| {
        release_spares();
        map(bytes)
    });
    held.unwrap_or_else(|| Shortage::of(bytes as f64).raise())
}

/// Runs an allocation that reports its failure, and so must leave the reserve alone.
pub fn attempt(allocate: &mut dyn FnMut() -> bool) -> bool {
    check();
    IS_FALLIBLE.set(true);
    let is_granted = allocate();
    IS_FALLIBLE.set(false);
    is_granted
}

/// The system's allocator, for this extension alone, with a second try where that fails.
struct Retrying;

#[global_allocator]
static ALLOCATOR: Retrying = Retrying;

#[inline(always)]
fn retrying(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() { retry(&allocate) } else { block }
}

#[cold]
fn retry(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    release_spares();
    let mut block = allocate();
    if !block.is_null() || IS_FALLIBLE.get() {
        return block;
    }
    SHORTAGES.fetch_add(1, Ordering::SeqCst);
    for held in [&RESERVE, &ROOM] {
        _ = held.try_with(Cell::take);
    }
    for _ in 0..PATIENCE {
        block = allocate();
        if !block.is_null() {
            break;
        }
        // Another thread took the memory first, and frees it as it unwinds.
        std::thread::sleep(Duration::from_millis(1));
        release_spares();
    }
    block
}

// SAFETY: every block comes from `System` and goes back to it with the caller's own arguments. A
// failed `realloc` leaves its block alone, so it can be repeated. Nothing here unwinds.
unsafe impl GlobalAlloc for Retrying {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        retrying(move || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        retrying(move || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        retrying(move || unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
