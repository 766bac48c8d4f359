//! Guesses symmetries by colour refinement, and checks each guess.
//!
//! A point takes its next colour from the places that it has in the term, until no more points are told apart. To find a
//! symmetry that maps some points to others, both lists get the same marks, and points of equal colour are paired. Colours
//! are hashes and only suggest: what `renaming` returns has been checked exactly.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use surely_engine::meter;
use surely_model::{Network, Synchrony, Type};

use super::term::{Label, Point, Terms};

/// A search that finds nothing makes about so many passes over the term,
const PASSES: usize = 300;
/// but visits no more nodes than this, and no fewer than a thousandth of it.
const VISITS: usize = 30_000_000;
/// Each find allows as much again, up to so many times.
const RENEWALS: usize = 64;

/// For each point, by its position.
pub(super) type Colours = Vec<u64>;
/// The position of the image of each point.
pub(super) type Permutation = Vec<usize>;

/// What a point shares with its image.
#[derive(PartialEq, Hash)]
enum Sort {
    Variable(Type, Option<(i64, i64)>),
    Value,
    Action(bool),
}

pub(super) struct Colouring<'a> {
    terms: &'a Terms,
    /// In order.
    pub points: Vec<Point>,
    positions: FxHashMap<Point, usize>,
    sorts: Vec<Sort>,
    /// The node of each point.
    leaves: Vec<usize>,
    /// For each node, a hash of its label.
    seeds: Vec<u64>,
    /// The passes that are left.
    allowance: usize,
    renewals: usize,
}

/// The finalizer of SplitMix64. Sums of its results serve as hashes of multisets.
fn mix(left: u64, right: u64) -> u64 {
    let mut state = left.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(right).wrapping_add(1);
    state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

/// These points by colour. Each cell is in order, and the cells are in the order of their colours.
pub(super) fn cells(colours: &Colours, points: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut ranking: Vec<_> = points.into_iter().map(|point| (colours[point], point)).collect();
    ranking.sort_unstable();
    ranking.chunk_by(|one, other| one.0 == other.0).map(|cell| cell.iter().map(|it| it.1).collect()).collect()
}

impl<'a> Colouring<'a> {
    pub(super) fn new(network: &Network, terms: &'a Terms) -> Self {
        let nodes = terms.nodes().iter().zip(0..);
        let mut leaves: Vec<_> = nodes
            .filter_map(|(node, at)| if let Label::Point(it) = node.label { Some((it, at)) } else { None })
            .collect();
        leaves.sort_unstable();
        let (points, leaves): (Vec<_>, _) = leaves.into_iter().unzip();
        let sort = |point: &Point| match *point {
            Point::Variable(id) => Sort::Variable(network.variable(id).domain.ty(), network.discrete_range(id)),
            Point::Value(..) => Sort::Value,
            Point::Action(id) => Sort::Action(network.actions[id.index()].synchrony == Synchrony::Broadcast),
        };
        let mut colouring = Self {
            terms,
            positions: points.iter().copied().zip(0..).collect(),
            sorts: points.iter().map(sort).collect(),
            points,
            leaves,
            seeds: terms.nodes().iter().map(|node| FxBuildHasher.hash_one(node.label)).collect(),
            allowance: 0,
            renewals: RENEWALS,
        };
        colouring.renew();
        colouring
    }

    /// Allows further work, after the last has paid.
    pub(super) fn renew(&mut self) {
        if self.renewals > 0 {
            self.renewals -= 1;
            self.allowance = PASSES.clamp(VISITS / 1000 / self.terms.size, VISITS / self.terms.size);
        }
    }

    /// With none, the work that was allowed is done.
    fn pass(&mut self) -> Option<()> {
        meter::spend_words(4 * self.terms.size, 0);
        self.allowance = self.allowance.checked_sub(1)?;
        Some(())
    }

    /// The colours before any point is marked. They are rough if there is a limit on the `rounds`.
    pub(super) fn start(&mut self, rounds: usize) -> Option<Colours> {
        self.refined(self.sorts.iter().map(|sort| FxBuildHasher.hash_one(sort)).collect(), rounds)
    }

    /// The colours once each of these points has a mark of its own.
    pub(super) fn marking(&mut self, colours: &Colours, marked: &[usize]) -> Option<Colours> {
        let mut colours = colours.clone();
        (0..).zip(marked).for_each(|(mark, &point)| colours[point] = mix(colours[point], mark));
        self.refined(colours, usize::MAX)
    }

    fn refined(&mut self, mut colours: Colours, rounds: usize) -> Option<Colours> {
        let count = |colours: &Colours| colours.iter().collect::<FxHashSet<_>>().len();
        let (nodes, mut known) = (self.terms.nodes(), count(&colours));
        for _ in 0..rounds {
            self.pass()?;
            // From the leaves up, what each node is. Then from the root down, where it stands.
            let (mut shapes, mut places) = (self.seeds.clone(), vec![0_u64; nodes.len()]);
            self.leaves.iter().zip(&colours).for_each(|(&leaf, &colour)| shapes[leaf] = colour);
            for (at, node) in nodes.iter().enumerate() {
                let operands = node.operands.iter().map(|&operand| shapes[operand as usize]);
                shapes[at] = match node.is_ordered {
                    true => operands.fold(mix(shapes[at], 0), mix),
                    false => mix(shapes[at], operands.fold(1, u64::wrapping_add)),
                };
            }
            for (at, node) in nodes.iter().enumerate().rev() {
                let mut place = mix(places[at], shapes[at]);
                for &operand in &node.operands {
                    places[operand as usize] = places[operand as usize].wrapping_add(place);
                    place = if node.is_ordered { mix(place, 0) } else { place };
                }
            }
            self.leaves.iter().zip(&mut colours).for_each(|(&leaf, colour)| *colour = mix(*colour, places[leaf]));
            if std::mem::replace(&mut known, count(&colours)) >= known {
                break;
            }
        }
        Some(colours)
    }

    /// A symmetry that takes each point to one that has its colour `after`, if one is found. Points of one colour are
    /// paired in order. If that fails, the first pair that is in doubt is marked too.
    pub(super) fn renaming(&mut self, before: &Colours, after: &Colours) -> Option<Permutation> {
        let (mut before, mut after) = (before.clone(), after.clone());
        loop {
            self.pass()?;
            let (mut images, mut doubt) = (vec![usize::MAX; before.len()], None);
            for (from, to) in cells(&before, 0..before.len()).into_iter().zip(cells(&after, 0..after.len())) {
                if from.len() != to.len() || before[from[0]] != after[to[0]] {
                    return None;
                }
                from.iter().zip(&to).for_each(|(&point, &image)| images[point] = image);
                doubt = doubt.or((from.len() > 1 && from != to).then_some((from[0], to[0])));
            }
            if self.is_symmetry(&images) {
                return Some(images);
            }
            let (point, image) = doubt?;
            (before, after) = (self.marking(&before, &[point])?, self.marking(&after, &[image])?);
        }
    }

    fn is_symmetry(&self, images: &Permutation) -> bool {
        let image = |point| self.positions.get(&point).map_or(point, |&at| self.points[images[at]]);
        // Values go with their variable, and are renamed only if that stays.
        let is_in_place = |&point: &Point| match (point, image(point)) {
            (Point::Value(from, value), Point::Value(to, renamed)) => {
                image(Point::Variable(from)) == Point::Variable(to) && (from == to || value == renamed)
            }
            _ => true,
        };
        self.sorts.iter().zip(images).all(|(sort, &image)| self.sorts.get(image) == Some(sort))
            && self.points.iter().all(is_in_place)
            && self.terms.are_kept_by(image)
    }
}
