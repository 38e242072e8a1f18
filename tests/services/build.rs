fn main() {
    samewise_build::generate!(ledger = services_flow::ledger::pipeline);
    samewise_build::generate!(lines = services_flow::ledger::lines);
    samewise_build::generate!(timed = services_flow::ledger::timed);
    samewise_build::generate!(referred = services_flow::ledger::referred);
    samewise_build::generate!(invoices = retail::invoices::pipeline);
}
