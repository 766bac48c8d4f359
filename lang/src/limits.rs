//! Limits on input, all far above anything real. Past one, a reader refuses with the code `limit`.

pub const MAX_FILE_BYTES: usize = 256 << 20;
/// Brackets, blocks and operators inside one another.
pub(crate) const MAX_NESTING: usize = 500;
/// The digits of a literal, counting those that its exponent adds.
pub(crate) const MAX_DIGITS: usize = 5_000;
/// Variables, edges and expression nodes that families, loops, definitions and instances may expand to.
pub(crate) const MAX_EXPANSION: usize = 10_000_000;
