//! Decides whether linear constraints have a solution in integers, by Pugh's Omega test.

use super::{Budget, Linear, Symbol, Verdict};
use std::cmp::Ordering;

/// Elimination gives up before it makes more inequalities than this.
const MAX_ROWS: usize = 256;
/// The most equalities that are tried one by one where an elimination is not exact.
const MAX_SPLINTERS: i128 = 24;
/// Stands for the value of the form that is maximised.
const OBJECTIVE: Symbol = Symbol(u32::MAX);

#[derive(Clone, Debug, Default)]
pub struct System {
    /// Each is zero.
    pub equalities: Vec<Linear>,
    /// Each is zero or more.
    pub inequalities: Vec<Linear>,
    /// A constraint was too large and was dropped, so a solution proves nothing.
    relaxed: bool,
}

/// Why elimination ended early.
pub enum Stop {
    Empty,
    GaveUp,
}

/// How one symbol occurs in the inequalities.
struct Column {
    symbol: Symbol,
    lower: Side,
    upper: Side,
}

#[derive(Clone, Copy, Default)]
struct Side {
    rows: usize,
    largest: i128,
}

impl Column {
    /// Whether every integer point of the projection comes from an integer point.
    fn is_exact(&self) -> bool {
        self.lower.largest <= 1 || self.upper.largest <= 1
    }
}

/// Orders rows so that parallel ones are neighbours, whichever way they face.
fn direction(a: &Linear, b: &Linear) -> Ordering {
    fn facing_up(row: &Linear) -> impl Iterator<Item = (Symbol, i128)> {
        let flip = row.terms[0].1 < 0;
        row.terms.iter().map(move |&(symbol, c)| (symbol, if flip { -c } else { c }))
    }
    facing_up(a).cmp(facing_up(b))
}

impl System {
    pub fn solve(mut self, budget: &mut Budget) -> Verdict {
        loop {
            match self.simplify(budget) {
                Ok(()) => {}
                Err(stop) => return stop.into(),
            }
            let Some(column) = self.cheapest_column() else {
                return if self.relaxed { Verdict::Unknown } else { Verdict::Inhabited };
            };
            if !column.is_exact() {
                return self.solve_inexact(&column, budget);
            }
            if let Err(stop) = self.eliminate(&column, Shadow::Real) {
                return stop.into();
            }
        }
    }

    /// A bound that `form` does not exceed at any solution.
    pub fn maximum(mut self, form: &Linear, budget: &mut Budget) -> Result<i128, Stop> {
        self.inequalities.push(form.minus(&Linear::symbol(OBJECTIVE)));
        loop {
            self.simplify(budget)?;
            match self.cheapest_column() {
                Some(column) => self.eliminate(&column, Shadow::Real)?,
                None => return self.inequalities.pop().map(|row| row.constant).ok_or(Stop::GaveUp),
            }
        }
    }

    fn solve_inexact(self, column: &Column, budget: &mut Budget) -> Verdict {
        let mut shadow = |shadow| {
            let mut projected = self.clone();
            match projected.eliminate(column, shadow) {
                Ok(()) => projected.solve(budget),
                Err(stop) => stop.into(),
            }
        };
        if shadow(Shadow::Real) == Verdict::Empty {
            return Verdict::Empty;
        }
        let dark = shadow(Shadow::Dark);
        if dark == Verdict::Inhabited {
            return dark;
        }
        let (mut verdict, planes) = match (self.narrowest_band(), self.splinters(column)) {
            (Some(planes), _) => (Verdict::Empty, planes),
            (None, Some(planes)) => (dark, planes),
            (None, None) => return Verdict::Unknown,
        };
        for plane in planes {
            let mut splinter = self.clone();
            splinter.equalities.push(plane);
            match splinter.solve(budget) {
                Verdict::Empty => {}
                Verdict::Unknown => verdict = Verdict::Unknown,
                Verdict::Inhabited => return Verdict::Inhabited,
            }
        }
        verdict
    }

    /// A few planes that hold every solution, because two opposite rows lie close together.
    fn narrowest_band(&self) -> Option<Vec<Linear>> {
        let (width, row) = (self.inequalities.windows(2))
            .filter(|pair| direction(&pair[0], &pair[1]).is_eq())
            .map(|pair| (pair[0].constant + pair[1].constant, &pair[0]))
            .min_by_key(|band| band.0)?;
        (width < MAX_SPLINTERS).then(|| (0..=width).map(|k| row.clone().offset(-k)).collect())
    }

    /// A few planes that hold every solution outside the dark shadow. Each lies near a lower bound.
    fn splinters(&self, column: &Column) -> Option<Vec<Linear>> {
        let (mut planes, m) = (Vec::new(), column.upper.largest);
        for row in &self.inequalities {
            let a = row.coefficient(column.symbol);
            if a > 1 {
                let farthest = (a.checked_mul(m)? - a - m) / m;
                if planes.len() as i128 + farthest >= MAX_SPLINTERS {
                    return None;
                }
                planes.extend((0..=farthest).map(|k| row.clone().offset(-k)));
            }
        }
        Some(planes)
    }

    /// Leaves no equality, and only the tightest inequality of each direction, sorted.
    pub fn simplify(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        loop {
            while let Some(equality) = self.equalities.pop() {
                budget.spend(self.inequalities.len() + 1)?;
                self.substitute(equality)?;
            }
            budget.spend(self.inequalities.len() + 1)?;
            self.tighten()?;
            if self.equalities.is_empty() {
                return Ok(());
            }
        }
    }

    /// Removes a symbol by `equality`. If no coefficient is 1, this is a step of Euclid's algorithm
    /// that makes them smaller, and the equality goes back on the list.
    fn substitute(&mut self, mut equality: Linear) -> Result<(), Stop> {
        let divisor = equality.divisor();
        if equality.constant.checked_rem(divisor).unwrap_or(equality.constant) != 0 {
            return Err(Stop::Empty);
        }
        equality.divide(divisor);
        // Among equals the newest symbol goes, as it is the one defined by the others.
        let Some(&(pivot, a)) = equality.terms.iter().rev().min_by_key(|term| term.1.abs()) else {
            return Ok(());
        };
        let mut equality = if a < 0 { equality.negated() } else { equality };
        if a.abs() > 1 {
            let a = a.abs();
            let terms = (equality.terms.iter())
                .map(|&(symbol, c)| (symbol, (c + a / 2).div_euclid(a)))
                .filter(|&(symbol, quotient)| symbol != pivot && quotient != 0)
                .collect();
            self.equalities.push(std::mem::replace(&mut equality, Linear { terms, constant: 0 }));
        }
        for rows in [&mut self.equalities, &mut self.inequalities] {
            rows.retain_mut(|row| match row.coefficient(pivot) {
                0 => true,
                c => {
                    let kept = row.combine(1, &equality, -c).map(|new| *row = new).is_some();
                    self.relaxed |= !kept;
                    kept
                }
            });
        }
        Ok(())
    }

    fn tighten(&mut self) -> Result<(), Stop> {
        let rows = &mut self.inequalities;
        if rows.iter().any(|row| row.terms.is_empty() && row.constant < 0) {
            return Err(Stop::Empty);
        }
        rows.retain(|row| !row.terms.is_empty());
        rows.iter_mut().for_each(|row| row.divide(row.divisor()));
        let rank = |row: &Linear| (row.terms[0].1 < 0, row.constant);
        rows.sort_unstable_by(|a, b| direction(a, b).then_with(|| rank(a).cmp(&rank(b))));
        rows.dedup_by(|looser, tighter| looser.terms == tighter.terms);
        for pair in rows.windows(2) {
            let width = pair[0].constant + pair[1].constant;
            if width <= 0 && direction(&pair[0], &pair[1]).is_eq() {
                if width < 0 {
                    return Err(Stop::Empty);
                }
                self.equalities.push(pair[0].clone());
            }
        }
        Ok(())
    }

    /// Exact eliminations come first, and then small coefficients: once the fast axes of an index
    /// are gone, dividing by the stride rounds the bounds of the slow ones.
    fn cheapest_column(&self) -> Option<Column> {
        let mut columns = Vec::<Column>::new();
        for &(symbol, c) in self.inequalities.iter().flat_map(|row| &row.terms) {
            let at = columns.iter().position(|column| column.symbol == symbol);
            let at = at.unwrap_or_else(|| {
                columns.push(Column { symbol, lower: Side::default(), upper: Side::default() });
                columns.len() - 1
            });
            let side = if c > 0 { &mut columns[at].lower } else { &mut columns[at].upper };
            *side = Side { rows: side.rows + 1, largest: side.largest.max(c.abs()) };
        }
        columns.into_iter().filter(|column| column.symbol != OBJECTIVE).min_by_key(|column| {
            let Column { lower, upper, .. } = column;
            (!column.is_exact(), lower.largest.max(upper.largest), lower.rows * upper.rows)
        })
    }

    /// One step of Fourier-Motzkin elimination.
    fn eliminate(&mut self, column: &Column, shadow: Shadow) -> Result<(), Stop> {
        if self.inequalities.len() + column.lower.rows * column.upper.rows > MAX_ROWS {
            return Err(Stop::GaveUp);
        }
        let (mut lower, mut upper) = (Vec::new(), Vec::new());
        for row in std::mem::take(&mut self.inequalities) {
            match row.coefficient(column.symbol) {
                0 => self.inequalities.push(row),
                c if c > 0 => lower.push((c, row)),
                c => upper.push((-c, row)),
            }
        }
        for (a, below) in &lower {
            for (b, above) in &upper {
                let row = below.combine(*b, above, *a).and_then(|row| match shadow {
                    Shadow::Real => Some(row),
                    Shadow::Dark => row.combine(1, &Linear::constant(a - 1), 1 - b),
                });
                self.relaxed |= row.is_none();
                self.inequalities.extend(row);
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Shadow {
    /// Every solution projects into it.
    Real,
    /// Every point of it is the projection of a solution.
    Dark,
}
