//! Stencils in one to three dimensions: one sweep, in place by colours, or many steps in a region.

use super::{Generator, Ty};

#[derive(Clone, Copy, PartialEq)]
enum Edges {
    /// The loops leave them out.
    Skipped,
    Guarded,
    Clamped,
    Periodic,
}

struct Grid {
    /// Each axis's index and length, outermost first.
    axes: Vec<(&'static str, String)>,
    reach: i32,
    edges: Edges,
    ty: Ty,
}

impl Grid {
    fn at(&self, coordinates: impl Iterator<Item = String>) -> String {
        let mut axes = coordinates.zip(&self.axes);
        let first = axes.next().expect("a grid has an axis").0;
        axes.fold(first, |at, (next, (_, len))| format!("({at} * {len} + {next})"))
    }

    fn centre(&self) -> String {
        self.at(self.axes.iter().map(|axis| axis.0.to_owned()))
    }

    fn neighbour(&self, array: &str, offsets: &[i32]) -> String {
        let mut guards = vec!["true".to_owned()];
        let coordinates = self.axes.iter().zip(offsets).map(|((x, len), &offset)| {
            let d = offset.abs();
            guards.extend(match offset {
                0 => None,
                1.. => Some(format!("{x} + {d} < {len}")),
                _ => Some(format!("{x} >= {d}")),
            });
            match (self.edges, offset) {
                (_, 0) => x.to_string(),
                (Edges::Clamped, 1..) => format!("({x} + {d}).min({len} - 1)"),
                (Edges::Clamped, _) => format!("{x}.saturating_sub({d})"),
                (Edges::Periodic, 1..) => format!("(({x} + {d}) % {len})"),
                (Edges::Periodic, _) => format!("(({x} + {d} * {len} - {d}) % {len})"),
                (_, 1..) => format!("({x} + {d})"),
                _ => format!("({x} - {d})"),
            }
        });
        let element = format!("{array}[{}]", self.at(coordinates));
        match self.edges {
            Edges::Guarded => {
                format!("(if {} {{ {element} }} else {{ 1{} }})", guards.join(" && "), self.ty)
            }
            _ => element,
        }
    }

    fn loops(&self, body: &str) -> String {
        let margin = if self.edges == Edges::Skipped { self.reach } else { 0 };
        let around = |body, (x, len): &(_, _)| {
            format!("for {x} in {margin}..{len} - {margin} {{\n{body}\n}}")
        };
        self.axes.iter().rev().fold(body.to_owned(), around)
    }
}

impl Generator<'_> {
    pub fn stencil(&mut self) -> String {
        let (dimensions, reach) = (self.pick(&[1, 2, 2, 2, 3]), self.vary(&[1, 1, 2]));
        let size =
            format!("run.size({}) + {}", [5000, 260, 33][dimensions - 1], self.pick(&[2, 2, 4]));
        let axes = ["z", "y", "x"][3 - dimensions..]
            .iter()
            .map(|&x| (x, self.outer("n", Ty::Usize, &size)))
            .collect();
        let edges = self.vary(&[
            Edges::Skipped,
            Edges::Skipped,
            Edges::Skipped,
            Edges::Guarded,
            Edges::Clamped,
            Edges::Periodic,
        ]);
        let mut grid = Grid {
            axes,
            reach,
            edges,
            ty: self.vary(&[Ty::F32, Ty::F32, Ty::F64, Ty::U32, Ty::U8]),
        };
        let len = grid.axes.iter().map(|axis| axis.1.as_str()).collect::<Vec<_>>().join(" * ");
        let old = self.output(grid.ty, &len);
        if self.chance(15) {
            (grid.reach, grid.edges) = (1, Edges::Skipped);
            return self.colours(&grid, &old);
        }
        let new = self.output(grid.ty, &len);
        if self.chance(45) {
            self.scope.values.push((format!("{old}[{}]", grid.centre()), grid.ty));
            let sweep = self.sweep(&grid, &old, &new, &len);
            let update = if self.chance(40) {
                self.part(Self::update).unwrap_or_default()
            } else {
                String::new()
            };
            return self.offloaded(&grid.loops(&format!("{sweep}\n{update}")));
        }
        let forth = self.sweep(&grid, &old, &new, &len);
        let forth = self.offloaded(&grid.loops(&forth));
        let back = match self.vary(&[0, 0, 1, 2]) {
            0 => format!("std::mem::swap(&mut {old}, &mut {new});"),
            1 => self.offloaded(&grid.loops(&format!("{old}[{0}] = {new}[{0}];", grid.centre()))),
            _ => {
                let back = self.sweep(&grid, &new, &old, &len);
                self.offloaded(&grid.loops(&back))
            }
        };
        let (blocking, steps) =
            (self.vary(&["", ", time_block", ", time_block(3)", ", time_block(4)"]), self.size(17));
        let sides = self
            .part(|it| it.sides(&grid, &old).filter(|_| it.chance(35)))
            .flatten()
            .unwrap_or_default();
        format!(
            "#[offload(data, copy({old}, {new}){blocking})]\nfor _ in 0..{steps} {{\n{sides}\n{forth}\n{back}\n}}"
        )
    }

    fn sweep(&mut self, grid: &Grid, from: &str, to: &str, len: &str) -> String {
        let mut terms = vec![format!("{from}[{}]", grid.centre())];
        for _ in 0..self.rng.u32(2..8) {
            terms.extend(self.part(|generator| {
                let offsets: Vec<_> =
                    grid.axes.iter().map(|_| generator.rng.i32(-grid.reach..=grid.reach)).collect();
                grid.neighbour(from, &offsets)
            }));
        }
        if self.chance(30) {
            terms.push(format!("{}[{}]", self.input(grid.ty, len), grid.centre()));
        }
        format!("{to}[{}] = {};", grid.centre(), mix(grid.ty, terms))
    }

    /// A loop that sets the two ends of one axis from the cells beside them, or beside the other end.
    fn sides(&mut self, grid: &Grid, array: &str) -> Option<String> {
        let (along, wraps) = (self.rng.usize(..grid.axes.len()), self.chance(50));
        let others =
            Grid { axes: [&grid.axes[..along], &grid.axes[along + 1..]].concat(), ..*grid };
        let len = &others.axes.first().and(grid.axes.get(along))?.1;
        let element = |line: String| {
            let coordinates = grid
                .axes
                .iter()
                .enumerate()
                .map(|(at, it)| if at == along { line.clone() } else { it.0.into() });
            format!("{array}[{}]", grid.at(coordinates))
        };
        let [first, second, last, before] =
            ["0".into(), "1".into(), format!("({len} - 1)"), format!("({len} - 2)")].map(element);
        let (low, high) = if wraps { (before, second) } else { (second, before) };
        Some(self.offloaded(&others.loops(&format!("{first} = {low};\n{last} = {high};"))))
    }

    /// Red-black: each cell reads only cells of the other colour.
    fn colours(&mut self, grid: &Grid, array: &str) -> String {
        let count = grid.axes.len();
        let offsets = (0..count).flat_map(|axis| {
            [-1, 1].map(|d| (0..count).map(|at| d * i32::from(at == axis)).collect::<Vec<_>>())
        });
        let value = mix(grid.ty, offsets.map(|offsets| grid.neighbour(array, &offsets)).collect());
        let sum = grid.axes.iter().map(|axis| axis.0).collect::<Vec<_>>().join(" + ");
        let body =
            format!("if ({sum}) % 2 == colour {{\n{array}[{}] = {value};\n}}", grid.centre());
        format!("for colour in 0..2 {{\n{}\n}}", self.offloaded(&grid.loops(&body)))
    }
}

/// Combines terms so that each of them, and their order, shows in the result.
fn mix(ty: Ty, terms: Vec<String>) -> String {
    let combine = |sum, term| match ty.is_float() {
        true => format!("(0.4 * {sum} + {term})"),
        false => format!("{sum}.wrapping_mul(3).wrapping_add({term})"),
    };
    terms.into_iter().reduce(combine).expect("there is a term")
}
