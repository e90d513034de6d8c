//! Moving averages that cost the same for any window, and how far they can be trusted.

use super::plain::total;
use crate::Windows;
use std::array::from_fn;

/// One number for each lane.
pub type Row<const LANES: usize> = [f64; LANES];

// ANCHOR: sums
struct Average<const LANES: usize> {
    window: f64,
    scale: f64,
    plain: Row<LANES>,
    weighted: Row<LANES>,
}

impl<const LANES: usize> Average<LANES> {
    /// `new` enters the window, `old` leaves it, and every other weight falls by one.
    #[inline(always)]
    fn step(&mut self, new: Row<LANES>, old: Row<LANES>) -> Row<LANES> {
        for lane in 0..LANES {
            self.weighted[lane] += self.window * new[lane] - self.plain[lane];
            self.plain[lane] += new[lane] - old[lane];
        }
        from_fn(|lane| self.weighted[lane] * self.scale)
    }
}
// ANCHOR_END: sums

/// A combination's seven averages, which start as if every earlier price had been zero.
pub struct Signal<const LANES: usize> {
    windows: Windows,
    averages: [Average<LANES>; 7],
}

impl<const LANES: usize> Signal<LANES> {
    #[inline(always)]
    pub fn new(windows: Windows) -> Self {
        let [w0, w1, w2, w3, w4, w5] = windows;
        let averages = [w0, w1, w2, w3, w4, w5, w5].map(|p| Average {
            window: p as f64,
            scale: 1.0 / total(p),
            plain: [0.0; LANES],
            weighted: [0.0; LANES],
        });
        Self { windows, averages }
    }

    /// HMA less HMA3 at row `now`. It fills in that row of `inner`, which holds the inputs
    /// of the two outer averages. Before the first step's row, both need a window of zeros.
    #[inline(always)]
    pub fn gap(
        &mut self,
        prices: &[Row<LANES>],
        inner: &mut [[Row<LANES>; 2]],
        now: usize,
    ) -> Row<LANES> {
        let ([w0, w1, w2, w3, w4, w5], new) = (self.windows, prices[now]);
        let [a, b, hma, c, d, e, hma3] = &mut self.averages;
        let (a, b) = (a.step(new, prices[now - w0]), b.step(new, prices[now - w1]));
        let (c, d) = (c.step(new, prices[now - w3]), d.step(new, prices[now - w4]));
        let e = e.step(new, prices[now - w5]);
        let two = from_fn(|lane| 2.0 * a[lane] - b[lane]);
        let three = from_fn(|lane| 3.0 * c[lane] - d[lane] - e[lane]);
        inner[now] = [two, three];
        let hma = hma.step(two, inner[now - w2][0]);
        let hma3 = hma3.step(three, inner[now - w5][1]);
        from_fn(|lane| hma[lane] - hma3[lane])
    }
}

// ANCHOR: tolerance
/// A gap wider than this has the same sign as the definition's. The sums have taken
/// `steps` steps, over prices within `range` of `base`, which was subtracted from each.
///
/// With ε for `f64::EPSILON`, a running average drifts by at most `ε·steps²·range`, since
/// `weighted` sums the errors of `plain`. The definition's own is off by at most
/// `ε·steps·price`. The two formulas multiply such errors by 16 in all.
pub fn tolerance(steps: usize, base: f64, range: f64) -> f64 {
    let (steps, price) = (steps.max(64) as f64, base + range);
    if !(1e-100..1e100).contains(&price) {
        return f64::INFINITY; // sums may overflow, or lose digits near zero
    }
    20.0 * f64::EPSILON * steps * (steps * range + price)
}
// ANCHOR_END: tolerance
