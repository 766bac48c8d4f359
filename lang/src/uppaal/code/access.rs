//! Places: a variable, a constant, a local or a channel, or a part of one.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use surely_model::Span;

use super::{Bounds, Code};
use crate::uppaal::types::{Array, Ty};

#[derive(Clone)]
pub(crate) struct Access {
    pub base: Base,
    /// Of its first cell, where each subscript is at its first element.
    pub offset: u32,
    /// Those that are not constant, or are out of range.
    pub subscripts: Vec<Subscript>,
    pub ty: Ty,
    pub is_const: bool,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum Base {
    /// The offset is a `VarId`.
    Variables,
    /// The offset is an `ActionId`.
    Channels,
    Locals,
    /// What the reference in this local stands for.
    Referred(u32),
    Table(Table),
}

#[derive(Clone)]
pub(crate) struct Table {
    pub cells: Arc<[i32]>,
    pub bounds: Bounds,
}

#[derive(Clone)]
pub(crate) struct Subscript {
    pub index: Code,
    pub first: i32,
    pub count: u32,
    pub stride: u32,
}

impl Subscript {
    fn last(&self) -> i32 {
        (i64::from(self.first) + i64::from(self.count) - 1) as i32
    }

    pub(crate) fn may_miss(&self) -> bool {
        self.index.bounds.0 < self.first || self.index.bounds.1 > self.last()
    }

    /// The values of the index that name an element.
    pub(crate) fn hits(&self) -> RangeInclusive<i32> {
        self.index.bounds.0.max(self.first)..=self.index.bounds.1.min(self.last())
    }

    pub(crate) fn offset_of(&self, index: i32) -> u32 {
        index.abs_diff(self.first) * self.stride
    }
}

impl Access {
    pub(crate) fn new(base: Base, offset: u32, ty: Ty, span: Span) -> Self {
        Self { base, offset, subscripts: Vec::new(), ty, is_const: false, span }
    }

    pub(crate) fn table(cells: Vec<i32>, ty: Ty, span: Span) -> Self {
        let bounds = cells.iter().copied().min().zip(cells.iter().copied().max()).unwrap_or_default();
        Self { is_const: true, ..Self::new(Base::Table(Table { cells: cells.into(), bounds }), 0, ty, span) }
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = &Code> {
        self.subscripts.iter().map(|subscript| &subscript.index)
    }

    pub(crate) fn may_miss(&self) -> bool {
        self.subscripts.iter().any(Subscript::may_miss)
    }

    /// How many places it may stand for, at most.
    pub(crate) fn reach(&self) -> usize {
        self.subscripts.iter().map(|subscript| subscript.count as usize).product()
    }

    pub(crate) fn part(mut self, offset: u32, ty: Ty) -> Self {
        self.offset += offset;
        Self { ty, ..self }
    }

    pub(crate) fn element(mut self, array: &Array, index: Code) -> Self {
        let subscript = Subscript { index, first: array.first, count: array.count, stride: array.element.cells() };
        let known = subscript.index.value().filter(|_| !subscript.may_miss()).map(|index| subscript.offset_of(index));
        self.subscripts.extend(known.is_none().then_some(subscript));
        self.part(known.unwrap_or(0), array.element.clone())
    }

    /// The same place, found after running `step`, which is a subscript that moves nowhere.
    pub(crate) fn after(mut self, step: Code) -> Self {
        let index = Code::int(0, step.span).after(vec![step]);
        self.subscripts.insert(0, Subscript { index, first: 0, count: 1, stride: 0 });
        self
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Self> {
        (0..).zip(self.ty.cell_types()).map(|(offset, ty)| self.clone().part(offset, ty))
    }

    /// The cells of all places that it may stand for.
    pub(crate) fn runs(&self) -> Vec<Range<u32>> {
        let own = std::iter::once(self.offset..self.offset + self.ty.cells()).collect();
        self.subscripts.iter().rev().fold(own, |runs: Vec<Range<u32>>, subscript| {
            let (hits, moved) = (subscript.hits(), |at: u32, index| at + subscript.offset_of(index));
            match &runs[..] {
                [run] if run.len() == subscript.stride as usize && !hits.is_empty() => {
                    std::iter::once(moved(run.start, *hits.start())..moved(run.end, *hits.end())).collect()
                }
                _ => hits.flat_map(|at| runs.iter().map(move |run| moved(run.start, at)..moved(run.end, at))).collect(),
            }
        })
    }
}
