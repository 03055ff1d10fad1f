//! Work for all cores or, without the feature `parallel`, for the calling thread.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sort::Sort;

/// Does `work` for each of `0..count`, and gives the results in that order. Threads take the jobs in the order of
/// `rank`, and each keeps one `State` for all of its own.
pub fn map<State: Default, Rank: Ord, T: Send>(
    count: usize,
    rank: impl Fn(usize) -> Rank,
    work: impl Fn(&mut State, usize) -> T + Sync,
) -> Vec<T> {
    let (mut queue, next) = (Vec::from_iter(0..count), AtomicUsize::new(0));
    queue.order_by(|&job| rank(job));
    let results = Vec::from_iter(std::iter::repeat_with(|| Mutex::new(None)).take(count));
    on_each_thread(|| {
        let mut state = State::default();
        while let Some(&job) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            *results[job].lock().expect("no job has panicked") = Some(work(&mut state, job));
        }
    });
    results.into_iter().map(|result| result.into_inner().ok().flatten().expect("every job was done")).collect()
}

#[cfg(feature = "parallel")]
pub use rayon::join;

#[cfg(feature = "parallel")]
fn on_each_thread(work: impl Fn() + Sync) {
    rayon::scope(|scope| (0..rayon::current_num_threads()).for_each(|_| scope.spawn(|_| work())));
}

#[cfg(not(feature = "parallel"))]
pub fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
    (first(), second())
}

#[cfg(not(feature = "parallel"))]
fn on_each_thread(work: impl Fn()) {
    work();
}
