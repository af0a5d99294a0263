//! Drops NVIDIA's bounds checks, on which its driver spends several instructions at every access.

use foldhash::HashMap;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, MemoryAccess, Op};

use super::{Code, id_at};

impl Code {
    /// Loads and stores whole words and quads of buffers through raw access chains.
    ///
    /// The extension lets only plain loads and stores use such a pointer. So atomic loads and stores
    /// of records become plain ones, which is sound because no lane makes one while another lane
    /// changes that word (see `shaders/store/memory_team.wgsl`). Atomics that change a word keep
    /// their ordinary pointers.
    pub(super) fn drop_bounds_checks(&mut self) {
        self.builder.extension("SPV_NV_raw_access_chains");
        self.builder.capability(Capability::RawAccessChainsNV);
        let [zero, word, quad] = [0, 4, 16].map(|value| self.constant(value));
        let stride_of = |annotation: &Instruction| match annotation.operands[..] {
            [
                Operand::IdRef(array),
                Operand::Decoration(Decoration::ArrayStride),
                Operand::LiteralBit32(bytes @ (4 | 16)),
            ] => Some((array, bytes)),
            _ => None,
        };
        let strides: HashMap<_, _> =
            self.builder.module_ref().annotations.iter().filter_map(stride_of).collect();
        let read_only = |annotation: &Instruction| match annotation.operands[..] {
            [Operand::IdRef(buffer), Operand::Decoration(Decoration::NonWritable)] => Some(buffer),
            _ => None,
        };
        let read_only: Vec<_> =
            self.builder.module_ref().annotations.iter().filter_map(read_only).collect();
        self.rewrite(|code, instruction, block| {
            let (opcode, stored) = match instruction.class.opcode {
                Op::Load | Op::AtomicLoad => (Op::Load, None),
                Op::Store | Op::AtomicStore => (Op::Store, instruction.operands.last().cloned()),
                _ => return block.push(instruction),
            };
            let element = id_at(&instruction, 0).and_then(|pointer| code.element(pointer));
            let found =
                element.and_then(|element| Some((*strides.get(&element.array_type)?, element)));
            let Some((bytes, element)) = found else { return block.push(instruction) };
            let chain = [element.buffer, if bytes == 4 { word } else { quad }, element.index, zero];
            let pointer = code.add(block, Op::RawAccessChainNV, element.pointer_type, &chain);
            // The driver does not carry this over from the buffer.
            if read_only.contains(&element.buffer) {
                code.builder.decorate(pointer, Decoration::NonWritable, []);
            }
            let aligned =
                [Operand::MemoryAccess(MemoryAccess::ALIGNED), Operand::LiteralBit32(bytes)];
            let operands =
                [Operand::IdRef(pointer)].into_iter().chain(stored).chain(aligned).collect();
            block.push(Instruction::new(
                opcode,
                instruction.result_type,
                instruction.result_id,
                operands,
            ));
        });
    }
}
