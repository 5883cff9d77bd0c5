use offload::offload;

type Four<T> = ((T, T), (T, T));

/// Doubles a list once for each dot, and then offloads it.
macro_rules! double {
    (fields [] $all:ident $($place:expr),*) => {
        #[offload]
        fn many_captures($all: Four<Four<Four<Four<Four<Four<u8>>>>>>) {
            for _ in 0..2 { $($place;)* }
        }
    };
    (fields [. $($dots:tt)*] $all:ident $($place:expr),*) => {
        double!(fields [$($dots)*] $all $($place.0, $place.1),*);
    };
    (statements [] $($body:tt)*) => {
        #[offload]
        fn many_expressions() {
            for _ in 0..2 { $($body)* }
        }
    };
    (statements [. $($dots:tt)*] $($body:tt)*) => {
        double!(statements [$($dots)*] $($body)* $($body)*);
    };
}

double!(fields [. . . . . . . . . . .] all all);
double!(statements [. . . . . . . . . . . .] ((), (), (), (), ()););

fn main() {}
