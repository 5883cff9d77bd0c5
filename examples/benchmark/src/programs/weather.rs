//! A warm bubble in a slice of dry air, as many small loops in many functions.
//!
//! Finite volumes with a ring of ghost cells: periodic across, and between two lids. The flux at a
//! face is that of the mean state, less the jump times the fastest signal. Heun's method takes steps
//! as long as that signal allows.

use bytemuck::cast_slice;
use offload::{Array, Devices, Settings, offload};

use crate::check::Check;
use crate::contest::Contest;
use crate::data::tabulate;
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

const GRAVITY: f64 = 9.8;
const GAMMA: f64 = 1.4;
const STIFFNESS: f64 = 27.56;
const WIDTH: f64 = 2e4;
const COURANT: f64 = 0.4;

/// The fields: density, and its products with the two winds and with the potential temperature.
const DENSITY: usize = 0;
const ACROSS: usize = 1;
const UPWARDS: usize = 2;
const HEAT: usize = 3;
const FIELDS: usize = 4;

#[derive(Clone, Copy)]
struct Air {
    columns: usize,
    rows: usize,
}

#[offload(routine)]
fn pressure(heat: f64) -> f64 {
    STIFFNESS * heat.powf(GAMMA)
}

impl Air {
    #[offload(routine)]
    fn at(&self, field: usize, y: usize, x: usize) -> usize {
        (field * (self.rows + 2) + y) * (self.columns + 2) + x
    }

    fn start(self) -> Vec<f64> {
        let (across, up, cell) = (self.columns + 2, self.rows + 2, WIDTH / self.columns as f64);
        tabulate(FIELDS * across * up, |c| {
            let (x, z) = ((c % across) as f64 * cell, (c / across % up) as f64 * cell);
            let heat = (1e5 * (1.0 - z / 30_700.0).powf(3.5) / STIFFNESS).powf(1.0 / GAMMA);
            let apart = (x - WIDTH / 2.0).hypot(z - 3e3) / 1.5e3;
            let density = heat / (300.0 + 8.0 * (-apart * apart).exp());
            [density, 10.0 * density, 0.0, heat][c / (across * up)]
        })
    }

    #[offload(reduction(max: fastest))]
    fn fastest_signal(&self, q: &[f64]) -> f64 {
        let mut fastest = 0.0f64;
        for y in 1..=self.rows {
            for x in 1..=self.columns {
                let density = q[self.at(DENSITY, y, x)];
                let wind = q[self.at(ACROSS, y, x)].abs().max(q[self.at(UPWARDS, y, x)].abs());
                let sound = (GAMMA * pressure(q[self.at(HEAT, y, x)]) / density).sqrt();
                fastest = fastest.max(wind / density + sound);
            }
        }
        fastest
    }

    #[offload]
    fn fill_ghosts(&self, q: &mut [f64]) {
        for field in 0..FIELDS {
            for y in 1..=self.rows {
                q[self.at(field, y, 0)] = q[self.at(field, y, self.columns)];
                q[self.at(field, y, self.columns + 1)] = q[self.at(field, y, 1)];
            }
        }
        for field in 0..FIELDS {
            for x in 1..=self.columns {
                let sign = if field == UPWARDS { -1.0 } else { 1.0 };
                q[self.at(field, 0, x)] = sign * q[self.at(field, 1, x)];
                q[self.at(field, self.rows + 1, x)] = sign * q[self.at(field, self.rows, x)];
            }
        }
    }

    /// Through the face before each cell, along the direction of the field `WIND`.
    #[offload]
    fn fluxes<const WIND: usize>(&self, q: &[f64], speed: f64, flux: &mut [f64]) {
        let (dx, dy) = if WIND == ACROSS { (1, 0) } else { (0, 1) };
        for y in 1..=self.rows + dy {
            for x in 1..=self.columns + dx {
                let (mut mean, mut jump) = ([0.0; FIELDS], [0.0; FIELDS]);
                for field in 0..FIELDS {
                    let (behind, ahead) =
                        (q[self.at(field, y - dy, x - dx)], q[self.at(field, y, x)]);
                    (mean[field], jump[field]) = (0.5 * (behind + ahead), ahead - behind);
                }
                let (wind, push) = (mean[WIND] / mean[DENSITY], pressure(mean[HEAT]));
                for field in 0..FIELDS {
                    let carried = wind * mean[field] + if field == WIND { push } else { 0.0 };
                    flux[self.at(field, y, x)] = carried - 0.5 * speed * jump[field];
                }
            }
        }
    }

    /// `to` keeps that share of itself, and takes the rest from one step on from `from`.
    #[offload]
    fn advance(&self, to: &mut [f64], from: &mut [f64], faces: &mut Faces, speed: f64, kept: f64) {
        let dt = COURANT * WIDTH / self.columns as f64 / speed;
        let rate = dt * self.columns as f64 / WIDTH;
        self.fill_ghosts(from);
        self.fluxes::<ACROSS>(from, speed, &mut faces.across);
        self.fluxes::<UPWARDS>(from, speed, &mut faces.upwards);
        for y in 1..=self.rows {
            for x in 1..=self.columns {
                for field in 0..FIELDS {
                    let (c, above) = (self.at(field, y, x), self.at(field, y + 1, x));
                    let lost = faces.across[c + 1] - faces.across[c] + faces.upwards[above]
                        - faces.upwards[c];
                    let density = from[self.at(DENSITY, y, x)];
                    let weight = if field == UPWARDS { dt * GRAVITY * density } else { 0.0 };
                    to[c] = kept * to[c] + (1.0 - kept) * (from[c] - rate * lost - weight);
                }
            }
        }
    }
}

struct Faces {
    across: Array<f64>,
    upwards: Array<f64>,
}

struct Model {
    air: Air,
    start: Array<f64>,
    state: Array<f64>,
    stage: Array<f64>,
    faces: Faces,
}

impl Model {
    /// With room for the result.
    fn new(air: Air, start: &[f64]) -> (Array<f64>, Model) {
        let [start, state, stage, across, upwards] = [(); 5].map(|()| Array::from(start.to_vec()));
        let faces = Faces { across, upwards };
        (Array::filled(air.rows * air.columns, 0.0), Model { air, start, state, stage, faces })
    }

    #[offload]
    fn step(&mut self) {
        let speed = self.air.fastest_signal(&self.state);
        self.air.advance(&mut self.stage, &mut self.state, &mut self.faces, speed, 0.0);
        self.air.advance(&mut self.state, &mut self.stage, &mut self.faces, speed, 0.5);
    }

    /// Gives the potential temperature after so many steps from the start.
    #[offload]
    fn forecast(&mut self, steps: usize, theta: &mut Array<f64>) {
        self.state.clone_from(&self.start);
        for _ in 0..steps {
            self.step();
        }
        let (air, q) = (self.air, &self.state);
        #[offload]
        for y in 0..air.rows {
            for x in 0..air.columns {
                theta[y * air.columns + x] =
                    q[air.at(HEAT, y + 1, x + 1)] / q[air.at(DENSITY, y + 1, x + 1)];
            }
        }
    }
}

pub fn run(setup: &Setup) -> Outcome {
    let columns = setup.size(32);
    let (air, steps) = (Air { columns, rows: columns / 2 }, if columns > 1000 { 8 } else { 40 });
    let start = air.start();
    let (mut expected, mut model) = Model::new(air, &start);
    Settings::default().device(Devices::Host).scope(|| model.forecast(steps, &mut expected));
    let expected = expected.into_vec();
    let check = Check::exact(|c| expected[c]).within(1e-10);
    let mut contest = Contest::new(setup, steps, Unit::Calls, check);
    contest.enter(
        Peer::Offload,
        || Model::new(air, &start),
        |(theta, it)| it.forecast(steps, theta),
    );
    let (theta, q) = (vec![0; size_of_val(&expected[..])], cast_slice(&start));
    contest.enter_native(
        &[Peer::Cuda],
        "weather",
        &[&theta, q, q, q, q, q, &[0; 8]],
        &[columns, steps],
    );
    contest.finish()
}
