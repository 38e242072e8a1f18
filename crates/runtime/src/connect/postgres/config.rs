//! From a URI to the client's settings.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::connect::service::Uri;

pub(super) const OPTIONS: &str =
    "host, port, dbname, user, password, application_name, connect_timeout, options, sslmode and sslrootcert";
/// How long a server may be silent before it counts as lost.
const SILENCE: Duration = Duration::from_secs(20);

pub(super) fn configure(uri: &mut Uri) -> Result<(Config, MakeRustlsConnect)> {
    let mut config = servers(uri)?;
    if let Some(user) = uri.take("user").or(uri.user.take()).or_else(|| std::env::var("PGUSER").ok()) {
        config.user(&user);
    }
    if let Some(password) = uri.take("password").or(uri.password.take()).or_else(|| std::env::var("PGPASSWORD").ok()) {
        config.password(password);
    }
    if let Some(database) = setting(uri, "dbname", !uri.path.is_empty(), "PGDATABASE") {
        uri.path = database;
    }
    if !uri.path.is_empty() {
        config.dbname(&uri.path);
    }
    if let Some(options) = uri.take("options") {
        config.options(&options);
    }
    let timeout = uri.take("connect_timeout").map(|seconds| seconds.parse().map(Duration::from_secs)).transpose();
    let timeout = timeout.context("connect_timeout is a whole number of seconds")?.filter(|timeout| !timeout.is_zero());
    config.application_name(uri.take("application_name").unwrap_or("samewise".into()));
    config.connect_timeout(timeout.unwrap_or(SILENCE)).keepalives_idle(SILENCE).tcp_user_timeout(SILENCE);

    let tls = encryption(uri, &mut config)?;
    Ok((config, tls))
}

/// As in libpq: an option goes before the URI's own part, and that before the environment.
fn setting(uri: &mut Uri, option: &str, has_own: bool, variable: &str) -> Option<String> {
    uri.take(option).or_else(|| std::env::var(variable).ok().filter(|value| !has_own && !value.is_empty()))
}

/// Settings with only the hosts and ports, which it also makes those of `uri`'s name.
fn servers(uri: &mut Uri) -> Result<Config> {
    let given = format!("postgres://{}", uri.hosts).parse::<Config>();
    let given = given.ok().context("write the server as HOST or HOST:PORT")?;
    let name = |host: &Host| match host {
        Host::Tcp(name) => name.clone(),
        Host::Unix(folder) => folder.display().to_string(),
    };
    let own_hosts = given.get_hosts().iter().map(name).collect::<Vec<_>>().join(",");
    let own_ports = given.get_ports().iter().map(u16::to_string).collect::<Vec<_>>().join(",");
    let has_port = uri.hosts.rsplit(']').next().is_some_and(|end| end.contains(':'));
    let (hosts, ports) =
        (setting(uri, "host", !own_hosts.is_empty(), "PGHOST"), setting(uri, "port", has_port, "PGPORT"));
    let is_replaced = hosts.is_some() || ports.is_some();
    let (hosts, ports, mut config) = (hosts.unwrap_or(own_hosts), ports.unwrap_or(own_ports), Config::new());
    ensure!(!hosts.is_empty(), "name the server, or its socket's folder with host=/var/run/postgresql");
    hosts.split(',').for_each(|host| _ = config.host(host));
    for port in ports.split_terminator(',') {
        config.port(port.parse().context("a port is a number up to 65535")?);
    }
    if is_replaced {
        uri.hosts = format!("{hosts}:{ports}").trim_end_matches(':').replace('/', "%2F");
    }
    Ok(config)
}

fn encryption(uri: &mut Uri, config: &mut Config) -> Result<MakeRustlsConnect> {
    let roots_file = setting(uri, "sslrootcert", false, "PGSSLROOTCERT");
    // These two leave the choice to the client, and a variable was not set for this one alone.
    let of_shell = || std::env::var("PGSSLMODE").ok().filter(|mode| !["", "allow", "prefer"].contains(&&**mode));
    let is_encrypted = match uri.take("sslmode").or_else(of_shell).as_deref() {
        None => roots_file.is_some() || !config.get_hosts().iter().all(is_local),
        Some("disable") => false,
        Some("require" | "verify-ca" | "verify-full") => true,
        Some(_) => bail!("sslmode is `verify-full` or `disable`: there is no falling back to plain text"),
    };
    config.ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
    let mut roots = rustls::RootCertStore::empty();
    if let Some(file) = roots_file.filter(|file| file != "system") {
        let certificates = CertificateDer::pem_file_iter(&file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        roots.add_parsable_certificates(certificates.with_context(|| format!("cannot read {file}"))?);
        ensure!(!roots.is_empty(), "{file} holds no PEM certificate");
    } else if is_encrypted {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let tls = rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    Ok(MakeRustlsConnect::new(tls))
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback()),
        Host::Unix(_) => true,
    }
}
