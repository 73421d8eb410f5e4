//! The manual, open over the panes.

pub struct Reader {}

impl Reader {
    /// Keys and their words, for the footer.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    pub fn paste(&mut self, _line: &str) {}
}
