//! Finds a group of symmetries for which it is cheap to pick one state of each orbit.
//!
//! It consists of families of blocks that may be permuted at will, and of a few further elements. A state is represented
//! by sorting each family in turn, and then taking the least image under those elements. That gives a whole orbit the same
//! state if each step commutes with the sorting before it. So a symmetry is taken only if it maps each earlier family to
//! one of them, block by block and slot by slot, and if those that it overlaps are smaller, as members are within groups.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use surely_model::Network;

use super::colouring::{Colouring, Colours, Permutation, cells};
use super::term::Point;

/// Of the further group. Each costs time in every transition.
const MAX_ELEMENTS: usize = 64;
/// The cells that are tried as the rest of a point's family.
const SIBLING_CELLS: usize = 3;

/// Each block has the same slots, which are points of the state.
pub(super) type Blocks = Vec<Vec<usize>>;

struct Family {
    blocks: Blocks,
    /// The exchange of the first two blocks, and the cycle through all. They generate each permutation.
    generators: Vec<Permutation>,
}

#[derive(Default)]
pub(super) struct Group {
    /// In the order in which they are sorted.
    pub families: Vec<Blocks>,
    /// With the identity, they are a group. They move only the points of the state.
    pub elements: Vec<Permutation>,
    pub generators: Vec<Permutation>,
}

struct Search<'a, 'b> {
    colouring: &'a mut Colouring<'b>,
    colours: Colours,
    /// For each point, whether it takes up bits of a state.
    is_stored: Vec<bool>,
}

pub(super) fn is_stored(network: &Network, point: Point) -> bool {
    match point {
        Point::Variable(id) => network.discrete_range(id).is_some_and(|(low, high)| low < high),
        Point::Value(..) => true,
        Point::Action(_) => false,
    }
}

impl Group {
    pub(super) fn find(network: &Network, colouring: &mut Colouring) -> Option<Self> {
        let is_stored = colouring.points.iter().map(|&point| is_stored(network, point)).collect();
        let mut search = Search { colours: colouring.start(usize::MAX)?, colouring, is_stored };
        search.colouring.renew();
        let mut families = search.families();
        // A family whose likes were not all found must not keep out a greater one.
        let is_in_the_way = |inner: &Blocks| {
            let mut greater =
                families.iter().filter(|outer| outer.blocks.len() >= inner.len() && size(&outer.blocks) > size(inner));
            let is_known = |images| families.iter().any(|it| maps_to(inner, images, &it.blocks));
            greater.any(|outer| !outer.generators.iter().all(is_known))
        };
        let mut is_kept = families.iter().map(|it| !is_in_the_way(&it.blocks)).collect::<Vec<_>>().into_iter();
        families.retain(|_| is_kept.next() == Some(true));
        families.sort_by_key(|family| (size(&family.blocks), Reverse(family.blocks.len())));
        let mut group = Self::default();
        for Family { blocks, generators } in families {
            let own: FxHashSet<_> = blocks.iter().flatten().collect();
            let mut rivals = group.families.iter().filter(|other| size(other) == own.len()).flatten().flatten();
            if !rivals.any(|point| own.contains(point)) && generators.iter().all(|it| group.commutes_with(it)) {
                group.families.push(blocks);
                group.generators.extend(generators);
            }
        }
        search.colouring.renew();
        search.add_elements(&mut group);
        (!group.generators.is_empty()).then_some(group)
    }

    fn commutes_with(&self, images: &Permutation) -> bool {
        self.families.iter().all(|family| self.families.iter().any(|other| maps_to(family, images, other)))
    }
}

fn size(blocks: &Blocks) -> usize {
    blocks.len() * blocks[0].len()
}

fn maps_to(blocks: &Blocks, images: &Permutation, others: &Blocks) -> bool {
    blocks.len() == others.len() && blocks.iter().flatten().map(|&point| &images[point]).eq(others.iter().flatten())
}

fn image_of(points: &[usize], images: &Permutation) -> Vec<usize> {
    points.iter().map(|&point| images[point]).collect()
}

/// All products but the identity, unless they are too many.
fn closure(generators: &[Permutation]) -> Option<Vec<Permutation>> {
    let (mut elements, mut done): (Vec<Permutation>, _) = (vec![(0..generators[0].len()).collect()], 0);
    while done < elements.len() {
        for generator in generators {
            let product = image_of(&elements[done], generator);
            if !elements.contains(&product) {
                elements.push(product);
            }
        }
        done += 1;
        if elements.len() > MAX_ELEMENTS {
            return None;
        }
    }
    Some(elements.split_off(1))
}

impl Search<'_, '_> {
    fn stored(&self) -> impl Iterator<Item = usize> {
        (0..self.is_stored.len()).filter(|&point| self.is_stored[point])
    }

    fn families(&mut self) -> Vec<Family> {
        let mut classes = cells(&self.colours, self.stored());
        classes.retain(|class| class.len() > 1);
        let is_value = |point: usize| matches!(self.colouring.points[point], Point::Value(..));
        classes.sort_by_key(|class| (is_value(class[0]), Reverse(class.len()), class[0]));
        let (mut families, mut is_placed) = (Vec::<Family>::new(), vec![false; self.is_stored.len()]);
        for class in classes {
            let mut leaders = Vec::new();
            while let Some(&point) = class.iter().find(|&&point| !is_placed[point]) {
                let others: Vec<_> = class.iter().copied().filter(|&it| it != point && !is_placed[it]).collect();
                let Some(family) = self.family_of(point, &others) else { break };
                for block in &family.blocks {
                    block.iter().filter(|&&it| self.is_alone(it, block)).for_each(|&it| is_placed[it] = true);
                }
                leaders.push(point);
                families.push(family);
            }
            // Like families may be the blocks of a greater one.
            families.extend(self.family(&leaders));
        }
        families
    }

    /// Whether no other point of its block has its colour.
    fn is_alone(&self, point: usize, block: &[usize]) -> bool {
        block.iter().filter(|&&other| self.colours[other] == self.colours[point]).count() == 1
    }

    /// A family in which a point and some of the `others` of its colour have a block each. Half a turn of a ring also
    /// exchanges two blocks, but is left to the further elements.
    fn family_of(&mut self, point: usize, others: &[usize]) -> Option<Family> {
        let mut siblings = cells(&self.colouring.marking(&self.colours, &[point])?, others.iter().copied());
        // One mark tells all apart in a ring, but not among families.
        if others.len() > 1 && siblings.len() == others.len() {
            return None;
        }
        siblings.sort_by_key(|cell| (cell.len(), cell[0]));
        siblings.into_iter().take(SIBLING_CELLS).find_map(|cell| {
            let family = self.family(&[&[point], &cell[..]].concat())?;
            let is_own = |block: &Vec<usize>| block.contains(&point) && self.is_alone(point, block);
            family.blocks.iter().any(is_own).then(|| self.colouring.renew())?;
            Some(family)
        })
    }

    /// The family that has a block for each of the `members`.
    fn family(&mut self, members: &[usize]) -> Option<Family> {
        let [first, second, rest @ ..] = members else { return None };
        let marked = self.colouring.marking(&self.colours, members)?;
        let mut orders = vec![[&[*second, *first], rest].concat()];
        orders.extend((!rest.is_empty()).then(|| [&members[1..], &[*first]].concat()));
        let mut generators = Vec::new();
        for order in orders {
            let reordered = self.colouring.marking(&self.colours, &order)?;
            generators.push(self.colouring.renaming(&marked, &reordered)?);
        }
        let (exchange, cycle) = (&generators[0], generators.last()?);
        let is_in_first = |&point: &usize| match rest {
            [] => point < exchange[point],
            _ => point != exchange[point] && exchange[point] == cycle[point],
        };
        let first: Vec<_> = self.stored().filter(is_in_first).collect();
        let blocks: Blocks =
            std::iter::successors(Some(first), |block| Some(image_of(block, cycle))).take(members.len()).collect();
        let is_disjoint = blocks.iter().flatten().collect::<FxHashSet<_>>().len() == size(&blocks);
        let is_family = is_disjoint && size(&blocks) > 0 && self.cycles(exchange, &blocks[..2]);
        (is_family && self.cycles(cycle, &blocks)).then_some(Family { blocks, generators })
    }

    /// Whether it takes each of the blocks to the next and the last to the first, and moves nothing else in a state.
    fn cycles(&self, images: &Permutation, blocks: &[Vec<usize>]) -> bool {
        blocks.iter().zip(blocks.iter().cycle().skip(1)).all(|(block, next)| image_of(block, images) == *next)
            && self.stored().filter(|&point| images[point] != point).count() == blocks.len() * blocks[0].len()
    }

    /// Goes down a chain of stabilisers: it seeks symmetries that take a point to each of its colour, and then fixes it.
    fn add_elements(&mut self, group: &mut Group) -> Option<()> {
        let sorted: FxHashSet<usize> = group.families.iter().flatten().flatten().copied().collect();
        let (mut colours, mut generators) = (self.colours.clone(), Vec::new());
        loop {
            let classes = cells(&colours, self.stored().filter(|point| !sorted.contains(point)));
            let class = classes.into_iter().max_by_key(|class| (class.len(), Reverse(class[0])))?;
            let (&point, others) = class.split_first().filter(|(_, others)| !others.is_empty())?;
            let fixed = self.colouring.marking(&colours, &[point])?;
            for &other in others {
                let keeps_colours = |element: &Permutation| element.iter().map(|&it| &colours[it]).eq(&colours);
                if group.elements.iter().any(|element| element[point] == other && keeps_colours(element)) {
                    continue;
                }
                let moved = self.colouring.marking(&colours, &[other])?;
                let Some(images) = self.colouring.renaming(&fixed, &moved) else { continue };
                let in_state = images.iter().zip(0..).map(|(&image, it)| if self.is_stored[it] { image } else { it });
                generators.push(in_state.collect());
                if let Some(elements) = closure(&generators).filter(|_| group.commutes_with(&images)) {
                    group.elements = elements;
                    group.generators.push(images);
                    self.colouring.renew();
                } else {
                    generators.pop();
                }
            }
            colours = fixed;
        }
    }
}
