fn main() {
    // The migrations are embedded, and a new file must rebuild the crate too.
    println!("cargo::rerun-if-changed=../migrations");
}
