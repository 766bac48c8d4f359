//! One convex set of clock values.

use crate::bound::{Bound, Constraint, MAX_CONSTANT, add};
use crate::rows::{self, Lane, OPEN, WIDTH};

/// Never empty, and each bound is as tight as can be. After an operation has said `false`, it is only good to overwrite.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Zone {
    dimension: usize,
    pub(crate) lanes: usize,
    pub(crate) cells: Vec<Lane>,
}

/// Where a clock of a new zone takes its value from. A reset comes from clock 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub clock: u16,
    pub offset: i32,
}

/// An upper bound on each clock of a zone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ceilings(Vec<Lane>);

impl Ceilings {
    pub fn clear(&mut self, dimension: usize) {
        self.0.clear();
        self.0.resize(dimension.div_ceil(WIDTH), OPEN);
    }

    pub fn lower(&mut self, clock: u16, bound: Bound) {
        let cell = &mut self.0.as_flattened_mut()[usize::from(clock)];
        *cell = bound.0.min(*cell);
    }

    pub fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let all =
            (0..).zip(self.0.as_flattened()).map(|(plus, bound)| Constraint { plus, minus: 0, bound: Bound(*bound) });
        all.filter(|constraint| constraint.bound.is_finite())
    }
}

impl Clone for Zone {
    fn clone(&self) -> Self {
        Self { cells: self.cells.clone(), ..*self }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        (self.dimension, self.lanes) = (source.dimension, source.lanes);
        self.cells.clone_from(&source.cells);
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self::universe(1)
    }
}

impl Zone {
    /// The dimension counts clock 0.
    pub fn universe(dimension: usize) -> Self {
        let mut zone = Self { dimension, lanes: 0, cells: Vec::new() };
        zone.blank(dimension);
        for clock in 0..dimension {
            zone.row_mut(0)[clock] = Bound::AT_MOST_ZERO.0;
            zone.row_mut(clock)[clock] = Bound::AT_MOST_ZERO.0;
        }
        zone
    }

    #[inline]
    fn blank(&mut self, dimension: usize) {
        (self.dimension, self.lanes) = (dimension, dimension.div_ceil(WIDTH));
        self.cells.clear();
        self.cells.resize(dimension * self.lanes, OPEN);
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The machine words that an operation on the whole matrix handles.
    pub fn words(&self) -> usize {
        self.cells.len() * 4
    }

    #[inline]
    fn row(&self, clock: usize) -> &[i32] {
        &self.cells.as_flattened()[clock * self.lanes * WIDTH..][..self.dimension]
    }

    #[inline]
    fn row_mut(&mut self, clock: usize) -> &mut [i32] {
        &mut self.cells.as_flattened_mut()[clock * self.lanes * WIDTH..][..self.dimension]
    }

    /// On `plus - minus`.
    #[inline]
    pub fn bound(&self, plus: u16, minus: u16) -> Bound {
        Bound(self.cells.as_flattened()[usize::from(plus) * self.lanes * WIDTH + usize::from(minus)])
    }

    #[inline]
    pub fn entails(&self, constraint: Constraint) -> bool {
        self.bound(constraint.plus, constraint.minus) <= constraint.bound
    }

    #[inline]
    pub fn meets(&self, constraint: Constraint) -> bool {
        !self.entails(constraint.negated())
    }

    #[must_use]
    #[inline]
    pub fn constrain(&mut self, constraint: Constraint) -> bool {
        let Constraint { plus, minus, bound } = constraint;
        let meets = self.meets(constraint);
        if meets && !self.entails(constraint) {
            rows::tighten(&mut self.cells, self.lanes, plus.into(), minus.into(), bound.0);
        }
        meets
    }

    #[must_use]
    #[inline]
    pub fn constrain_all(&mut self, constraints: impl IntoIterator<Item = Constraint>) -> bool {
        constraints.into_iter().all(|constraint| self.constrain(constraint))
    }

    /// The part that satisfies the constraints.
    pub fn with(&self, constraints: impl IntoIterator<Item = Constraint>) -> Option<Self> {
        let mut part = self.clone();
        part.constrain_all(constraints).then_some(part)
    }

    /// Adds all that a delay leads to.
    pub fn elapse(&mut self) {
        (1..self.dimension).for_each(|clock| self.row_mut(clock)[0] = Bound::NONE.0);
    }

    /// The least zone around all that a delay leads to, if only some clocks run. It may hold more.
    pub fn elapse_some(&mut self, runs: &[bool]) {
        for clock in (1..self.dimension).filter(|clock| runs[*clock]) {
            let to_paused = self.row_mut(clock).iter_mut().zip(runs).filter(|(_, runs)| !**runs);
            to_paused.for_each(|(cell, _)| *cell = Bound::NONE.0);
        }
    }

    /// Keeps what lies within the ceilings, after any delay if time `elapses`.
    #[must_use]
    #[inline]
    pub fn cap(&mut self, ceilings: &Ceilings, elapses: bool) -> bool {
        rows::cap(&mut self.cells, self.lanes, &ceilings.0, elapses)
    }

    /// Adds all that leads here by a delay.
    pub fn rewind(&mut self) {
        for clock in 1..self.dimension {
            let least = (1..self.dimension).map(|other| self.row(other)[clock]).min();
            self.row_mut(0)[clock] = least.unwrap_or(Bound::AT_MOST_ZERO.0);
        }
    }

    /// Becomes the image of `source`, with one clock for each of the origins, of which the first is that of clock 0.
    #[inline]
    pub fn assign(&mut self, source: &Self, origins: &[Origin]) {
        self.blank(origins.len());
        for (clock, origin) in origins.iter().enumerate() {
            let from = source.row(origin.clock.into());
            for (cell, other) in self.row_mut(clock).iter_mut().zip(origins) {
                *cell = from[usize::from(other.clock)];
            }
        }
        if origins.iter().any(|origin| origin.offset != 0) {
            for (clock, origin) in origins.iter().enumerate() {
                for (cell, other) in self.row_mut(clock).iter_mut().zip(origins) {
                    *cell = add(*cell, Bound::at_most(origin.offset - other.offset).0);
                }
            }
        }
    }

    /// The part of `within` that `assign` takes into this zone.
    pub fn preimage(&self, origins: &[Origin], within: &Self) -> Option<Self> {
        let mut result = within.clone();
        for (clock, origin) in origins.iter().enumerate() {
            let row = result.row_mut(origin.clock.into());
            for (cell, other) in self.row(clock).iter().zip(origins) {
                let bound = add(*cell, Bound::at_most(other.offset - origin.offset).0);
                row[usize::from(other.clock)] = bound.min(row[usize::from(other.clock)]);
            }
        }
        rows::close(&mut result.cells, result.lanes).then_some(result)
    }

    pub fn includes(&self, other: &Self) -> bool {
        rows::all_at_most(&other.cells, &self.cells)
    }

    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let clocks = || 0..self.dimension as u16;
        let clash = |plus, minus| self.bound(plus, minus).plus(other.bound(minus, plus)) < Bound::AT_MOST_ZERO;
        if clocks().any(|plus| clocks().any(|minus| clash(plus, minus))) {
            return None;
        }
        let mut result = self.clone();
        let cells = result.cells.as_flattened_mut().iter_mut();
        cells.zip(other.cells.as_flattened()).for_each(|(own, other)| *own = (*own).min(*other));
        rows::close(&mut result.cells, result.lanes).then_some(result)
    }

    /// The least zone around both.
    pub fn hull(&self, other: &Self) -> Self {
        let mut result = self.clone();
        let cells = result.cells.as_flattened_mut().iter_mut();
        cells.zip(other.cells.as_flattened()).for_each(|(own, other)| *own = (*own).max(*other));
        result
    }

    /// Enough to describe it: those on single clocks, and then the differences that do not follow from these.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let clocks = || 1..self.dimension as u16;
        let single = clocks().flat_map(|clock| [(clock, 0), (0, clock)]);
        let pairs = clocks().flat_map(move |plus| clocks().map(move |minus| (plus, minus)));
        let tells =
            |&(plus, minus): &(u16, u16)| self.bound(plus, minus) < self.bound(plus, 0).plus(self.bound(0, minus));
        let all = single.chain(pairs.filter(tells));
        all.map(|(plus, minus)| Constraint { plus, minus, bound: self.bound(plus, minus) })
            .filter(|constraint| constraint.bound.is_finite() && constraint.truth().is_none())
    }

    /// Adds zones that share no point, and together are this one without `hole`.
    pub fn subtract(mut self, hole: &Self, rest: &mut Vec<Self>) {
        if hole.includes(&self) {
            return;
        }
        if self.intersection(hole).is_none() {
            return rest.push(self);
        }
        for side in hole.constraints() {
            if !self.entails(side) {
                rest.extend(self.with([side.negated()]));
                let meets = self.constrain(side);
                debug_assert!(meets, "the zone meets the hole");
            }
        }
    }

    /// Whether its bounds are far enough from overflow for one more jump and delay.
    pub fn is_moderate(&self) -> bool {
        rows::largest_magnitude(&self.cells) <= 4 * MAX_CONSTANT
    }

    /// Appends the cells, in 16 bits each if they fit. False if it is not moderate.
    #[must_use]
    pub fn pack(&self, words: &mut Vec<u64>) -> bool {
        let (largest, start) = (rows::largest_magnitude(&self.cells), words.len());
        if largest >= i16::MAX.into() {
            let pairs = self.cells.as_flattened().as_chunks::<2>().0;
            words.extend(pairs.iter().map(|pair| bytemuck::cast::<_, u64>(*pair)));
            return largest <= 4 * MAX_CONSTANT;
        }
        let cells = (self.dimension - 1) * self.dimension + self.lanes * WIDTH;
        words.resize(start + cells.div_ceil(4), 0);
        rows::narrow_rows(&self.cells, self.dimension, bytemuck::cast_slice_mut(&mut words[start..]));
        true
    }

    pub fn unpack(&mut self, dimension: usize, words: &[u64]) {
        self.blank(dimension);
        match words.len() == self.words() {
            true => self.cells.copy_from_slice(bytemuck::cast_slice(words)),
            false => rows::widen_rows(bytemuck::cast_slice(words), dimension, &mut self.cells),
        }
    }
}
