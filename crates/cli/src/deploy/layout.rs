//! The file that says where a deployment runs. `docs/deploying.md` describes it.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hydro_deploy::{HostTargetType, LinuxCompileType};
use serde::{Deserialize, Serialize};

use super::cloud::Cloud;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Layout {
    pub(super) app: Option<String>,
    pub(super) members: Option<usize>,
    /// After how many seconds of silence a link counts as lost.
    pub(super) patience: u64,
    target: Target,
    allow_public: bool,
    #[serde(rename = "host")]
    pub(super) hosts: Vec<Machine>,
    #[serde(rename = "cloud")]
    pub(super) clouds: Vec<Cloud>,
    #[serde(skip)]
    pub(super) file: PathBuf,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Target {
    Native,
    Musl,
}

/// A machine that is reached with `ssh`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Machine {
    /// The destination, as `ssh` takes it.
    pub(super) ssh: String,
    /// Where its parts listen for each other.
    pub(super) address: IpAddr,
    pub(super) identity: Option<PathBuf>,
    pub(super) known_hosts: Option<PathBuf>,
    /// Whether its key is taken on trust the first time, as a new cloud machine's must be.
    #[serde(skip)]
    pub(super) is_new: bool,
}

impl Default for Layout {
    fn default() -> Self {
        let (target, file) = (Target::Native, PathBuf::new());
        Layout {
            app: None,
            members: None,
            patience: 60,
            target,
            allow_public: false,
            hosts: vec![],
            clouds: vec![],
            file,
        }
    }
}

impl Layout {
    pub(super) fn read(file: &Path) -> Result<Layout> {
        let read = || {
            let mut layout = Layout { file: file.to_owned(), ..toml::from_str(&std::fs::read_to_string(file)?)? };
            let paths = layout.hosts.iter_mut().flat_map(|host| host.identity.iter_mut().chain(&mut host.known_hosts));
            paths.filter(|path| !path.starts_with("~")).for_each(|path| *path = file.with_file_name("").join(&path));
            layout.check().map(|()| layout)
        };
        read().with_context(|| format!("cannot use {}", file.display()))
    }

    fn check(&self) -> Result<()> {
        ensure!((1..=86_400).contains(&self.patience), "`patience` must be from 1 to 86400 seconds");
        let remedy =
            "Links between members are not encrypted. If a firewall keeps others out, set `allow_public = true`";
        if self.allow_public {
            return Ok(());
        } else if let Some(host) = self.hosts.iter().find(|host| !is_private(host.address)) {
            bail!("{} is not a private address. {remedy}", host.address);
        }
        let is_open = self.clouds.iter().any(|cloud| matches!(cloud, Cloud::Azure { .. }));
        ensure!(!is_open, "hydro_deploy opens every port of an Azure machine to the internet. {remedy}");
        Ok(())
    }

    /// What to build for, on other machines.
    pub(super) fn target(&self) -> HostTargetType {
        match self.target {
            Target::Native => HostTargetType::Local,
            Target::Musl => HostTargetType::Linux(LinuxCompileType::Musl),
        }
    }
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => {
            // Overlay networks use the shared range, 100.64.0.0/10.
            address.is_private() || address.is_loopback() || matches!(address.octets(), [100, 64..=127, ..])
        }
        IpAddr::V6(address) => address.is_unique_local() || address.is_loopback(),
    }
}
