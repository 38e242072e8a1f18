//! Which column of a CSV file goes to which field.

use harness::{Sandbox, json, pick};

use crate::sandbox;

fn read(status: i32, file: &str) -> Sandbox {
    let app = sandbox("renamed");
    app.write("letters.csv", file);
    app.exits(status, "run --state state --input letters=letters.csv --output letters=letters.out --final");
    app
}

#[test]
fn a_column_that_fits_both_a_field_and_its_alias_is_read_once() {
    let app = read(0, "id,time,version,SENDER,receiver\na,2024-02-01,2,Ada,Bo\n");
    assert_eq!(pick(&app.rows("letters.out"), &["sender", "receiver"]), json!([["Ada", "Bo"]]));
}

#[test]
fn a_row_with_both_a_field_and_its_alias_is_set_aside() {
    let app = read(3, "id,time,version,Sender,sender,receiver\na,2024-02-01,2,Ada,Al,Bo\n");
    assert_eq!(pick(&app.rejects(), &["reason"]), json!([["duplicate field `sender`"]]));
}

#[test]
fn the_version_column_is_found_as_any_other_is() {
    let app = read(0, "ID,Time,Version,Key,sender,Receiver\na,2024-02-01,2,,Ada,Bo\nb,2024-02-02,,Cy,,\n");
    assert_eq!(pick(&app.rows("letters.out"), &["sender", "receiver"]), json!([["Ada", "Bo"], ["Cy", "unknown"]]));
}

#[test]
fn brackets_in_a_title_or_round_names_do_not_make_a_file_json() {
    for top in ["[Export]\nid,time,version,sender,receiver", "[id],[time],[version],[sender],[receiver]"] {
        let app = read(0, &format!("{top}\na,2024-02-01,2,Ada,Bo\n"));
        assert_eq!(pick(&app.rows("letters.out"), &["id"]), json!([["a"]]));
    }
}
