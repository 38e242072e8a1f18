//! The end of `--help`: the names that this app's arguments can have.

use anyhow::Result;

use crate::App;
use crate::engine::Engine;

pub(super) fn of(app: &App) -> Result<String> {
    let engine = Engine::new(app.program)?;
    let lists: [(_, Vec<_>); 5] = [
        ("inputs", engine.inputs().iter().map(|input| input.name).collect()),
        ("outputs", engine.output_names()),
        ("settings", engine.setting_names().collect()),
        ("effects", engine.wiring.effects.names().collect()),
        ("URI schemes", app.connectors.schemes()),
    ];
    let lines = lists.iter().filter(|(_, names)| !names.is_empty());
    Ok(lines.fold("\nThis app has:\n".to_owned(), |text, (what, names)| {
        format!("{text}  {what:<13}{}\n", names.join(", "))
    }))
}
