//! Short ranges at equal distances, which move in one transfer.

use super::{Block, Host, Pool, Result};
use crate::backend::Queue;
use crate::device::Device;
use std::ops::Range;

/// Fewer ranges than this go one by one, and longer ones fill a transfer of their own.
const FEWEST: usize = 4;
pub(super) const WIDEST: usize = 4 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Column {
    pub first: Range<usize>,
    /// It is greater than the length of `first`.
    pub pitch: usize,
    pub rows: usize,
}

impl Column {
    /// The column that these ascending, separate ranges start with, if it is worth being one.
    pub fn leading(parts: &[Range<usize>]) -> Option<Column> {
        let [first, second, ..] = parts else { return None };
        let pitch = second.start - first.start;
        let mut column = Column { first: first.clone(), pitch, rows: parts.len() };
        column.rows =
            column.parts().zip(parts).take_while(|(ours, theirs)| ours == *theirs).count();
        (column.rows >= FEWEST && first.len() <= WIDEST && first.len() < pitch).then_some(column)
    }

    pub fn parts(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Column { first: Range { start, end }, pitch, rows } = *self;
        (0..rows).map(move |row| start + row * pitch..end + row * pitch)
    }

    pub fn bytes(&self) -> usize {
        self.rows * self.first.len()
    }

    /// Copies it from `host` to `block`, where its first row goes at `offset`.
    pub fn upload(
        &self,
        (device, queue): (&Device, &'static Queue),
        host: &Host,
        (block, offset): (&Block, usize),
    ) -> Result<()> {
        let (width, mut packed) = (self.first.len(), vec![0; self.bytes()]);
        for (part, row) in self.parts().zip(packed.chunks_mut(width)) {
            // SAFETY: the row is as long as the part.
            unsafe { host.load(part, row.as_mut_ptr()) };
        }
        block.before_write(queue)?;
        Pool::of(device).uploaded.add(packed.len());
        let result = queue.write_rows(block.buffer(), (offset, self.pitch, width), &packed);
        block.after_write(queue);
        Ok(result?)
    }

    /// Copies it the other way.
    pub fn download(
        &self,
        (device, queue): (&Device, &'static Queue),
        (block, offset): (&Block, usize),
        host: &Host,
    ) -> Result<()> {
        let (width, mut packed) = (self.first.len(), vec![0; self.bytes()]);
        block.before_read(queue)?;
        Pool::of(device).downloaded.add(packed.len());
        queue.read_rows(block.buffer(), (offset, self.pitch, width), &mut packed)?;
        for (part, row) in self.parts().zip(packed.chunks(width)) {
            // SAFETY: the row is as long as the part.
            unsafe { host.store(part, row.as_ptr()) };
        }
        Ok(())
    }
}
