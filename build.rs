fn main() {
    // These folders are embedded, and a macro cannot tell Cargo so.
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=assets");
}
