//! Keeps passwords out of messages that quote the command line, as those about a mistyped argument do.

use std::ffi::OsString;
use std::sync::OnceLock;

/// Whether a URI's option of this name holds a secret.
pub(super) fn is_secret(option: &str) -> bool {
    let words = ["password", "passphrase", "secret", "token", "key.pem", "jaas", "oauthbearer.config"];
    words.iter().any(|word| option.to_ascii_lowercase().contains(word)) && !option.ends_with("_file")
}

static ARGUMENTS: OnceLock<Vec<String>> = OnceLock::new();

/// Notes the app's command line.
pub(crate) fn hide_secrets_of(arguments: &[OsString]) {
    ARGUMENTS.get_or_init(|| arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect());
}

/// `message` without the passwords of the URIs that the app was started with.
pub(crate) fn without_secrets(mut message: String) -> String {
    for argument in ARGUMENTS.get().into_iter().flatten() {
        let Some((_, uri)) = argument.split_once(":/") else { continue };
        if let Some((_, password)) = uri.rsplit_once('@').and_then(|(user, _)| user.split_once(':')) {
            message = message.replace(&format!(":{password}@"), ":***@");
            // `NAME=URI` without its name is cut at the first `=`, which may be in the password.
            if let Some((start, _)) = password.split_once('=').filter(|(start, _)| !start.is_empty()) {
                message = message.replace(&format!(":{start}"), ":***");
            }
        }
        for (option, value) in uri.split(['?', '&']).filter_map(|pair| pair.split_once('=')) {
            if is_secret(option) {
                message = message.replace(&format!("{option}={value}"), &format!("{option}=***"));
            }
        }
    }
    message
}
