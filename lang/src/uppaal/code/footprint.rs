//! What code may read and store to, beyond its own locals.

use std::collections::BTreeSet;

use super::{Access, Base, Cells, Code, Kind};

#[derive(Default)]
pub(crate) struct Footprint {
    pub reads: Touched,
    pub writes: Touched,
    /// The runs of cells that were gone through to find these.
    pub work: usize,
}

#[derive(Default)]
pub(crate) struct Touched {
    pub variables: Cells,
    /// The positions of the parameters.
    references: BTreeSet<u32>,
}

impl Touched {
    fn add(&mut self, place: &Access) -> usize {
        match place.base {
            Base::Variables if place.ty.cells() > 0 => {
                let runs = place.runs();
                runs.iter().for_each(|run| self.variables.insert(run.clone()));
                return runs.len();
            }
            Base::Referred(position) => _ = self.references.insert(position),
            Base::Variables | Base::Channels | Base::Locals | Base::Table(_) => {}
        }
        0
    }

    fn add_call(&mut self, callee: &Self, arguments: &[Code]) -> usize {
        let places = callee.references.iter().filter_map(|position| match &arguments[*position as usize].kind {
            Kind::Address(place) => Some(place),
            _ => None,
        });
        places.map(|place| self.add(place)).sum::<usize>() + self.variables.add(&callee.variables)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.references.is_empty()
    }
}

impl Footprint {
    pub(crate) fn stores(&self) -> bool {
        !self.writes.is_empty()
    }

    /// Gives up once `work` is past the limit.
    pub(crate) fn add(&mut self, code: &Code, limit: usize) {
        if self.work > limit {
            return;
        }
        self.work += match &code.kind {
            Kind::Load(place) => self.reads.add(place),
            Kind::Store(place, _) => self.writes.add(place),
            Kind::Update { place, .. } => self.reads.add(place) + self.writes.add(place),
            Kind::Copy { to, from } => self.reads.add(from) + self.writes.add(to),
            Kind::Call(callee, arguments) => {
                let Self { reads, writes, .. } = &callee.footprint;
                self.reads.add_call(reads, arguments) + self.writes.add_call(writes, arguments)
            }
            _ => 0,
        };
        code.kind.for_each_operand(|operand| self.add(operand, limit));
    }
}
