//! Runs in a process of their own: killed without warning, or watched for what they print.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tensor_core::{Generator, Result, StateDict};
use train::{Every, Flow};

use crate::resume::Recipe;

/// Set in the process that plays the run, to the path of its checkpoint.
const CHECKPOINT: &str = "GRADINE_TEST_CHECKPOINT";

fn checkpoint_of_this_process() -> Option<PathBuf> {
    std::env::var_os(CHECKPOINT).map(PathBuf::from)
}

/// Runs the same test again in a new process, which then finds itself given a checkpoint.
fn this_test_as_a_run(test: &str, path: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([test, "--exact", "--nocapture"]).env(CHECKPOINT, path);
    Ok(command)
}

fn is_saving(folder: &Path) -> Result<bool> {
    let mut files = std::fs::read_dir(folder)?.flatten();
    Ok(files.any(|file| file.path().extension().is_some_and(|extension| extension == "partial")))
}

#[test]
fn a_run_killed_again_and_again_ends_bit_identical() -> Result<()> {
    if let Some(path) = checkpoint_of_this_process() {
        let recipe = Recipe::new(u64::from(path.exists()))?;
        let builder =
            recipe.builder(&path)?.checkpoint(Every::Steps(1), &path).callback(Every::Steps(2), |_| {
                println!("stepping");
                Ok(Flow::Continue)
            });
        return builder.build()?.resume(&mut recipe.loader()?, 10_000).map(drop);
    }

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run");
    let (mut delays, mut kills, mut kills_mid_save) = (Generator::new(0), 0, 0);
    while kills < 12 || kills_mid_save == 0 {
        let mut command =
            this_test_as_a_run("process::a_run_killed_again_and_again_ends_bit_identical", &path)?;
        let mut run = command.stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map_while(Result::ok);
        // The second line comes after a save, so each process gets further than the last.
        let has_saved = lines.by_ref().filter(|line| line.ends_with("stepping")).nth(1).is_some();
        std::thread::sleep(Duration::from_secs_f64(0.02 * delays.uniform()));
        let start = Instant::now();
        while kills % 2 == 1 && !is_saving(folder.path())? && start.elapsed() < Duration::from_secs(1) {}
        // On Unix this is SIGKILL.
        run.kill()?;
        assert!(has_saved && !run.wait()?.success() && kills < 200);
        kills += 1;
        kills_mid_save += usize::from(is_saving(folder.path())?);
    }

    let epochs = StateDict::load(&path)?.tensor::<f64>("gradine.history")?.size(0)? + 2;
    assert!(epochs > 8, "the killed runs added up");
    let resumed = Recipe::new(2)?.outcome(&path, epochs)?;
    assert!(resumed == Recipe::new(0)?.outcome(&folder.path().join("unbroken"), epochs)?);
    assert!(!is_saving(folder.path())?, "no draft is left");
    Ok(())
}

#[test]
fn a_log_gets_a_plain_line_for_each_epoch_unless_silenced() -> Result<()> {
    if let Some(path) = checkpoint_of_this_process() {
        let recipe = Recipe::new(0)?;
        let mut trainer = recipe.builder(&path)?.silent(path.ends_with("silent")).build()?;
        return trainer.fit(&mut recipe.loader()?, 2).map(drop);
    }

    let folder = tempfile::tempdir()?;
    let log_of = |name| -> Result<String> {
        let test = "process::a_log_gets_a_plain_line_for_each_epoch_unless_silenced";
        let output = this_test_as_a_run(test, &folder.path().join(name))?.output()?;
        assert!(output.status.success());
        Ok(String::from_utf8(output.stderr).unwrap())
    };
    let log = log_of("loud")?;
    let lines: Vec<_> = log.lines().collect();
    assert!(
        lines.len() == 3 && lines[1].starts_with("epoch 2/2  loss ") && lines[1].contains("val_rmse"),
        "{log}"
    );
    assert!(!log.contains(['\r', '\x1b']));
    assert_eq!(log_of("silent")?, "");
    Ok(())
}
