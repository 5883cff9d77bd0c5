//! Runs the slabs of random nests in the interpreter, each on copies of its footprints alone.

use super::*;
use crate::Table;
use crate::interpret::{self, Memory};
use crate::ir::*;
use crate::types::Type;

const ELEMENT: u64 = 8;

/// Each buffer's elements. `None` has not been uploaded.
struct Arrays(Table<BufferId, Vec<Option<u64>>>);

impl Memory for Arrays {
    fn load(&mut self, buffer: BufferId, offset: usize, _: Scalar, _: Origin) -> Constant {
        Constant::u64(self.0[buffer][offset / 8].expect("it lies in the footprint"))
    }

    fn store(&mut self, buffer: BufferId, offset: usize, value: Constant, _: Origin) {
        self.0[buffer][offset / 8] = Some(value.bits());
    }
}

/// `c[i, j] = sum of a[i, k] * b[k, j] over k`, plus the guarded neighbours of `d[i, j]`.
fn product(random: &mut fastrand::Rng) -> (Nest, Sizes) {
    let [m, n, depth] = [1..40, 1..40, 1..12].map(|sizes| random.u64(sizes));
    let mut symbols = Symbols::default();
    let path = symbols.paths.push(Path { parent: None, step: Step::Capture(crate::Id::new(0)) });
    let (element, uniform) = (Type::Scalar(Scalar::U64), Some(Scalar::U64));
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| {
        let (storage, element) = (Storage::Slice(path), element.clone());
        symbols.buffers.push(Buffer { name: name.into(), storage, element, uniform })
    });
    let by_columns = [(); 4].map(|()| random.bool());
    let at = |builder: &mut Builder,
              buffer: BufferId,
              [row, column]: [Atom; 2],
              [rows, columns]: [u64; 2]| {
        let (slow, pitch, fast) = if by_columns[buffer.0 as usize] {
            (column, rows, row)
        } else {
            (row, columns, column)
        };
        let start = builder.mul(slow, Constant::u64(pitch));
        Address::new(buffer, builder.add(start, fast))
    };
    let (zero, one) = (Constant::u64(0), Constant::u64(1));
    let mut builder = Builder::new(&mut symbols, Origin::NONE);
    let root = builder.make_for(zero, Constant::u64(m), |builder, i| {
        builder.for_each(zero, Constant::u64(n), |builder, j| {
            let sum = builder.declare(zero);
            let add = |builder: &mut Builder, value| {
                let before = builder.read(sum);
                let after = builder.add(before, value);
                builder.write(sum, after);
            };
            builder.for_each(zero, Constant::u64(depth), |builder, k| {
                let (x, y) =
                    (at(builder, a, [i, k], [m, depth]), at(builder, b, [k, j], [depth, n]));
                let (x, y) = (builder.load(Scalar::U64, x), builder.load(Scalar::U64, y));
                let term = builder.mul(x, y);
                add(builder, term);
            });
            for (moves, counter) in [i, j].into_iter().enumerate() {
                let inside = builder.compare(Comparison::Gt, counter, zero);
                builder.when(inside, |builder| {
                    let mut cell = [i, j];
                    cell[moves] = builder.sub(counter, one);
                    let neighbour = at(builder, d, cell, [m, n]);
                    let neighbour = builder.load(Scalar::U64, neighbour);
                    add(builder, neighbour);
                });
            }
            let (cell, sum) = (at(builder, c, [i, j], [m, n]), builder.read(sum));
            builder.store(cell, sum);
        });
    });
    let sizes = [m * depth, depth * n, m * n, m * n].into_iter().map(|len| len * ELEMENT);
    (Nest::new(symbols, Vec::new(), root), sizes.collect())
}

/// Where in its array the element at `index` of a device buffer belongs.
fn home(rectangle: Option<&Rectangle>, index: u64) -> Option<usize> {
    let Some(rows) = rectangle else { return Some(index as usize) };
    let (row, column) = (index * ELEMENT / rows.width, index * ELEMENT % rows.width);
    usize::try_from(rows.start + (row * rows.pitch + column) as i64).ok().map(|at| at / 8)
}

/// Runs one slab as a device would, and returns the bytes that it needs.
fn run(nest: &Nest, slab: Slab, sizes: &Sizes, host: &mut Arrays) -> u64 {
    let rectangle =
        |buffer| slab.rectangles.iter().find(|each| each.0 == buffer).map(|each| &each.1);
    let sizes: Sizes =
        sizes.iter().map(|(id, &size)| rectangle(id).map_or(size, Rectangle::bytes)).collect();
    let mut values = slab.values.clone();
    while values.len() < nest.symbols.vars.len() {
        values.push(None);
    }
    let proof = analyse(nest, &values, &sizes, Some(slab.window)).unwrap();
    let elements = |bytes: &Range<u64>| bytes.start / ELEMENT..bytes.end / ELEMENT;
    let upload = |(buffer, size): (BufferId, &u64)| {
        let footprint = proof.footprint(buffer);
        let sent =
            |index: &u64| !footprint.overwritten && elements(&footprint.touched()).contains(index);
        let value = |index| *host.0[buffer].get(home(rectangle(buffer), index)?)?;
        (0..size / ELEMENT).map(|index| Some(index).filter(sent).and_then(value)).collect()
    };
    let mut device = Arrays(sizes.iter().map(upload).collect());
    let mut nest = nest.clone();
    [nest.root.start, nest.root.end] =
        [slab.window.start, slab.window.end].map(|at| Constant::u64(at).into());
    interpret::root(&nest, &values, &mut device).unwrap();
    for buffer in sizes.ids() {
        for index in elements(&proof.footprint(buffer).written) {
            let at = home(rectangle(buffer), index).unwrap();
            host.0[buffer][at] = device.0[buffer][index as usize];
        }
    }
    sizes.ids().map(|buffer| proof.footprint(buffer).touched().count() as u64).sum()
}

#[test]
fn slabs_fit_and_give_what_the_whole_loop_gives() {
    let (mut packed, mut narrowed) = (0, 0);
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (nest, sizes) = product(&mut random);
        let values = nest.symbols.vars.values().map(|_| None).collect();
        let proof = analyse(&nest, &values, &sizes, None).unwrap();
        let subject =
            Subject { nest: &nest, values: &values, sizes: &sizes, window: None, proof: &proof };
        let total = (sizes.values().sum::<u64>() / random.u64(2..8)).max(400);
        let Streaming { cutting, .. } = stream(subject, Room { total, largest: total, at_once: 1 })
            .unwrap_or_else(|why| panic!("seed {seed}: {why}"));

        let noise = |size: &u64| (0..size / ELEMENT).map(|_| Some(random.u64(..))).collect();
        let mut wanted = Arrays(sizes.values().map(noise).collect());
        let mut found = Arrays(wanted.0.clone());
        interpret::root(&nest, &values, &mut wanted).unwrap();
        let cut = cutting.recipe().map_or(nest.clone(), |recipe| recipe.apply(&nest));
        for number in 0..cutting.count() {
            let bytes = run(&cut, cutting.slab(number).unwrap(), &sizes, &mut found);
            assert!(bytes <= total + total / 2, "seed {seed}: {bytes} of {total}");
        }
        assert_eq!(found.0, wanted.0, "seed {seed}");
        packed += usize::from(!cutting.packings.is_empty());
        narrowed += usize::from(cutting.axes.len() > 1);
    }
    assert!(packed > 10 && narrowed > 10, "{packed} packed, {narrowed} narrowed");
}

#[test]
fn rectangles_meet_whenever_they_share_a_byte() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut apart = 0;
    for _ in 0..5000 {
        let pitch = random.u64(2..9);
        let [a, b] = [(); 2].map(|()| {
            let (start, width, rows) = (random.i64(-5..20), random.u64(1..pitch), random.u64(1..4));
            Rectangle { start, width, pitch, rows }
        });
        let bytes = |of: Rectangle| {
            let row = move |row| (0..of.width).map(move |at| of.start + (row * pitch + at) as i64);
            (0..of.rows).flat_map(row)
        };
        let share = bytes(a).any(|byte| bytes(b).any(|other| other == byte));
        assert!(a.meets(&b) || !share, "{a:?} {b:?}");
        apart += usize::from(!a.meets(&b));
    }
    assert!(apart > 1000);
}
