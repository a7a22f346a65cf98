//! Dynamic batching with no delay: an idle session immediately runs the queued inputs of all requests.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};

use crate::error::{ErrorKind, Result};

pub struct Batcher<Session, Input, Output> {
    state: Mutex<State<Session, Input, Output>>,
}

struct State<Session, Input, Output> {
    idle_sessions: Vec<Session>,
    queue: VecDeque<(Input, Caller<Output>)>,
    max_batch_size: usize,
}

struct Caller<Output> {
    thread: Thread,
    result: Arc<OnceLock<Result<Output>>>,
}

impl<Output> Caller<Output> {
    fn send_result(&self, result: Result<Output>) {
        self.result.get_or_init(|| result);
        self.thread.unpark();
    }
}

impl<Session, Input, Output: Clone> Batcher<Session, Input, Output> {
    pub fn new(sessions: Vec<Session>, max_batch_size: usize) -> Self {
        Self { state: Mutex::new(State { idle_sessions: sessions, queue: VecDeque::new(), max_batch_size }) }
    }

    fn lock_state(&self) -> MutexGuard<'_, State<Session, Input, Output>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Blocks until the output for `input` is ready. There is no worker thread: the calling threads run the batches
    /// with `infer_batch`, which must return one output for each input, in order.
    pub fn submit_input(
        &self,
        input: Input,
        infer_batch: impl Fn(&mut Session, &[Input]) -> Result<Vec<Output>>,
    ) -> Result<Output> {
        let result = Arc::new(OnceLock::new());
        let mut state = self.lock_state();
        state.queue.push_back((input, Caller { thread: thread::current(), result: result.clone() }));
        loop {
            let is_done = result.get().is_some();
            let session = if is_done || state.queue.is_empty() { None } else { state.idle_sessions.pop() };
            let batch = session.map(|session| {
                let batch_size = state.queue.len().min(state.max_batch_size);
                (session, state.queue.drain(..batch_size).unzip())
            });
            // If both a queued input and an idle session remain, another caller must run the next batch.
            if let Some((_, next_caller)) = state.queue.front().filter(|_| !state.idle_sessions.is_empty()) {
                next_caller.thread.unpark();
            }
            drop(state);
            state = match (batch, result.get()) {
                (Some((session, (inputs, callers))), _) => self.run_batch(session, inputs, callers, &infer_batch),
                (None, Some(result)) => return result.clone(),
                (None, None) => {
                    thread::park();
                    self.lock_state()
                }
            };
        }
    }

    fn run_batch(
        &self,
        mut session: Session,
        inputs: Vec<Input>,
        callers: Vec<Caller<Output>>,
        infer_batch: impl Fn(&mut Session, &[Input]) -> Result<Vec<Output>>,
    ) -> MutexGuard<'_, State<Session, Input, Output>> {
        let batch_size = inputs.len();
        let outputs =
            panic::catch_unwind(AssertUnwindSafe(|| infer_batch(&mut session, &inputs))).unwrap_or_else(|_| {
                Err(ErrorKind::Internal.with_message(format!("inference panicked on a batch of size {batch_size}")))
            });
        let mut state = match outputs {
            Ok(outputs) => {
                callers.iter().zip(outputs).for_each(|(caller, output)| caller.send_result(Ok(output)));
                self.lock_state()
            }
            Err(error) if batch_size == 1 => {
                callers[0].send_result(Err(error));
                self.lock_state()
            }
            // Only an out-of-memory error depends on the batch size. Any other error recurs at size 1, and is then
            // returned to the caller.
            Err(error) => {
                let (mut state, half_size) = (self.lock_state(), batch_size / 2);
                tracing::warn!("a batch of size {batch_size} failed; the maximum size is now {half_size}: {error}");
                state.max_batch_size = state.max_batch_size.min(half_size);
                inputs.into_iter().zip(callers).rev().for_each(|entry| state.queue.push_front(entry));
                state
            }
        };
        state.idle_sessions.push(session);
        state
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::error::fail;

    const INPUT_COUNT: u32 = 23;

    /// Doubles `0..INPUT_COUNT` in a session that fails on more than `capacity` inputs, and returns the results and
    /// the batch sizes. The first batch blocks until all other inputs are queued.
    fn double_inputs(capacity: usize) -> (Vec<Result<u32>>, Vec<usize>) {
        let batcher = &Batcher::new(vec![()], 8);
        let (batch_sizes, first_batch_started) = (Mutex::new(Vec::new()), Barrier::new(2));
        let infer_batch = |(): &mut (), inputs: &[u32]| {
            if inputs == [0] {
                first_batch_started.wait();
                while batcher.lock_state().queue.len() < INPUT_COUNT as usize - 1 {
                    thread::yield_now();
                }
            }
            batch_sizes.lock().unwrap().push(inputs.len());
            if inputs.len() > capacity {
                fail!(Internal, "out of memory");
            }
            Ok(inputs.iter().map(|input| input * 2).collect())
        };
        let results = thread::scope(|scope| {
            let spawn_caller = |input| scope.spawn(move || batcher.submit_input(input, infer_batch));
            let mut callers = vec![spawn_caller(0)];
            first_batch_started.wait();
            callers.extend((1..INPUT_COUNT).map(spawn_caller));
            callers.into_iter().map(|caller| caller.join().unwrap()).collect()
        });
        (results, batch_sizes.into_inner().unwrap())
    }

    fn assert_doubled(results: Vec<Result<u32>>) {
        let expected: Vec<u32> = (0..INPUT_COUNT).map(|input| input * 2).collect();
        assert_eq!(results.into_iter().collect::<Result<Vec<_>>>().unwrap(), expected);
    }

    #[test]
    fn batch_takes_queued_inputs_up_to_max_size() {
        let (results, batch_sizes) = double_inputs(8);
        assert_doubled(results);
        assert_eq!(batch_sizes, [1, 8, 8, 6]);
    }

    #[test]
    fn out_of_memory_error_lowers_max_batch_size_permanently() {
        let (results, batch_sizes) = double_inputs(3);
        assert_doubled(results);
        assert_eq!((&batch_sizes[..3], &batch_sizes[3..]), (&[1, 8, 4][..], &[2; 11][..]));
    }

    #[test]
    fn persistent_error_is_returned_to_every_caller() {
        for result in double_inputs(0).0 {
            assert_eq!(result.unwrap_err().to_string(), "out of memory");
        }
    }
}
