//! Measures Gradine's steps as the peers' are measured. `cargo xtask bench` runs it beside them.

fn main() -> benches::method::Result<()> {
    benches::method::main("gradine", benches::WORKLOADS, |mlp| Some(benches::any_mlp(mlp)))
}
