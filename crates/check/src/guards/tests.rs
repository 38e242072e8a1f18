use super::*;

fn scanned(text: &str) -> (Vec<Guard>, Vec<String>) {
    let mut sources = Sources::default();
    sources.add("lib.rs".into(), "flow", text.to_owned()).unwrap();
    let (guards, errors) = scan(&sources);
    (guards, errors.iter().map(|error| error.to_string().lines().next().unwrap().to_owned()).collect())
}

#[test]
fn lists_guards_inside_other_macros_and_under_other_names() {
    let (guards, errors) = scanned(
        "use hydro_lang::nondet::nondet as excuse;
        fn f() {
            sliced! { let b = use(s, nondet!(/** batches are
                * summed again */)); }
            s.fold(q!(|a, b| *a += b, commutative = manual_proof!(/** sums do not depend on order */)));
            s.sample(excuse!(
                /// the caller accepts
                /// any sample
                theirs));
            samewise::unchecked(nondet!(/** the time is only logged */), || now());
        }
        #[cfg(test)]
        mod tests { fn g() { nondet!(/** */); } }",
    );
    let listed: Vec<_> = guards.iter().map(|guard| (&*guard.kind, &*guard.reason, guard.line)).collect();
    assert_eq!(
        listed,
        [
            ("nondet", "batches are summed again", 3),
            ("manual_proof", "sums do not depend on order", 5),
            ("nondet", "the caller accepts any sample", 6),
            ("unchecked", "the time is only logged", 10),
        ]
    );
    assert_eq!(errors, [""; 0]);
}

#[test]
fn refuses_guards_that_explain_nothing() {
    for guard in [
        "nondet!(/** */)",
        "hydro_lang::__nondet__!(/** TODO */)",
        "manual_proof!(/** TODO: prove this later */)",
        "nondet!(#[doc = concat!()])",
    ] {
        let (guards, errors) = scanned(&format!("fn f() {{ {guard} }}"));
        assert!(
            guards.is_empty() && errors.len() == 1 && errors[0].contains("does not say why"),
            "{guard}: {errors:?}"
        );
    }
}

#[test]
fn refuses_forgeries() {
    for text in [
        "fn f() { s.batch(NonDet::unhooked()) }",
        "fn f() { s.batch(<NonDet<_>>::r#hooked(None)) }",
        "fn f() { let make = ManualProof::<()>::unhooked; }",
        "type Pass = NonDet; fn unhooked() {} fn f() { Pass::unhooked() }",
        "use hydro_lang::nondet::NonDet as Pass; fn f() -> Pass { unsafe { std::mem::transmute(()) } }",
        "use std::mem::zeroed as blank; fn f(p: &Pipeline) { p.input(unsafe { blank() }) }",
        "const PASS: NonDet = unsafe { MaybeUninit::uninit().assume_init() };",
    ] {
        assert_eq!(scanned(text).1, ["error: this guard is forged"], "{text}");
    }
}

#[test]
fn leaves_lookalikes_alone() {
    let text = "impl Fish { fn hooked() {} }
        fn f() -> u32 { Fish::hooked(); Address::unchecked(text); unsafe { std::mem::transmute(1f32) } }";
    assert_eq!(scanned(text).1, [""; 0]);
}

#[test]
fn a_field_called_type_is_no_alias() {
    let text = "fn f() { s.filter(q!(|e| e.r#type == 1)).with_clock(nondet!(/** it only dates the row */)); }
        fn g() { let Event { r#type, n } = unchecked(nondet!(/** any order will do */), || first()); }
        fn h() { let is_odd = !(n % 2 == 0); sum(0, (1, 2)); }";
    assert_eq!(scanned(text).1, [""; 0]);
}

#[test]
fn an_exemption_cannot_borrow_a_guard() {
    let errors = scanned("fn f(theirs: NonDet) { unchecked(theirs, || now()) }").1;
    assert_eq!(errors, ["error: `unchecked` needs an explanation of its own"]);
}
