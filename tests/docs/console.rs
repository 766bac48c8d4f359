//! Replays a terminal session.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{BINARY, Outcome};

/// Alone on a line this stands for any lines, and otherwise for any text.
const GAP: &str = "…";

pub(crate) fn replay(session: &str, folder: &Path) -> Outcome {
    let session = format!("\n{}", session.replace("\\\n", " "));
    let turns = session.split("\n$ ").map(|turn| turn.split_once('\n').unwrap_or((turn, "")));
    turns.filter(|(command, _)| command.starts_with("surely ")).try_for_each(|(command, shown)| {
        run(command, shown, folder).map_err(|problem| format!("$ {command}\n{problem}"))
    })
}

fn run(command: &str, shown: &str, folder: &Path) -> Outcome {
    let script = format!("exec 2>&1; surely() {{ \"$SURELY\" \"$@\"; }}\n{command}");
    let output = Command::new("sh")
        .args(["-c", &script])
        .env("SURELY", BINARY)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output();
    let output = output.map_err(|error| error.to_string())?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let shown = if command.contains("--timeout") { up_to_unknown(shown)? } else { shown.to_owned() };
    let (shown, lines) = (stable_lines(&shown), stable_lines(&printed));
    match output.status.code() {
        Some(0..=3) if !shown.is_empty() && !matches(&shown, &lines) => Err(format!("prints instead:\n{printed}")),
        Some(0 | 1 | 3) => Ok(()),
        Some(2) if shown.iter().any(|line| line.contains("error")) => Ok(()),
        _ => Err(format!("ends with {}:\n{printed}", output.status)),
    }
}

/// How far a search gets in its time depends on the machine, so only the verdict is compared.
fn up_to_unknown(shown: &str) -> Result<String, String> {
    let (start, _) = shown.split_once(": unknown").ok_or("only a check that never ends may show `--timeout`")?;
    Ok(format!("{start}: unknown{GAP}\n{GAP}"))
}

/// Without blank lines, and without the effort that follows a verdict, as in `  (numeric, 13 states, 0.01 s)`.
fn stable_lines(text: &str) -> Vec<&str> {
    fn stable(line: &str) -> &str {
        match line.rsplit_once("  (") {
            Some((verdict, effort)) if effort.ends_with(" s)") => verdict,
            _ => line.split_once("\"seconds\":").map_or(line, |(indent, _)| indent),
        }
    }
    text.lines().map(|line| stable(line.trim_end()).trim_end()).filter(|line| !line.is_empty()).collect()
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((gap, rest)) if gap.trim() == GAP => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => {
            printed.first().is_some_and(|first| line_matches(line, first)) && matches(rest, &printed[1..])
        }
    }
}

fn line_matches(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once(GAP) else { return shown == printed };
    let fits = |text: &str| (0..=text.len()).filter_map(|at| text.get(at..)).any(|end| line_matches(rest, end));
    printed.strip_prefix(start.trim_end()).is_some_and(fits)
}

#[test]
fn output_that_differs_is_noticed() {
    let root = Path::new(crate::ROOT);
    let session = |shown: &str| replay(&format!("$ surely check examples/tank.sure\n{shown}"), root);
    assert_eq!(session("✓ in_band: holds, with no margin  (any effort, 9.99 s)\n…\n"), Ok(()));
    assert!(session("✓ in_band: holds, with no margin  (any effort, 9.99 s)\n").is_err());
    assert!(session("…\n✓ below_brim: holds\n…\n").is_err());
    assert!(replay("$ surely check examples/tank.sure --timeout 9\n✓ in_band: holds\n…\n", root).is_err());
    assert!(replay("$ surely check no-such-file.sure\n", root).is_err());
}
