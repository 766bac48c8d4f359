//! Unions of zones.

use surely_budget::meter;

use crate::zone::Zone;

/// No zone includes another. All have one dimension. Its work counts on the `meter`, and may unwind when that stops.
#[derive(Clone, Debug, Default)]
pub struct Federation(Vec<Zone>);

impl Federation {
    pub fn zones(&self) -> &[Zone] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, zone: Zone) {
        meter::spend_words(self.0.len() * (8 + zone.words() / 4), 0);
        if !self.0.iter().any(|known| known.includes(&zone)) {
            self.0.retain(|known| !zone.includes(known));
            self.0.push(zone);
        }
    }

    pub fn remove(&mut self, hole: &Zone) {
        let mut rest = Vec::new();
        for zone in self.0.drain(..) {
            meter::spend_words(zone.words() * zone.dimension(), 0);
            zone.subtract(hole, &mut rest);
        }
        self.extend(rest);
    }

    pub fn without(mut self, holes: &Self) -> Self {
        holes.0.iter().for_each(|hole| self.remove(hole));
        self
    }

    pub fn includes(&self, zone: &Zone) -> bool {
        self.0.iter().any(|known| known.includes(zone)) || Self(vec![zone.clone()]).without(self).is_empty()
    }

    /// Becomes one zone, if its union is convex.
    pub fn fuse(&mut self) {
        if let [first, others @ ..] = self.0.as_slice()
            && !others.is_empty()
            && let hull = others.iter().fold(first.clone(), |hull, zone| hull.hull(zone))
            && self.includes(&hull)
        {
            self.0 = vec![hull];
        }
    }
}

impl Extend<Zone> for Federation {
    fn extend<I: IntoIterator<Item = Zone>>(&mut self, zones: I) {
        zones.into_iter().for_each(|zone| self.add(zone));
    }
}

impl FromIterator<Zone> for Federation {
    fn from_iter<I: IntoIterator<Item = Zone>>(zones: I) -> Self {
        let mut federation = Self::default();
        federation.extend(zones);
        federation
    }
}

impl IntoIterator for Federation {
    type Item = Zone;
    type IntoIter = std::vec::IntoIter<Zone>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
