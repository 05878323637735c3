//! Parallel loops, and watching and stopping the job that runs them.
//!
//! Work is cut into pieces that depend on the input alone and results come back in index order, so
//! the thread count never changes a bit. A cost is a rough time in nanoseconds.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::buffer::{Buffer, Item};
use super::memory::{self, Scope, Vec};
use super::simd::CHUNK;
pub use super::threads::Threads;
use super::threads::{self, NoThread};
use crate::kernels::error::{Error, Result};

/// Less work than this runs on the calling thread, because waking the pool would cost more.
const WORTH_WAKING: usize = 150_000;
/// The least work worth a task of its own.
const TASK_COST: usize = 20_000;
/// A loop that costs this much moves the progress bar.
const WORTH_TRACKING: usize = 200_000_000;
/// A whole job, in units of progress.
const WHOLE: u64 = 1 << 50;
const MOST_TASKS: usize = 512;
const POLL_EVERY: Duration = Duration::from_millis(50);

/// Gets the share of the job that is done, and returns true to stop it.
pub type Watcher = fn(f64) -> bool;

struct Job {
    threads: Threads,
    watcher: Watcher,
    /// Found when it is first needed.
    pool: OnceLock<Option<Arc<ThreadPool>>>,
    memory: Scope,
    /// By the watcher.
    stopped: AtomicBool,
    /// A task has unwound, so the work of the others would be thrown away.
    failed: AtomicBool,
    done: AtomicU64,
    next_poll: Mutex<Option<Instant>>,
}

impl Job {
    fn pool(&self) -> Option<&ThreadPool> {
        self.pool.get_or_init(|| threads::pool(self.threads)).as_deref()
    }

    /// Whether it has no threads but the caller's, which must then poll as it works.
    fn is_alone(&self) -> bool {
        self.threads == Threads::Caller || matches!(self.pool.get(), Some(None))
    }

    fn is_over(&self) -> bool {
        self.stopped.load(Ordering::Relaxed) || self.failed.load(Ordering::Relaxed)
    }

    fn poll(&self) {
        let done = self.done.load(Ordering::Relaxed) as f64 / WHOLE as f64;
        if !self.stopped.load(Ordering::Relaxed) && (self.watcher)(done) {
            self.stopped.store(true, Ordering::Relaxed);
        }
    }

    fn poll_if_due(&self) {
        let (mut next, now) =
            (self.next_poll.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        if next.is_none_or(|next| next <= now) {
            *next = Some(now + POLL_EVERY);
            self.poll();
        }
    }
}

thread_local! {
    static JOB: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) };
    /// The share of the job's progress that the running task has not yet reported.
    static OWED: Cell<u64> = const { Cell::new(0) };
}

/// Runs `work` as one job. While that takes long, this thread calls `watcher` now and then.
pub fn run<T>(threads: Threads, watcher: Watcher, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let job = Arc::new(Job {
        threads,
        watcher,
        pool: OnceLock::new(),
        memory: Scope::begin(),
        stopped: false.into(),
        failed: false.into(),
        done: 0.into(),
        next_poll: None.into(),
    });
    let outcome = catch_unwind(AssertUnwindSafe(|| within(&job, WHOLE, work)));
    if job.stopped.load(Ordering::Relaxed) {
        return Err(Error::Interrupted);
    }
    outcome.unwrap_or_else(|payload| resume_unwind(payload))
}

/// Fails once the job has been stopped. Long loops call it every few milliseconds.
#[inline]
pub fn check() -> Result<()> {
    memory::check();
    // The watcher may start a job of its own, so it is not called under the borrow.
    let is_due = |job: &&Arc<Job>| job.is_alone() || job.is_over();
    let Some(job) = JOB.with_borrow(|job| job.as_ref().filter(is_due).cloned()) else {
        return Ok(());
    };
    if job.is_alone() {
        job.poll_if_due();
    }
    if job.is_over() { Err(Error::Interrupted) } else { Ok(()) }
}

/// `check` for arithmetic that has no error to return. It unwinds to `run`.
pub fn check_or_unwind() {
    let is_stopped = |job: &Arc<Job>| job.stopped.load(Ordering::Relaxed);
    if check().is_err() && JOB.with_borrow(|job| job.as_ref().is_some_and(is_stopped)) {
        resume_unwind(Box::new(Error::Interrupted));
    }
}

/// The running task's progress, divided equally over its steps.
#[derive(Clone, Copy)]
pub struct Progress(u64);

impl Progress {
    pub fn over(steps: usize) -> Self {
        Self(OWED.replace(0) / steps.max(1) as u64)
    }

    /// Runs one step. Loops inside it may report part of its progress; the rest is added at the
    /// end.
    pub fn step<T>(self, work: impl FnOnce() -> T) -> T {
        if self.0 == 0 {
            return work();
        }
        let outer = OWED.replace(self.0);
        let outcome = work();
        let rest = OWED.replace(outer);
        JOB.with_borrow(|job| job.as_ref().map(|job| job.done.fetch_add(rest, Ordering::Relaxed)));
        outcome
    }
}

/// Moves `work` onto the pool if it is large, so that its parallel steps start without a wake-up.
pub fn enter<T: Send>(cost: usize, work: impl FnOnce() -> T + Send) -> T {
    let Some(job) = job_worth(cost) else { return work() };
    let (mut work, mut outcome) = (Some(work), None);
    on_pool(&job, &mut || outcome = work.take().map(|work| work()));
    outcome.expect("the work has run")
}

/// `work` on every item, where that cannot fail.
pub fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    cost_each: usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let items = items.into_iter();
    match job_to_share(items.len(), cost_each) {
        Some(job) => share(&job, items, cost_each, work).collect(),
        None => items.map(work).collect(),
    }
}

/// `work` on every item. The error, if any, is that of the first item to have one.
pub fn try_map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    cost_each: usize,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let items = items.into_iter();
    let is_long = items.len().saturating_mul(cost_each) >= WORTH_TRACKING;
    let progress = if is_long { Progress::over(items.len()) } else { Progress(0) };
    checked_map(progress, items, cost_each, work)
}

/// `try_map` for a loop that always moves the progress bar, however low its estimated cost.
pub fn tracked_map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    cost_each: usize,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let items = items.into_iter();
    checked_map(Progress::over(items.len()), items, cost_each, work)
}

fn checked_map<I: Send, T: Send>(
    progress: Progress,
    items: impl ExactSizeIterator<Item = I>,
    cost_each: usize,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let checked = |item| check().and_then(|()| progress.step(|| work(item)));
    match job_to_share(items.len(), cost_each) {
        Some(job) => until_error(share(&job, items, cost_each, checked)),
        None => enter_in_turn(items, cost_each, checked),
    }
}

/// Fills `out`, a row of `count` items for each component, by `each(state, item, components)`.
/// A task takes consecutive items, at least `least` of them, and starts from a default state.
pub fn fill<S: Default>(
    out: &mut [f64],
    count: usize,
    cost_each: usize,
    least: usize,
    each: impl Fn(&mut S, usize, &mut [f64]) -> Result<()> + Sync,
) -> Result<()> {
    let length = items_per_task(cost_each).max(least).max(count / MOST_TASKS);
    let mut tasks: Vec<_> = ranges(count, length).map(|items| (items, Vec::new())).collect();
    for component in out.chunks_mut(count) {
        for ((_, pieces), piece) in tasks.iter_mut().zip(component.chunks_mut(length)) {
            pieces.push(piece);
        }
    }
    tracked_map(tasks, cost_each.saturating_mul(length.min(count)), |(items, mut pieces)| {
        let (mut state, mut values) = (S::default(), vec![0.0; pieces.len()]);
        for (offset, item) in items.enumerate() {
            check()?;
            each(&mut state, item, &mut values)?;
            pieces.iter_mut().zip(&values).for_each(|(piece, &value)| piece[offset] = value);
        }
        Ok(())
    })
    .map(drop)
}

/// `value(index)` for each index below `count`, on all threads.
pub fn collect<T: Item + Zeroable>(count: usize, value: impl Fn(usize) -> T + Sync) -> Buffer<T> {
    let mut values = Buffer::stale(count);
    overwrite(&mut values, value);
    values
}

/// `collect` into a slice.
pub fn overwrite<T: Send>(out: &mut [T], value: impl Fn(usize) -> T + Sync) {
    if out.len() <= CHUNK {
        return out.iter_mut().enumerate().for_each(|(index, slot)| *slot = value(index));
    }
    map(out.chunks_mut(CHUNK).enumerate(), CHUNK, |(chunk, out)| {
        out.iter_mut().zip(chunk * CHUNK..).for_each(|(slot, index)| *slot = value(index));
    });
}

/// Runs a decomposition, which cannot check for interrupts. A long one gets a thread of its own, so
/// that an interrupted job can return at once and leave it to finish in the background.
pub fn stoppable<T: Send + 'static>(
    operations: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if operations < WORTH_TRACKING {
        return work();
    }
    let ((sender, receiver), scope) = (mpsc::sync_channel(1), Scope::begin());
    let room = memory::room();
    let run = move || {
        // The C library allocates at a local variable's first use, so that goes before the room.
        JOB.take();
        let _scope = scope.enter();
        memory::make_room(room);
        drop(sender.send(work()));
    };
    let thread = threads::start(Box::new(run)).unwrap_or_else(|error| NoThread::raise(error));
    loop {
        match receiver.recv_timeout(POLL_EVERY) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => check_or_unwind(),
            Err(_) => resume_unwind(thread.join().expect_err("the thread has unwound")),
        }
    }
}

/// Cuts `0..count` into consecutive ranges of `length`.
pub fn ranges(count: usize, length: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..count).step_by(length).map(move |start| start..count.min(start + length))
}

/// How many items of this cost make one task.
pub fn items_per_task(cost_each: usize) -> usize {
    TASK_COST.div_ceil(cost_each.max(1))
}

/// Runs the items in turn. A single costly one goes to the pool, where it can be interrupted.
fn enter_in_turn<I: Send, T: Send>(
    mut items: impl ExactSizeIterator<Item = I>,
    cost_each: usize,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if items.len() == 1
        && let Some(item) = items.next()
    {
        return Ok(vec![enter(cost_each, || work(item))?]);
    }
    until_error(items.map(work))
}

/// Unlike `collect`, this knows the length in advance.
fn until_error<T>(outcomes: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(outcomes.len());
    for outcome in outcomes {
        values.push(outcome?);
    }
    Ok(values)
}

fn job_worth(cost: usize) -> Option<Arc<Job>> {
    let on_worker = || rayon::current_thread_index().is_some();
    let worth = cost >= WORTH_WAKING || (cost >= 2 * TASK_COST && on_worker());
    let job = if worth { JOB.with_borrow(Clone::clone) } else { None };
    job.filter(|job| !job.is_alone() && job.pool().is_some())
}

fn job_to_share(count: usize, cost_each: usize) -> Option<Arc<Job>> {
    (count > 1).then(|| job_worth(count.saturating_mul(cost_each))).flatten()
}

/// The outcomes of `work` on every item, in order.
fn share<I: Send, T: Send>(
    job: &Arc<Job>,
    items: impl Iterator<Item = I>,
    cost_each: usize,
    work: impl Fn(I) -> T + Sync,
) -> impl ExactSizeIterator<Item = T> {
    let mut slots: Vec<_> = items.map(|item| (Some(item), None)).collect();
    let tasks: Vec<_> = slots.chunks_mut(items_per_task(cost_each)).map(Mutex::new).collect();
    run_tasks(job, tasks.len(), &|task| {
        for (item, outcome) in tasks[task].lock().expect("a task runs once").iter_mut() {
            *outcome = item.take().map(&work);
        }
    });
    drop(tasks);
    slots.into_iter().map(|(_, outcome)| outcome.expect("every task has run"))
}

/// Not generic, because a copy of rayon for each of some hundred loops takes minutes to compile.
fn run_tasks(job: &Arc<Job>, count: usize, task: &(dyn Fn(usize) + Sync)) {
    on_pool(job, &mut || {
        // Short runs, so that an idle thread finds some to steal until the very end.
        let tasks = (0..count).into_par_iter().with_max_len(4);
        tasks.for_each(|index| {
            within(job, 0, || {
                check_or_unwind();
                task(index)
            })
        });
    });
}

fn within<T>(job: &Arc<Job>, owed: u64, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<Job>>, u64);
    impl Drop for Restore {
        fn drop(&mut self) {
            if let Some(job) = JOB.replace(self.0.take()).filter(|_| std::thread::panicking()) {
                job.failed.store(true, Ordering::Relaxed);
            }
            OWED.set(self.1);
        }
    }
    let _outer = Restore(JOB.replace(Some(job.clone())), OWED.replace(owed));
    let _scope = job.memory.enter();
    work()
}

fn on_pool(job: &Arc<Job>, work: &mut (dyn FnMut() + Send)) {
    if rayon::current_thread_index().is_some() {
        return work();
    }
    let ((sender, receiver), owed) = (mpsc::sync_channel(1), OWED.get());
    let task = move || {
        work();
        _ = sender.send(OWED.get());
    };
    let owed = job.pool().expect("`job_worth` found it").in_place_scope(|scope| {
        scope.spawn(move |_| within(job, owed, task));
        loop {
            match receiver.recv_timeout(POLL_EVERY) {
                Err(RecvTimeoutError::Timeout) => job.poll(),
                finished => return finished,
            }
        }
    });
    OWED.set(owed.expect("the scope passes on a worker's panic"));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::error::{Status, refuse};

    #[test]
    fn results_keep_their_order() {
        let squares =
            run(Threads::Exactly(3), |_| false, || try_map(0..500, 10_000, |i| Ok(i * i)));
        assert_eq!(squares.unwrap(), (0..500).map(|i| i * i).collect::<Vec<_>>());
    }

    #[test]
    fn the_first_error_wins() {
        let fail_late =
            |i: usize| if i < 300 { Ok(()) } else { refuse(Status::Undefined, i.to_string()) };
        let outcome = run(Threads::Exactly(3), |_| false, || try_map(0..500, 10_000, fail_late));
        assert!(matches!(outcome, Err(Error::Refused(refusal)) if refusal.message == "300"));
    }

    #[test]
    fn a_stopped_job_ends() {
        let endless = |_| -> Result<()> {
            loop {
                check()?;
            }
        };
        let outcome = run(Threads::Exactly(3), |_| true, || try_map(0..4, usize::MAX, endless));
        assert!(matches!(outcome, Err(Error::Interrupted)));
    }
}
