//! Locates the ONNX Runtime library, and installs it from Microsoft's Python wheel if it is missing.

use std::env::consts::{ARCH, OS};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use sha2::{Digest, Sha256};

use crate::error::{ErrorKind, Result};

const VERSION: &str = "1.32.0";
const CPU_PACKAGE: &str = "onnxruntime";
const GPU_PACKAGE: &str = "onnxruntime-gpu";

struct Wheel {
    os: &'static str,
    arch: &'static str,
    package: &'static str,
    platform_tag: &'static str,
    sha256: &'static str,
}

/// A platform's GPU wheel follows its CPU wheel, and the last usable entry is selected.
#[rustfmt::skip]
const WHEELS: [Wheel; 6] = [
    Wheel { os: "linux", arch: "x86_64", package: CPU_PACKAGE, platform_tag: "manylinux_2_28_x86_64",
            sha256: "99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8" },
    Wheel { os: "linux", arch: "x86_64", package: GPU_PACKAGE, platform_tag: "manylinux_2_28_x86_64",
            sha256: "09637f3e38a1addc308dec5ef825a36eeb786e9615f45ec76aa29909df5cdd36" },
    Wheel { os: "linux", arch: "aarch64", package: CPU_PACKAGE, platform_tag: "manylinux_2_28_aarch64",
            sha256: "e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054" },
    Wheel { os: "macos", arch: "aarch64", package: CPU_PACKAGE, platform_tag: "macosx_14_0_arm64",
            sha256: "d52510bbbcc880c13b826f7d75cdf33ac5cf0bb864d960000fc29ce73f0cb83e" },
    Wheel { os: "windows", arch: "x86_64", package: CPU_PACKAGE, platform_tag: "win_amd64",
            sha256: "efe7456952c243a05a53d5b8732953625144642c2f3989094277f6217f0c0c40" },
    Wheel { os: "windows", arch: "x86_64", package: GPU_PACKAGE, platform_tag: "win_amd64",
            sha256: "d8bc5d7668872889d605c1e7253581e021db7dea41a142ad2ab78d6d96f3f289" },
];

/// Returns the directory for downloads: `SKYCENSUS_CACHE_DIR`, or `skycensus` in the user's cache directory.
pub fn get_cache_directory() -> Result<PathBuf> {
    env::var_os("SKYCENSUS_CACHE_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("skycensus")))
        .ok_or_else(|| ErrorKind::Unusable.with_message("this user has no cache directory; set SKYCENSUS_CACHE_DIR"))
}

fn get_library_file_name() -> String {
    match OS {
        "windows" => "onnxruntime.dll".to_owned(),
        "macos" => format!("libonnxruntime.{VERSION}.dylib"),
        _ => format!("libonnxruntime.so.{VERSION}"),
    }
}

fn get_package_directory(parent: &Path, package: &str) -> PathBuf {
    parent.join(format!("{package}-{VERSION}"))
}

/// Finds the library of a release archive or container image, whose package directory is next to the executable.
fn find_bundled_library() -> Option<PathBuf> {
    // On macOS, `current_exe` may return a symbolic link.
    let executable = env::current_exe().and_then(fs::canonicalize).ok()?;
    let parent = executable.parent()?;
    [GPU_PACKAGE, CPU_PACKAGE]
        .map(|package| get_package_directory(parent, package).join(get_library_file_name()))
        .into_iter()
        .find(|path| path.is_file())
}

/// Returns the path of the bundled library, or else of the cached library, which is installed if it is missing.
/// `prefer_gpu` selects the CUDA build for the cache.
pub fn find_or_install_library(prefer_gpu: bool) -> Result<PathBuf> {
    if let Some(path) = find_bundled_library() {
        return Ok(path);
    }
    ensure_cached_library(prefer_gpu).map_err(|error| {
        let message = format!(
            "ONNX Runtime could not be fetched: {error:#}. Install Python with pip, or supply the library: unzip the \
             wheel of onnxruntime=={VERSION}, or use a release of 1.24 or later, and set ORT_DYLIB_PATH to its {}",
            get_library_file_name()
        );
        ErrorKind::Unusable.with_message(message).with_source(io::Error::other(error))
    })
}

fn ensure_cached_library(prefer_gpu: bool) -> anyhow::Result<PathBuf> {
    let cache_directory = get_cache_directory()?;
    // The CUDA build also runs on a CPU, so a cached copy saves a download.
    let is_usable = |wheel: &&Wheel| {
        (wheel.os, wheel.arch) == (OS, ARCH)
            && (prefer_gpu
                || wheel.package == CPU_PACKAGE
                || get_package_directory(&cache_directory, wheel.package).is_dir())
    };
    let wheel = WHEELS.iter().rfind(is_usable).with_context(|| format!("no wheel is published for {OS} on {ARCH}"))?;
    let library_path = get_package_directory(&cache_directory, wheel.package).join(get_library_file_name());
    if !library_path.is_file() {
        tracing::info!("fetching ONNX Runtime ({}=={VERSION}) with pip into the cache directory", wheel.package);
        wheel.install_libraries(&cache_directory)?;
    }
    Ok(library_path)
}

impl Wheel {
    fn install_libraries(&self, cache_directory: &Path) -> anyhow::Result<()> {
        let staging_directory = fs::create_dir_all(cache_directory)
            .and_then(|()| tempfile::tempdir_in(cache_directory))
            .with_context(|| format!("cannot write to {}", cache_directory.display()))?;
        let bytes = self.download_archive(staging_directory.path())?;
        let checksum = hex::encode(Sha256::digest(&bytes));
        ensure!(checksum == self.sha256, "the wheel's SHA-256 checksum is {checksum}; expected {}", self.sha256);

        let extracted_directory = staging_directory.path().join("extracted");
        fs::create_dir(&extracted_directory)?;
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = entry.enclosed_name().unwrap_or_default();
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_library = file_name.starts_with("libonnxruntime") || file_name.ends_with(".dll");
            if is_library || file_name == "LICENSE" || file_name == "ThirdPartyNotices.txt" {
                io::copy(&mut entry, &mut fs::File::create(extracted_directory.join(&*file_name))?)?;
            }
        }
        // The rename is atomic. If it fails because another process installed the library first, that copy is used.
        let package_directory = get_package_directory(cache_directory, self.package);
        let rename_result = fs::rename(&extracted_directory, &package_directory);
        if !package_directory.join(get_library_file_name()).is_file() {
            rename_result.with_context(|| format!("cannot replace {}", package_directory.display()))?;
        }
        Ok(())
    }

    fn download_archive(&self, output_directory: &Path) -> anyhow::Result<Vec<u8>> {
        let python = if cfg!(windows) { "python" } else { "python3" };
        // A fixed Python version and platform tag select the same file for every interpreter. `-I` keeps the working
        // directory off the module search path.
        let output = Command::new(python)
            .args(["-I", "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"])
            .args(["--only-binary=:all:", "--python-version=3.12", "--implementation=cp"])
            .args(["--platform", self.platform_tag])
            .arg(format!("{}=={VERSION}", self.package))
            .arg("--dest")
            .arg(output_directory)
            .output()
            .with_context(|| format!("cannot run {python}"))?;
        if !output.status.success() {
            bail!("pip failed: {}", String::from_utf8_lossy(&output.stderr).trim().lines().last().unwrap_or_default());
        }
        Ok(fs::read(fs::read_dir(output_directory)?.next().context("pip downloaded no file")??.path())?)
    }
}
