//! The private thread pool, and stopping a job that runs on it.
//!
//! Work is cut into pieces that depend on the input alone and results come back in index order, so
//! the thread count never changes a bit. A cost is a rough time in nanoseconds.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::error::{Error, Result};

/// Waking the pool costs more than it saves on less work than this.
const WORTH_WAKING: usize = 150_000;
/// The least work worth a task of its own.
const TASK_COST: usize = 20_000;
const MOST_TASKS: usize = 512;
const POLL_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    /// As the environment says, else one for each core.
    Default,
    Exactly(usize),
    /// Only the thread that runs the job, because the job calls back into its caller.
    Caller,
}

struct Job {
    threads: Threads,
    should_stop: fn() -> bool,
    stopped: AtomicBool,
}

thread_local! {
    static JOB: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) };
}

/// Runs `work` as one job. While the pool is busy with it, this thread polls `should_stop`.
pub fn run<T>(
    threads: Threads,
    should_stop: fn() -> bool,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let stopped = AtomicBool::new(false);
    let job = Arc::new(Job { threads, should_stop, stopped });
    let outcome = within(&job, work);
    if job.stopped.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { outcome }
}

/// Fails once the job has been stopped. Long loops call it every few milliseconds.
pub fn check() -> Result<()> {
    let stopped = |job: &Arc<Job>| job.stopped.load(Ordering::Relaxed);
    if JOB.with_borrow(|job| job.as_ref().is_some_and(stopped)) {
        return Err(Error::Interrupted);
    }
    Ok(())
}

/// Moves `work` onto the pool if it is large, so that its parallel steps start without a wake-up.
pub fn enter<T: Send>(cost: usize, work: impl FnOnce() -> T + Send) -> T {
    match job_worth(cost) {
        Some(job) => on_pool(&job, work),
        None => work(),
    }
}

/// `work` on every item, for passes too short to need stopping.
pub fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    cost_each: usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let items = items.into_iter();
    match job_to_share(items.len(), cost_each) {
        Some(job) => share(&job, items.collect(), cost_each, work),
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
    let checked = |item| check().and_then(|()| work(item));
    match job_to_share(items.len(), cost_each) {
        Some(job) => share(&job, items.collect(), cost_each, checked).into_iter().collect(),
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
    try_map(tasks, cost_each.saturating_mul(length.min(count)), |(items, mut pieces)| {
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

/// Cuts `0..count` into consecutive ranges of `length`.
pub fn ranges(count: usize, length: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..count).step_by(length).map(move |start| start..count.min(start + length))
}

/// How many items of this cost make one task.
pub fn items_per_task(cost_each: usize) -> usize {
    TASK_COST.div_ceil(cost_each.max(1))
}

/// A lone item may still be long, and only a job on the pool can be stopped.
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
    items.map(work).collect()
}

fn job_worth(cost: usize) -> Option<Arc<Job>> {
    let on_worker = || rayon::current_thread_index().is_some();
    let worth = cost >= WORTH_WAKING || (cost >= 2 * TASK_COST && on_worker());
    worth
        .then(|| JOB.with_borrow(Clone::clone))
        .flatten()
        .filter(|job| job.threads != Threads::Caller)
}

fn job_to_share(count: usize, cost_each: usize) -> Option<Arc<Job>> {
    (count > 1).then(|| job_worth(count.saturating_mul(cost_each))).flatten()
}

fn share<I: Send, T: Send>(
    job: &Arc<Job>,
    items: Vec<I>,
    cost_each: usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let least = items_per_task(cost_each);
    on_pool(job, || {
        // Short tasks, so that an idle thread finds some to steal until the very end.
        let tasks = items.into_par_iter().with_min_len(least).with_max_len(4 * least);
        tasks.map(|item| within(job, || work(item))).collect()
    })
}

fn within<T>(job: &Arc<Job>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<Job>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            JOB.set(self.0.take());
        }
    }
    let _outer = Restore(JOB.replace(Some(job.clone())));
    work()
}

fn on_pool<T: Send>(job: &Arc<Job>, work: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() {
        return work();
    }
    let (sender, receiver) = mpsc::sync_channel(1);
    let outcome = pool(job.threads).in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(within(job, work))));
        loop {
            match receiver.recv_timeout(POLL_EVERY) {
                Err(RecvTimeoutError::Timeout) => {
                    if !job.stopped.load(Ordering::Relaxed) && (job.should_stop)() {
                        job.stopped.store(true, Ordering::Relaxed);
                    }
                }
                finished => return finished,
            }
        }
    });
    outcome.expect("the scope passes on a worker's panic")
}

fn pool(threads: Threads) -> Arc<ThreadPool> {
    static POOL: Mutex<Option<(u32, Threads, Arc<ThreadPool>)>> = Mutex::new(None);
    let process = std::process::id();
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    // A forked child has the parent's pool but none of its threads, so it must not even drop it.
    std::mem::forget(slot.take_if(|(owner, ..)| *owner != process));
    slot.take_if(|(_, size, _)| *size != threads);
    let (.., pool) = slot.get_or_insert_with(|| {
        let builder = ThreadPoolBuilder::new().num_threads(thread_count(threads));
        (process, threads, Arc::new(builder.build().expect("threads can be started")))
    });
    pool.clone()
}

fn thread_count(threads: Threads) -> usize {
    let variable = |name| std::env::var(name).ok()?.parse().ok().filter(|&count| count > 0);
    match threads {
        Threads::Exactly(count) => count,
        Threads::Caller => 1,
        // Given zero, rayon takes the number of cores.
        Threads::Default => {
            variable("RAYON_NUM_THREADS").or_else(|| variable("OMP_NUM_THREADS")).unwrap_or(0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::error::refuse;

    #[test]
    fn results_keep_their_order() {
        let squares = run(Threads::Exactly(3), || false, || try_map(0..500, 10_000, |i| Ok(i * i)));
        assert_eq!(squares.unwrap(), (0..500).map(|i| i * i).collect::<Vec<_>>());
    }

    #[test]
    fn the_first_error_wins() {
        let fail_late = |i: usize| if i < 300 { Ok(()) } else { refuse("late", i.to_string()) };
        let outcome = run(Threads::Exactly(3), || false, || try_map(0..500, 10_000, fail_late));
        assert!(matches!(outcome, Err(Error::Refused(refusal)) if refusal.message == "300"));
    }

    #[test]
    fn a_stopped_job_ends() {
        let endless = |_| -> Result<()> {
            loop {
                check()?;
            }
        };
        let outcome = run(Threads::Exactly(3), || true, || try_map(0..4, usize::MAX, endless));
        assert!(matches!(outcome, Err(Error::Interrupted)));
    }
}
