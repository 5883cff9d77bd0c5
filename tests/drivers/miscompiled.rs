//! Loops that some driver gets wrong unless the kernel steers round its faults.

use offload::offload;
use offload_tests::{agree, agree_in_schedules, bits, same_panic};

#[test]
fn inner_sums_of_floats_keep_their_order() {
    #[offload]
    fn add_up(terms: &[f64], ends: &[usize], in_a_cell: &mut [f64], in_memory: &mut [f64]) {
        for part in 0..ends.len() {
            in_a_cell[part] = terms[..ends[part]].iter().sum();
        }
        for part in 0..ends.len() {
            for term in &terms[..ends[part]] {
                in_memory[part] += term;
            }
        }
    }
    let terms: Vec<_> = (0..900).map(|i| [3e17, 1.0, -3e17, 0.5, 0.25][i % 5]).collect();
    agree(|| {
        let (mut in_a_cell, mut in_memory) = ([0.0; 3], [0.0; 3]);
        add_up(&terms, &[333, 640, 900], &mut in_a_cell, &mut in_memory);
        (bits(&in_a_cell), bits(&in_memory))
    });
}

#[test]
fn a_sum_of_indices_under_a_condition() {
    #[offload]
    fn crossings(above: &[f32], below: &[f32]) -> (u64, f32) {
        let (mut indices, mut least) = (0u64, f32::MAX);
        #[offload(reduction(+: indices), reduction(min: least))]
        for i in 0..above.len() {
            if above[i] > below[i] {
                indices += i as u64;
            }
            least = least.min(above[i] + below[i]);
        }
        (indices, least)
    }
    let mut random = fastrand::Rng::with_seed(5);
    let [above, below] = [(); 2].map(|()| (0..3_000_001).map(|_| random.f32()).collect::<Vec<_>>());
    agree(|| crossings(&above, &below));
}

#[test]
fn the_edges_of_ragged_tiles_are_remembered_across_barriers() {
    #[offload]
    fn add_product(sums: &mut [f32], left: &[f32], right: &[f32], n: usize, pitch: usize) {
        for y in 0..n {
            for x in 0..n {
                for k in 0..n {
                    sums[y * n + x] = sums[y * pitch + x] + left[y * n + k] * right[k * n + x];
                }
            }
        }
    }
    let n = 131;
    let factor: Vec<_> = (0..n * n).map(|at| (at % 7) as f32).collect();
    agree(|| {
        let mut sums = vec![0.5; n * n];
        add_product(&mut sums, &factor, &factor, n, n);
        sums
    });
}

#[test]
fn one_member_of_a_team_remembers_its_fault_across_barriers() {
    #[offload]
    fn weigh(table: &[i64], width: usize, limits: &[i64], sums: &mut [i64]) -> i64 {
        let mut excess = 0;
        #[offload(reduction(^: excess))]
        for row in 0..sums.len() {
            let mut sum = 0i64;
            for k in 0..width {
                sum = sum.wrapping_add(table[row * width + k]);
            }
            sums[row] = sum;
            if row >= 100 && sum > limits[row + 1] {
                excess ^= sum;
            }
        }
        excess
    }
    let table: Vec<_> = (0..250 * 200).map(|at| at % 11).collect();
    agree_in_schedules(2, || weigh(&table, 200, &[990; 251], &mut [0; 250]));
    same_panic(|| _ = weigh(&table, 200, &[990; 250], &mut [0; 250]));
}

#[test]
fn the_complement_of_a_distance_among_many_constants() {
    #[offload]
    fn spread(factors: &[f32], scaled: &mut [f32], marks: &mut [i64]) {
        for i in 0..scaled.len() {
            scaled[i] *= factors.get(i + 2).copied().unwrap_or(0.1) + 0.0;
            let shifted = (scaled[i] as i64).wrapping_shl(scaled[i] as u32);
            marks[i] = !(shifted.abs_diff(marks[i]) as i64);
        }
    }
    let factors: Vec<_> = (0..5000).map(|i| i as f32 / 7.0).collect();
    agree(|| {
        let (mut scaled, mut marks) = (factors.clone(), vec![12345; 5000]);
        spread(&factors, &mut scaled, &mut marks);
        (bits(&scaled), marks)
    });
}

#[test]
fn many_minima_of_integers_at_once() {
    #[offload]
    fn least_products(left: &[i32], right: &[i32], out: &mut [i32], [h, w, depth]: [usize; 3]) {
        let pitch = w + 1;
        for y in 0..h {
            for x in 0..w {
                let mut least = 5;
                for k in 0..depth {
                    least = least.min(left[k * h + y].wrapping_mul(right[k * w + x]));
                }
                out[y * pitch + x] = least.wrapping_mul(2).wrapping_sub(out[y * pitch + x]);
            }
        }
    }
    let factor: Vec<_> = (0..256 * 70).map(|at| at % 23 - 11).collect();
    agree_in_schedules(4, || {
        let mut out = vec![3; 131 * 257];
        least_products(&factor, &factor, &mut out, [131, 256, 70]);
        out
    });
}

#[test]
fn a_team_keeps_its_sum_through_a_search() {
    #[offload(fast_math)]
    fn centre(x: &[f32], y: &mut [f32], sums: &mut [f32], nearest: &mut [f32], n: usize) {
        for (r, (row, to)) in x.chunks_exact(n).zip(y.chunks_exact_mut(n)).enumerate() {
            let sum: f32 = row.iter().map(|v| (v - 2.0).abs()).sum();
            sums[r] = sum;
            let middle = sum % 9.0;
            let gaps = row.iter().map(|v| (v - middle).abs()).enumerate();
            nearest[r] = gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0) as f32;
            for k in 0..n {
                to[k] = (row[k] - middle).abs() % 9.0;
            }
        }
    }
    let x: Vec<_> = (0..31 * 63).map(|at| (at * at % 17) as f32).collect();
    agree_in_schedules(1, || {
        let (mut y, mut sums, mut nearest) = (x.clone(), [0.0; 31], [0.0; 31]);
        centre(&x, &mut y, &mut sums, &mut nearest, 63);
        [bits(&y), bits(&sums), bits(&nearest)]
    });
}
