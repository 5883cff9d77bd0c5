use offload::offload;

static mut GAIN: f32 = 1.0;

#[offload]
fn amplify(a: &mut [f32]) {
    unsafe {
        for x in a {
            *x *= GAIN;
        }
    }
}

fn main() {
    amplify(&mut []);
}
