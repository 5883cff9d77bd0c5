//! Statements and control flow.

use super::Writer;
use super::barriers::{Name, is_barrier};
use super::types::name;
use crate::ir::*;

/// A loop or a labelled block that the writer is inside.
pub struct Scope {
    label: Label,
    is_loop: bool,
    /// Tells its C labels from all others, even where a pass has repeated a block as it was.
    number: usize,
    /// A `goto` leads to the end of its body, or to just after it.
    next: bool,
    done: bool,
}

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn indented(&mut self, block: &[Stmt]) {
        self.depth += 1;
        self.block(block);
        self.depth -= 1;
    }

    fn is_inlined(&self, stmt: &Stmt) -> bool {
        matches!(stmt.kind, StmtKind::Let(var, _) if self.inlined.contains(&var))
    }

    fn statement(&mut self, stmt: &Stmt) {
        if !self.is_inlined(stmt) {
            self.name_line(stmt.origin);
        }
        match stmt.kind {
            StmtKind::Let(var, Op::Load(at)) if at.streams => self.fetch_ahead(at, var.into()),
            StmtKind::Store(at, value) if at.streams => self.fetch_ahead(at, value),
            _ => {}
        }
        match &stmt.kind {
            StmtKind::Let(var, op) => {
                let value = self.operation(*var, op);
                if self.inlined.contains(var) {
                    self.pending.insert(*var, value);
                } else {
                    self.put(format!("{} = {};", self.declaration(*var), value.text));
                }
            }
            StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                let register @ Register { lanes, .. } = &self.symbols.cells[*cell];
                let declares = matches!(stmt.kind, StmtKind::Declare(..));
                let ty = if declares {
                    self.declared(Name::Cell(*cell), register)
                } else {
                    String::new()
                };
                self.put(format!(
                    "{ty}{} = {};",
                    self.cell(*cell),
                    self.spread(*value, *lanes).text
                ));
            }
            StmtKind::Allocate(buffer) => self.allocate(*buffer),
            StmtKind::Store(address, value) => self.store(*address, *value),
            StmtKind::If { condition, then, otherwise } => self.branch(*condition, then, otherwise),
            StmtKind::For(each) => {
                if !self.forbid_vectors(&each.body, each.claim) {
                    self.ask_for_masks(each);
                }
                // pocl 5 to 7 mix up the items' values across barriers that are unrolled.
                if each.unroll && !(self.target.runs_on_cpu && any(&each.body, &mut is_barrier)) {
                    self.put("#pragma unroll");
                }
                let (counter, first) = (self.var(each.counter), self.declaration(each.counter));
                let (start, end) = (self.atom(each.start), self.atom(each.end));
                let head = format!("for ({first} = {start}; {counter} < {end}; {counter}++) ");
                self.scope(each.label, Some(&head), &each.body);
            }
            StmtKind::Loop(label, body) => {
                self.forbid_vectors(body, Claim::None);
                self.scope(*label, Some("for (;;) "), body);
            }
            StmtKind::Labelled(label, body) => self.scope(*label, None, body),
            StmtKind::Break(label) => self.jump(*label, true),
            StmtKind::Continue(label) => self.jump(*label, false),
            StmtKind::Atomic { address, combine, value, old } => {
                let call = self.atomic(*address, *combine, *value);
                let old = old.map(|var| self.declaration(var) + " = ").unwrap_or_default();
                self.put(format!("{old}{call};"));
            }
            StmtKind::Check(check) => self.record_fault(&check.operands),
            StmtKind::Barrier if self.exchanged.is_empty() => {
                self.put("barrier(CLK_LOCAL_MEM_FENCE);")
            }
            StmtKind::Barrier => self.put("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"),
            StmtKind::Accumulate(..) | StmtKind::Print(..) => unreachable!("effects are lowered"),
        }
    }

    fn declaration(&self, var: Var) -> String {
        self.declared(Name::Var(var), &self.symbols.vars[var]) + &self.var(var)
    }

    /// What comes before a name in its declaration.
    fn declared(&self, which: Name, register: &Register) -> String {
        let qualifier = if self.volatile.contains(&which) { "volatile " } else { "" };
        format!("{qualifier}{} ", name(register.ty, register.lanes))
    }

    fn name_line(&mut self, origin: Origin) {
        let here = Some((origin.unit, origin.line));
        if origin.line != 0 && std::mem::replace(&mut self.line, here) != here {
            match origin.unit {
                UnitId(0) => self.put(format!("// line {}", origin.line)),
                unit => self.put(format!("// line {}, in {}", origin.line, self.unit(unit))),
            }
        }
    }

    /// A chain of `else if` stays flat, since compilers limit the depth of braces.
    fn branch(&mut self, condition: Atom, then: &[Stmt], mut rest: &[Stmt]) {
        self.put(format!("if ({}) {{", self.atom(condition).text));
        self.indented(then);
        while let [lets @ .., Stmt { kind: StmtKind::If { condition, then, otherwise }, .. }] = rest
            && lets.iter().all(|stmt| self.is_inlined(stmt))
        {
            self.block(lets);
            self.put(format!("}} else if ({}) {{", self.atom(*condition).text));
            self.indented(then);
            rest = otherwise;
        }
        if !rest.is_empty() {
            self.put("} else {");
            self.indented(rest);
        }
        self.put("}");
    }

    /// A loop with this head, or a plain block.
    fn scope(&mut self, label: Label, head: Option<&str>, body: &[Stmt]) {
        let number = self.labels;
        self.labels += 1;
        self.scopes.push(Scope {
            label,
            is_loop: head.is_some(),
            number,
            next: false,
            done: false,
        });
        self.put(format!("{}{{", head.unwrap_or_default()));
        self.indented(body);
        let scope = self.scopes.pop().expect("it was pushed above");
        if scope.next {
            self.put(format!("next{number}:;"));
        }
        self.put("}");
        if scope.done {
            self.put(format!("done{number}:;"));
        }
    }

    fn jump(&mut self, label: Label, leaves: bool) {
        let innermost = self.scopes.iter().rposition(|scope| scope.is_loop);
        let target = self.scopes.iter().rposition(|scope| scope.label == label);
        let scope = &mut self.scopes[target.expect("a jump stays inside its label")];
        let number = scope.number;
        match (innermost == target, leaves) {
            (true, true) => self.put("break;"),
            (true, false) => self.put("continue;"),
            (false, true) => {
                scope.done = true;
                self.put(format!("goto done{number};"));
            }
            (false, false) => {
                scope.next = true;
                self.put(format!("goto next{number};"));
            }
        }
    }
}
