//! Interval arithmetic, which tells where C's arithmetic is that of the whole numbers and where a check is not needed.

use surely_model::Operation;

/// Both ends included.
pub(crate) type Bounds = (i32, i32);

/// Those of the result. None if the operation may fail.
pub(crate) fn safe_bounds(operation: Operation, left: Bounds, right: Bounds) -> Option<Bounds> {
    // For an operation that is monotone in each operand.
    let corners = || {
        let corner = |left, right| operation.apply(left, right).ok();
        let all =
            [corner(left.0, right.0)?, corner(left.0, right.1)?, corner(left.1, right.0)?, corner(left.1, right.1)?];
        all.into_iter().min().zip(all.into_iter().max())
    };
    let is_natural = left.0 >= 0 && right.0 >= 0;
    let all_bits = |number: i32| (u32::MAX >> (number | 1).leading_zeros()) as i32;
    match operation {
        Operation::Compare(_) => Some((0, 1)),
        Operation::Quotient | Operation::Remainder if (right.0..=right.1).contains(&0) => None,
        Operation::Remainder => corners().map(|_| {
            let most = (right.0.unsigned_abs().max(right.1.unsigned_abs()) - 1) as i32;
            (left.0.clamp(-most, 0), left.1.clamp(0, most))
        }),
        Operation::BitAnd if is_natural => Some((0, left.1.min(right.1))),
        Operation::BitOr | Operation::BitXor if is_natural => Some((0, all_bits(left.1.max(right.1)))),
        Operation::BitAnd | Operation::BitOr | Operation::BitXor => Some(super::ANY),
        Operation::ShiftLeft => {
            corners().map(|ends| if is_natural && left.1.leading_zeros() as i32 > right.1 { ends } else { super::ANY })
        }
        Operation::Add
        | Operation::Subtract
        | Operation::Multiply
        | Operation::Quotient
        | Operation::Min
        | Operation::Max
        | Operation::ShiftRight => corners(),
    }
}
