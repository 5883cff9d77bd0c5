//! A map whose changes can be undone, scope by scope.

use std::collections::HashMap;
use std::hash::Hash;

pub struct Scoped<K, V> {
    entries: HashMap<K, V>,
    undo: Vec<(K, Option<V>)>,
}

#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

impl<K: Clone + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn new() -> Self {
        Scoped { entries: HashMap::new(), undo: Vec::new() }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.entries.get(key).copied()
    }

    pub fn set(&mut self, key: K, value: Option<V>) {
        let old = self.replace(key.clone(), value);
        self.undo.push((key, old));
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.undo.len())
    }

    pub fn restore(&mut self, checkpoint: Checkpoint) {
        for (key, old) in self.undo.split_off(checkpoint.0).into_iter().rev() {
            self.replace(key, old);
        }
    }

    fn replace(&mut self, key: K, value: Option<V>) -> Option<V> {
        match value {
            Some(value) => self.entries.insert(key, value),
            None => self.entries.remove(&key),
        }
    }
}
