//! A method hides a routine, or that of a standard trait. Lints find that, so no other error may be here.
use offload::offload;

#[offload(routine)]
trait Shape {
    fn area(&self, scale: f32) -> f32 {
        scale
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, offload::Value)]
struct Extent<T>(T, T);

#[offload(routine)]
impl Shape for Extent<u32> {}

impl<T: Ord> Extent<T> {
    fn area(&self, _: f32) -> f32 {
        0.0
    }

    fn min(self, other: Self) -> Self {
        Extent(self.0.min(other.0), self.1.min(other.1))
    }

    fn into(self) -> T {
        self.1
    }
}

#[offload(routine)]
impl From<Extent<u32>> for u32 {
    fn from(extent: Extent<u32>) -> u32 {
        extent.0
    }
}

#[offload]
fn each(extents: &mut [Extent<u32>], areas: &mut [f32]) {
    for (extent, area) in extents.iter_mut().zip(areas) {
        *area = extent.area(std::f32::EPSILON);
        *area += Extent::<u32>::area(extent, Shape::area(extent, 1.0));
        *extent = (*extent).min(Extent(2, 2));
        extent.0 = (*extent).into();
    }
}

#[offload(routine)]
impl Extent<u8> {
    fn width(&self) -> u8 {
        self.0
    }
}

trait Early: Sized {
    fn width(self) -> u8 {
        0
    }

    fn to_u32(self) -> Option<u32> {
        None
    }
}

impl Early for Extent<u8> {}
impl Early for u8 {}

#[offload(routine)]
fn by_value(extent: Extent<u8>) -> Option<u32> {
    let width = extent.width();
    width.to_u32()
}

// Generic code sees only the traits.
#[offload(routine)]
fn generic<T: Shape + Ord + offload::Value>(a: T, b: T) -> f32 {
    a.min(b).area(1.0)
}

fn main() {}
