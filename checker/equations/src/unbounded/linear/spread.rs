//! How far a guess is from solving its equations.

/// What one equation makes of a guess.
#[derive(Clone, Copy)]
pub(crate) struct Residual {
    pub value: f64,
    /// The most that it is off, by rounding and by the error of the matrix.
    pub error: f64,
    /// What it is measured against. It is positive.
    pub unit: f64,
}

/// The range of residuals in their units. It allows for their errors, but not for two roundings of each end.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub least: f64,
    pub most: f64,
    /// The greatest error. If it is infinite, the range means nothing.
    pub noise: f64,
}

impl Residual {
    #[inline]
    pub(super) fn spread(self) -> Spread {
        let Self { value, error, unit } = self;
        let (least, most) = ((value - error) / unit, (value + error) / unit);
        Spread { least, most, noise: if (most - least).is_finite() { error / unit } else { f64::INFINITY } }
    }
}

/// That of no residuals.
impl Default for Spread {
    fn default() -> Self {
        Self { least: f64::INFINITY, most: f64::NEG_INFINITY, noise: 0.0 }
    }
}

impl Spread {
    #[inline]
    pub(super) fn point(at: f64) -> Self {
        Self { least: at, most: at, noise: 0.0 }
    }

    #[inline]
    pub(super) fn with(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most), noise: self.noise.max(other.noise) }
    }

    /// No residual is further from 0.
    pub(crate) fn size(self) -> f64 {
        if self.noise.is_finite() { self.most.max(-self.least) } else { f64::INFINITY }
    }
}
