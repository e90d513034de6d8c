//! The position, and what it has earned.

/// In per cent, for each trade.
const FEE: f64 = 0.09;

/// What one combination made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The sum of the trades' gains, in per cent, after fees.
    pub pnl: f64,
    pub trades: i64,
}

#[derive(Default)]
pub struct Account {
    /// 1 when long, -1 when short, and 0 before the first bar.
    held: f64,
    entry: f64,
    pub outcome: Outcome,
}

impl Account {
    // ANCHOR: account
    /// Acts on one bar.
    #[inline(always)]
    pub fn see(&mut self, close: f64, hma: f64, hma3: f64) {
        if hma.is_nan() || hma3.is_nan() {
            return;
        }
        let side = if hma < hma3 { 1.0 } else { -1.0 };
        if self.held == 0.0 {
            (self.held, self.entry) = (side, close);
        } else if side != self.held {
            self.reverse(close);
        }
    }

    #[inline(always)]
    fn reverse(&mut self, close: f64) {
        self.outcome.pnl += self.held * (close - self.entry) / self.entry * 100.0 - FEE;
        self.outcome.trades += 1;
        (self.held, self.entry) = (-self.held, close);
    }
    // ANCHOR_END: account

    /// Acts on up to 64 bars, given a bit for each that is set where the side is long.
    /// It visits only the bars that trade, so there is no branch to mispredict at each.
    #[inline(always)]
    pub fn see_sides(&mut self, close: &[f64], long: u64) {
        if self.held == 0.0 {
            (self.held, self.entry) =
                (if long & 1 == 1 { 1.0 } else { -1.0 }, close[0]);
        }
        let before = long << 1 | u64::from(self.held > 0.0);
        let mut turns = (long ^ before) & (u64::MAX >> (64 - close.len()));
        while turns != 0 {
            self.reverse(close[turns.trailing_zeros() as usize]);
            turns &= turns - 1;
        }
    }
}
