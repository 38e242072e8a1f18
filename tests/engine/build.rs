fn main() {
    samewise_build::generate!(prompt = engine_flow::timed::prompt);
    samewise_build::generate!(patient = engine_flow::timed::patient);
    samewise_build::generate!(guarded = engine_flow::guarded::guarded);
    samewise_build::generate!(two_draws = engine_flow::guarded::two_draws);
    samewise_build::generate!(plain_hydro = engine_flow::plain_hydro::pipeline);
    samewise_build::generate!(renamed = engine_flow::renamed::pipeline);
}
