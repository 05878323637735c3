//! Starting threads, and the pool that is kept between calls.

use std::io;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{Builder, JoinHandle, available_parallelism};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory::{self, Scope};

const STACK: usize = 2 << 20;
/// The address space that a thread takes under glibc, most of it for a heap of its own. A thread
/// that cannot get that heap still runs, but makes several system calls for every allocation.
const FOOTPRINT: usize = if cfg!(target_env = "gnu") { 70 << 20 } else { 6 << 20 };

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    /// As the environment says, else one for each core.
    Default,
    Exactly(usize),
    /// Only the thread that runs the job, because the job calls back into its caller.
    Caller,
}

/// What a call unwinds with when the system refuses a thread.
pub struct NoThread(pub String);

impl NoThread {
    pub fn raise(cause: impl ToString) -> ! {
        resume_unwind(Box::new(Self(cause.to_string())))
    }
}

/// Returns once the new thread has its reserve. The C library aborts if a thread cannot allocate its
/// local variables, so nothing else of this call may take that memory meanwhile.
pub fn start(work: Box<dyn FnOnce() + Send>) -> io::Result<JoinHandle<()>> {
    memory::require_address_space(STACK + memory::STANDING);
    let ((ready, is_ready), scope) = (mpsc::sync_channel(1), Scope::begin());
    let thread = Builder::new().stack_size(STACK).spawn(move || {
        drop(scope.enter());
        _ = ready.send(());
        work();
    })?;
    match is_ready.recv() {
        Ok(()) => Ok(thread),
        Err(_) => resume_unwind(thread.join().expect_err("the thread has unwound")),
    }
}

/// The pool of this process, with as many of these threads as take half of the address space that
/// is left. `None` if not even one does.
pub fn pool(threads: Threads) -> Option<Arc<ThreadPool>> {
    /// No thread ever waits for this lock, because in a forked child the thread that held it no
    /// longer exists. One that finds it held builds a pool of its own.
    static KEPT: Mutex<Option<(u32, Threads, Arc<ThreadPool>)>> = Mutex::new(None);
    let process = std::process::id();
    let mut unwanted = None;
    if let Ok(mut kept) = KEPT.try_lock() {
        // A forked child has the parent's pool but none of its threads, so it must not even drop it.
        std::mem::forget(kept.take_if(|(owner, ..)| *owner != process));
        match &*kept {
            Some((_, size, pool)) if *size == threads => return Some(pool.clone()),
            _ => unwanted = kept.take(),
        }
    }
    drop(unwanted);
    let mut counts = (1..=thread_count(threads)).rev();
    let count = counts.find(|count| memory::has_address_space(2 * count * FOOTPRINT))?;
    let builder = ThreadPoolBuilder::new().num_threads(count);
    let built = builder.spawn_handler(|worker| start(Box::new(|| worker.run())).map(drop)).build();
    let pool = Arc::new(built.unwrap_or_else(|error| NoThread::raise(error)));
    if let Ok(mut kept) = KEPT.try_lock() {
        kept.get_or_insert_with(|| (process, threads, pool.clone()));
    }
    Some(pool)
}

/// Sets up what rayon's queues share, which would otherwise be done by the first pool, under a lock.
pub fn prepare_for_forks() {
    crossbeam_epoch::default_collector();
}

fn thread_count(threads: Threads) -> usize {
    let variable = |name| std::env::var(name).ok()?.parse().ok().filter(|&count| count > 0);
    match threads {
        Threads::Exactly(count) => count,
        Threads::Caller => 1,
        Threads::Default => variable("RAYON_NUM_THREADS")
            .or_else(|| variable("OMP_NUM_THREADS"))
            .unwrap_or_else(|| available_parallelism().map_or(1, usize::from)),
    }
}
