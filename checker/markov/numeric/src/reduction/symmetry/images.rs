//! Replaces each state by its least image under a small group.
//!
//! An element moves all bits that go the same way at once, so the rotation of a ring takes a few masks and shifts. Many
//! states are mapped side by side, which leaves no branch to guess.

use std::collections::BTreeMap;

use surely_markov::Chain;

use super::field::Field;
use super::term::Point;

/// The states that are mapped side by side.
const LANES: usize = 32;
/// With more in an element on average, the images of a state cost more than building them would.
const MAX_SHIFTS: usize = 64;

/// One word of each of some states.
type Lanes = [u64; LANES];

#[derive(Debug)]
struct Shift {
    from: usize,
    to: usize,
    mask: u64,
    /// To the left. No bit passes the end of the word.
    by: i32,
}

#[derive(Debug)]
struct Element {
    shifts: Vec<Shift>,
    /// Scalarsets, each with the image of every code that has arrived in it.
    names: Vec<(Field, Vec<u64>)>,
}

/// All elements but the identity.
#[derive(Debug)]
pub(super) struct Images(Vec<Element>);

impl Element {
    fn new(chain: &Chain, moves: &[(Point, Point)]) -> Self {
        let mut masks: BTreeMap<_, _> = (0..chain.layout().words()).map(|word| ((word, word, 0), u64::MAX)).collect();
        let mut names = BTreeMap::new();
        for &points in moves {
            match points {
                (Point::Variable(from), Point::Variable(to)) => {
                    let (from, to) = (Field::of(chain, from), Field::of(chain, to));
                    let (mask, by) = (from.ones() << from.shift, to.shift as i32 - from.shift as i32);
                    *masks.entry((from.word, from.word, 0)).or_default() &= !mask;
                    *masks.entry((from.word, to.word, by)).or_default() |= mask;
                }
                (Point::Value(_, from), Point::Value(id, to)) if from != to => {
                    let field = Field::of(chain, id);
                    let (_, codes) = names.entry(id).or_insert_with(|| (field, Vec::from_iter(0..=field.ones())));
                    codes[Field::code(chain, id, from) as usize] = Field::code(chain, id, to);
                }
                _ => {}
            }
        }
        let shifts = masks.into_iter().map(|((from, to, by), mask)| Shift { from, to, mask, by });
        Self { shifts: shifts.filter(|shift| shift.mask != 0).collect(), names: names.into_values().collect() }
    }

    #[inline(always)]
    fn map(&self, states: &[Lanes], images: &mut [Lanes]) {
        images.fill([0; LANES]);
        for &Shift { from, to, mask, by } in &self.shifts {
            let (pairs, distance) = (images[to].iter_mut().zip(&states[from]), by.unsigned_abs() % u64::BITS);
            match by < 0 {
                true => pairs.for_each(|(image, word)| *image |= (word & mask) >> distance),
                false => pairs.for_each(|(image, word)| *image |= (word & mask) << distance),
            }
        }
        for (field, codes) in &self.names {
            for word in &mut images[field.word] {
                let code = *word >> field.shift & field.ones();
                *word ^= (code ^ codes[code as usize]) << field.shift;
            }
        }
    }
}

impl Images {
    /// Each element is given by the points that it moves. With none, they cost too much.
    pub(super) fn new(chain: &Chain, elements: impl Iterator<Item = Vec<(Point, Point)>>) -> Option<Self> {
        let elements: Vec<_> = elements.map(|moves| Element::new(chain, &moves)).collect();
        let shifts: usize = elements.iter().map(|element| element.shifts.len()).sum();
        (!elements.is_empty() && shifts <= MAX_SHIFTS * elements.len()).then_some(Self(elements))
    }

    /// Minimises one state, and maps the `passenger` by the same element.
    pub(super) fn minimise_along(&self, state: &mut [u64], passenger: &mut [u64]) {
        let side_by_side = |(&word, &along): (&u64, &u64)| std::array::from_fn(|lane| [word, along][lane.min(1)]);
        let given: Vec<Lanes> = state.iter().zip(&*passenger).map(side_by_side).collect();
        let mut images = given.clone();
        self.minimise(state, given.len());
        for element in &self.0 {
            if images.iter().map(|lanes| &lanes[0]).eq(&*state) {
                break;
            }
            element.map(&given, &mut images);
        }
        passenger.iter_mut().zip(images).for_each(|(word, lanes)| *word = lanes[1]);
    }

    pub(super) fn minimise(&self, states: &mut [u64], words: usize) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the instructions.
            return unsafe { self.minimise_with_avx2(states, words) };
        }
        self.minimise_in_lanes(states, words);
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn minimise_with_avx2(&self, states: &mut [u64], words: usize) {
        self.minimise_in_lanes(states, words);
    }

    #[inline(always)]
    fn minimise_in_lanes(&self, states: &mut [u64], words: usize) {
        let [mut given, mut least, mut images] = std::array::from_fn(|_| vec![[0; LANES]; words]);
        for states in states.chunks_mut(LANES * words) {
            for (lane, state) in states.chunks_exact(words).enumerate() {
                given.iter_mut().zip(state).for_each(|(lanes, &word)| lanes[lane] = word);
            }
            least.copy_from_slice(&given);
            for element in &self.0 {
                element.map(&given, &mut images);
                keep_less(&mut least, &images);
            }
            for (lane, state) in states.chunks_exact_mut(words).enumerate() {
                state.iter_mut().zip(&least).for_each(|(word, lanes)| *word = lanes[lane]);
            }
        }
    }
}

/// An image is less if subtracting the least from it leaves a borrow. Vector units have no comparison that would tell.
#[inline(always)]
fn keep_less(least: &mut [Lanes], images: &[Lanes]) {
    let mut borrows = [0; LANES];
    for (least, images) in least.iter().zip(images) {
        for ((borrow, &least), &image) in borrows.iter_mut().zip(least).zip(images) {
            let difference = image.wrapping_sub(least).wrapping_sub(*borrow);
            *borrow = (!image & least | !(image ^ least) & difference) >> 63;
        }
    }
    for (least, images) in least.iter_mut().zip(images) {
        for ((least, image), borrow) in least.iter_mut().zip(images).zip(borrows) {
            *least ^= (*least ^ image) & borrow.wrapping_neg();
        }
    }
}
