//! Regions and waiting loops, with arrays inside lists, options and closures.

use crate::meter::alone;
use offload::{Array, offload};
use offload_tests::agree;

const LEN: usize = 3000;

fn digest(a: &[u32]) -> u32 {
    a.iter().fold(0, |s, v| s.rotate_left(1) ^ v)
}

fn ramp(k: u32) -> Vec<u32> {
    (0..LEN as u32).map(|i| i * k % 101).collect()
}

#[test]
fn rows_of_a_list_are_swapped_and_replaced() {
    #[offload]
    fn rows() -> Vec<u32> {
        let mut m = vec![ramp(3), ramp(5), ramp(7)];
        let mut a = ramp(2);
        let mut b = ramp(1);
        let mut out = vec![];
        #[offload(data)]
        for s in 0..3 {
            #[offload]
            for i in 0..LEN {
                m[s][i] += a[i];
            }
            #[offload]
            for i in 0..LEN {
                a[i] += m[i % 3][i];
            }
            #[offload]
            for i in 0..LEN {
                b[i] += a[i] + m[(s + 1) % 3][i];
            }
            #[offload]
            for r in 0..3 {
                for i in 0..LEN {
                    m[r][i] += b[i] % 7;
                }
            }
            #[offload]
            for i in 0..LEN {
                a[i] += m[s][i] % 5;
            }
            #[offload]
            for i in 0..LEN {
                m[0][i] += a[i] % 5;
            }
            out.push(m[0][17]);
            m.swap(0, 2);
            m[1][5] = 9;
            #[offload]
            for i in 0..LEN {
                m[0][i] ^= b[i];
            }
            #[offload]
            for i in 0..LEN {
                b[i] ^= m[2][i];
            }
            m[2] = ramp(s as u32 + 11);
        }
        out.extend([digest(&a), digest(&b), digest(&m[0]), digest(&m[1]), digest(&m[2])]);
        out
    }
    let _alone = alone();
    agree(rows);
}

#[test]
fn calls_take_lists_options_and_closures() {
    struct Level {
        cells: Vec<u32>,
        arr: Array<u32>,
    }
    #[offload]
    fn restrict(levels: &mut [Level], l: usize) {
        for i in 0..LEN {
            levels[l + 1].cells[i] += levels[l].cells[i] % 13 + levels[l].arr[i] % 3;
        }
        for i in 0..LEN {
            levels[l].arr[i] += levels[l + 1].cells[i] % 11;
        }
    }
    #[offload]
    fn add(out: &mut [u32], base: Option<&[u32]>, extra: Option<&mut Vec<u32>>) {
        for i in 0..LEN {
            out[i] += match base {
                Some(b) => b[i] % 9,
                None => 1,
            };
        }
        if let Some(e) = extra {
            for i in 0..LEN {
                e[i] += out[i] % 4;
            }
            e[3] += 1;
        }
    }
    #[offload]
    fn tabulate(out: &mut [u32], f: impl Fn(usize) -> u32) {
        for i in 0..LEN {
            out[i] += f(i);
        }
        for i in 0..LEN {
            out[i] ^= f(LEN - 1 - i);
        }
    }
    #[offload]
    fn levels() -> Vec<u32> {
        let mut ls: Vec<Level> =
            (1..4).map(|k| Level { cells: ramp(k), arr: ramp(k + 4).into() }).collect();
        let (mut a, mut b, mut c) = (ramp(2), ramp(9), ramp(4));
        let mut out = vec![];
        #[offload(data)]
        for s in 0..4 {
            restrict(&mut ls, s % 2);
            out.push(ls[1].cells[s] + ls[0].arr[s]);
            ls[2].cells[s] = 1;
            restrict(&mut ls[1..], 0);
            #[offload]
            for i in 0..LEN {
                b[i] += ls[1].cells[i] % 3;
            }
            #[offload]
            for i in 0..LEN {
                c[i] += b[i] % 3;
            }
            add(&mut a, Some(&b), Some(&mut c));
            add(&mut b, None, None);
            let mut total = 0u32;
            #[offload(reduction(+: total))]
            for i in 0..LEN {
                total += a[i] % 3;
            }
            let k = total / 7;
            tabulate(
                &mut b,
                #[offload(routine)]
                |i| k % 100 + c[i] % 5 + a[i] % 2,
            );
            let mut t2 = 0u32;
            #[offload(reduction(+: t2))]
            for i in 0..LEN {
                t2 += b[i] % 3;
            }
            let o = if s % 2 == 0 { Some(&b) } else { None };
            #[offload]
            for i in 0..LEN {
                a[i] += t2 % 9 + o.map_or(2, |b| b[i] % 3);
            }
            #[offload]
            for i in 0..LEN {
                let w = vec![a[i]; t2 as usize % 3 + 1];
                c[i] += w.len() as u32 + w[0] % 2;
            }
            #[offload]
            for i in 0..LEN {
                let w = vec![c[i]; s + 2];
                b[i] += w[1] % 2;
            }
            if s == 2 {
                ls.reverse();
            }
        }
        out.extend([digest(&a), digest(&b), digest(&c)]);
        out.extend(ls.iter().flat_map(|l| [digest(&l.cells), digest(&l.arr)]));
        out
    }
    let _alone = alone();
    agree(levels);
}

#[test]
fn steps_over_lists() {
    #[offload]
    fn blocked() -> Vec<u32> {
        let (mut g, mut h) = (vec![ramp(3), ramp(5)], vec![ramp(7), ramp(1)]);
        #[offload(data, time_block)]
        for _ in 0..6 {
            #[offload]
            for i in 1..LEN - 1 {
                h[0][i] = (g[0][i - 1] + g[0][i + 1] + g[1][i]) % 1000;
            }
            std::mem::swap(&mut g, &mut h);
        }
        let (mut p, mut q) = (vec![ramp(3); 20], vec![ramp(7); 20]);
        #[offload(data, time_block)]
        for _ in 0..6 {
            #[offload]
            for y in 1..19 {
                for i in 1..LEN - 1 {
                    q[y][i] = (p[y - 1][i] + p[y + 1][i + 1]) % 1000;
                }
            }
            std::mem::swap(&mut p, &mut q);
        }
        g.iter().chain(&h).chain(&p[3..6]).chain(&q[3..6]).map(|row| digest(row)).collect()
    }
    let _alone = alone();
    agree(blocked);
}
