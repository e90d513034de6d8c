//! A sweep that can be fed in pieces of any size.

mod live;

pub use live::Live;

use backtest::{Outcome, Windows};

/// It is fed the series once for each combination, and then begins again.
pub struct Sweep {
    grid: Vec<Windows>,
    bars: usize,
    live: Live,
    fed: usize,
    finished: Vec<Outcome>,
    reply: Vec<u8>,
}

impl Sweep {
    /// Panics unless there is at least one combination.
    pub fn new(grid: Vec<Windows>, bars: usize) -> Self {
        let live = Live::new(grid[0]);
        Self { grid, bars, live, fed: 0, finished: Vec::new(), reply: Vec::new() }
    }

    /// Takes some closes. The reply is the present combination's PnL and trades, or every
    /// combination's if the piece ended the sweep. No price is zero, so a piece that starts
    /// with one is ignored, which leaves only the cost of the call.
    pub fn feed(&mut self, piece: &[u8]) -> &[u8] {
        let mut latest = Outcome::default();
        let closes = if piece.starts_with(&[0; 8]) { &[] } else { piece.as_chunks().0 };
        for &close in closes {
            latest = self.live.push(f64::from_le_bytes(close));
            self.fed += 1;
            if self.fed == self.bars {
                self.finished.push(latest);
                let next = self.grid[self.finished.len() % self.grid.len()];
                (self.live, self.fed) = (Live::new(next), 0);
            }
        }
        let ended = self.finished.len() >= self.grid.len();
        let outcomes =
            if ended { &std::mem::take(&mut self.finished)[..] } else { &[latest] };
        self.reply.clear();
        self.reply.extend(outcomes.iter().flat_map(|it| it.pnl.to_le_bytes()));
        self.reply.extend(outcomes.iter().flat_map(|it| it.trades.to_le_bytes()));
        &self.reply
    }
}
