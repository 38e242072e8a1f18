//! What is said of a name that the pipeline has not.

use anyhow::anyhow;

pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> anyhow::Error {
    match known.into_iter().collect::<Vec<_>>().join(", ") {
        known if known.is_empty() => anyhow!("there is no {what} `{name}`: this pipeline has no {what}s"),
        known => anyhow!("there is no {what} `{name}`: this pipeline has {known}"),
    }
}
