//! Data files, in and out.

pub mod npy;

/// The width, height and depth of what a file holds, as far as it has them.
pub fn extent(_path: &str) -> Result<Vec<u64>, String> {
    Ok(Vec::new())
}
