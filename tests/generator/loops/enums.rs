//! Enums nested in each other, so that their tags take each of rustc's layouts.

use super::{Generator, Ty};
use std::fmt;

#[derive(Clone)]
enum Kind {
    Number(Ty),
    Option(Box<Kind>),
    Result(Box<[Kind; 2]>),
    Token(Box<[Kind; 2]>),
}

impl Kind {
    /// Each variant, with `#` for each field, and the kinds of those.
    fn variants(&self) -> Vec<(&'static str, Vec<Kind>)> {
        match self.clone() {
            Kind::Number(_) => Vec::new(),
            Kind::Option(a) => vec![("None", vec![]), ("Some(#)", vec![*a])],
            Kind::Result(both) => {
                ["Ok(#)", "Err(#)"].into_iter().zip(both.map(|it| vec![it])).collect()
            }
            Kind::Token(both) => vec![
                ("Token::Blank", vec![]),
                ("Token::One(#)", vec![both[0].clone()]),
                ("Token::Two { left: #, right: # }", both.into_iter().rev().collect()),
            ],
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Kind::Number(ty) => ty.fmt(f),
            Kind::Option(a) => write!(f, "Option<{a}>"),
            Kind::Result(both) => write!(f, "Result<{}, {}>", both[0], both[1]),
            Kind::Token(both) => write!(f, "Token<{}, {}>", both[0], both[1]),
        }
    }
}

fn filled(form: &str, fields: impl IntoIterator<Item = String>) -> String {
    fields.into_iter().fold(form.into(), |text, field| text.replacen('#', &field, 1))
}

impl Generator<'_> {
    pub fn enums(&mut self) -> String {
        let (n, kind, ty) = (self.size(5000), self.kind(0), self.ty());
        let (a, changed, out) =
            (self.input(&kind, &n), self.output(&kind, &n), self.output(ty, &n));
        self.index("i", &n);
        self.scope.parallel = 1;
        let other = self.gathered("i", &n);
        let usual = self.outer("usual", &kind, "run.value()");
        let source = self.vary(&[format!("{a}[i]"), format!("{a}[{other} % {n}]"), usual]);
        let mut body = format!("let mut local: {kind} = {source};\n");
        for _ in 0..self.rng.u32(1..5) {
            let place = self.pick(&["local".into(), format!("{changed}[i]")]);
            let statement = self.part(|it| match it.rng.u32(..6) {
                0 => format!("if {} {{ {place} = {}; }}", it.condition(), it.made(&kind)),
                1 => format!("std::mem::swap(&mut local, &mut {changed}[i]);"),
                2 => format!(
                    "if {place} {} {source} {{ local = {a}[i]; }}",
                    it.pick(&["==", "!=", "<", ">="])
                ),
                3 => format!("for _ in 0..i % 3 {{\n{}\n}}", it.changed(&kind, &place)),
                _ => it.changed(&kind, &place),
            });
            body += &(statement.unwrap_or_default() + "\n");
        }
        let value = self.matched(&kind, "local", ty);
        self.offloaded(&format!("for i in 0..{n} {{\n{body}{out}[i] = {value};\n}}"))
    }

    fn kind(&mut self, depth: u32) -> Kind {
        if depth > 0 && self.chance(30 + 35 * depth) {
            return Kind::Number(if self.chance(25) { Ty::Bool } else { self.number() });
        }
        match self.rng.u32(..4) {
            0 => Kind::Option(self.kind(depth + 1).into()),
            1 => Kind::Result([self.kind(depth + 1), self.kind(depth + 1)].into()),
            _ => Kind::Token([self.kind(depth + 1), self.kind(depth + 1)].into()),
        }
    }

    fn made(&mut self, kind: &Kind) -> String {
        if let Kind::Number(ty) = kind {
            return self.expr_within(*ty, 1);
        }
        let [first, second] = [(); 2].map(|()| {
            let (form, fields) = self.pick(&kind.variants());
            filled(form, fields.iter().map(|field| self.made(field)))
        });
        if self.rng.bool() {
            first
        } else {
            format!("if {} {{ {first} }} else {{ {second} }}", self.condition())
        }
    }

    /// The arms of a `match`. `arm` gets the name and the kind of each field.
    fn arms(
        &mut self,
        kind: &Kind,
        mut arm: impl FnMut(&mut Self, Vec<(String, Kind)>) -> String,
    ) -> String {
        let arms = kind.variants().into_iter().map(|(form, fields)| {
            let fields: Vec<_> =
                fields.into_iter().map(|field| (self.name("field"), field)).collect();
            let pattern = filled(form, fields.iter().map(|field| field.0.clone()));
            format!("{pattern} => {{\n{}\n}}\n", self.scoped(|it| arm(it, fields)))
        });
        arms.collect()
    }

    fn matched(&mut self, kind: &Kind, value: &str, ty: Ty) -> String {
        if let Kind::Number(own) = kind {
            self.scope.values.push((value.into(), *own));
            return if self.rng.bool() {
                ty.convert(*own, value.into())
            } else {
                self.expr_within(ty, 2)
            };
        }
        let arms = self.arms(kind, |it, fields| match it.rng.choice(fields) {
            Some((name, field)) => it.matched(&field, &name, ty),
            None => it.expr_within(ty, 1),
        });
        format!("match {value} {{\n{arms}}}")
    }

    fn changed(&mut self, kind: &Kind, place: &str) -> String {
        if matches!(kind, Kind::Number(_)) || self.chance(20) {
            return format!("{place} = {};", self.made(kind));
        }
        let arms = self.arms(kind, |it, fields| {
            fields
                .iter()
                .map(|(name, field)| it.changed(field, &format!("*{name}")) + "\n")
                .collect()
        });
        format!("match &mut {place} {{\n{arms}}}")
    }
}
