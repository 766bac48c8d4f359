//! Turns a small register program into machine code.

mod program;
mod translate;

use std::sync::{Mutex, OnceLock};

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

pub use program::{Binary, Callee, Op, Program, Reg, Unary};

type Entry = unsafe extern "C" fn(input: *const u64, output: *mut u64) -> u64;

/// A compiled `Program`.
pub struct Code {
    entry: Entry,
    input_words: usize,
    output_words: usize,
    /// The code holds the addresses of these.
    _tables: Vec<Box<[u64]>>,
    _memory: Memory,
}

/// Owns the executable pages. The lock only makes the module `Sync`, and is never taken.
struct Memory(Option<Mutex<JITModule>>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(Ok(module)) = self.0.take().map(Mutex::into_inner) {
            // SAFETY: the only pointer into the module is `Code::entry`, which goes with this, and `run` borrows it.
            unsafe { module.free_memory() }
        }
    }
}

impl Code {
    /// With none, this machine has no code generator or forbids executable memory.
    pub fn compile(program: Program) -> Option<Self> {
        let module = JITModule::new(JITBuilder::with_isa(host()?, default_libcall_names()));
        let mut memory = Memory(Some(Mutex::new(module)));
        let module = memory.0.as_mut()?.get_mut().ok()?;
        let mut context = module.make_context();
        translate::translate(&program, &mut context.func);
        let id = module.declare_anonymous_function(&context.func.signature).ok()?;
        module.define_function(id, &mut context).ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: `translate` gave the function two pointers and a word as its result, in the host's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        let (input_words, output_words) = (program.input_words(), program.output_words());
        Some(Self { entry, input_words, output_words, _tables: program.tables, _memory: memory })
    }

    /// # Panics
    /// If a slice lacks a word that the program names.
    #[inline]
    pub fn run(&self, input: &[u64], output: &mut [u64]) -> u64 {
        assert!(input.len() >= self.input_words && output.len() >= self.output_words);
        // SAFETY: the code touches only those words and its own tables, whose indices it clamps. No operation traps.
        unsafe { (self.entry)(input.as_ptr(), output.as_mut_ptr()) }
    }
}

fn host() -> Option<OwnedTargetIsa> {
    static HOST: OnceLock<Option<OwnedTargetIsa>> = OnceLock::new();
    let detect = || {
        let mut flags = settings::builder();
        // Programs arrive folded and without repeats, and the time to compile counts as much as the time to run.
        flags.set("opt_level", "none").ok()?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("unwind_info", "false").ok()?;
        // A frame of several pages must touch each in turn: Windows grows a stack no other way, and elsewhere it could
        // leap over the guard page.
        flags.set("enable_probestack", "true").ok()?;
        flags.set("probestack_strategy", "inline").ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        (isa.pointer_bits() == 64).then_some(isa)
    };
    HOST.get_or_init(detect).clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(ops: Vec<Op>, tables: Vec<Box<[u64]>>, input: &[u64]) -> i64 {
        let result = Reg(ops.len() as u32 - 1);
        Code::compile(Program { ops, tables, stores: Vec::new(), result }).unwrap().run(input, &mut []) as i64
    }

    #[test]
    fn division_never_traps() {
        let divide = |left: i64, right: i64| {
            let ops = vec![Op::Input(0), Op::Input(1), Op::Binary(Binary::Quotient, Reg(0), Reg(1))];
            run(ops, Vec::new(), &[left as u64, right as u64])
        };
        assert_eq!([divide(-7, 2), divide(7, 0), divide(i64::MIN, -1)], [-3, 7, i64::MIN]);
    }

    /// Squares each word of the input, and adds the squares only once all are there, so that they fill the frame.
    fn sum_of_squares(words: u32) -> Program {
        let mut ops: Vec<_> = (0..words).map(Op::Input).collect();
        ops.extend((0..words).map(|word| Op::Binary(Binary::Multiply, Reg(word), Reg(word))));
        ops.extend((0..words - 1).map(|word| Op::Binary(Binary::Add, Reg(2 * words - 1 + word), Reg(words + word))));
        Program { result: Reg(ops.len() as u32 - 1), ops, tables: Vec::new(), stores: Vec::new() }
    }

    #[test]
    fn a_frame_of_many_pages_is_probed() {
        const WORDS: u64 = 2_600;
        let program = sum_of_squares(WORDS as u32);
        let isa = host().unwrap();
        let mut context = cranelift_codegen::Context::new();
        context.func.signature.call_conv = isa.default_call_conv();
        translate::translate(&program, &mut context.func);
        context.set_disasm(true);
        let listing = context.compile(&*isa, &mut Default::default()).unwrap().vcode.clone().unwrap();
        assert!(listing.contains("stack_probe_loop"), "{listing:.400}");

        let input: Vec<u64> = (1..=WORDS).collect();
        assert_eq!(Code::compile(program).unwrap().run(&input, &mut []), WORDS * (WORDS + 1) * (2 * WORDS + 1) / 6);
    }

    #[test]
    fn a_lookup_stays_inside_its_table() {
        let look = |index| run(vec![Op::Input(0), Op::Lookup(0, Reg(0))], vec![[10, 20, 30].into()], &[index]);
        assert_eq!([look(1), look(3), look(u64::MAX)], [20, 30, 30]);
    }
}
