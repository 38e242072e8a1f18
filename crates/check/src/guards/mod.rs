//! Lists the guards in the user's crates, and refuses those that explain nothing.
//!
//! This goes by tokens, so it sees inside `q!`, `sliced!` and any other macro, and treats Hydro's own `nondet!`, which
//! accepts any explanation, like Samewise's.

mod forgery;
#[cfg(test)]
mod tests;

use samewise_core::manifest::Guard;
use samewise_core::reason::is_explained;

use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Token};

/// The sound guards, and an error for each of the others.
pub(crate) fn scan(sources: &Sources) -> (Vec<Guard>, Vec<Diagnostic>) {
    let nondets = names_of(sources, &["nondet", "__nondet__"]);
    let proofs = names_of(sources, &["manual_proof", "__manual_proof__"]);
    let exemptions = names_of(sources, &["unchecked"]);
    let (mut guards, mut errors) = (Vec::new(), Vec::new());
    for file in &sources.files {
        // The arguments of the last `unchecked` up to its closure, if no guard has been seen in them yet.
        let mut exempting = 0..0;
        for (at, token) in file.tokens.iter().enumerate() {
            let (name, after) = (&*token.text, &file.tokens[at + 1..]);
            if exemptions.contains(&name)
                && let Some(guard) = first_of_several_arguments(&file.tokens, at)
            {
                exempting = at + 2..at + 2 + guard.len();
                if !guard.iter().any(|token| token.text == "!") {
                    errors.push(borrowed_guard().at(sources, token.place, "takes a guard that was made elsewhere"));
                }
            }
            let kind = match name {
                _ if !Token::starts(after, &["!"]) || after.get(1).is_none_or(|open| open.extent == 0) => continue,
                _ if nondets.contains(&name) => {
                    if exempting.contains(&at) {
                        "unchecked"
                    } else {
                        "nondet"
                    }
                }
                _ if proofs.contains(&name) => "manual_proof",
                _ => continue,
            };
            let reason = reason(Token::inside(&after[1..]));
            if is_explained(&reason) {
                guards.push(Guard {
                    kind: kind.to_owned(),
                    reason,
                    file: file.shown.clone(),
                    line: token.place.line as u32,
                });
            } else {
                let label = if reason.is_empty() { "has no explanation" } else { "this is a placeholder" };
                errors.push(unexplained(kind).at(sources, token.place, label));
            }
        }
    }
    errors.extend(forgery::find(sources));
    errors.sort_by(|one, other| one.position().cmp(&other.position()));
    (guards, errors)
}

/// `originals`, and whatever the user's crates rename them to with `use … as` or `type … =`.
fn names_of<'a>(sources: &'a Sources, originals: &[&'a str]) -> Vec<&'a str> {
    let mut names = originals.to_vec();
    let mut next = 0;
    while let Some(&name) = names.get(next) {
        for tokens in sources.files.iter().map(|file| &file.tokens[..]) {
            for at in (0..tokens.len()).filter(|at| tokens[*at].text == name) {
                let statement =
                    &tokens[tokens[..at].iter().rposition(|it| it.text == ";").map_or(0, |end| end + 1)..at];
                let is_renamed =
                    statement.iter().any(|it| it.text == "use") && Token::starts(&tokens[at + 1..], &["as", "_"]);
                let alias = if is_renamed { Some(&tokens[at + 2]) } else { declared_type(statement) };
                names.extend(alias.map(|alias| &*alias.text).filter(|alias| !names.contains(alias)));
            }
        }
        next += 1;
    }
    names
}

/// The name that the last `type` in `statement` declares. A field `r#type` is the same token, and declares none.
fn declared_type(statement: &[Token]) -> Option<&Token> {
    let is_name = |token: &Token| token.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
    let declares = |it: &&[Token]| it[0].text == "type" && is_name(&it[1]) && matches!(&*it[2].text, "=" | "<");
    statement.windows(3).rfind(declares).map(|declaration| &declaration[1])
}

/// The first argument of the function that is called at `at`, if it is given more than one.
fn first_of_several_arguments(tokens: &[Token], at: usize) -> Option<&[Token]> {
    let is_method_or_definition = at > 0 && matches!(&*tokens[at - 1].text, "." | "fn");
    let call = Some(&tokens[at + 1..]).filter(|call| Token::starts(call, &["("]) && !is_method_or_definition)?;
    let (arguments, mut end) = (Token::inside(call), 0);
    while arguments.get(end)?.text != "," {
        end += arguments[end].extent + 1;
    }
    Some(&arguments[..end])
}

/// The text of the doc comments that `arguments` starts with, on one line.
fn reason(mut arguments: &[Token]) -> String {
    let mut words = Vec::new();
    while Token::starts(arguments, &["#", "[", "doc", "=", "_", "]"]) {
        let text = syn::parse_str::<syn::LitStr>(&arguments[4].text).map(|text| text.value()).unwrap_or_default();
        words.extend(text.split_whitespace().filter(|word| *word != "*").map(str::to_owned));
        arguments = &arguments[6..];
    }
    words.join(" ")
}

fn unexplained(kind: &str) -> Diagnostic {
    let (title, help) = match kind {
        "manual_proof" => (
            "this proof does not say why the property holds",
            "give the argument, as in `manual_proof!(/** integer addition is commutative */)`",
        ),
        _ => (
            "this guard does not say why the non-determinism is acceptable",
            "say what can differ between runs and why that is fine, as in\n\
             `nondet!(/** a line over an hour late is set aside for the bookkeeper */)`",
        ),
    };
    Diagnostic::new(title).help(help)
}

fn borrowed_guard() -> Diagnostic {
    Diagnostic::new("`unchecked` needs an explanation of its own")
        .help("write the guard in place, so that `guards` lists this line: `unchecked(nondet!(/** why */), || ..)`")
}
