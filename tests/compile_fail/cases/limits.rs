use offload::offload;

/// Wraps a statement once for each dot, and then offloads it.
macro_rules! nest {
    ($name:ident $wrap:tt [] $($body:tt)*) => {
        #[offload]
        fn $name() {
            for _ in 0..2 { let _ = { $($body)* }; }
        }
    };
    ($name:ident loops [. $($dots:tt)*] $($body:tt)*) => {
        nest!($name loops [$($dots)*] for _ in 0..2 { $($body)* });
    };
    ($name:ident brackets [. $($dots:tt)*] $($body:tt)*) => {
        nest!($name brackets [$($dots)*] { { { $($body)* } } });
    };
    ($name:ident terms [. $($dots:tt)*] $($body:tt)*) => {
        nest!($name terms [$($dots)*] $($body)* + $($body)*);
    };
}

nest!(many_loops loops [. . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . .]);
nest!(many_brackets brackets [. . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . . .]);
nest!(long_sum terms [. . . . . . . . . .] 1);
nest!(long_statement terms [. . . . . . . . . . .] 1);

fn main() {}
