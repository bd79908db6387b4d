//! Finding out that ranks differ, before it can spoil a run.

use std::fmt::Write;

use nn::Parameters;
use tensor_core::{Float, Result, bail};

use super::link::{Link, Task};

/// Fails on every rank, with the first line that differs, unless all have the same `description`.
pub fn check_same(link: &Link, what: &str, description: &str) -> Result<()> {
    link.meet(Task::Compare, 0)?;
    let description_of =
        |rank| String::from_utf8_lossy(&link.broadcast(rank, description.into())).into_owned();
    let expected = description_of(0);
    let Some(rank) = link.gather(description != expected).into_iter().position(|differs| differs) else {
        return Ok(());
    };
    let found = description_of(rank);
    let same = expected.lines().zip(found.lines()).take_while(|(expected, found)| expected == found).count();
    let [expected, found] =
        [&expected, &found].map(|text| text.lines().nth(same).unwrap_or("no more").trim());
    bail!(
        InvalidParameter,
        "the ranks' {what} differ: rank 0 has `{expected}` where rank {rank} has `{found}`"
    )
}

/// A line for each tensor and for each layer.
pub fn describe<T: Float>(model: &dyn Parameters<T>) -> String {
    let mut text = String::new();
    for (name, tensor) in model.state_dict().iter() {
        writeln!(text, "{name}: {} {:?}", tensor.dtype(), tensor.shape()).ok();
    }
    for (name, parameter) in model.named_parameters() {
        writeln!(text, "{name}: {}", if parameter.requires_grad() { "trained" } else { "frozen" }).ok();
    }
    text + &model.summary()
}
