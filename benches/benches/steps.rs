//! One whole step of each workload: `cargo bench --bench steps`.

use benches::WORKLOADS;
use benches::method::BATCHES;
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for (name, build) in WORKLOADS {
        let mut step = build().expect("the workload builds");
        let mut batch = 0;
        criterion.bench_function(&format!("step/{name}"), |bencher| {
            bencher.iter(|| {
                batch = (batch + 1) % BATCHES;
                step(batch).expect("the step runs");
            });
        });
    }
    criterion.final_summary();
}
