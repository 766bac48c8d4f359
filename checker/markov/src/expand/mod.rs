//! All successors of a state.

mod forced;

use std::ops::Range;

use surely_model::{ActionId, NewValue};

use self::forced::{Forced, Team};
use crate::conditions::PER_WORD;
use crate::fault::{MAX_SUCCESSORS, too_many_successors};
use crate::moves::{Moves, Offer, Way, ones};
use crate::{Chain, Fault};

/// The choices of one state. Keep one and pass it to `Expander::expand` again and again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Successors {
    /// Never empty. In a dtmc each is taken with the same probability, which the weights do not include.
    pub choices: Vec<Choice>,
    /// For each outcome, its probability within its choice or, in a ctmc, its rate. All are positive.
    pub weights: Vec<f64>,
    /// For each outcome, `Layout::words` words. Outcomes that lead to the same state are not merged.
    pub states: Vec<u64>,
    /// The only choice is then a loop of weight 1, which earns no transition reward.
    pub deadlock: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub action: Option<ActionId>,
    pub outcomes: Range<usize>,
}

/// One thread's way to the compiled code. It allocates only while its buffers grow.
pub struct Expander<'a> {
    pub(crate) moves: Moves<'a>,
    /// A state with more is a fault.
    pub(crate) max_outcomes: usize,
    enabled: Vec<u64>,
    forced: Forced<'a>,
    /// For each party of the way at hand, the position in `Moves::members` of the edge that fires.
    team: Vec<usize>,
    /// The team's `any` assignments, each with what it offers and the value that is picked.
    picks: Vec<(usize, Offer, i64)>,
    claimed: Vec<Offer>,
    /// A successor in the making for each member of the team, and before them the state itself.
    partial: Vec<u64>,
}

impl Chain<'_> {
    pub fn expander(&self) -> Expander<'_> {
        let (enabled, team, picks, claimed, partial) = Default::default();
        let (moves, forced) = (Moves::new(self), Forced::new(self));
        Expander { moves, max_outcomes: MAX_SUCCESSORS, enabled, forced, team, picks, claimed, partial }
    }
}

impl Expander<'_> {
    pub fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Fault> {
        // A constant width turns the loops over words into single moves.
        let listed = match *state {
            [word] => self.list(&[word], out),
            [first, second] => self.list(&[first, second], out),
            _ => self.list(state, out),
        };
        listed.map_err(|fault| self.moves.chain.in_state(fault, state))
    }

    /// Fills `moves`, which has no way if the state is deadlocked.
    pub(crate) fn find_moves(&mut self, state: &[u64]) -> Result<(), Fault> {
        self.find_enabled(state)?;
        self.moves.find(state, &self.enabled)
    }

    #[inline]
    fn find_enabled(&mut self, state: &[u64]) -> Result<(), Fault> {
        let chain = self.moves.chain;
        self.enabled.clear();
        for block in &chain.guards().blocks {
            self.enabled.push(block.evaluate(chain, state)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn list(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Fault> {
        self.find_enabled(state)?;
        self.moves.clear();
        out.choices.clear();
        out.weights.clear();
        out.states.clear();
        for (word, leaders) in self.moves.chain.plan.leaders.iter().enumerate() {
            for leader in ones(leaders & self.enabled[word]).map(|bit| word * PER_WORD + bit) {
                match self.forced.gather(leader, &self.enabled) {
                    Team::Blocked => {}
                    Team::Forced => self.forced.list(leader, &mut self.moves, state, out, self.max_outcomes)?,
                    Team::Open => self.list_way(leader, state, out)?,
                }
            }
        }
        out.deadlock = out.choices.is_empty();
        if out.deadlock {
            out.push(1.0, state);
            out.choices.push(Choice { action: None, outcomes: 0..1 });
        }
        Ok(())
    }

    /// The choices of all teams that an edge leads.
    #[inline(never)]
    fn list_way(&mut self, leader: usize, state: &[u64], out: &mut Successors) -> Result<(), Fault> {
        let way = self.moves.ways.len();
        self.moves.add_way(leader, state, &self.enabled)?;
        let Some(Way { action, parties }) = self.moves.ways.get(way).cloned() else { return Ok(()) };
        self.team.clear();
        self.team.extend(self.moves.parties[parties.clone()].iter().map(|party| party.start));
        loop {
            self.list_team(action, state, out)?;
            let parties = &self.moves.parties[parties.clone()];
            let Some(turning) = (0..parties.len()).rfind(|&at| self.team[at] + 1 < parties[at].end) else {
                return Ok(());
            };
            self.team[turning] += 1;
            (turning + 1..parties.len()).for_each(|at| self.team[at] = parties[at].start);
        }
    }

    /// One choice for each way to pick the team's `any` values.
    #[inline]
    fn list_team(&mut self, action: Option<ActionId>, state: &[u64], out: &mut Successors) -> Result<(), Fault> {
        let chain = self.moves.chain;
        self.picks.clear();
        for edge in self.team.iter().map(|&at| self.moves.members[at]).filter(|&edge| chain.plan.edges[edge].offers_any)
        {
            for loose in self.moves.branches(edge).flat_map(|(branch, _)| chain.plan.branches[branch].loose.clone()) {
                if matches!(chain.plan.loose[loose].assignment.value, NewValue::Any(..)) {
                    let offer = chain.offer(loose, state)?;
                    self.picks.push((loose, offer, offer.low));
                }
            }
        }
        let needed = state.len() * (self.team.len() + 1);
        self.partial.resize(self.partial.len().max(needed), 0);
        copy(&mut self.partial[..state.len()], state);
        loop {
            let first = out.weights.len();
            self.claimed.clear();
            let Self { moves, team, picks, claimed, partial, max_outcomes, .. } = self;
            Product { moves, picks, claimed, state, out, max_outcomes: *max_outcomes }.members(team, 1.0, partial)?;
            out.choices.push(Choice { action, outcomes: first..out.weights.len() });
            let Some(turning) = self.picks.iter().rposition(|(_, offer, value)| *value < offer.high) else { break };
            self.picks[turning].2 += 1;
            self.picks[turning + 1..].iter_mut().for_each(|(_, offer, value)| *value = offer.low);
        }
        Ok(())
    }
}

/// Most states have one word, for which a call to `memcpy` is slow.
#[inline]
pub(crate) fn copy(to: &mut [u64], from: &[u64]) {
    match (to, from) {
        ([to], [from]) => *to = *from,
        (to, from) => to.copy_from_slice(from),
    }
}

impl Successors {
    #[inline(always)]
    fn push(&mut self, weight: f64, state: &[u64]) {
        // A product of small weights may round to 0, and is still a transition.
        self.weights.push(weight.max(f64::MIN_POSITIVE));
        match state {
            [word] => self.states.push(*word),
            _ => self.states.extend_from_slice(state),
        }
    }
}

/// Lists the outcomes of one choice.
struct Product<'a> {
    moves: &'a Moves<'a>,
    picks: &'a [(usize, Offer, i64)],
    claimed: &'a mut Vec<Offer>,
    state: &'a [u64],
    out: &'a mut Successors,
    max_outcomes: usize,
}

impl Product<'_> {
    /// `partial` starts with the state as the earlier members have left it.
    fn members(&mut self, team: &[usize], weight: f64, partial: &mut [u64]) -> Result<(), Fault> {
        let (moves, words) = (self.moves, self.state.len());
        let (so_far, rest) = partial.split_at_mut(words);
        for (branch, own) in moves.branches(moves.members[team[0]]) {
            let branch = &moves.chain.plan.branches[branch];
            copy(&mut rest[..words], so_far);
            moves.chain.apply(branch, self.state, &mut rest[..words])?;
            if branch.loose.is_empty() {
                self.go_on(team, weight * own, rest)?;
            } else {
                self.loose(branch.loose.clone(), team, (weight, own), rest)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn go_on(&mut self, team: &[usize], weight: f64, partial: &mut [u64]) -> Result<(), Fault> {
        if team.len() > 1 {
            return self.members(&team[1..], weight, partial);
        }
        self.out.push(weight, &partial[..self.state.len()]);
        if self.out.weights.len() > self.max_outcomes {
            return Err(too_many_successors(self.moves.chain.plan.edges[self.moves.members[team[0]]].edge.span));
        }
        Ok(())
    }

    /// The weights are those of the earlier members, and of this one so far.
    fn loose(
        &mut self,
        mut remaining: Range<usize>,
        team: &[usize],
        (earlier, own): (f64, f64),
        partial: &mut [u64],
    ) -> Result<(), Fault> {
        let Some(loose) = remaining.next() else { return self.go_on(team, earlier * own, partial) };
        let chain = self.moves.chain;
        let offer = match self.picks.iter().find(|pick| pick.0 == loose) {
            Some(&(_, offer, value)) => Offer { low: value, high: value, ..offer },
            None => chain.offer(loose, self.state)?,
        };
        chain.claim(offer, self.claimed)?;
        let share = 1.0 / (offer.high.abs_diff(offer.low) as f64 + 1.0);
        for value in offer.low..=offer.high {
            chain.layout.set(partial, offer.variable, value);
            self.loose(remaining.clone(), team, (earlier, own * share), partial)?;
        }
        self.claimed.pop();
        Ok(())
    }
}
