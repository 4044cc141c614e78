"""The parts of the assembler and the disassembler."""
