use offload::offload;

macro_rules! zero {
    () => {
        0
    };
}

#[offload]
fn syntax(a: &mut [u8]) {
    for i in 0..a.len() {
        let _ = (&raw const i, async {});
        let _ = "a";
        let zero!() = i else { continue };
        a[i] = { let _ = i; 7 } as u8;
    }
}

#[offload]
fn assertion(a: &[u8]) {
    for x in a {
        assert_eq!(*x);
    }
}

fn main() {}
