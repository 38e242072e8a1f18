//! What only the instructions can tell. Those of other architectures are not decoded.

use std::ops::Range;

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register,
};

use crate::hazard::Hazard;

fn instructions(bytes: &[u8]) -> impl Iterator<Item = Instruction> {
    Decoder::new(64, if cfg!(target_arch = "x86_64") { bytes } else { &[] }, DecoderOptions::NONE).into_iter()
}

/// The instructions in a function that take input from outside the program, each with its offset and name.
pub(crate) fn inputs(bytes: &[u8]) -> Vec<(u64, Hazard, &'static str)> {
    if !may_take_input(bytes) {
        return Vec::new();
    }
    let input = |instruction: Instruction| {
        let (hazard, name) = match instruction.mnemonic() {
            Mnemonic::Rdtsc | Mnemonic::Rdtscp | Mnemonic::Rdpmc => (Hazard::Clock, "the instruction `rdtsc`"),
            Mnemonic::Rdrand | Mnemonic::Rdseed => (Hazard::Randomness, "the instruction `rdrand`"),
            Mnemonic::Syscall => (Hazard::Foreign, "the instruction `syscall`"),
            Mnemonic::Rdpid => (Hazard::Threads, "the instruction `rdpid`"),
            Mnemonic::Cpuid => (Hazard::Machine, "the instruction `cpuid`"),
            _ => return None,
        };
        Some((instruction.ip(), hazard, name))
    };
    instructions(bytes).filter_map(input).collect()
}

/// Whether the opcode of any such instruction occurs, so that most functions need no decoding. This runs unoptimised
/// over megabytes, where a plain loop is several times quicker than an iterator.
fn may_take_input(bytes: &[u8]) -> bool {
    let mut at = 1;
    while at < bytes.len() {
        if bytes[at - 1] == 0x0f && matches!(bytes[at], 0x01 | 0x05 | 0x31 | 0x33 | 0xa2 | 0xc7) {
            return true;
        }
        at += 1;
    }
    false
}

/// Whether a method is passed anything but `self` and, if it `tracks_caller`, a location. There is no answer if it
/// makes a call before it touches the registers in question, since it may be handing them on.
pub(crate) fn takes_an_argument(bytes: &[u8], tracks_caller: bool) -> Option<bool> {
    let first_spare = if tracks_caller { Register::RDX } else { Register::RSI };
    let mut unwritten = vec![first_spare, Register::XMM0.full_register()];
    let mut factory = InstructionInfoFactory::new();
    for instruction in instructions(bytes) {
        match instruction.flow_control() {
            FlowControl::Next => {}
            FlowControl::Call | FlowControl::IndirectCall if unwritten.contains(&first_spare) => return None,
            _ => break,
        }
        for used in factory.info(&instruction).used_registers() {
            let register = used.register().full_register();
            if used.access() == OpAccess::Write {
                unwritten.retain(|other| *other != register);
            } else if unwritten.contains(&register) {
                return Some(true);
            }
        }
    }
    Some(false)
}

/// The order in which a function's instructions run.
pub(crate) struct Flow(Vec<Instruction>);

impl Flow {
    pub(crate) fn of(bytes: &[u8]) -> Flow {
        Flow(instructions(bytes).collect())
    }

    /// The bytes that are sure to run after the instruction that holds `offset`, up to the first branch.
    pub(crate) fn straight_from(&self, offset: u64) -> impl Iterator<Item = Range<u64>> {
        let holding = |offset| self.0.get(self.0.partition_point(|it| it.next_ip() <= offset));
        let next = move |it: &&Instruction| match it.flow_control() {
            FlowControl::Next | FlowControl::Call | FlowControl::IndirectCall => holding(it.next_ip()),
            FlowControl::UnconditionalBranch => holding(it.near_branch_target()),
            _ => None,
        };
        let run = std::iter::successors(holding(offset), next).take(self.0.len()).skip(1);
        // Where nothing is decoded, the order of the bytes is the best guess.
        run.map(|it| it.ip()..it.next_ip()).chain(self.0.is_empty().then_some(offset + 1..u64::MAX))
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn an_opcode_inside_a_constant_is_not_an_instruction() {
        let (load_constant, rdtsc) = ([0xb8, 0x0f, 0x31, 0, 0], [0x0f, 0x31]);
        assert_eq!(inputs(&load_constant), []);
        assert_eq!(inputs(&[&load_constant[..], &rdtsc].concat()), [(5, Hazard::Clock, "the instruction `rdtsc`")]);
    }
}
