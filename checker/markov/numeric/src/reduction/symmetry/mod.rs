//! Renamings of variables that leave the model and what is observed as they are.
//!
//! A state and its renamed twin are bisimilar, so a space needs one state of each orbit, wherever the model starts. That is
//! the quotient of Emerson and Sistla, and of Ip and Dill, with the symmetries found and not declared. The `description`
//! of the model is a `term`. On that, `colouring` guesses renamings and checks each exactly, and `group` puts them
//! together. `sorting` and `images` then pick the state of an orbit.

mod colouring;
mod conjunction;
mod description;
mod expression;
mod field;
mod group;
mod images;
mod range;
mod scalarset;
mod sorting;
mod term;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_markov::Chain;
use surely_model::{Domain, Expr, ExprKind, Network, Type, VarId};

use self::colouring::{Colouring, Permutation, cells};
use self::description::{Description, describe};
use self::group::{Group, is_stored};
use self::images::Images;
use self::scalarset::Scalarsets;
use self::sorting::Sorting;
use self::term::Point;
use super::Observed;

/// Of refinement, to see whether a closer look may pay. A long chain of modes would take many more.
const FIRST_ROUNDS: usize = 8;
/// A scalarset that is dropped may take others with it. After so many tries, all are.
const TRIES: usize = 3;
/// Among more like automata, the modes of each are not renamed. Each would need a search and a sorting of its own.
const MAX_LIKE_AUTOMATA: usize = 8;

#[derive(Debug)]
pub(crate) struct Symmetry {
    words: usize,
    families: Vec<Sorting>,
    images: Option<Images>,
    /// Each with the points that it moves.
    generators: Vec<FxHashMap<Point, Point>>,
    scalarsets: Scalarsets,
}

/// The variables whose values may have to be renamed. With none, nothing in a state looks like anything else.
fn scalarsets(chain: &Chain, observed: &Observed) -> Option<FxHashSet<VarId>> {
    let (network, tentative) = (chain.network(), Scalarsets::tentative(chain.network()));
    if tentative.members.is_empty() {
        return Some(tentative.members);
    }
    let description = describe(chain, observed, &tentative)?;
    let mut colouring = Colouring::new(network, &description.terms);
    let (colours, points) = (colouring.start(FIRST_ROUNDS)?, colouring.points);
    let mut alike = cells(&colours, (0..points.len()).filter(|&at| is_stored(network, points[at])));
    alike.retain(|cell| cell.len() > 1);
    let (mut named, mut excluded) = (FxHashSet::default(), description.misused);
    for cell in &alike {
        let is_few = |id| cell.len() <= MAX_LIKE_AUTOMATA && matches!(network.variable(id).domain, Domain::Mode(_));
        for (&at, &next) in cell.iter().zip(cell.iter().cycle().skip(1)) {
            match (points[at], points[next]) {
                (Point::Value(id, _), Point::Value(other, _)) if id == other => named.insert(id),
                // It will rather change places with its likes.
                (Point::Variable(id), _) if !is_few(id) => excluded.insert(id),
                _ => false,
            };
        }
    }
    (!alike.is_empty()).then(|| &named - &excluded)
}

/// With scalarsets of which none is misused.
fn settled(chain: &Chain, observed: &Observed) -> Option<(Description, Scalarsets)> {
    let mut scalarsets = Scalarsets { members: scalarsets(chain, observed)?, are_tentative: false };
    for tried in 1..=TRIES + 1 {
        let description = describe(chain, observed, &scalarsets)?;
        if description.misused.is_empty() {
            return Some((description, scalarsets));
        }
        scalarsets.members.retain(|id| tried < TRIES && !description.misused.contains(id));
    }
    None
}

impl Symmetry {
    /// With none, a bounded search has found none that is worth its cost.
    pub(crate) fn find(chain: &Chain, observed: &Observed) -> Option<Self> {
        let network = chain.network();
        let (description, scalarsets) = settled(chain, observed)?;
        let mut colouring = Colouring::new(network, &description.terms);
        let (group, points) = (Group::find(network, &mut colouring)?, colouring.points);
        let moves = |images: &Permutation| -> Vec<_> {
            points.iter().zip(images).map(|(&from, &to)| (from, points[to])).filter(|(from, to)| from != to).collect()
        };
        let named = |block: &Vec<usize>| block.iter().map(|&at| points[at]).collect();
        let sorting = |blocks: &Vec<_>| Sorting::new(chain, &blocks.iter().map(named).collect::<Vec<_>>());
        let symmetry = Self {
            words: chain.layout().words(),
            families: group.families.iter().map(sorting).collect(),
            images: Images::new(chain, group.elements.iter().map(moves)),
            generators: group.generators.iter().map(|images| moves(images).into_iter().collect()).collect(),
            scalarsets,
        };
        (!symmetry.families.is_empty() || symmetry.images.is_some()).then_some(symmetry)
    }

    /// Whether all states of an orbit look the same to another observer too.
    pub(crate) fn keeps(&self, chain: &Chain, observed: &Observed) -> bool {
        describe(chain, observed, &self.scalarsets).is_some_and(|description| {
            let is_kept = |moves: &FxHashMap<Point, Point>| {
                description.terms.are_kept_by(|point| moves.get(&point).copied().unwrap_or(point))
            };
            !self.renamed_values().any(|(id, _)| description.misused.contains(&id))
                && self.generators.iter().all(is_kept)
        })
    }

    fn renamed_values(&self) -> impl Iterator<Item = (VarId, i64)> {
        self.generators.iter().flatten().filter_map(|points| match points {
            (&Point::Value(id, value), &Point::Value(_, renamed)) if value != renamed => Some((id, value)),
            _ => None,
        })
    }

    /// The variables whose least value it renames. Resetting one to that value would single out a member.
    pub(crate) fn never_reset(&self, network: &Network) -> Vec<Expr> {
        let is_least = |&(id, value): &(VarId, i64)| network.discrete_range(id).is_some_and(|(low, _)| low == value);
        let read = |(id, _)| Expr::new(ExprKind::Var(id), Type::Int, network.variable(id).span);
        self.renamed_values().filter(is_least).map(read).collect()
    }

    /// Replaces each of the packed states by one of its orbit, which is the same for the whole orbit.
    pub(crate) fn represent(&self, states: &mut [u64]) {
        self.families.iter().for_each(|family| family.sort(states, self.words));
        self.images.iter().for_each(|images| images.minimise(states, self.words));
    }

    /// Renames the `passenger` as `represent` would rename the `state`.
    pub(crate) fn carry(&self, mut state: Vec<u64>, passenger: &mut [u64]) {
        self.families.iter().for_each(|family| family.sort_along(&mut state, passenger));
        self.images.iter().for_each(|images| images.minimise_along(&mut state, passenger));
    }
}
