//! Where several methods have one name, a device runs the one that rustc means, or none.

use super::refused;
use offload::{Value, offload};
use offload_tests::agree;

mod routines_that_come_first {
    use super::*;
    use ndarray::{ArrayView1, ArrayView2, array};
    use num_complex::Complex;

    #[offload(routine)]
    trait Taxicab: Sized {
        fn norm_sqr(self) -> f32 {
            1.0
        }

        fn conj(self) -> Self {
            self
        }

        fn norm(&self) -> f32 {
            2.0
        }
    }

    #[offload(routine)]
    impl Taxicab for Complex<f32> {}

    #[test]
    fn by_value_or_by_reference() {
        let z = [Complex::new(0.0, 5.0)];
        assert_eq!(agree(mapped!(z, |z: &Complex<f32>| (*z).norm_sqr() + (*z).conj().im)), [6.0]);
        assert_eq!(agree(mapped!(z, |z: &Complex<f32>| z.norm_sqr() + z.conj().im)), [20.0]);
        assert_eq!(agree(mapped!(z, |z: &Complex<f32>| z.norm() * (*z).norm().round())), [10.0]);
    }

    #[offload(routine)]
    trait Periodic {
        fn get(&self, k: usize) -> f32;

        fn dot(&self, _: &Self) -> f32 {
            100.0
        }
    }

    #[offload(routine)]
    impl Periodic for ArrayView1<'_, f32> {
        fn get(&self, k: usize) -> f32 {
            self[k % self.len()]
        }
    }

    #[test]
    fn before_those_of_ndarray() {
        #[offload]
        fn run(a: ArrayView2<f32>) -> Vec<f32> {
            (0..2).map(|i| a.row(i).get(3) + a.row(i).dot(&a.row(0))).collect()
        }
        assert_eq!(agree(|| run(array![[1.0, 2.0], [3.0, 4.0]].view())), [102.0, 104.0]);
    }
}

mod traits_of_other_crates {
    use super::*;
    use glam::{Mat3, Quat, Vec3, Vec3Swizzles};
    use ndarray::linalg::Dot;
    use ndarray::{ArrayView2, IndexLonger, array};
    use num_complex::{Complex, ComplexFloat};
    use num_traits::{Inv, ToPrimitive};

    #[test]
    fn mean_what_the_types_own_methods_do() {
        let z = [Complex::new(3.0, 4.0)];
        agree(mapped!(z, |z: &Complex<f32>| ((*z).conj() + (*z).inv() + (*z).powi(2)).im));
        agree(mapped!(z, |z: &Complex<f32>| (z.conj() + z.inv() + z.powi(2)).im + z.l1_norm()));
        agree(mapped!([7], |k: &u8| k.to_f32().unwrap() + u8::to_f32(k).unwrap()));
        agree(mapped!([Vec3::X], |v: &Vec3| v.zx().y + Vec3::xy(*v).x));

        #[offload]
        fn run(a: ArrayView2<f32>) -> Vec<f32> {
            (0..2).map(|i| a.row(i).dot(&a.row(0)) + a.get((i, 1)).unwrap()).collect()
        }
        assert_eq!(agree(|| run(array![[1.0, 2.0], [3.0, 4.0]].view())), [7.0, 15.0]);
    }

    #[test]
    fn methods_that_borrow_take_a_reference_too() {
        agree(mapped!([Vec3::X], |v: &Vec3| v.to_array()[0] + v.as_ivec3().x as f32));
        agree(mapped!([Mat3::IDENTITY], |m: &Mat3| m.mul_vec3(Vec3::Y).y + m.to_cols_array()[4]));
        agree(mapped!([Quat::IDENTITY], |q: &Quat| q.to_array()[3] + q.mul_vec3(Vec3::Y).y));
        agree(mapped!([Some(2.0)], |o: &Option<f32>| o.unwrap() + f32::from(o.is_some())));
        agree(mapped!([3], |k: &u8| f32::from((&k).cmp(&&4).is_lt()) + f32::from(*k.min(&2))));
    }
}

mod own_trait_of_numbers {
    use super::*;

    #[offload(routine)]
    trait Real: Value {
        fn abs(self) -> Self;
        fn sqrt(self) -> Self;
        fn floor(self) -> Self;
    }

    macro_rules! floats {
        ($($ty:ty)*) => {$(
            #[offload(routine)]
            impl Real for $ty {
                fn abs(self) -> Self {
                    <$ty>::abs(self) + 7.0
                }

                fn sqrt(self) -> Self {
                    Self::sqrt(self)
                }

                fn floor(self) -> Self {
                    self.floor()
                }
            }
        )*};
    }
    floats!(f32 f64);

    #[offload(routine)]
    impl Real for i32 {
        fn abs(self) -> i32 {
            i32::abs(self)
        }

        fn sqrt(self) -> i32 {
            self.isqrt()
        }

        fn floor(self) -> i32 {
            self
        }
    }

    #[offload(routine)]
    fn root<T: Real>(x: T) -> T {
        x.abs().sqrt().floor()
    }

    #[test]
    fn generic_code_calls_the_trait_and_other_code_the_number() {
        assert_eq!(agree(mapped!([-10.0], |x: &f32| root(*x) + (*x).abs())), [14.0]);
        assert_eq!(agree(mapped!([-10.0], |x: &f64| (root(*x) + Real::abs(*x)) as f32)), [21.0]);
        assert_eq!(
            agree(mapped!([16], |k: &i32| (root(*k) + k.sqrt() + i32::sqrt(9)) as f32)),
            [11.0]
        );
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Extent(u8, u8);

#[offload(routine)]
trait Shape {
    fn area(&self) -> f32 {
        1.0
    }

    #[deprecated]
    fn size(&self) -> f32 {
        3.0
    }

    #[cfg_attr(test, deprecated)]
    fn depth(&self) -> f32 {
        0.0
    }
}

#[offload(routine)]
impl Shape for Extent {}

impl Extent {
    #[offload(routine)]
    fn area(&self) -> f32 {
        f32::from(self.0 * self.1)
    }

    #[offload(routine)]
    #[cfg_attr(test, deprecated)]
    fn min(self, other: Extent) -> Extent {
        Extent(self.0.min(other.0), self.1.min(other.1))
    }

    fn max(_: Extent, _: Extent) -> Extent {
        Extent(7, 7)
    }
}

#[test]
#[allow(deprecated)]
fn a_types_own_routine_hides_a_traits() {
    const OTHER: Extent = Extent(2, 3);
    let all = [Extent(1, 9)];
    assert_eq!(
        agree(mapped!(all, |it: &Extent| (*it).min(OTHER).area() + it.size() + it.depth())),
        [6.0]
    );
    assert_eq!(
        agree(mapped!(all, |it: &Extent| Ord::min(*it, OTHER).area() + Shape::area(it))),
        [10.0]
    );
    assert_eq!(agree(mapped!(all, |it: &Extent| (*it).max(OTHER).area())), [6.0]);
}

#[test]
fn a_path_to_a_function_that_is_no_routine_leaves_the_loop_to_the_host() {
    let run = mapped!([Extent(1, 9)], |it: &Extent| Extent::max(*it, *it).area());
    refused("Extent::max` is not a routine", || drop(run()));
}

mod pointers_to_objects {
    use super::*;

    #[offload(routine)]
    trait Weighed {
        fn mass(&self) -> f32;

        fn lift(&self) -> f32 {
            10.0
        }
    }

    #[offload(routine)]
    impl Weighed for Extent {
        fn mass(&self) -> f32 {
            self.1.into()
        }

        fn lift(&self) -> f32 {
            300.0
        }
    }

    /// It does not hand on `lift`.
    #[offload(routine)]
    impl<T: Weighed + ?Sized> Weighed for Box<T> {
        fn mass(&self) -> f32 {
            (**self).mass()
        }
    }

    #[test]
    fn may_implement_the_trait_themselves() {
        #[offload]
        fn run(boxed: Box<dyn Weighed>) -> Vec<f32> {
            let object = &*boxed;
            (0..2).map(|_| boxed.mass() + boxed.lift() + object.lift()).collect()
        }
        assert_eq!(agree(|| run(Box::new(Extent(1, 2)))), [312.0; 2]);
    }
}

#[test]
fn a_module_may_have_the_name_of_a_number() {
    mod f32 {
        pub fn sqrt(_: f32) -> f32 {
            7.0
        }
    }
    let run = mapped!([4.0], |x: &f32| f32::sqrt(*x));
    refused("f32::sqrt` is not a routine", || drop(run()));
}
