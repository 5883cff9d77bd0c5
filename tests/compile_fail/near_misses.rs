//! Loops that look like conflicts and are none. They compile, and run on the device.

use offload::offload;
use offload_tests::agree;

const HALO: usize = 4;

fn numbers(len: usize) -> Vec<u32> {
    (0..len as u32).map(|n| n.wrapping_mul(0x9e37_79b9) >> 20).collect()
}

#[offload]
fn ruled_out(a: &mut [u32], n: usize) {
    for i in (1..n).step_by(2) {
        a[i] += a[i - 1];
    }
    for i in 1..n {
        if i % 2 == 0 {
            a[i] ^= a[i - 1];
        }
    }
    for i in 0..8 {
        a[i + 8] += a[i];
    }
    for i in 0..HALO {
        a[i] += a[i + 4];
    }
    for i in n - 3..n {
        a[i] += a[i - 3];
    }
    for i in 0..n {
        if i < 4 {
            a[i + 4] += a[i];
        }
    }
    for i in 0..n {
        if i == 5 {
            a[0] += 1;
        }
    }
    for i in 0..n {
        if i != 5 {
            continue;
        }
        a[1] += 1;
    }
    for _ in 0..1 {
        a[2] += 1;
    }
    for i in 0..n / 2 {
        a[2 * i] += a[2 * i + 1];
    }
}

#[test]
fn a_step_a_guard_or_a_short_range_rules_out_a_literal_distance() {
    agree(|| {
        let mut a = numbers(101);
        ruled_out(&mut a, 101);
        a
    });
}

#[offload(copyin(keys))]
fn own_parts(keys: &[u32], flat: &mut [u32], rows: &mut [[u32; 4]]) {
    for i in 0..keys.len() {
        let row = &mut flat[4 * i..][..4];
        row[keys[i] as usize % 4] += 1;
    }
    for (row, &key) in flat.chunks_mut(4).zip(keys) {
        row[(key as usize ^ 1) % 4] += 10;
    }
    for i in 0..keys.len() {
        flat[4 * i + (keys[i] & 3) as usize] += 100;
    }
    for i in 0..keys.len() {
        let mut at = 4 * i;
        flat[at] += 1000;
        at += 2;
        flat[at] += 1000;
    }
    for i in 0..keys.len() {
        let mut counts = [0; 4];
        counts[keys[i] as usize % 4] = 7;
        rows[i][keys[i] as usize % 3] = counts[1];
    }
}

#[test]
fn any_index_will_do_within_an_iterations_own_part() {
    agree(|| {
        let (mut flat, mut rows) = (numbers(200), [[1; 4]; 50]);
        own_parts(&numbers(50), &mut flat, &mut rows);
        (flat, rows)
    });
}

#[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
struct Site {
    held: u32,
    seen: u32,
}

#[offload]
fn other_field(sites: &mut [Site]) {
    for i in 1..sites.len() {
        let before = sites[i - 1];
        sites[i].seen = before.held + sites[0].held;
    }
}

#[test]
fn a_field_that_is_only_read_is_no_conflict() {
    agree(|| {
        let mut sites: Vec<_> = numbers(40).iter().map(|&held| Site { held, seen: 0 }).collect();
        other_field(&mut sites);
        sites
    });
}

#[offload(copyout(out))]
fn written_first(out: &mut [u32], rows: usize, width: usize) {
    for r in 0..rows {
        for x in 0..width {
            out[r * width + x] = if x == 0 { r as u32 } else { out[r * width + x - 1] + 2 };
        }
    }
}

#[test]
fn copyout_may_read_what_the_loop_wrote() {
    agree(|| {
        let mut out = numbers(63);
        written_first(&mut out, 9, 7);
        out
    });
}
