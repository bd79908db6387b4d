//! A job in which one rank goes wrong ends soon, says why, and can be resumed.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use data::DataLoader;
use nn::prelude::*;
use optim::Sgd;
use train::{Every, Flow, Trainer, World};

use super::{Problem, assert_close, job, log_of, on_ranks, order_of_this_rank, passing_job, scores, weights};
use crate::assert_fails;

/// The step, in the second epoch, after which rank 1 goes wrong. The checkpoint is of the step before.
const LAST_STEP: usize = 8;
/// `mpirun` exits as the first rank that failed did, but with a code of its own if the job hung.
const TEST_FAILED: i32 = 101;
const TIMED_OUT: i32 = 110;

/// Resumes from `path`, with `fault` on rank 1 if the run is new, and compares the end with one process's.
fn train_until(path: &Path, fault: impl Fn() -> Result<Flow>) -> Result<()> {
    let is_new = !path.exists();
    let world = World::init()?;
    let shared = Problem::new(world.rank() + usize::from(!is_new))?;
    let is_faulty = is_new && world.rank() == 1;
    let history = shared
        .builder()?
        .callback(Every::Steps(LAST_STEP), |_| if is_faulty { fault() } else { Ok(Flow::Continue) })
        .checkpoint(Every::Steps(1), path)
        .distributed(&world)
        .build()?
        .resume(&mut shared.loader()?, 4)?;

    let alone = Problem::new(0)?;
    assert_close(&scores(&history), &scores(&alone.builder()?.build()?.fit(&mut alone.loader()?, 4)?));
    assert_close(&weights(&shared.model), &weights(&alone.model));
    Ok(())
}

fn saved_step(path: &Path) -> Result<usize> {
    StateDict::load(path)?.value("gradine.step")
}

#[test]
fn killing_a_rank_ends_the_job_and_more_ranks_resume_it() -> Result<()> {
    if let Some(path) = order_of_this_rank() {
        return train_until(&path, || {
            println!("waiting as process {}", std::process::id());
            loop {
                std::thread::park();
            }
        });
    }

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run");
    let mut job = job(2, &path)?.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut lines = BufReader::new(job.stdout.take().unwrap()).lines().map_while(Result::ok);
    let rank = lines.find_map(|line| Some(line.split_once("waiting as process ")?.1.to_owned())).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -KILL {rank}")]).status()?.success());
    let killed = Instant::now();
    assert!(!job.wait()?.success());
    assert!(killed.elapsed() < Duration::from_secs(5), "{:?}", killed.elapsed());

    assert_eq!(saved_step(&path)?, LAST_STEP - 1);
    passing_job(3, &path).map(drop)
}

fn check_fault(cause: &str, fault: impl Fn() -> Result<Flow>) -> Result<()> {
    if let Some(path) = order_of_this_rank() {
        return train_until(&path, fault);
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run");
    let output = job(2, &path)?.output()?;
    let log = log_of(&output);
    assert!(output.status.code() == Some(TEST_FAILED) && log.contains(cause), "{}: {log}", output.status);
    assert_eq!(saved_step(&path)?, LAST_STEP - 1);
    Ok(())
}

#[test]
fn a_panic_on_one_rank_ends_the_job() -> Result<()> {
    check_fault("the disk is on fire", || panic!("the disk is on fire"))
}

#[test]
fn an_error_on_one_rank_ends_the_job() -> Result<()> {
    check_fault("the data has gone", || Err(Error::new(ErrorKind::Io, "the data has gone")))
}

#[test]
fn ranks_that_differ_are_all_told_how() -> Result<()> {
    on_ranks(&[2], |world| {
        let (rank, problem) = (world.rank(), Problem::new(0)?);
        let fit = |model: Sequential<f64>, batch_size, epochs| {
            let builder = Trainer::builder(&model, Sgd::new(model.parameters(), 0.1)?, loss::mse);
            builder.distributed(world).build()?.fit(&mut DataLoader::new(&problem.train, batch_size)?, epochs)
        };
        let linear = |outputs| Linear::new(3, outputs).map(|layer| Sequential::new().add_layer(layer));
        let differ = |result, how| assert_fails(result, ErrorKind::InvalidParameter, how);

        let how = "models differ: rank 0 has `0.bias: f64 [1]` where rank 1 has `0.bias: f64 [2]`";
        differ(fit(linear(1 + rank)?, 9, 1), how);
        let activated = if rank == 0 { linear(1)?.add_layer(Relu) } else { linear(1)?.add_layer(Tanh) };
        differ(fit(activated, 9, 1), "Tanh");
        differ(fit(linear(1)?, 9, 1 + rank), "rank 0 has `1 epochs` where rank 1 has `2 epochs`");
        differ(fit(linear(1)?, 9 + rank, 1), "batch_size=10");
        assert_fails(World::init(), ErrorKind::InvalidParameter, "only once");
        Ok(())
    })
}

#[test]
fn ranks_that_make_different_calls_do_not_hang() -> Result<()> {
    if order_of_this_rank().is_some() {
        let world = World::init()?;
        return if world.is_root() { world.sum(&[1.0]).map(drop) } else { Ok(()) };
    }
    let output = job(2, "differ")?.output()?;
    let log = log_of(&output);
    assert!(!output.status.success() && log.contains("rank 1 is leaving while rank 0 is summing"), "{log}");
    assert_ne!(output.status.code(), Some(TIMED_OUT));
    Ok(())
}
