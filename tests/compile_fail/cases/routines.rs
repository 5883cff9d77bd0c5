use offload::offload;

#[offload(routine)]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[offload(routine)]
fn unnamed(x: u8) -> impl Copy {
    x
}

#[offload(routine)]
async fn later() {}

#[offload(routine, fast_math)]
fn with_a_clause() {}

#[offload(routine)]
struct NoFunction;

#[derive(Clone, Copy, offload::Value)]
struct Metres(f32);

#[offload(routine)]
impl PartialEq for Metres {
    fn eq(&self, other: &Metres) -> bool {
        self.0 == other.0
    }

    fn ne(&self, other: &Metres) -> bool {
        self.0 != other.0
    }
}

#[derive(Clone, Copy, offload::Value)]
#[repr(packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy, offload::Value)]
struct Borrowing<'a>(&'a f32);

#[derive(Clone, Copy, offload::Value)]
union Either {
    bits: u32,
    float: f32,
}

#[derive(Clone, Copy, offload::Value)]
enum Lonely {
    Only,
}

#[derive(Clone, Copy, offload::Value)]
#[repr(u16)]
enum WithFields {
    Nothing,
    Something(u32) = 256,
}

#[offload(routine)]
impl Default for Metres {
    fn default() -> Metres {
        Metres(1.0)
    }
}

fn main() {}
