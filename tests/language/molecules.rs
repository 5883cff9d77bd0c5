//! A small molecular dynamics code, as it would be written without a device in mind.

use offload::offload;
use offload_tests::agree;
use std::ops::{Add, AddAssign, Index, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, offload::Value)]
struct V3 {
    x: f64,
    y: f64,
    z: f64,
}

#[offload(routine)]
impl V3 {
    const ZERO: V3 = V3 { x: 0.0, y: 0.0, z: 0.0 };
    const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }
    fn dot(&self, o: &V3) -> f64 {
        self.x * o.x + self.y * o.y + self.z * o.z
    }
    fn norm2(&self) -> f64 {
        self.dot(self)
    }
    fn map(self, f: impl Fn(f64) -> f64) -> V3 {
        V3::new(f(self.x), f(self.y), f(self.z))
    }
    fn to_array(self) -> [f64; 3] {
        [self.x, self.y, self.z]
    }
}

#[offload(routine)]
impl Add for V3 {
    type Output = V3;
    fn add(self, o: V3) -> V3 {
        V3::new(self.x + o.x, self.y + o.y, self.z + o.z)
    }
}

#[offload(routine)]
impl Sub for V3 {
    type Output = V3;
    fn sub(self, o: V3) -> V3 {
        self + -o
    }
}

#[offload(routine)]
impl Neg for V3 {
    type Output = V3;
    fn neg(self) -> V3 {
        self.map(|c| -c)
    }
}

#[offload(routine)]
impl Mul<f64> for V3 {
    type Output = V3;
    fn mul(self, k: f64) -> V3 {
        self.map(|c| c * k)
    }
}

#[offload(routine)]
impl Mul<V3> for f64 {
    type Output = V3;
    fn mul(self, v: V3) -> V3 {
        v * self
    }
}

#[offload(routine)]
impl AddAssign for V3 {
    fn add_assign(&mut self, o: V3) {
        *self = *self + o;
    }
}

#[offload(routine)]
impl std::iter::Sum for V3 {
    fn sum<I: Iterator<Item = V3>>(it: I) -> V3 {
        it.fold(V3::default(), Add::add)
    }
}

#[offload(routine)]
impl From<[f64; 3]> for V3 {
    fn from([x, y, z]: [f64; 3]) -> V3 {
        V3 { x, y, z }
    }
}

#[offload(routine)]
impl Index<usize> for V3 {
    type Output = f64;
    fn index(&self, k: usize) -> &f64 {
        match k {
            0 => &self.x,
            1 => &self.y,
            2 => &self.z,
            _ => panic!("axis {k}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, offload::Value)]
enum Species {
    Argon,
    Neon,
}

#[derive(Clone, Debug, PartialEq, offload::Value)]
struct Atom {
    pos: V3,
    vel: V3,
    force: V3,
    species: Species,
    bond: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    side: f64,
}

#[offload(routine)]
impl Cell {
    fn wrap(&self, p: V3) -> V3 {
        p.map(|c| c.rem_euclid(self.side))
    }
    fn nearest(&self, d: V3) -> V3 {
        d - self.side * (d * self.side.recip()).map(f64::round)
    }
}

#[offload(routine)]
trait Potential {
    fn cutoff(&self) -> f64;
    fn eval(&self, r2: f64) -> (f64, f64);
    fn within(&self, r2: f64) -> Option<(f64, f64)> {
        (r2 < self.cutoff() * self.cutoff()).then(|| self.eval(r2))
    }
}

struct Lj {
    eps: f64,
    shifts: Vec<f64>,
}

#[offload(routine)]
impl Potential for Lj {
    fn cutoff(&self) -> f64 {
        2.5
    }
    fn eval(&self, r2: f64) -> (f64, f64) {
        let s = 1.0 / (r2 * r2 * r2);
        (
            4.0 * self.eps * s * (s - 1.0) + self.shifts.last().copied().unwrap_or_default(),
            24.0 * self.eps * s * (2.0 * s - 1.0) / r2,
        )
    }
}

struct Thermostat {
    target: f64,
    seed: u64,
}

struct System {
    atoms: Vec<Atom>,
    near: Vec<Vec<usize>>,
    cell: Cell,
    pot: Box<dyn Potential>,
    thermostat: Option<Thermostat>,
}

const MASS: [f64; 2] = [1.0, 0.5];

impl System {
    #[offload]
    fn neighbours(&mut self) {
        let n = self.atoms.len();
        let mut counts = vec![0usize; n];
        #[offload]
        for (i, count) in counts.iter_mut().enumerate() {
            *count = (0..n)
                .filter(|&j| {
                    j != i && self.cell.nearest(self.atoms[i].pos - self.atoms[j].pos).norm2() < 9.0
                })
                .count();
        }
        self.near = counts.iter().map(|&c| vec![0; c]).collect();
        #[offload]
        for (i, row) in self.near.iter_mut().enumerate() {
            let mut k = 0;
            for (j, other) in self.atoms.iter().enumerate() {
                if j != i && self.cell.nearest(self.atoms[i].pos - other.pos).norm2() < 9.0 {
                    row[k] = j;
                    k += 1;
                }
            }
        }
    }

    #[offload]
    fn forces(&mut self) -> f64 {
        #[offload]
        let pos: Vec<V3> = self.atoms.iter().map(|a| a.pos).collect();
        let mut energy = 0.0;
        #[offload(reduction(+: energy))]
        for (atom, near) in self.atoms.iter_mut().zip(&self.near) {
            let spring =
                atom.bond.map(|j| self.cell.nearest(pos[j] - atom.pos)).unwrap_or_default();
            let old = std::mem::take(&mut atom.force);
            atom.force = old * 0.0
                + spring
                + near
                    .iter()
                    .map(|&j| self.cell.nearest(atom.pos - pos[j]))
                    .filter_map(|d| self.pot.within(d.norm2()).map(|(_, f)| d * f))
                    .sum();
            for &j in near {
                let Some((e, _)) = self.pot.within(self.cell.nearest(atom.pos - pos[j]).norm2())
                else {
                    continue;
                };
                energy += 0.5 * e;
            }
        }
        energy
    }

    #[offload]
    fn advance(&mut self, dt: f64, step: u64) {
        for (i, Atom { pos, vel, force, species, .. }) in self.atoms.iter_mut().enumerate() {
            *vel += *force * (dt / MASS[*species as usize]);
            if let Some(t) = &self.thermostat {
                let mut rng = offload::Random::new(t.seed + step, i as u64);
                *vel += V3::from(std::array::from_fn(|_| rng.uniform_f64() - 0.5)) * t.target;
            }
            *pos = self.cell.wrap(*pos + *vel * dt);
        }
    }

    #[offload]
    fn fastest(&self) -> f64 {
        self.atoms
            .iter()
            .map(|a| a.vel.to_array().into_iter().map(f64::abs).fold(0.0, f64::max))
            .fold(0.0, f64::max)
    }
    #[offload]
    fn rdf(&self) -> [u32; 16] {
        let mut bins = [0u32; 16];
        #[offload(reduction(+: bins))]
        for (i, a) in self.atoms.iter().enumerate() {
            for b in &self.atoms[..i] {
                let r = self.cell.nearest(a.pos - b.pos).norm2().sqrt();
                if matches!((a.species, b.species), (Species::Argon, _))
                    && (0.0..4.0).contains(&r)
                    && a.pos[2] >= 0.0
                {
                    bins[(r * 4.0) as usize] += 1;
                }
            }
        }
        bins
    }
}

#[test]
fn steps_of_a_gas() {
    let atom = |i: usize| Atom {
        pos: V3::from([i % 4, i / 4 % 4, i / 16].map(|k| k as f64 * 1.3)),
        vel: V3::ZERO,
        force: V3::ZERO,
        species: if i % 3 == 0 { Species::Neon } else { Species::Argon },
        bond: (i % 5 == 1).then(|| i - 1),
    };
    let simulate = || {
        let mut system = System {
            atoms: (0..64).map(atom).collect(),
            near: Vec::new(),
            cell: Cell { side: 5.2 },
            pot: Box::new(Lj { eps: 1.0, shifts: vec![0.1] }),
            thermostat: Some(Thermostat { target: 0.1, seed: 1 }),
        };
        let mut energy = 0.0;
        for step in 0..3 {
            system.neighbours();
            energy += system.forces();
            system.advance(0.005, step);
        }
        // The reduction adds in any order.
        (system.rdf(), system.fastest(), system.atoms, energy as f32)
    };
    assert!(agree(simulate).1 > 0.0);
}
