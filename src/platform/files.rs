//! What files can do only on some systems.

use std::io;
use std::path::Path;

pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}
