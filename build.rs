fn main() {
    // The examples are embedded, and a macro cannot tell Cargo so.
    println!("cargo::rerun-if-changed=kernels");
}
