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
        let _ = (1u128, 0x1_0000_0000_0000_0000i128, 'a', "a");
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

#[offload]
fn conversion(a: &[u8], b: &mut [[u8; 2]]) {
    for i in 0..b.len() {
        b[i] = a[i..i + 2].try_into().unwrap();
    }
}

#[offload]
fn outer_iterator(text: &str, a: &mut [u32]) {
    for (i, _) in text.bytes().enumerate() {
        a[i] = 0;
    }
}

#[offload(routine)]
fn clear(x: &mut u8) {
    *x = 0;
}

#[offload]
fn reborrow(a: &mut [u8]) {
    for mut x in a {
        let r = &mut x;
        clear(*r);
    }
}

fn main() {}
