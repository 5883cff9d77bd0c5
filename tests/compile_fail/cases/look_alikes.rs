//! An update that names its value twice must name the same one.
use offload::offload;

mod near {
    #[offload::offload(routine)]
    pub fn size(x: f32) -> f32 {
        x
    }
}

mod far {
    #[offload::offload(routine)]
    pub fn size(x: f32) -> f32 {
        x * x
    }
}

#[offload(reduction(max: m))]
fn two_functions(a: &[f32], mut m: f32) -> f32 {
    for &x in a {
        if near::size(x) > m {
            m = far::size(x);
        }
    }
    m
}

#[offload(reduction(max: m))]
fn two_casts(a: &[u32], mut m: u32) -> u32 {
    for &x in a {
        if (x as u8 + 1) as u32 > m {
            m = (x as u16 + 1) as u32;
        }
    }
    m
}

fn main() {}
