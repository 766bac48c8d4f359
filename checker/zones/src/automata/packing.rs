//! A discrete state in as few words as its ranges allow.

#[derive(Clone, Copy)]
struct Field {
    word: u32,
    shift: u32,
    mask: u32,
    least: i32,
}

pub(crate) struct Packing {
    fields: Vec<Field>,
    pub words: usize,
}

impl Packing {
    pub(crate) fn new(ranges: &[(i32, i32)]) -> Self {
        let (mut word, mut used) = (0, 0);
        let field = |(least, greatest): &(i32, i32)| {
            let bits = u32::BITS - greatest.abs_diff(*least).leading_zeros();
            if used + bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            used += bits;
            Field { word, shift: (used - bits) % u64::BITS, mask: ((1_u64 << bits) - 1) as u32, least: *least }
        };
        let fields = ranges.iter().map(field).collect();
        Self { fields, words: word as usize + 1 }
    }

    #[inline]
    pub(crate) fn set(&self, key: &mut [u64], variable: usize, value: i32) {
        let Field { word, shift, mask, least } = self.fields[variable];
        let word = &mut key[word as usize];
        *word = *word & !(u64::from(mask) << shift) | u64::from(value.wrapping_sub(least) as u32) << shift;
    }

    #[inline]
    pub(crate) fn pack(&self, values: &[i32], key: &mut Vec<u64>) {
        key.clear();
        key.resize(self.words, 0);
        for (field, value) in self.fields.iter().zip(values) {
            key[field.word as usize] |= u64::from(value.wrapping_sub(field.least) as u32) << field.shift;
        }
    }

    #[inline]
    pub(crate) fn unpack(&self, key: &[u64], values: &mut Vec<i32>) {
        let value = |it: &Field| (((key[it.word as usize] >> it.shift) as u32 & it.mask) as i32).wrapping_add(it.least);
        values.clear();
        values.extend(self.fields.iter().map(value));
    }
}
