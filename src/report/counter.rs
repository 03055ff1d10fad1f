//! Counters, and their totals for one compilation.

use super::{Detail, Origin};

/// Something worth counting. It is declared as a `static` beside the code that it counts.
#[derive(Debug, PartialEq, Eq)]
pub struct Counter {
    /// `group.name`, as scripts see it.
    pub name: &'static str,
    /// One sentence on what it counts.
    pub about: &'static str,
}

impl Counter {
    pub const fn new(name: &'static str, about: &'static str) -> Self {
        Self { name, about }
    }

    pub fn group(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(group, _)| group)
    }
}

/// The totals of a function or a module and, as far as the [`Detail`] asks, where each was raised.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    totals: Vec<(&'static Counter, u64)>,
    sites: Option<Vec<(&'static Counter, Origin)>>,
}

impl Tally {
    pub fn new(detail: Detail) -> Self {
        Self { totals: Vec::new(), sites: matches!(detail, Detail::Outcomes | Detail::Full).then(Vec::new) }
    }

    /// Raises a counter by one, because of the instruction at `origin`.
    pub fn count(&mut self, counter: &'static Counter, origin: Origin) {
        self.add(counter, 1);
        self.site(counter, origin);
    }

    /// Raises a total alone. Hot loops sum for themselves, call this once, and name their sites with [`Self::site`].
    pub fn add(&mut self, counter: &'static Counter, amount: u64) {
        match self.totals.iter_mut().find(|(known, _)| std::ptr::eq(*known, counter)) {
            Some((_, total)) => *total += amount,
            None if amount > 0 => self.totals.push((counter, amount)),
            None => {}
        }
    }

    #[inline]
    pub fn site(&mut self, counter: &'static Counter, origin: Origin) {
        if let Some(sites) = &mut self.sites {
            sites.push((counter, origin));
        }
    }

    /// Adds another tally's totals. Its sites stay behind, as they are relative to its function.
    pub fn absorb(&mut self, other: &Tally) {
        for &(counter, amount) in &other.totals {
            self.add(counter, amount);
        }
    }

    #[must_use]
    pub fn without_sites(self) -> Self {
        Self { sites: None, ..self }
    }

    pub fn total(&self, counter: &Counter) -> u64 {
        self.totals.iter().find(|(known, _)| std::ptr::eq(*known, counter)).map_or(0, |&(_, total)| total)
    }

    pub fn sites<'a>(&'a self, counter: &'a Counter) -> impl Iterator<Item = Origin> + 'a {
        self.sites.iter().flatten().filter(move |(known, _)| std::ptr::eq(*known, counter)).map(|&(_, origin)| origin)
    }
}
