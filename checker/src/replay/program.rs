//! Runs the programs of expressions and edges on a state of the replay.

use surely_model::{AutomatonId, Branch, Memory, Network, Program, Trap, TrapKind, Value, VarId};

use super::Mismatch;
use super::evaluate::Moment;
use super::failure::Failure;
use super::number::Number;

struct Variables<'a> {
    network: &'a Network,
    state: &'a mut [Number],
}

impl Memory for Variables<'_> {
    fn load(&self, variable: VarId) -> i32 {
        whole(&self.state[variable.index()])
    }

    fn store(&mut self, variable: VarId, value: i32) -> bool {
        let (low, high) = self.network.discrete_range(variable).unwrap_or((0, i64::MAX));
        self.state[variable.index()] = self.network.discrete_value(variable, value.into()).into();
        (low..=high).contains(&value.into())
    }
}

fn whole(number: &Number) -> i32 {
    number.fixed().and_then(Value::to_int).unwrap_or_default() as i32
}

impl From<Box<Trap>> for Mismatch {
    fn from(_: Box<Trap>) -> Self {
        Self::undefined("a function or an update fails")
    }
}

impl Failure {
    /// None for a loop that is given up, which shows nothing of the model.
    pub(super) fn of_trap(trap: &Trap) -> Option<Self> {
        match trap.kind {
            TrapKind::Index { .. } => Some(Self::IndexOutOfBounds),
            TrapKind::Variable { .. } | TrapKind::Range { .. } => Some(Self::OutOfRange),
            TrapKind::DivisionByZero => Some(Self::DivisionByZero),
            TrapKind::Overflow => Some(Self::Overflow),
            TrapKind::Endless => None,
        }
    }
}

impl Moment<'_> {
    pub(super) fn result_of(&self, program: &Program) -> Result<i32, Box<Trap>> {
        program.run(&mut |variable: VarId| whole(&self.state[variable.index()]), &mut Vec::new())
    }

    /// `state` is that after the assignments of the branches.
    pub(super) fn run_programs(
        &self,
        branches: &[(AutomatonId, &Branch)],
        state: &mut [Number],
    ) -> Result<(), Box<Trap>> {
        let (mut variables, mut locals) = (Variables { network: self.network, state }, Vec::new());
        let mut programs = branches.iter().flat_map(|(_, branch)| &branch.program);
        programs.try_for_each(|program| program.run(&mut variables, &mut locals).map(drop))
    }
}
