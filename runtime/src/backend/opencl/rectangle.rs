//! Rows at equal distances, as OpenCL's rectangles.
//!
//! A rectangle takes a buffer as lines that are one pitch long. NVIDIA's driver refuses some that
//! the specification allows, so none here crosses the end of a line.

/// Each is in bytes, lines and slices.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Rectangle {
    /// Where it starts in the buffer, and in the host's packed rows.
    pub corner: [usize; 3],
    pub within: [usize; 3],
    pub size: [usize; 3],
}

impl Rectangle {
    /// Those that make up `bytes` in rows of `width`, which start `pitch` apart from `offset` on.
    pub fn cover(
        offset: usize,
        pitch: usize,
        width: usize,
        bytes: usize,
    ) -> impl Iterator<Item = Rectangle> {
        let split = width.min(pitch - offset % pitch);
        let parts = [0..split, split..width].into_iter();
        parts.filter(move |part| !part.is_empty() && bytes > 0).map(move |part| Rectangle {
            corner: [(offset + part.start) % pitch, (offset + part.start) / pitch, 0],
            within: [part.start, 0, 0],
            size: [part.len(), bytes / width, 1],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Rectangle;

    #[test]
    fn rows_are_split_at_the_end_of_a_line() {
        assert_eq!(
            Vec::from_iter(Rectangle::cover(17, 10, 4, 20)),
            [
                Rectangle { corner: [7, 1, 0], within: [0; 3], size: [3, 5, 1] },
                Rectangle { corner: [0, 2, 0], within: [3, 0, 0], size: [1, 5, 1] },
            ]
        );
        assert_eq!(Rectangle::cover(16, 10, 4, 20).count(), 1);
    }
}
