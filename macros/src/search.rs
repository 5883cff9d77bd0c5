//! Looks for one kind of expression, at any depth.

use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

pub fn in_expr(expr: &Expr, wanted: fn(&Expr) -> bool) -> bool {
    let mut search = Search { wanted, found: false };
    search.visit_expr(expr);
    search.found
}

pub fn in_statement(statement: &Stmt, wanted: fn(&Expr) -> bool) -> bool {
    let mut search = Search { wanted, found: false };
    search.visit_stmt(statement);
    search.found
}

struct Search {
    wanted: fn(&Expr) -> bool,
    found: bool,
}

impl Visit<'_> for Search {
    fn visit_expr(&mut self, expr: &Expr) {
        self.found = self.found || (self.wanted)(expr);
        if !self.found {
            visit::visit_expr(self, expr);
        }
    }
}
