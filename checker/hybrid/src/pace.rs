//! Counts work, stops it, and shares the cores between computations that race for one answer.
//!
//! Work is counted in units of about a microsecond. The count does not depend on the clock, so a run on one thread
//! always takes the same route. Stopped work unwinds to its `run` or `limited`, so the code between needs no `Result`.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use surely_engine::{Budget, Stop};
use surely_model::STACK_BYTES;
use surely_polyhedra::Effort;

const UNITS_PER_CHECKPOINT: u64 = 100;
/// How much of the polyhedra's own count of work is one unit.
const WORDS_PER_UNIT: u64 = 400;
/// An operation that holds much memory pays more for its work, and so falls behind leaner racers.
const BYTES_PER_SURCHARGE: u64 = 1 << 20;
/// In a race, work on shared data and the work of a favourite count this many times less.
const DISCOUNT: u64 = 4;
const SHORTEST_TURN: u64 = 500;
/// Until a racer has spent this much the racers take turns, so small models give the same trace on any machine.
const PARALLEL_AFTER: u64 = 10_000;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
    static NEXT_CHECKPOINT: Cell<u64> = const { Cell::new(0) };
    static SCOPES: RefCell<Vec<Scope>> = const { RefCell::new(Vec::new()) };
    static LANE: RefCell<Option<Lane>> = const { RefCell::new(None) };
    /// The work on shared data since this thread last gave way.
    static SHARED: Cell<u64> = const { Cell::new(0) };
    static LOCKS_HELD: Cell<u32> = const { Cell::new(0) };
}

enum Scope {
    Budget(Budget),
    Until(u64),
}

struct Halted;

/// The work done on this thread, and by the races that it started.
pub(crate) fn spent() -> u64 {
    SPENT.get()
}

/// Counts work. May wait for this thread's turn, and unwinds if the work is to stop.
#[inline]
pub(crate) fn spend(units: u64) {
    SPENT.set(spent() + units);
    if spent() >= NEXT_CHECKPOINT.get() {
        checkpoint();
    }
}

#[cold]
fn checkpoint() {
    NEXT_CHECKPOINT.set(spent() + UNITS_PER_CHECKPOINT);
    if LOCKS_HELD.get() == 0 {
        LANE.with_borrow_mut(|lane| lane.as_mut().map(Lane::give_way));
    }
    let is_over = |scope: &Scope| match scope {
        Scope::Budget(budget) => budget.poll().is_err(),
        Scope::Until(end) => spent() > *end,
    };
    if SCOPES.with_borrow(|scopes| scopes.iter().any(is_over)) {
        resume_unwind(Box::new(Halted));
    }
}

fn within<T>(scope: Scope, work: impl FnOnce() -> T) -> Option<T> {
    let outermost = SCOPES.with_borrow_mut(|scopes| {
        scopes.push(scope);
        scopes.len() == 1
    });
    let hook = |effort: Effort| {
        spend(effort.work / WORDS_PER_UNIT * (1 + effort.bytes as u64 / BYTES_PER_SURCHARGE));
        false
    };
    let work = || if outermost { surely_polyhedra::interruptible(hook, work) } else { Some(work()) };
    let result = catch_unwind(AssertUnwindSafe(work));
    SCOPES.with_borrow_mut(Vec::pop);
    result.unwrap_or_else(|payload| if payload.is::<Halted>() { None } else { resume_unwind(payload) })
}

/// Does `work` until the budget stops it. What `work` was changing then is only good for statistics.
pub(crate) fn run<T>(budget: &Budget, work: impl FnOnce() -> T) -> Result<T, Stop> {
    within(Scope::Budget(budget.clone()), work).ok_or_else(|| budget.poll().err().unwrap_or(Stop::Cancelled))
}

/// Does `work` unless it needs more than `units`.
pub(crate) fn limited<T>(units: u64, work: impl FnOnce() -> T) -> Option<T> {
    let result = within(Scope::Until(spent().saturating_add(units)), work);
    if result.is_none() {
        checkpoint();
    }
    result
}

/// Does `work` even if the budget has run out, to report what was found.
pub(crate) fn overtime<T>(work: impl FnOnce() -> T) -> T {
    let scopes = SCOPES.replace(vec![Scope::Until(u64::MAX)]);
    let result = work();
    SCOPES.set(scopes);
    result
}

/// Works on shared data without giving up the turn, which the next racer would spend waiting for the lock.
pub(crate) fn locked<D, T>(data: &Mutex<D>, work: impl FnOnce(&mut D) -> T) -> T {
    /// With the work that was done before.
    struct Held(u64);
    impl Drop for Held {
        fn drop(&mut self) {
            LOCKS_HELD.set(LOCKS_HELD.get() - 1);
            if LOCKS_HELD.get() == 0 {
                SHARED.set(SHARED.get() + spent() - self.0);
            }
        }
    }
    LOCKS_HELD.set(LOCKS_HELD.get() + 1);
    let _held = Held(spent());
    work(&mut lock(data))
}

/// A halt poisons the lock, but leaves the data whole: it only ever gains finished entries.
fn lock<D>(data: &Mutex<D>) -> MutexGuard<'_, D> {
    data.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A computation that gives the answer, or retires with none.
pub(crate) type Racer<'a, T> = Box<dyn FnOnce() -> Option<T> + Send + 'a>;

/// The first answer of any racer. At most `cores` run at a time, and all get about the same share, up to `units` each.
pub(crate) fn race<T: Send>(racers: Vec<Racer<'_, T>>, cores: usize, units: u64, budget: &Budget) -> Option<T> {
    let budget = budget.child();
    let turns = (0..racers.len()).map(|index| if index == 0 { Turn::Running } else { Turn::Waiting(0) }).collect();
    let track = Arc::new(Track {
        field: Mutex::new(Field { turns, cores: 1, spent: 0, is_awake: false }),
        signals: racers.iter().map(|_| Condvar::new()).collect(),
        cores: cores.max(1),
    });
    let winner = Mutex::new(None);
    let compete = |index, racer: Racer<'_, T>| {
        let _entry = Entry::new(Lane {
            track: track.clone(),
            index,
            start: spent(),
            counted: spent(),
            done: 0,
            turn_ends: SHORTEST_TURN,
            is_favourite: false,
        });
        if budget.poll().is_ok()
            && let Ok(Some(Some(answer))) = run(&budget, || limited(units, racer))
        {
            lock(&winner).get_or_insert(answer);
            budget.stop(Stop::Cancelled);
        }
    };
    let start = spent();
    thread::scope(|scope| {
        let mut racers = racers.into_iter().enumerate();
        let first = racers.next();
        for (index, racer) in racers {
            let spawned =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || compete(index, racer));
            if spawned.is_err() {
                lock(&track.field).turns[index] = Turn::Done;
            }
        }
        if let Some((index, racer)) = first {
            compete(index, racer);
        }
    });
    SPENT.set(start + lock(&track.field).spent);
    lock(&winner).take()
}

/// Sits out of the race until another racer calls `wake` or ends.
pub(crate) fn sleep() {
    LANE.with_borrow(|lane| {
        let Some(Lane { track, index, .. }) = lane else { return };
        let mut field = lock(&track.field);
        if !field.is_awake {
            field.turns[*index] = Turn::Asleep;
            track.hand_over(&mut field);
            track.await_turn(*index, field);
        }
    });
    checkpoint();
}

/// Gives this racer a larger share from now on.
pub(crate) fn favour() {
    LANE.with_borrow_mut(|lane| lane.as_mut().map(|lane| lane.is_favourite = true));
}

pub(crate) fn wake() {
    LANE.with_borrow(|lane| lane.as_ref().map(|lane| lane.track.wake(&mut lock(&lane.track.field))));
}

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Running,
    /// With the work that it has done.
    Waiting(u64),
    Asleep,
    Done,
}

struct Field {
    turns: Vec<Turn>,
    cores: usize,
    spent: u64,
    is_awake: bool,
}

struct Track {
    field: Mutex<Field>,
    signals: Vec<Condvar>,
    cores: usize,
}

impl Track {
    /// Gives each free core to the racer that has done least.
    fn hand_over(&self, field: &mut Field) {
        while field.turns.iter().filter(|turn| **turn == Turn::Running).count() < field.cores {
            let waiting = field.turns.iter().enumerate().filter_map(|(index, turn)| match turn {
                Turn::Waiting(done) => Some((*done, index)),
                _ => None,
            });
            let Some((_, next)) = waiting.min() else { return };
            field.turns[next] = Turn::Running;
            self.signals[next].notify_one();
        }
    }

    fn wake(&self, field: &mut Field) {
        field.is_awake = true;
        field.turns.iter_mut().filter(|turn| **turn == Turn::Asleep).for_each(|turn| *turn = Turn::Waiting(0));
        self.hand_over(field);
    }

    fn await_turn(&self, index: usize, field: MutexGuard<'_, Field>) {
        drop(self.signals[index].wait_while(field, |field| field.turns[index] != Turn::Running));
    }
}

struct Lane {
    track: Arc<Track>,
    index: usize,
    start: u64,
    /// The work up to here is in `done`, with its discounts.
    counted: u64,
    done: u64,
    turn_ends: u64,
    is_favourite: bool,
}

impl Lane {
    fn give_way(&mut self) {
        let all = spent() - std::mem::replace(&mut self.counted, spent());
        let discounted = if self.is_favourite { all } else { SHARED.take().min(all) };
        self.done += all - discounted + discounted / DISCOUNT;
        let done = self.done;
        if done < self.turn_ends {
            return;
        }
        self.turn_ends = done + (done / 8).clamp(SHORTEST_TURN, 100 * SHORTEST_TURN);
        let mut field = lock(&self.track.field);
        if done > PARALLEL_AFTER {
            field.cores = self.track.cores;
        }
        field.turns[self.index] = Turn::Waiting(done);
        self.track.hand_over(&mut field);
        self.track.await_turn(self.index, field);
    }
}

/// This thread's part in a race. Dropping it frees the core, also after a panic.
struct Entry;

impl Entry {
    fn new(lane: Lane) -> Self {
        lane.track.await_turn(lane.index, lock(&lane.track.field));
        NEXT_CHECKPOINT.set(spent());
        SHARED.set(0);
        LANE.set(Some(lane));
        Self
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(lane) = LANE.take() {
            let mut field = lock(&lane.track.field);
            field.spent += spent() - lane.start;
            field.turns[lane.index] = Turn::Done;
            lane.track.wake(&mut field);
        }
    }
}
