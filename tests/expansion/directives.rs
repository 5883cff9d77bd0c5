use offload::offload;
use offload_tests::{agree, counting_kernels, modes};
use std::collections::BTreeMap;

fn ramp(len: u32) -> Vec<u32> {
    (0..len).map(|i| i * 7 % 13).collect()
}

#[test]
fn a_header_runs_its_host_code_once() {
    #[offload]
    fn run(a: &mut [u32], limits: &BTreeMap<&str, usize>, calls: &mut u32) {
        let mut step = || {
            *calls += 1;
            2
        };
        for i in (limits["from"]..limits["to"].min(a.len())).step_by(step()) {
            a[i] += 100;
        }
    }
    let (_, calls) = agree(|| {
        let (mut a, mut calls) = (ramp(20), 0);
        run(&mut a, &BTreeMap::from([("from", 3), ("to", 99)]), &mut calls);
        (a, calls)
    });
    assert_eq!(calls, 1);
}

#[test]
fn a_header_keeps_its_temporaries() {
    #[offload]
    fn run(shared: &std::sync::Mutex<Vec<u32>>) {
        for x in shared.lock().unwrap().iter_mut() {
            *x += 1;
        }
    }
    agree(|| {
        let shared = std::sync::Mutex::new(ramp(9));
        run(&shared);
        shared.into_inner().unwrap()
    });
}

#[test]
fn a_false_condition_runs_the_plain_loop() {
    #[offload(if(a.len() > 10), group(2 * 4))]
    fn run(a: &mut [u32]) {
        for x in a.iter_mut() {
            *x *= 3;
        }
    }
    for mode in modes() {
        let (mut short, mut long) = (vec![1; 10], vec![1; 11]);
        let kernels = mode.run(|| [&mut short, &mut long].map(|a| counting_kernels(|| run(a)).1));
        assert_eq!((kernels[0], kernels[1] > 0), (0, true));
        assert_eq!([short, long].concat(), [3; 21]);
    }
}

#[test]
fn seq_keeps_an_outer_loop_on_the_host() {
    #[offload]
    fn run(a: &mut [u32]) {
        #[offload(seq)]
        for round in 0..3 {
            for x in a.iter_mut() {
                *x = *x * 2 + round;
            }
        }
    }
    agree(|| {
        let mut a = ramp(30);
        run(&mut a);
        a
    });
}

#[test]
fn conditions_are_decided_by_rustc() {
    #[offload]
    fn run(a: &mut [u32], by: u32) {
        #[cfg_attr(test, offload)]
        for i in 0..a.len() {
            #[cfg(not(test))]
            let by = by + unheard_of();
            #[cfg(test)]
            let by = by + u32::from(cfg!(test));
            a[i] += match i % 2 {
                #[cfg(not(test))]
                0 => 1000,
                0 => by,
                _ => 0,
            };
        }
    }
    let found = agree(|| {
        let mut a = vec![0; 4];
        run(&mut a, 5);
        a
    });
    assert_eq!(found, [6, 0, 6, 0]);
}

trait Scaled {
    fn factor(&self) -> u32;

    #[offload]
    fn scale(&self, a: &mut [u32]) {
        let factor = self.factor();
        let apply = |part: &mut [u32]| {
            #[offload]
            for x in part {
                *x *= factor;
            }
        };
        a.chunks_mut(5).for_each(apply);
    }
}

#[test]
fn a_trait_method_offloads_a_loop_in_a_closure() {
    struct Triple;
    impl Scaled for Triple {
        fn factor(&self) -> u32 {
            3
        }
    }
    agree(|| {
        let (mut a, scaled): (_, &dyn Scaled) = (ramp(12), &Triple);
        scaled.scale(&mut a);
        a
    });
}

#[test]
fn a_function_s_clauses_may_name_its_own_variables() {
    #[offload(copyin(a), create(twice), copyout(out), reduction(+: total))]
    fn run(a: &[u32]) -> (Vec<u32>, u32) {
        let mut twice = vec![0; a.len()];
        for i in 0..a.len() {
            twice[i] = 2 * a[i];
        }
        let (mut out, mut total) = (vec![0; a.len()], 1);
        for i in 0..a.len() {
            out[i] = twice[a.len() - 1 - i];
            total += twice[i];
        }
        (out, total)
    }
    agree(|| run(&ramp(40)));
}

#[test]
fn a_future_with_a_loop_stays_send() {
    #[offload]
    async fn run(mut a: Vec<u32>, by: u32) -> Vec<u32> {
        let scaled = |x: u32| x * by;
        std::future::ready(()).await;
        for x in &mut a {
            *x = scaled(*x);
        }
        a
    }
    fn finish<F: Future + Send>(future: F) -> std::task::Poll<F::Output> {
        std::pin::pin!(future).poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
    }
    assert!(agree(|| finish(run(ramp(6), 4))).is_ready());
}

#[test]
fn the_plain_loop_borrows_no_more_than_the_user_s_does() {
    struct Fields {
        u: Vec<u32>,
        v: offload::Array<u32>,
    }
    #[offload]
    fn run(shared: &std::sync::Mutex<Fields>, rows: [&mut [u32]; 2], mut w: offload::ViewMut<u32>) {
        let mut fields = shared.lock().unwrap();
        for i in 0..3 {
            fields.u[i] = fields.v[i] + w[i];
            rows[1][i] = rows[0][i];
            w[i] += w.len() as u32;
        }
    }
    agree(|| {
        let shared = std::sync::Mutex::new(Fields { u: ramp(3), v: ramp(3).into() });
        let (mut rows, mut w) = ([[1; 3], [2; 3]], offload::Array::from(ramp(3)));
        run(&shared, rows.each_mut().map(|row| &mut row[..]), w.view_mut(..));
        (shared.into_inner().unwrap().u, rows, w)
    });
}
