use offload::offload;

#[offload]
fn leaving(a: &mut [i32]) -> Option<()> {
    'host: loop {
        #[offload]
        for i in 0..a.len() {
            match a[i] {
                0 => break,
                1 => continue 'host,
                2 => return None,
                _ => a[i] = a[i].checked_add(1)?,
            }
        }
    }
}

#[offload]
async fn values(a: &mut [u32]) {
    for i in 0..a.len() {
        let _ = "text";
        let _ = format!("{i}");

        let _ = &raw const a[i];

        let _ = async || 1;
        let _ = async {}.await;
        let _ = async {};
        assert!(
            [
                true,
                #[cfg(any())]
                false
            ][1]
        );
    }
}

#[offload]
fn compacting(a: &[f32], out: &mut [f32]) {
    for (i, x) in a.iter().filter(|x| **x > 0.0).enumerate() {
        out[i] = *x;
    }
}

fn main() {}
