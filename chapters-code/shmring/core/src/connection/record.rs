//! A message as it lies in the queue: a header, its small first part, and its pieces.

/// The two words that start a record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Header {
    /// The room that the record takes, in words. It may be more than it needs.
    pub words: u32,
    /// The length of the part that is in the record itself, if one is.
    pub small: Option<u16>,
    /// The parts that are in pooled buffers, and how many buffers they share.
    pub pieces: u16,
    pub files: u8,
    /// Whether a note on the socket goes with it. If so, it counts only once that has come.
    pub noted: bool,
}

impl Header {
    pub const WORDS: u64 = 2;

    pub fn encode(self) -> [u64; 2] {
        let small = self.small.map_or(u32::MAX, u32::from);
        [
            u64::from(self.words) << 32 | u64::from(small),
            u64::from(self.pieces) << 16
                | u64::from(self.files) << 8
                | u64::from(self.noted),
        ]
    }

    pub fn decode([first, second]: [u64; 2]) -> Self {
        Self {
            words: (first >> 32) as u32,
            small: u16::try_from(first as u32).ok(),
            pieces: (second >> 16) as u16,
            files: (second >> 8) as u8,
            noted: second & 1 == 1,
        }
    }

    /// Where the pieces start, in words.
    pub fn pieces_at(self) -> u64 {
        Self::WORDS + u64::from(self.small.unwrap_or(0)).div_ceil(8)
    }

    pub fn words_needed(self) -> u64 {
        self.pieces_at() + Piece::WORDS * u64::from(self.pieces)
    }
}

/// Where one large part is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// Which of the message's files.
    pub file: usize,
    /// That buffer's number and size, by which the receiver knows it again.
    pub serial: u64,
    pub capacity: usize,
    pub offset: usize,
    pub length: usize,
}

impl Piece {
    pub const WORDS: u64 = 5;

    pub fn encode(self) -> [u64; 5] {
        let Self { file, serial, capacity, offset, length } = self;
        [file as u64, serial, capacity as u64, offset as u64, length as u64]
    }

    pub fn decode([file, serial, capacity, offset, length]: [u64; 5]) -> Self {
        let [file, capacity, offset, length] =
            [file, capacity, offset, length].map(|it| it as usize);
        Self { file, serial, capacity, offset, length }
    }
}
