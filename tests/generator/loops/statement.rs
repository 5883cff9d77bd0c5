//! Statements. Each starts on a line of its own, so that a fault's line tells them apart.

use super::{Generator, Ty};

const DEEPEST: u32 = 2;

impl Generator<'_> {
    /// Up to `most` statements, whose variables stay in scope.
    pub fn statements(&mut self, most: u32) -> String {
        let statements = (0..self.rng.u32(..=most)).filter_map(|_| self.part(Self::statement));
        statements.map(|statement| statement + "\n").collect()
    }

    /// Statements that end in an effect.
    pub fn body(&mut self, most: u32) -> String {
        let statements = self.statements(most);
        statements + &self.part(Self::effect).unwrap_or_default()
    }

    fn block(&mut self) -> String {
        self.scoped(|generator| {
            generator.scope.depth += 1;
            format!("{{\n{}\n}}", generator.body(1))
        })
    }

    fn statement(&mut self) -> String {
        if self.hazard(15) {
            return self.assertion();
        }
        match self.rng.u32(..if self.scope.depth < DEEPEST { 21 } else { 11 }) {
            0..5 => self.variable(),
            5..8 => self.effect(),
            8 if !self.scope.exits.is_empty() => {
                format!("if {} {{ {} }}", self.condition(), self.pick(&self.scope.exits.clone()))
            }
            8..11 => self.aggregate(),
            11 | 12 => format!("if {} {}", self.condition(), self.block()),
            13 | 14 => format!("if {} {} else {}", self.condition(), self.block(), self.block()),
            15 => {
                let (key, first, second) = (self.expr(Ty::U8), self.block(), self.block());
                format!(
                    "match {key} {{\n0 | 7 => {first}\n2..=5 if {} => {second}\n_ => {{}}\n}}",
                    self.condition()
                )
            }
            _ => self.variable_then(Self::inner_loop),
        }
    }

    fn variable(&mut self) -> String {
        let ty = self.ty();
        let (value, name) = (self.expr(ty), self.name("v"));
        self.scope.values.push((name.clone(), ty));
        if self.rng.bool() {
            return format!("let {name} = {value};");
        }
        self.scope.places.push((name.clone(), ty));
        format!("let mut {name} = {value};")
    }

    fn variable_then(&mut self, write: fn(&mut Self) -> String) -> String {
        let ty = self.number();
        let (value, name) = (self.expr_within(ty, 0), self.name("v"));
        self.scope.values.push((name.clone(), ty));
        self.scope.places.push((name.clone(), ty));
        format!("let mut {name} = {value};\n{}", self.scoped(write))
    }

    /// An assignment, a store, or an update of a reduction or an atomic.
    fn effect(&mut self) -> String {
        if self.chance(25) {
            return self.update();
        }
        let reuses = !self.scope.places.is_empty()
            && self.chance(if self.scope.depth > 0 { 70 } else { 20 });
        if reuses {
            let (place, ty) = self.pick(&self.scope.places.clone());
            return self.assign(&place, ty);
        }
        self.store()
    }

    pub fn store(&mut self) -> String {
        if self.scope.parallel == 0 {
            return self.update();
        }
        let (place, ty) = self.own_place();
        let text = self.assign(&place, ty);
        self.scope.places.push((place.clone(), ty));
        self.scope.values.push((place, ty));
        text
    }

    pub fn assign(&mut self, place: &str, ty: Ty) -> String {
        let may_overflow = self.hazards || !self.overflow_checks;
        let operators: &[&str] = match ty {
            Ty::Bool => &["=", "|=", "^="],
            Ty::F32 | Ty::F64 => &["=", "=", "+=", "-=", "*="],
            _ if may_overflow => &["=", "=", "+=", "-=", "*=", "^="],
            _ => &["=", "^="],
        };
        format!("{place} {} {};", self.pick(operators), self.expr(ty))
    }

    fn inner_loop(&mut self) -> String {
        let (k, label) = (self.name("k"), self.name("'l"));
        let trips =
            if self.rng.bool() { self.size(9) } else { format!("{}usize", self.rng.u32(1..6)) };
        let (header, first) = match self.rng.u32(..6) {
            0 => {
                let end = self.expr(Ty::Usize);
                (format!("{label}: for {k} in 0..{trips}.min({end} % 8)"), String::new())
            }
            1 => (format!("{label}: for {k} in (0..{trips}).rev().step_by(2)"), String::new()),
            2 => {
                let header = format!(
                    "let mut left = {trips};\n{label}: while left > 0 && {}",
                    self.condition()
                );
                (header, format!("left -= 1;\nlet {k} = left;\n"))
            }
            _ => (format!("{label}: for {k} in 0..{trips}"), String::new()),
        };
        self.index(&k, &trips);
        self.scope.exits.extend([format!("break {label};"), format!("continue {label};")]);
        self.scope.depth += 1;
        format!("{header} {{\n{first}{}\n}}", self.body(2))
    }

    /// A private array, a closure, a tuple, a struct, an option or a chain, and a value from it.
    fn aggregate(&mut self) -> String {
        let (ty, name) = (self.number(), self.name("v"));
        let mut result = ty;
        let form = match self.rng.u32(..9) {
            0 => {
                "let mut t = [A; 5];\nt[U as usize % 5] = B;\nt.swap(0, 3);\nlet # = t[U as usize % 4];"
            }
            1 => {
                "let mut t = [L; 4];\nfor d in 1..4 { t[d] = if Q { t[d - 1] } else { A }; }\nlet # = t[3];"
            }
            2 => "let f = |x: T, y: T| if x < y { A } else { x };\nlet # = f(f(B, L), C);",
            3 => "let (mut x, mut y) = (A, B);\norder(&mut x, &mut y);\nlet # = y;",
            4 => "let # = if let Some(x) = Q.then(|| A) { x } else { B };",
            5 => "let # = [A, B, C].iter().fold(L, |x, &y| if y > x { y } else { x });",
            6 => {
                result = Ty::Usize;
                "let # = [A, B, C].iter().filter(|&&x| x > L).count();"
            }
            7 => {
                result = Ty::Usize;
                let list = self.input(Ty::I32, "6");
                &format!("let # = first_above(&{list}[1..], A as i32).unwrap_or(9);")
            }
            _ => {
                result = Ty::F32;
                let list = self.input("Body", "4");
                &format!(
                    "let mut b = {list}[U as usize % 4];\nb.absorb({list}[1]);\nlet # = b.energy(A as f32);"
                )
            }
        };
        let text = self.fill(form, ty, 1).replace('#', &name);
        self.scope.values.push((name, result));
        text
    }

    /// It fails in a few iterations, and its message tells which.
    fn assertion(&mut self) -> String {
        let (ty, key) = (self.ty(), self.expr_within(Ty::U32, 0));
        let (shown, rarity) = (self.expr_within(ty, 0), self.pick(&[13, 200, 3000]));
        let indices: Vec<_> = self.scope.indices.iter().map(|index| &index.name).collect();
        let key =
            indices.iter().fold(key, |key, index| format!("scramble({key} ^ {index} as u32)"));
        let place: String = indices.iter().map(|index| format!(" {{{index}}}")).collect();
        match self.rng.u32(..3) {
            0 => format!("assert!({key} % {rarity} != 1, \"{{:?}} at{place}\", {shown});"),
            1 => format!("if {key} % {rarity} == 1 {{ panic!(\"at{place}\"); }}"),
            _ => format!("assert_ne!({key} % {rarity}, 1);"),
        }
    }
}
