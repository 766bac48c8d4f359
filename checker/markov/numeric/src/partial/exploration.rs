//! Grows a part of the states in rounds, until its bounds will do.

use std::collections::BinaryHeap;

use surely_engine::{Answer, Progress, Task, meter};
use surely_markov::Chain;
use surely_model::Property;

use super::enclose::{Enclosure, Quantity, enclose};
use super::guide::{Failure, Guide, LEAST_ESCAPE, Span};
use crate::build::{MemoryLimit, Needs, Part};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::reduction::Quotient;
use crate::verdict::width;

const LEAST_STATES: usize = 64;
/// The most that a part grows by in a round, so that a stop finds bounds.
const MOST_GROWTH: usize = 8;
/// At first, the states are visited that are this likely.
const FIRST_THRESHOLD: f64 = 1e-9;
/// A round may take so many times all the work that is allowed, since it would have to start anew.
const OVERRUN: u64 = 4;

pub(super) struct Exploration<'p> {
    quantities: Vec<Quantity<'p>>,
    pub span: Span,
    needs: Needs,
    kind: Kind,
    part: Option<Part>,
    /// That of the `Guide`.
    threshold: f64,
    /// The part has grown, and a stop came before its bounds.
    unjudged: Option<Growth>,
    /// Nothing more is to be gained.
    is_over: bool,
    spent: u64,
    /// Sound, and too wide.
    pub best: Option<Answer>,
}

impl<'p> Exploration<'p> {
    /// None if a part of the states tells nothing about the property.
    pub(super) fn of(chain: &Chain, kind: Kind, property: &'p Property, quotient: Quotient) -> Option<Self> {
        let Property::Value(expr) = property else { return None };
        let quantities = Quantity::all_in(chain, expr)?;
        let span = Span::of(chain, kind, quantities.iter().map(|quantity| quantity.end));
        Some(Self {
            quantities,
            span,
            needs: Needs { quotient, ..Needs::of(chain, property) },
            kind,
            part: None,
            threshold: FIRST_THRESHOLD,
            unjudged: None,
            is_over: false,
            spent: 0,
            best: None,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.part.as_ref().map_or(0, Part::bytes)
    }

    /// Frees the memory, and keeps the bounds.
    pub(super) fn end(&mut self) {
        (self.part, self.is_over) = (None, true);
    }

    /// Goes on until all its work comes to `work`. Gives the answer if it is as good as was asked.
    pub(super) fn go_on(&mut self, chain: &Chain, task: Task, work: u64, bytes: usize) -> Result<Option<Answer>> {
        if work <= self.spent {
            return Ok(None);
        }
        let (before, due) = (meter::spent(), work - self.spent);
        let found = meter::limited(work.saturating_mul(OVERRUN), || {
            self.rounds(chain, task, before.saturating_add(due), bytes)
        });
        self.spent += meter::spent() - before;
        match found {
            None | Some(Err(Error::TooLarge | Error::OutOfMemory)) => Ok(None),
            // The whole build says why, if it meets the same trouble.
            Some(Err(
                Error::Refused(_) | Error::Unsupported(_) | Error::Undecided | Error::Fault(..) | Error::Zeno(_),
            )) => {
                self.is_over = true;
                Ok(None)
            }
            Some(found) => found,
        }
    }

    /// Goes on until the meter reads `end`. A stop costs the work of one round, but none of its states.
    fn rounds(&mut self, chain: &Chain, task: Task, end: u64, bytes: usize) -> Result<Option<Answer>> {
        while !self.is_over && meter::spent() < end {
            let part = match &mut self.part {
                Some(part) => part,
                none => {
                    let memory = MemoryLimit { bytes, extrapolates: false };
                    none.insert(Part::new(chain, self.kind, self.needs.clone(), memory)?)
                }
            };
            let (threshold, most_states) = (self.threshold, MOST_GROWTH * part.visited().max(LEAST_STATES));
            let grown = part.visiting(chain, |part, visitor| match self.unjudged {
                Some(growth) => Ok(growth),
                None => grow(&mut Guide { part, visitor, threshold, most_states, bytes }, self.span),
            });
            let Growth { guess, is_cut_short } = match grown {
                Ok(growth) => *self.unjudged.insert(growth),
                // The state may lie past a bound on the steps, where an error does not count.
                Err((fault, _)) if self.needs.reaches.iter().any(|reach| reach.depth < u64::MAX) => {
                    return Err(fault.into());
                }
                Err((fault, state)) => {
                    let snapshot = part.snapshot(chain);
                    let place = snapshot.numbers.iter().position(|&number| number == state);
                    return Ok(Some(snapshot.space.fault_in(chain, fault, place)));
                }
            };
            let message = format!("{} of the likeliest states", part.visited());
            task.budget.report(Progress { message, ..Progress::default() });
            let (spare, is_whole) = (bytes.saturating_sub(part.bytes()), part.visited() == part.len());
            if guess < 0.999 {
                let mut snapshot = part.snapshot(chain);
                snapshot.finish(chain)?;
                match enclose(chain, task, spare.max(bytes / 8), &snapshot, &self.quantities)? {
                    Enclosure::Final(answer) => return Ok(Some(answer)),
                    Enclosure::TooWide { answer, escape, needed } => {
                        self.best = self.best.take().filter(|best| width(best) < width(&answer)).or(Some(answer));
                        // A solver may have caught the end of the work, and then the part is not to blame.
                        meter::checkpoint();
                        self.is_over |= escape <= LEAST_ESCAPE;
                        if !is_cut_short {
                            self.threshold *= (needed / escape / 8.0).clamp(1e-15, 1e-2);
                            self.threshold = self.threshold.max(LEAST_ESCAPE * FIRST_THRESHOLD);
                        }
                    }
                }
            }
            (self.unjudged, self.is_over) = (None, self.is_over || is_whole);
            if spare == 0 {
                break;
            }
        }
        Ok(None)
    }
}

#[derive(Clone, Copy)]
struct Growth {
    /// At the probability of the edge.
    guess: f64,
    /// The guide would have visited more states.
    is_cut_short: bool,
}

fn grow(guide: &mut Guide, span: Span) -> Result<Growth, Failure> {
    for start in guide.part.visited()..guide.part.initial_count() {
        guide.part.visit(guide.visitor, start as u32).map_err(|fault| (fault, start as u32))?;
    }
    let before = guide.part.visited();
    let masses = guide.follow(span)?;
    let open = (0..masses.len() as u32).filter(|&state| guide.part.is_open(state));
    let mut queue: BinaryHeap<_> = open.map(|state| (masses[state as usize].to_bits(), state)).collect();
    let guess = queue.iter().map(|(bits, _)| f64::from_bits(*bits)).sum();
    if guide.part.visited() > before + before / 16 {
        return Ok(Growth { guess, is_cut_short: !guide.has_room() });
    }
    // The guide has seen no way on, so the part doubles. A successor is taken to be as likely as the best path to it.
    while guide.part.visited() < (2 * before).max(LEAST_STATES)
        && guide.has_room()
        && let Some((bits, state)) = queue.pop()
    {
        if guide.part.is_open(state) {
            let successors = guide.part.visit(guide.visitor, state).map_err(|fault| (fault, state))?;
            let open = successors.into_iter().filter(|(successor, _)| guide.part.is_open(*successor));
            queue.extend(open.map(|(successor, share)| ((f64::from_bits(bits) * share).to_bits(), successor)));
        }
    }
    Ok(Growth { guess: if queue.is_empty() { 0.0 } else { guess }, is_cut_short: !guide.has_room() })
}
