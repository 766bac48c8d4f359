//! One symmetry, as it acts on locations and reals.

/// A renaming that is its own inverse. It knows only the values that steps from the initial states can store.
#[derive(Clone, PartialEq)]
pub struct Swap {
    /// The new name of each real.
    pub reals: Vec<usize>,
    /// The discrete variables that it touches, in rising order.
    pub(super) slots: Vec<SlotImage>,
}

#[derive(Clone, PartialEq)]
pub(super) struct SlotImage {
    pub slot: usize,
    /// The variable whose value this one gets, and the other way round.
    pub partner: usize,
    /// What each value of the partner turns into, from its least one.
    pub values: Vec<i64>,
    pub least: i64,
}

impl SlotImage {
    fn value(&self, values: &[i64]) -> i64 {
        self.values[(values[self.partner] - self.least) as usize]
    }
}

impl Swap {
    /// How the renamed location compares with the location.
    pub fn compare(&self, values: &[i64]) -> std::cmp::Ordering {
        self.slots.iter().map(|image| image.value(values)).cmp(self.slots.iter().map(|image| values[image.slot]))
    }

    pub fn apply(&self, values: &mut [i64]) {
        let images: smallvec::SmallVec<[i64; 8]> = self.slots.iter().map(|image| image.value(values)).collect();
        self.slots.iter().zip(images).for_each(|(image, value)| values[image.slot] = value);
    }
}
