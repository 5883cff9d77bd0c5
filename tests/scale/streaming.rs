//! Loops whose arrays exceed device memory.

use crate::kernels::*;
use crate::meter::{MIB, alone, discrete, metered, noise};
use offload::__private::Usage;
use offload::{Array, offload};
use offload_tests::{Child, Mode, counting_kernels, modes, on_host, panic_of};

const LEN: usize = 1_000_003;

/// Requires the plain loop's result within `limit` bytes, and gives what each mode used.
#[track_caller]
fn streams<R: PartialEq>(limit: usize, work: impl Fn() -> R) -> Vec<Usage> {
    let _alone = alone();
    let wanted = on_host(&work);
    let mut usages = Vec::new();
    for mode in discrete() {
        let (found, usage) = mode.run_with(|it| it.memory(limit as u64), || metered(&work));
        assert!(found == wanted, "{mode:?} differs from the plain loop");
        assert!(usage.peak <= limit && usage.uploaded > limit, "{mode:?}: {usage:?}");
        usages.push(usage);
    }
    usages
}

#[test]
fn a_map_moves_each_byte_once_at_any_size() {
    for (len, limit) in [(LEN / 10, MIB / 4), (LEN, MIB / 4), (3 * LEN, 5 * MIB)] {
        let work = || {
            let mut y = noise(len, 0);
            accumulate(&mut y, &noise(len, 1));
            y
        };
        for usage in streams(limit, work) {
            assert_eq!((usage.uploaded, usage.downloaded), (8 * len, 4 * len));
        }
    }
}

#[test]
fn reductions_span_the_slabs() {
    let x = noise(2 * LEN, 0);
    streams(4 * MIB, || survey(&x));
    let usages = streams(4 * MIB, || {
        let mut bins = vec![1; 1000];
        histogram(&x, &mut bins);
        bins
    });
    usages.iter().for_each(|usage| assert_eq!(usage.downloaded, 4000));
}

#[test]
fn partial_results_find_room_in_a_tiny_memory() {
    let x = noise(5000, 0);
    for limit in [8 << 10, 9 << 10, 11 << 10] {
        streams(limit, || survey(&x));
    }
}

#[test]
fn slabs_of_a_region_get_their_halos() {
    streams(2 * MIB, || relax(noise(701 * 1103, 0), 701, 3));
}

#[test]
fn an_array_streams_after_it_was_resident() {
    #[offload]
    fn bump(a: &mut Array<u32>, end: usize) {
        for i in 0..end {
            a[i] = a[i].wrapping_mul(3) ^ 1;
        }
    }
    streams(MIB, || {
        let mut a = Array::filled(LEN, 9);
        [1000, LEN, 50_000, LEN].into_iter().for_each(|end| bump(&mut a, end));
        a.into_vec()
    });
}

#[test]
fn the_cut_follows_the_memory_and_not_the_outer_loop() {
    streams(2 * MIB, || {
        let mut out = vec![0; 900 * 1001];
        by_columns(&mut out, &noise(900 * 1001, 0), 1001);
        out
    });
}

#[test]
fn columns_are_packed_where_rows_cannot_be_cut() {
    let work = || {
        let mut a = noise(50 * 30_001, 0);
        column_sums(&mut a, 30_001);
        a
    };
    for usage in streams(4 * MIB, work) {
        assert_eq!(usage.uploaded, 4 * 50 * 30_001);
    }
}

#[test]
fn products_are_cut_by_rows_by_columns_or_by_both() {
    for sizes in [[20_011, 7, 9], [7, 20_011, 9], [301, 299, 303]] {
        streams(MIB / 4, || product(sizes));
    }
}

#[test]
fn the_earliest_fault_wins() {
    let (table, mut places) = (noise(100, 0), vec![3; 2 * LEN]);
    for at in [LEN - 5, LEN + 70_000, 2 * LEN - 1] {
        places[at] = at as u32;
    }
    streams(4 * MIB - 200_000, || panic_of(|| gather(&mut vec![0; 2 * LEN], &table, &places)));
}

#[test]
fn lines_come_in_loop_order() {
    #[offload]
    fn announce(x: &[u32]) {
        for i in 0..x.len() {
            if x[i] % 40_000 == 7 {
                println!("{i}: {}", x[i]);
            }
        }
    }
    let Some(mode) = discrete().next() else { return };
    let x = noise(2 * LEN, 0);
    let run = Child::new().run(|| mode.run_with(|it| it.memory(4 << 20), || announce(&x)));
    let Some(run) = run else { return };
    let chosen = x.iter().enumerate().filter(|(_, x)| *x % 40_000 == 7);
    assert_eq!(run.stdout, chosen.map(|(i, x)| format!("{i}: {x}\n")).collect::<String>());
}

#[test]
fn a_loop_that_cannot_be_cut_runs_on_the_host_and_says_why() {
    let Some(mode) = discrete().next() else { return };
    let run = Child::new().run(|| {
        let (table, mut out) = (noise(LEN, 0), vec![0; 1000]);
        let places: Vec<_> = (0..1000).map(|i| i * 997).collect();
        let settings = mode.settings().strict(false).memory(1 << 20);
        let ((), kernels) =
            settings.scope(|| counting_kernels(|| gather(&mut out, &table, &places)));
        assert_eq!((kernels, out[999]), (0, table[999 * 997]));
    });
    let Some(run) = run else { return };
    assert!(run.stderr.contains("bytes of `table`"), "{}", run.stderr);
}

#[test]
fn an_array_beyond_the_largest_buffer_is_cut() {
    #[offload(reduction(+: sum))]
    fn sample(bytes: &[u8]) -> u64 {
        let mut sum = 0;
        for i in (0..bytes.len()).step_by(1 << 16) {
            sum += u64::from(bytes[i]) + 1;
        }
        sum
    }
    if !modes().contains(&Mode::Cpu) {
        return;
    }
    // This gives pocl's buffers 256 MiB at most. Few of the pages are ever touched.
    Child::new().env("POCL_MEMORY_LIMIT", "1").run(|| {
        let mut bytes = vec![0; 600 * MIB];
        bytes[599 * MIB] = 5;
        assert_eq!(Mode::Cpu.run(|| sample(&bytes)), 600 * 16 + 5);
    });
}
