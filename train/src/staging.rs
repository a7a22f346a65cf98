//! Builds a bundle in a temporary directory, so that a failed run leaves the bundle in `--out` unchanged.
//!
//! The output directory is not swapped as a whole: it also contains the checkpoints, and may be a mount point.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use skycensus::model::{GRAPH_FILE, MANIFEST_FILE, Precision};
use tempfile::TempDir;

use crate::report::REPORT_FILE;

pub const WEIGHTS_FILE: &str = "weights.bpk";
pub const RECIPE_FILE: &str = "recipe.toml";

/// A bundle in a hidden subdirectory of `output_directory`. Dropping it without a commit deletes its files.
pub struct StagedBundle {
    staging_directory: TempDir,
    output_directory: PathBuf,
}

impl StagedBundle {
    pub fn new(output_directory: &Path) -> Result<Self> {
        let staging_directory = TempDir::with_prefix_in(".staging-", output_directory)
            .with_context(|| format!("cannot create a staging directory in {}", output_directory.display()))?;
        Ok(Self { staging_directory, output_directory: output_directory.to_owned() })
    }

    pub fn path(&self) -> &Path {
        self.staging_directory.path()
    }

    /// Replaces the output directory's bundle files with the staged ones, and rolls back if a rename fails.
    ///
    /// The old manifest is moved out first and the new one is moved in last, so the directory never contains a
    /// loadable mix of both bundles, even if the process is killed between two renames.
    pub fn commit_files(self) -> Result<()> {
        let [int8_file, fp16_file] = [Precision::Int8, Precision::Fp16].map(Precision::graph_file_name);
        let file_names = [MANIFEST_FILE, GRAPH_FILE, int8_file, fp16_file, WEIGHTS_FILE, RECIPE_FILE, REPORT_FILE];
        let backups =
            file_names.map(|name| (self.output_directory.join(name), self.path().join(format!("{name}.old"))));
        let replacements = file_names.map(|name| (self.path().join(name), self.output_directory.join(name)));
        let mut renames: Vec<_> = backups.into_iter().chain(replacements.into_iter().rev()).collect();
        renames.retain(|(source, _)| source.is_file());
        rename_with_rollback(&renames)
            .with_context(|| format!("cannot replace the bundle in {}", self.output_directory.display()))
    }
}

/// Applies the (source, destination) `renames` in order. If one fails, reverts the completed ones.
fn rename_with_rollback(renames: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (index, (source, destination)) in renames.iter().enumerate() {
        if let Err(error) = fs::rename(source, destination) {
            renames[..index].iter().rev().try_for_each(|(source, destination)| fs::rename(destination, source))?;
            return Err(error);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD_FILES: [&str; 4] = ["manifest.json=old", "model.int8.onnx=old", "model.onnx=old", "notes.txt=old"];

    /// Returns an output directory with `OLD_FILES`, and a staged bundle that has no int8 graph.
    fn stage_replacement() -> (TempDir, StagedBundle) {
        let output_directory = tempfile::tempdir().unwrap();
        for (name, content) in OLD_FILES.map(|entry| entry.split_once('=').unwrap()) {
            fs::write(output_directory.path().join(name), content).unwrap();
        }
        let bundle = StagedBundle::new(output_directory.path()).unwrap();
        for name in [MANIFEST_FILE, GRAPH_FILE, WEIGHTS_FILE] {
            fs::write(bundle.path().join(name), "new").unwrap();
        }
        (output_directory, bundle)
    }

    /// Returns sorted `name=content` entries. A subdirectory has no content.
    fn list_entries(directory: &TempDir) -> Vec<String> {
        let format_entry = |entry: fs::DirEntry| {
            format!("{}={}", entry.file_name().display(), fs::read_to_string(entry.path()).unwrap_or_default())
        };
        let mut entries: Vec<_> = fs::read_dir(directory).unwrap().map(Result::unwrap).map(format_entry).collect();
        entries.sort();
        entries
    }

    #[test]
    fn commit_replaces_only_bundle_files() {
        let (output_directory, bundle) = stage_replacement();
        bundle.commit_files().unwrap();
        let expected = ["manifest.json=new", "model.onnx=new", "notes.txt=old", "weights.bpk=new"];
        assert_eq!(list_entries(&output_directory), expected);
    }

    #[test]
    fn drop_without_commit_keeps_existing_bundle() {
        let (output_directory, bundle) = stage_replacement();
        drop(bundle);
        assert_eq!(list_entries(&output_directory), OLD_FILES);
    }

    #[test]
    fn failed_commit_restores_existing_bundle() {
        let (output_directory, bundle) = stage_replacement();
        // A file cannot be renamed over a directory.
        let blocking_directory = output_directory.path().join(WEIGHTS_FILE);
        fs::create_dir(&blocking_directory).unwrap();
        assert!(bundle.commit_files().is_err());
        fs::remove_dir(blocking_directory).unwrap();
        assert_eq!(list_entries(&output_directory), OLD_FILES);
    }
}
