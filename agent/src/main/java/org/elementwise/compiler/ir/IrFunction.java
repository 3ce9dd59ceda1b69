package org.elementwise.compiler.ir;

import java.util.List;
import java.util.stream.Stream;

/**
 * The IR of a Python function, with the short functions that it calls inlined. On entry, the first
 * registers hold the arguments.
 *
 * @param blocks the basic blocks, of which block 0 is the entry
 */
public record IrFunction(List<List<Instruction>> blocks) {
  /** Converts an unmarshalled list of blocks. */
  static IrFunction fromList(Object blocks) {
    return new IrFunction(
        ((List<?>) blocks)
            .stream()
                .map(block -> ((List<?>) block).stream().map(Instruction::fromTuple).toList())
                .toList());
  }

  public Stream<Instruction> streamInstructions() {
    return blocks.stream().flatMap(List::stream);
  }

  /** Returns the source line of the first instruction. */
  public String getLocation() {
    return blocks.get(0).get(0).location();
  }
}
